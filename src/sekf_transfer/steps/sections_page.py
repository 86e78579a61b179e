"""Put the report's further sections on a page of their own."""

from pathlib import Path

from sekf_transfer.analysis.report import write_sections
from sekf_transfer.analysis.section import Section
from sekf_transfer.steps.command import run


def main(sections: list[Path], out: Path) -> None:
    write_sections(out, [Section.load(path) for path in sections])


if __name__ == "__main__":
    run(main)
