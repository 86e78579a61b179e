"""Put a study's tables and figures on one page."""

from pathlib import Path

from sekf_transfer.analysis.experiment import read_experiments
from sekf_transfer.analysis.report import write_report
from sekf_transfer.analysis.section import Section
from sekf_transfer.steps.command import Settings, run


def main(table: Path, config: Path, sections: list[Path], out: Path, captions: Settings) -> None:
    write_report(
        out,
        read_experiments(table),
        captions,
        sections=[Section.load(path) for path in sections],
        config=config.read_text(encoding="utf-8"),
    )


if __name__ == "__main__":
    run(main)
