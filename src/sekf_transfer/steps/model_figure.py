"""Draw one of the figures that need a system's models."""

from dataclasses import replace
from pathlib import Path

from sekf_transfer.analysis.figures import OF_MODELS
from sekf_transfer.analysis.figures.drawing import draw
from sekf_transfer.analysis.figures.showcase import Showcase
from sekf_transfer.models import Model
from sekf_transfer.steps.command import Settings, run
from sekf_transfer.study.datasets import as_examples, load_data
from sekf_transfer.study.networks import load_source
from sekf_transfer.study.plants import build_simulator
from sekf_transfer.study.results import load_result


def main(source: Path, test: Path, trials: list[Path], folder: Path, settings: Settings) -> None:
    model = load_source(source, settings["network"])
    adapted: dict[tuple[str, str], Model | str] = {
        (record["init"], record["optimizer"]): (
            record["status"] if weights is None else replace(model, weights=weights)
        )
        for record, weights, _ in map(load_result, trials)
    }
    examples = as_examples(load_data(test), model.horizon)
    simulators = [build_simulator(plant) for plant in settings["plants"]]
    showcase = Showcase(settings["title"], model, examples, adapted, simulators)
    draw(OF_MODELS[settings["figure"]], showcase, folder, settings["name"])


if __name__ == "__main__":
    run(main)
