"""Runs, the examples cut from them, and their scaling. Depends on numpy alone."""

from sekf_transfer.data.examples import Batch, Examples, Pairs, Windows, batches, thin
from sekf_transfer.data.runs import Array, Column, Run, split_runs
from sekf_transfer.data.scaling import Scaling

__all__ = [
    "Array",
    "Batch",
    "Column",
    "Examples",
    "Pairs",
    "Run",
    "Scaling",
    "Windows",
    "batches",
    "split_runs",
    "thin",
]
