"""Draw one of the figures that follow from trials.csv."""

from pathlib import Path

from sekf_transfer.analysis.experiment import read_experiments
from sekf_transfer.analysis.figures import OF_TRIALS
from sekf_transfer.analysis.figures.drawing import draw
from sekf_transfer.steps.command import run


def main(table: Path, name: str, folder: Path) -> None:
    draw(OF_TRIALS[name], read_experiments(table), folder, name)


if __name__ == "__main__":
    run(main)
