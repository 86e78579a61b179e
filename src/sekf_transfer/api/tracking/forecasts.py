"""A CSV file of forecasts that grows row by row and can be wound back to a checkpoint."""

import csv
import io
import math
import os
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from sekf_transfer.api.text import as_cell
from sekf_transfer.errors import InputError
from sekf_transfer.files import StrPath
from sekf_transfer.models import Model
from sekf_transfer.training.tracking import Forecast, Step


class Mark(NamedTuple):
    """The length and CRC-32 of what has been written."""

    size: int = 0
    checksum: int = 0


class ForecastFile:
    """One row per forecast, written when its last sample arrives.

    Nothing on disk changes before the first row, so a log that cannot be read costs no file.
    """

    def __init__(self, path: StrPath, model: Model, mark: Mark) -> None:
        self._path, self._span = Path(path), model.horizon * model.period
        names = [state.name for state in model.states]
        titles = [as_cell(f"{name}_{kind}") for kind in ("forecast", "measured") for name in names]
        self._header = _encode(["time", "issued", *titles, "rmse", "update"])
        self._file: BinaryIO | None = None
        self.mark = mark if self._path.exists() else Mark()
        if self._path.exists():
            self._check_that_it_is_ours()

    def write(self, time: float, forecast: Forecast, step: Step) -> None:
        errors = (forecast.predicted - forecast.measured)[np.isfinite(forecast.measured)]
        rmse = math.sqrt(errors @ errors / errors.size) if errors.size else math.nan
        values = [*forecast.predicted[-1].tolist(), *forecast.measured[-1].tolist(), rmse]
        cells = [f"{round(seconds, 6):.15g}" for seconds in (time, time - self._span)]
        cells += ["" if math.isnan(value) else f"{value:.8g}" for value in values]
        cells.append(f"rejected: {step.rejected}" if step.rejected else "learnt" * step.updated)
        self._append((b"" if self.mark.size else self._header) + _encode(cells))

    def sync(self) -> None:
        """Make sure that the disk holds all that a checkpoint is about to vouch for."""
        if self._file:
            os.fsync(self._file.fileno())

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _append(self, data: bytes) -> None:
        if self._file is None:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._file = self._path.open("ab")
            self._file.truncate(self.mark.size)
        self._file.write(data)
        self._file.flush()
        self.mark = Mark(self.mark.size + len(data), zlib.crc32(data, self.mark.checksum))

    def _check_that_it_is_ours(self) -> None:
        with self._path.open("rb") as file:
            if not self._header.startswith(file.read(len(self._header))):
                raise InputError(
                    f"{self._path} holds no forecasts of this model; choose a new name"
                )
            file.seek(0)
            checksum = 0
            for at in range(0, self.mark.size, 1 << 20):
                checksum = zlib.crc32(file.read(min(1 << 20, self.mark.size - at)), checksum)
        if checksum != self.mark.checksum:
            raise InputError(f"{self._path} has changed since the checkpoint; choose a new name")


def _encode(cells: Iterable[str]) -> bytes:
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(cells)
    return line.getvalue().encode("utf-8")
