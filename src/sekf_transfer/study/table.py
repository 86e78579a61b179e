"""trials.csv. results/README.md describes its columns."""

import csv
from collections.abc import Iterable, Mapping
from typing import Any

from sekf_transfer.files import StrPath, atomic_path
from sekf_transfer.study.layout import Trial

FORMAT_VERSION = 1
COLUMNS = (
    *Trial._fields,
    *("status", "train_mse", "val_mse", "test_mse", "normalized_mse", "train_test_gap"),
    *("converge_seconds", "normalized_time", "steps", "cosine_to_source", "cosine_to_init"),
    *("test_rmse", "unadapted_mse", "source_test_mse", "source_seconds"),
    *("largest_change", "change_density", "output_layer_share"),
    *("epochs", "search_seconds", "diverged", "configuration"),
    *("system_label", "origin", "unit", "size_unit"),
    *("samples", "source_samples", "source_train_samples", "cpu", "seed", "format_version"),
)


def write_rows(rows: Iterable[Mapping[str, Any]], path: StrPath) -> None:
    """Write the rows' values for `COLUMNS`; one that a row lacks stays empty."""
    with atomic_path(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, COLUMNS, extrasaction="ignore", lineterminator="\n")
        writer.writeheader()
        writer.writerows({**row, "format_version": FORMAT_VERSION} for row in rows)
