"""Between physical and standardised units."""

from dataclasses import dataclass

import numpy as np

from sekf_transfer.data.runs import Array
from sekf_transfer.errors import InputError


@dataclass(frozen=True, eq=False)
class Scaling:
    """Statistics of the source's data, each [n_columns] in physical units."""

    mean: Array
    scale: Array
    low: Array
    high: Array

    @classmethod
    def fit(cls, values: Array) -> "Scaling":
        """Measure values[samples, n_columns], ignoring NaN. A constant column gets scale 1."""
        values = np.asarray(values, np.float64)
        low, high = np.nanmin(values, axis=0), np.nanmax(values, axis=0)
        varies = high - low > 1e-12 * np.abs(high)  # Resampling leaves rounding in a constant.
        scale = np.where(varies, np.nanstd(values, axis=0), 1.0)
        return cls(np.nanmean(values, axis=0), scale, low, np.where(varies, high, low))

    def standardise(self, values: Array) -> Array:
        """(values - mean) / scale along the last axis, as the float32 that networks take."""
        if np.shape(values)[-1:] != self.mean.shape:
            raise InputError(
                f"an array of shape {list(np.shape(values))} does not fit: "
                f"its last axis must have the model's {len(self.mean)} columns"
            )
        return np.ascontiguousarray((values - self.mean) / self.scale, np.float32)

    def restore(self, standardised: Array) -> Array:
        """Back to physical units, in float64."""
        return standardised * self.scale + self.mean
