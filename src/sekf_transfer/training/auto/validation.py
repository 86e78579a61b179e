"""Judge a linearised fit to a log by the stretches of time that it has not seen.

What a network cannot represent (a lag, a draught) is smooth in time, and over one stretch the
network can learn it by heart. A fit's own residuals therefore understate the noise many times over.
"""

import numpy as np

from sekf_transfer.data import Array
from sekf_transfer.training.auto.likelihood import Noise
from sekf_transfer.training.auto.linear import Regression
from sekf_transfer.training.auto.sample import Sample

FEWEST_BLOCKS, MOST_BLOCKS = 3, 10
TRUSTLESS_BLOCKS = 6  # with no more than these, a gain in held-out error is often luck
TRUST_STEP = 8.0
DECISIVE = 6.0  # nats
WORTHWHILE = 0.025  # nats per independent error: a fall of 5 % in the squared errors


class Validation:
    """A log's values in blocks of time, and the trust that they have earned.

    Smooth errors look like noise even where trusting the data more would remove them, as with a
    strongly nonlinear change. So held-out errors also choose a factor on the data's precision,
    which rises only on decisive evidence and falls on any.
    """

    def __init__(self, sample: Sample, moments: Array) -> None:
        # Number and length both grow: a short block could be guessed from its neighbours.
        count = min(max(round(np.sqrt(np.ptp(moments) / 8)), FEWEST_BLOCKS), MOST_BLOCKS)
        self._sample = sample
        self._blocks = np.array_split(np.argsort(moments, kind="stable"), count)
        self._factors = TRUST_STEP ** np.arange(max(count - TRUSTLESS_BLOCKS, 0) + 1)

    def noise(
        self, regression: Regression, jacobian: Array, targets: Array, precision: Array
    ) -> Noise:
        """The noise of targets[m] ≈ jacobian[m, k] δ, each predicted without its block."""
        root = np.sqrt(precision)
        left = (targets - jacobian @ regression.solution) * root
        held_out = regression.held_out(jacobian * root[:, None], left, self._blocks) / root
        return Noise.fit(self._sample, held_out, 0)

    def best_trust(
        self,
        trust: float,
        regression: Regression,
        jacobian: Array,
        targets: Array,
        precision: Array,
        independent: Array,
    ) -> tuple[float, Noise]:
        """The factor to follow `trust`, and its noise, given independent[n_states] errors."""
        noises = {
            factor: self.noise(regression.trusted(factor), jacobian, targets, factor * precision)
            for factor in self._factors.tolist()
        }
        hurdle = max(DECISIVE, WORTHWHILE * independent.sum())

        def cost(factor: float) -> float:
            return independent @ np.log(noises[factor].variance) / 2 + hurdle * (factor > trust)

        best = min(noises, key=cost)
        return best, noises[best]
