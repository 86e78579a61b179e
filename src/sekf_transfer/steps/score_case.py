"""Score the paper's methods and the others on one target's test sets."""

import json
import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from sekf_transfer.data import Examples
from sekf_transfer.files import atomic_path
from sekf_transfer.models import Model
from sekf_transfer.steps.command import Settings, run
from sekf_transfer.steps.score import source_columns
from sekf_transfer.study.datasets import as_examples, load_data
from sekf_transfer.study.extensions.fits import FORMAT_VERSION, Fit, load_fits
from sekf_transfer.study.extensions.refit import simulator_mse
from sekf_transfer.study.networks import load_source
from sekf_transfer.study.plants import build_simulator
from sekf_transfer.study.results import load_result
from sekf_transfer.study.scoring import physical_mse

COLUMNS = [
    *("case", "target", "method", "size", "replicate", "status", "test_mse", "seconds"),
    *("unadapted_mse", "source_test_mse", "parameters", "notes"),
    *("label", "origin", "unit", "size_unit", "format_version"),
]


def main(
    source: Path,
    source_test: Path,
    tests: list[Path],
    trials: list[Path],
    fits: list[Path],
    out: Path,
    settings: Settings,
) -> None:
    """`tests` are in the order of their replicates."""
    model = load_source(source, settings["network"])
    shared = source_columns(model, load_data(source_test)) | settings["columns"]
    results = [fit for path in fits for fit in load_fits(path)] + list(map(_as_fit, trials))
    rows = []
    for replicate, path in enumerate(tests, 1):
        test = as_examples(load_data(path), model.horizon)
        block = shared | {"unadapted_mse": physical_mse(model, test)}
        rows += [
            block | fit.record | _outcome(fit, model, test, settings["plant"])
            for fit in results
            if fit.record["replicate"] == replicate
        ]
    table = pd.DataFrame(rows, columns=COLUMNS).assign(format_version=FORMAT_VERSION)
    with atomic_path(out) as scratch:
        table.to_csv(scratch, index=False, encoding="utf-8", lineterminator="\n")


def _as_fit(trial: Path) -> Fit:
    record, weights, _ = load_result(trial)
    method = f"{record['init']}_{record['optimizer']}"
    return Fit(record | {"method": method, "seconds": record["search_seconds"]}, weights)


def _outcome(fit: Fit, source: Model, test: Examples, plant: Settings) -> dict[str, Any]:
    if fit.record["status"] != "ok":
        return {}
    columns: dict[str, Any] = {"notes": "; ".join(fit.record.get("notes", ()))}
    if fit.weights is None:
        parameters = fit.record["parameters"]
        error = simulator_mse(build_simulator(plant).changed(**parameters), test)
        columns["parameters"] = json.dumps(parameters)
    else:
        error = physical_mse(replace(source, weights=fit.weights), test)
    if not math.isfinite(error):
        return columns | {"status": "predictions are not finite"}
    return columns | {"test_mse": error}


if __name__ == "__main__":
    run(main)
