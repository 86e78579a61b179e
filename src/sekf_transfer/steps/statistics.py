"""Write the tables that follow from trials.csv."""

from pathlib import Path

from sekf_transfer.analysis.experiment import read_experiments
from sekf_transfer.analysis.statistics import statistics_tables
from sekf_transfer.analysis.tables import save_table
from sekf_transfer.steps.command import run


def main(table: Path, folder: Path) -> None:
    for name, frame in statistics_tables(read_experiments(table)).items():
        save_table(frame, folder / f"{name}.csv")


if __name__ == "__main__":
    run(main)
