"""Rebuild all that follows from a table of trials, without the workflow and without training."""

from pathlib import Path

from sekf_transfer.analysis.experiment import read_experiments
from sekf_transfer.analysis.figures import OF_TRIALS
from sekf_transfer.analysis.figures.drawing import draw
from sekf_transfer.analysis.report import write_report
from sekf_transfer.steps import statistics
from sekf_transfer.steps.command import run


def main(table: Path, out: Path) -> None:
    """Write tables, figures and report.html to the folder OUT from TABLE, a trials.csv(.gz)."""
    experiments = read_experiments(table)
    statistics.main(table, out / "tables")
    for name, entry in OF_TRIALS.items():
        draw(entry, experiments, out / "figures", name)
    captions = {name: entry.caption for name, entry in OF_TRIALS.items()}
    write_report(out / "report.html", experiments, captions)
    print(out / "report.html")


if __name__ == "__main__":
    run(main)
