"""The file that holds one method's fits to one target."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sekf_transfer.data import Array
from sekf_transfer.files import StrPath
from sekf_transfer.models.file import read_arrays, write_arrays

FORMAT_VERSION = 1


class Fit(NamedTuple):
    """A fit has `weights`, or physical `parameters` in its record, unless it failed."""

    record: dict[str, Any]
    weights: Array | None = None


def save_fits(fits: Sequence[Fit], path: StrPath) -> None:
    arrays = {str(index): fit.weights for index, fit in enumerate(fits) if fit.weights is not None}
    write_arrays(path, "fits", FORMAT_VERSION, arrays, {"records": [fit.record for fit in fits]})


def load_fits(path: StrPath) -> list[Fit]:
    arrays, description = read_arrays(path, "fits", FORMAT_VERSION)
    records = description["records"]
    return [Fit(record, arrays.get(str(index))) for index, record in enumerate(records)]
