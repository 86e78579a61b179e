"""Measure how far each target is from its source."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from sekf_transfer.analysis.similarity import data_distance, trajectory_similarity
from sekf_transfer.analysis.tables import save_table
from sekf_transfer.steps.command import Settings, run
from sekf_transfer.study.datasets import as_examples, load_data
from sekf_transfer.study.layout import Layout
from sekf_transfer.study.networks import load_source
from sekf_transfer.study.plants import build_simulator
from sekf_transfer.study.seeds import generator


def main(root: Path, out: Path, settings: Settings) -> None:
    """Compare the source's test data with that of each target's first replicate."""
    rows = [
        row
        for system, entry in settings["systems"].items()
        for row in _rows(Layout(root), system, entry, settings["seed"])
    ]
    save_table(pd.DataFrame(rows), out)


def _rows(layout: Layout, system: str, entry: Settings, seed: int) -> Iterator[dict[str, Any]]:
    model = load_source(layout.source(system), entry["network"])
    # Where the source has no equations, its model is all that can answer the target's inputs.
    source = build_simulator(entry["plant"]) if entry["plant"] else model
    source_data = as_examples(load_data(layout.source_data(system, "test")), model.horizon)
    standardised = model.standardise(source_data)
    for name, target in entry["targets"].items():
        data = as_examples(load_data(layout.test(system, name, 1)), model.horizon)
        response = build_simulator(target["plant"]).predict if target["plant"] else None
        rng = generator(seed, "similarity", system, name)
        yield {
            "system": system,
            "target": name,
            **data_distance(standardised, model.standardise(data), rng),
            **trajectory_similarity(source.predict, response, data, model.state_scaling.mean),
            "source_response": "simulator" if entry["plant"] else "model",
            "origin": target["origin"],
        }


if __name__ == "__main__":
    run(main)
