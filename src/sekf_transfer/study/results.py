"""The file that a trial leaves."""

from typing import Any, NamedTuple

from sekf_transfer.data import Array
from sekf_transfer.files import StrPath
from sekf_transfer.models.file import read_arrays, write_arrays

FORMAT_VERSION = 1


class TrialResult(NamedTuple):
    """`record` holds JSON values. A trial whose status is not "ok" has no `weights`."""

    record: dict[str, Any]
    weights: Array | None
    initial_weights: Array


def save_result(result: TrialResult, path: StrPath) -> None:
    arrays = {"initial_weights": result.initial_weights}
    if result.weights is not None:
        arrays["weights"] = result.weights
    write_arrays(path, "trial", FORMAT_VERSION, arrays, {"record": result.record})


def load_result(path: StrPath) -> TrialResult:
    arrays, description = read_arrays(path, "trial", FORMAT_VERSION)
    return TrialResult(description["record"], arrays.get("weights"), arrays["initial_weights"])
