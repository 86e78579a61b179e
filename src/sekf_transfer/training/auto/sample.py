"""The measured values that a fit looks at: a bounded number, spread over all of the data."""

from collections.abc import Iterator

import numpy as np

from sekf_transfer.data import Array, Examples, Windows, batches, thin
from sekf_transfer.models.network import Network

MOST_VALUES = 12_000
STEPS_PER_WINDOW = 10
USES_PER_SAMPLE = 2
JACOBIAN_ENTRIES = 2**21  # formed at once; 8 MB stays in cache
GOLDEN_RATIO = (5**0.5 - 1) / 2


class Sample:
    """Standardised examples, of which only some output values count.

    Attributes:
        examples: those that were chosen.
        targets: [m], the values that count.
        channels: [m], the state that each one measures.
        moments: [m], the sample of the log that each one is; None for independent pairs.
    """

    def __init__(self, network: Network, examples: Examples, n_states: int) -> None:
        self.network, self.n_states = network, n_states
        per_example = examples.batch(np.arange(1)).targets.size
        self.moments: Array | None = None
        if isinstance(examples, Windows):
            steps = min(STEPS_PER_WINDOW, examples.horizon)
            wanted = min(USES_PER_SAMPLE * len(examples), MOST_VALUES // n_states)
            examples = thin(examples, max(wanted // steps, 1))
        else:
            examples = thin(examples, max(MOST_VALUES // per_example, 1))
        self.examples = examples
        self.whole = examples.batch(np.arange(len(examples)))
        self.kept = (self.whole.importance > 0) & np.isfinite(self.whole.targets)
        if isinstance(examples, Windows):
            self.kept &= _staggered_steps(len(examples), examples.horizon)[..., None]
            window, step, _ = np.nonzero(self.kept)
            self.moments = examples.starts[window] + step + 1
        self.targets = self.whole.targets[self.kept].astype(np.float64)
        self.channels = np.flatnonzero(self.kept) % n_states
        self.counts = np.maximum(np.bincount(self.channels, minlength=n_states), 1)
        self._chunk = max(JACOBIAN_ENTRIES // (per_example * network.n_weights), 1)

    def __len__(self) -> int:
        return len(self.targets)

    def residuals(self, weights: Array) -> Array:
        """Measured minus predicted, [m]."""
        return self.targets - self.network.predict(weights, self.whole.inputs)[self.kept]

    def jacobians(self, weights: Array) -> Iterator[tuple[slice, Array]]:
        """∂ predicted/∂w[m, n_weights] in blocks of rows, each with its place among the m."""
        example = row = 0
        for batch in batches(self.examples, self._chunk):
            kept = self.kept[example : example + len(batch.targets)]
            block = self.network.linearize(weights, batch.inputs).jacobian()[kept.ravel()]
            yield slice(row, row + len(block)), block
            example, row = example + len(kept), row + len(block)

    def mean(self, values: Array) -> Array:
        """The mean of values[m] for each state."""
        return np.bincount(self.channels, values, self.n_states) / self.counts


def _staggered_steps(windows: int, horizon: int) -> Array:
    """A mask[windows, horizon] of evenly spaced steps, shifted so that none is favoured."""
    shift = np.arange(windows)[:, None] * GOLDEN_RATIO % 1
    ticks = np.floor(np.arange(horizon + 1) * STEPS_PER_WINDOW / horizon - shift)
    return np.diff(ticks) > 0
