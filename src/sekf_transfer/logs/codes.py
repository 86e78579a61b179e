"""Numbers that loggers and sensors write in place of a reading."""

import math

import numpy as np

from sekf_transfer.data import Array

_NO_DATA = (-999, -999.25, -999.9, -999.99, -9999, -9999.9, -9999.99, -99999, -999999)
# An input may well be switched straight to one of these, as to the top of a 16-bit range.
_SENSOR_FAULTS = (-127, -32768, -32767, 9999, 32767, 65535, 99999)


class ErrorCodes:
    """Finds the codes in one column, block by block and from earlier rows alone.

    A column may also reach such a number honestly, so it is a code only if it lies outside the
    range of the readings above it by more than half of that range's width.
    """

    def __init__(self, *, is_state: bool) -> None:
        self._codes = _NO_DATA + _SENSOR_FAULTS if is_state else _NO_DATA
        self._low = self._high = math.nan

    def find(self, values: Array) -> Array:
        """Which of the column's next values[n] are codes."""
        suspects = np.isin(values, self._codes)
        readings = np.where(suspects, np.nan, values)
        if suspects.any():
            low = np.fmin(np.fmin.accumulate(readings), self._low)
            high = np.fmax(np.fmax.accumulate(readings), self._high)
            suspects &= ~(np.abs(values - (low + high) / 2) <= high - low)
        self._low = np.fmin.reduce(readings, initial=self._low)
        self._high = np.fmax.reduce(readings, initial=self._high)
        return suspects
