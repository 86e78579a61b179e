"""The Subset Extended Kalman Filter."""

import math

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from sekf_transfer.data import Array, Batch
from sekf_transfer.errors import InputError
from sekf_transfer.models import Network
from sekf_transfer.models.kernels.matrix import all_finite
from sekf_transfer.models.loss import batch_loss
from sekf_transfer.optim.covariance import SubsetCovariance
from sekf_transfer.optim.kalman import kalman_update
from sekf_transfer.optim.subset import steepest, subset_size

# The block and its working copy take 3.2 GB at this size in float32.
MAX_SUBSET = 20_000


class SEKF:
    """Treats the weights as a random walk, seen through the network's outputs with noise.

    Each step selects the m weights with the largest |Hᵀ R⁻¹ e|, moves the covariance's dense
    block onto them, applies the Kalman update there, and adds q to their variances. With every
    weight selected it is the extended Kalman filter.

    The covariance forgets correlations and may see data twice, so it is not a posterior.

    Args:
        subset: the weights that each step moves, as a fraction (float) or a count (int).
        p0: each weight's initial variance.
        q: the variance that a step adds to each weight that it moves.
        r: the variance of a measurement, in the outputs' units squared: one number, or any array
            that broadcasts to one example's outputs.
        dtype: the precision of the covariance, float32 or float64.
    """

    def __init__(
        self,
        network: Network,
        *,
        subset: float,
        p0: float,
        q: float,
        r: ArrayLike,
        dtype: DTypeLike = np.float32,
    ) -> None:
        noise = np.asarray(r, dtype)
        if not (0 < p0 < math.inf and 0 <= q < math.inf and np.all((noise > 0) & (noise < np.inf))):
            raise InputError(f"p0 and r must be positive and q not negative: {p0=}, {q=}, {r=}")
        size = subset_size(subset, network.n_weights)
        if size > MAX_SUBSET:
            raise InputError(
                f"a subset of {size:,} weights is too large; use at most {MAX_SUBSET:,}"
            )
        self.network, self.q, self.r = network, float(q), noise
        self.covariance = SubsetCovariance.isotropic(network.n_weights, size, p0, dtype)

    @np.errstate(over="ignore", invalid="ignore")
    def step(self, weights: Array, batch: Batch) -> float:
        linear = self.network.linearize(weights, batch.inputs)
        loss, slope = batch_loss(linear.outputs, batch)
        gradient = linear.pullback(slope / self.r)
        if not (math.isfinite(loss) and all_finite(gradient)):
            return math.nan
        chosen = steepest(gradient, len(self.covariance.columns))
        variances, columns, block = covariance = self.covariance.focused(chosen)
        errors, precisions = batch.targets - linear.outputs, batch.importance / self.r
        shift = kalman_update(block, linear.jacobian(columns), errors.ravel(), precisions.ravel())
        if shift is None:
            return math.nan
        moved, diagonal = weights[columns] + shift, block.ravel()[:: len(block) + 1]
        if not (all_finite(moved) and diagonal[diagonal.argmin()] > 0):
            return math.nan
        diagonal += self.q
        weights[columns], variances[columns], self.covariance = moved, diagonal, covariance
        return loss

    def slow_down(self, factor: float) -> None:
        """Nothing: the covariance sets the size of the filter's steps."""
