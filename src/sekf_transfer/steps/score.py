"""Score all trials of one target. This is the one step that opens test sets."""

import json
import math
from dataclasses import replace
from pathlib import Path
from typing import Any

from sekf_transfer.data import Examples, thin
from sekf_transfer.models import Model
from sekf_transfer.steps.command import Settings, run
from sekf_transfer.study.datasets import Data, as_examples, load_data, training_split
from sekf_transfer.study.networks import load_source
from sekf_transfer.study.results import TrialResult, load_result
from sekf_transfer.study.scoring import cosine, physical_mse, weight_changes
from sekf_transfer.study.table import write_rows

# A year's windows overlap in all but one sample; this many, evenly spread, cover it as well.
MOST_SOURCE_EXAMPLES = 20_000


def main(
    source: Path,
    source_test: Path,
    pools: list[Path],
    tests: list[Path],
    trials: list[Path],
    out: Path,
    settings: Settings,
) -> None:
    """`pools` and `tests` are in the order of their replicates."""
    model = load_source(source, settings["network"])
    shared = source_columns(model, load_data(source_test)) | settings["columns"]
    results = [load_result(path) for path in trials]
    rows: list[dict[str, Any]] = [shared | result.record for result in results]
    for replicate, paths in enumerate(zip(pools, tests, strict=True), 1):
        pool, test_data = map(load_data, paths)
        test = as_examples(test_data, model.horizon)
        unadapted = physical_mse(model, test)
        for row, result in zip(rows, results, strict=True):
            if row["replicate"] == replicate:
                row |= {"unadapted_mse": unadapted} | _trial_columns(result, model, pool, test)
    write_rows(map(_finish, rows), out)


def source_columns(source: Model, test: Data) -> dict[str, Any]:
    examples = thin(as_examples(test, source.horizon), MOST_SOURCE_EXAMPLES)
    units = {state.unit for state in source.states}
    return {
        "source_test_mse": physical_mse(source, examples),
        "source_seconds": source.provenance["converge_seconds"],
        "source_train_samples": source.provenance["train_samples"],
        "source_samples": source.provenance["samples"],
        "unit": units.pop() if len(units) == 1 else "",
    }


def _trial_columns(
    result: TrialResult, source: Model, pool: Data, test: Examples
) -> dict[str, Any]:
    record, weights, initial_weights = result
    if weights is None:
        return dict.fromkeys(["converge_seconds", "steps", "epochs", "configuration"])
    model = replace(source, weights=weights)
    train, validation = training_split(
        pool, record["samples"], record["validation_fraction"], model.horizon
    )
    errors = {
        "train_mse": physical_mse(model, train),
        "val_mse": physical_mse(model, validation),
        "test_mse": physical_mse(model, test),
    }
    if not all(map(math.isfinite, errors.values())):
        return {"status": "predictions are not finite"}
    return errors | {
        "cosine_to_source": cosine(weights, source.weights),
        "cosine_to_init": cosine(weights, initial_weights),
        **weight_changes(source, weights),
    }


def _finish(row: dict[str, Any]) -> dict[str, Any]:
    if row["status"] != "ok":
        return row | {"configuration": None}
    return row | {
        "test_rmse": math.sqrt(row["test_mse"]),
        "normalized_mse": row["test_mse"] / row["source_test_mse"],
        "train_test_gap": row["test_mse"] - row["train_mse"],
        "normalized_time": row["converge_seconds"] / row["source_seconds"],
        "configuration": json.dumps(row["configuration"], sort_keys=True),
    }


if __name__ == "__main__":
    run(main)
