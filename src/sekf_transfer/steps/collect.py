"""Join the targets' scores into trials.csv."""

import csv
from pathlib import Path

from sekf_transfer.steps.command import run
from sekf_transfer.study.table import write_rows


def main(scores: list[Path], out: Path) -> None:
    rows: list[dict[str, str]] = []
    for path in scores:
        with path.open(encoding="utf-8", newline="") as file:
            rows += csv.DictReader(file)
    write_rows(rows, out)
    failed = sum(row["status"] != "ok" for row in rows)
    print(f"{out}: {len(rows)} trials, of which {failed} failed")


if __name__ == "__main__":
    run(main)
