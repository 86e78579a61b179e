"""Adam that moves only the weights with the steepest gradient."""

import math

import numpy as np

from sekf_transfer.data import Array, Batch
from sekf_transfer.models import Network
from sekf_transfer.models.kernels.jit import kernel
from sekf_transfer.models.kernels.matrix import all_finite
from sekf_transfer.models.loss import batch_loss
from sekf_transfer.optim.subset import steepest, subset_size

_BETA1, _BETA2, _EPSILON = 0.9, 0.999, 1e-8


@kernel
def _update(
    weights: Array,
    mean: Array,
    square: Array,
    gradient: Array,
    chosen: Array,
    learning_rate: float,
    steps: int,
) -> None:
    """m ← β₁ m + (1 - β₁) g, v ← β₂ v + (1 - β₂) g², and where chosen, w ← w - η m̂ / (√v̂ + ε)."""
    rate = np.float32(learning_rate / (1 - _BETA1**steps))
    unbias = np.float32(1 / (1 - _BETA2**steps))
    for j in range(len(weights)):
        mean[j] += np.float32(1 - _BETA1) * (gradient[j] - mean[j])
        square[j] += np.float32(1 - _BETA2) * (gradient[j] * gradient[j] - square[j])
        move = rate * mean[j] / (np.sqrt(unbias * square[j]) + np.float32(_EPSILON))
        weights[j] -= move if chosen[j] else np.float32(0)


class Adam:
    """Every weight's moments follow every gradient; the mask decides only which weights move.

    Args:
        subset: the weights that each step moves, as a fraction (float) or a count (int).
    """

    def __init__(self, network: Network, *, learning_rate: float, subset: float = 1.0) -> None:
        self.network, self.learning_rate = network, float(learning_rate)
        self._size = subset_size(subset, network.n_weights)
        self._everything = np.ones(network.n_weights, np.bool_)
        self._mean, self._square = np.zeros((2, network.n_weights), np.float32)
        self._steps = 0

    def step(self, weights: Array, batch: Batch) -> float:
        linear = self.network.linearize(weights, batch.inputs)
        loss, slope = batch_loss(linear.outputs, batch)
        gradient = linear.pullback(slope)
        if not (math.isfinite(loss) and all_finite(gradient)):
            return math.nan
        chosen = steepest(gradient, self._size) if self._size < len(weights) else self._everything
        self._steps += 1
        _update(
            weights, self._mean, self._square, gradient, chosen, self.learning_rate, self._steps
        )
        return loss

    def slow_down(self, factor: float) -> None:
        self.learning_rate *= factor
