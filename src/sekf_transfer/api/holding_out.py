"""Which part of a log a fit may not see, and how long the windows of each part are."""

from collections.abc import Sequence

import numpy as np

from sekf_transfer.data import Array, Run, Windows, split_runs


def fully_measured(runs: Sequence[Run]) -> Array:
    """The samples that a forecast can start from, counted through all of the runs."""
    return np.flatnonzero(np.concatenate([np.isfinite(run.states).all(axis=1) for run in runs]))


def count_measured(run: Run) -> int:
    """The samples in which some state is measured."""
    return int(np.isfinite(run.states).any(axis=1).sum())


def split_measured(runs: Sequence[Run], fraction: float) -> tuple[list[Run], list[Run]]:
    """Split by time after this fraction of the fully measured samples.

    So a sensor that was out for a long time leaves neither part without a state to start from.
    """
    measured = fully_measured(runs)
    last = measured[max(round(fraction * len(measured)) - 1, 0)]
    return split_runs(runs, (last + 1) / sum(map(len, runs)))


def usable_horizon(runs: Sequence[Run], horizon: int) -> int:
    """The horizon, shortened where needed to leave several windows in the longest run."""
    longest = max(map(count_measured, runs))
    return max(1, min(horizon, 2 * longest // 3))


def usable_windows(runs: Sequence[Run], horizon: int) -> Windows:
    return Windows(runs, usable_horizon(runs, horizon))
