"""Random inputs that take a system through its operating range."""

from dataclasses import dataclass

import numpy as np

from sekf_transfer.data import Array


@dataclass(frozen=True, kw_only=True)
class RandomSteps:
    """Each input holds a uniformly drawn level for a random time, independently of the others.

    Attributes:
        ranges: the lowest and highest level of each input.
        hold: the shortest and longest time at one level, in seconds.
        rest: the probability that a step goes to the lowest level instead.
    """

    ranges: tuple[tuple[float, float], ...]
    hold: tuple[float, float]
    rest: float = 0.0

    def __call__(self, samples: int, rng: np.random.Generator, period: float) -> Array:
        """Inputs[samples, n_inputs]. A longer draw from the same seed continues a shorter one."""
        shortest, longest = (max(1, round(seconds / period)) for seconds in self.hold)
        draws = rng.random((samples // shortest + 1, len(self.ranges), 3))
        inputs = np.empty((samples, len(self.ranges)))
        for column, (low, high) in enumerate(self.ranges):
            duration, level, resting = draws[:, column].T
            ends = np.cumsum(shortest + (duration * (longest - shortest + 1)).astype(np.intp))
            levels = np.where(resting < self.rest, low, low + level * (high - low))
            inputs[:, column] = levels[np.searchsorted(ends, np.arange(samples), side="right")]
        return inputs
