"""Forecast errors, summed as they arrive so that memory does not grow with the log."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from sekf_transfer.data import Array, Column


class Sums(NamedTuple):
    """Everything that `Scores` remembers. Arrays only, so that a checkpoint can hold it.

    Attributes:
        windows: [1], the number of forecasts scored.
        counts: [horizon, n_states], the measurements that they were compared with.
        errors, persistence_errors: [horizon, n_states], sums of squared errors.
        mean, variation: [n_states], of those measurements; variation is Σ (y - mean)².
        intervals: [2], the measurements inside their interval, and those that had one.
    """

    windows: Array
    counts: Array
    errors: Array
    persistence_errors: Array
    mean: Array
    variation: Array
    intervals: Array


class Scores:
    """Accuracy in physical units, beside persistence: the forecast that nothing changes.

    A figure is NaN where nothing was measured, and None in `to_json`.
    """

    def __init__(self, states: Sequence[Column], horizon: int) -> None:
        self.states = tuple(states)
        by_step = (horizon, len(states))
        self.sums = Sums(
            windows=np.zeros(1, np.int64),
            counts=np.zeros(by_step, np.int64),
            errors=np.zeros(by_step),
            persistence_errors=np.zeros(by_step),
            mean=np.zeros(len(states)),
            variation=np.zeros(len(states)),
            intervals=np.zeros(2, np.int64),
        )

    def add(self, start: Array, predicted: Array, measured: Array) -> None:
        """Score forecasts[B, N, n_states] from start[B, n_states], for any N up to the horizon.

        `measured` is shaped like the forecasts, with NaN where there is no measurement.
        """
        sums, known, steps = self.sums, np.isfinite(measured), slice(measured.shape[1])
        counts = known.sum(axis=0)
        self._add_variation(measured, known, counts.sum(axis=0))
        sums.windows[0] += known.any(axis=(1, 2)).sum()
        sums.counts[steps] += counts
        sums.errors[steps] += _squares(predicted - measured, known)
        sums.persistence_errors[steps] += _squares(start[:, None] - measured, known)

    def add_intervals(self, predicted: Array, half_widths: Array, measured: Array) -> None:
        """Count the measurements within predicted ± half_widths. A sample of windows will do."""
        inside = np.abs(predicted - measured) <= half_widths
        self.sums.intervals[:] += inside.sum(), np.isfinite(measured).sum()

    def _add_variation(self, measured: Array, known: Array, counts: Array) -> None:
        # Merging means and variations, unlike Σ y², keeps small changes on a large offset.
        sums = self.sums
        mean = np.where(known, measured, 0).sum(axis=0, dtype=np.float64).sum(axis=0)
        mean /= np.maximum(counts, 1)
        earlier = sums.counts.sum(axis=0)
        shift, share = mean - sums.mean, counts / np.maximum(earlier + counts, 1)
        sums.variation[:] += _squares(measured - mean, known).sum(axis=0)
        sums.variation[:] += shift**2 * earlier * share
        sums.mean[:] += shift * share

    @property
    def windows(self) -> int:
        return int(self.sums.windows[0])

    @property
    def horizon(self) -> int:
        """The most steps ahead that a forecast was compared with a measurement."""
        return int(np.flatnonzero(self.sums.counts.any(axis=1)).max(initial=-1)) + 1

    @property
    def rmse(self) -> float:
        """Pooled over states, steps and windows."""
        return float(self._root_mean(self.sums.errors, axis=None))

    @property
    def persistence_rmse(self) -> float:
        return float(self._root_mean(self.sums.persistence_errors, axis=None))

    @property
    def rmse_by_state(self) -> dict[str, float]:
        return self._by_name(self._root_mean(self.sums.errors, axis=0))

    @property
    def persistence_rmse_by_state(self) -> dict[str, float]:
        return self._by_name(self._root_mean(self.sums.persistence_errors, axis=0))

    @property
    def rmse_by_step(self) -> Array:
        """[horizon, n_states]; row k is k + 1 steps ahead."""
        return self._root_mean(self.sums.errors, axis=())[: self.horizon]

    @property
    def persistence_rmse_by_step(self) -> Array:
        return self._root_mean(self.sums.persistence_errors, axis=())[: self.horizon]

    @property
    def r2(self) -> dict[str, float]:
        """1 - Σ (y - ŷ)² / Σ (y - ȳ)² by state; NaN for a state that never changes."""
        sums = self.sums
        rounding = sums.counts.sum(axis=0) * (1e-12 * sums.mean) ** 2
        variation = np.where(sums.variation > rounding, sums.variation, np.nan)
        return self._by_name(1 - sums.errors.sum(axis=0) / variation)

    @property
    def coverage_95(self) -> float | None:
        """The fraction of measurements inside their 95 % interval; None without intervals."""
        inside, total = self.sums.intervals
        return float(inside / total) if total else None

    def to_json(self) -> dict[str, Any]:
        scores = {
            "rmse": self.rmse,
            "r2": self.r2,
            "windows": self.windows,
            "horizon": self.horizon,
            "rmse_by_state": self.rmse_by_state,
            "persistence_rmse": self.persistence_rmse,
            "persistence_rmse_by_state": self.persistence_rmse_by_state,
            "units": {state.name: state.unit for state in self.states},
        }
        if self.coverage_95 is not None:
            scores["coverage_95"] = self.coverage_95
        return {name: _finite_or_none(value) for name, value in scores.items()}

    def _root_mean(self, squares: Array, axis: int | tuple[()] | None) -> Array:
        with np.errstate(invalid="ignore"):
            return np.sqrt(squares.sum(axis=axis) / self.sums.counts.sum(axis=axis))

    def _by_name(self, values: Array) -> dict[str, float]:
        return {state.name: float(value) for state, value in zip(self.states, values, strict=True)}


def _squares(differences: Array, known: Array) -> Array:
    """Σ over windows of the known differences squared, [N, n_states]."""
    kept = np.where(known, differences, 0)
    return np.einsum("bns,bns->ns", kept, kept, dtype=np.float64)


def _finite_or_none(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _finite_or_none(item) for name, item in value.items()}
    return None if isinstance(value, float) and not np.isfinite(value) else value
