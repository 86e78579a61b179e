"""Judge a linearised fit to a log by the stretches of time that it has not seen.

What a network cannot represent (a lag, a draught) is smooth in time, and over one stretch the
network can learn it by heart. A fit's own residuals therefore understate the noise many times over.
"""

import numpy as np

from sekf_transfer.data import Array
from sekf_transfer.training.auto.likelihood import Noise
from sekf_transfer.training.auto.linear import Regression
from sekf_transfer.training.auto.sample import Sample

BLOCKS = 6
TRUST_STEP = 8.0
DECISIVE = 6.0  # nats


def held_out_noise(
    sample: Sample, regression: Regression, jacobian: Array, targets: Array, precision: Array
) -> Noise:
    """The noise of targets[m] ≈ jacobian[m, k] δ, each predicted without its block of the log."""
    assert sample.moments is not None
    blocks = np.array_split(np.argsort(sample.moments, kind="stable"), BLOCKS)
    root = np.sqrt(precision)
    left = targets - jacobian @ regression.solution
    held_out = regression.held_out(jacobian * root[:, None], left * root, blocks) / root
    return Noise.fit(sample, held_out, 0)


def next_trust(trust: float, noises: dict[float, Noise], independent: Array) -> float:
    """The factor on the data's precision whose held-out errors are the most probable.

    Smooth errors look like noise even where more trust would remove them, as with a strongly
    nonlinear change. Trust rises only on decisive evidence, and falls on any.

    Args:
        noises: the held-out noise for each candidate.
        independent: [n_states], the number of independent errors.
    """

    def cost(factor: float) -> float:
        return independent @ np.log(noises[factor].variance) / 2 + DECISIVE * (factor > trust)

    return min(noises, key=cost)


def neighbours(trust: float) -> set[float]:
    """The candidates for the next trust, which is never below 1."""
    return {max(trust / TRUST_STEP, 1.0), trust, trust * TRUST_STEP}
