"""The squared error, with a weight for each target value."""

import math

import numpy as np

from sekf_transfer.data import Array, Batch, Examples, batches
from sekf_transfer.models.kernels.jit import kernel
from sekf_transfer.models.network import Network


@kernel
def _compare(
    slope: Array, outputs: Array, targets: Array, importance: Array
) -> tuple[float, float]:
    squares = total = 0.0
    for i in range(len(outputs)):
        error = outputs[i] - targets[i]
        slope[i] = importance[i] * error
        squares += slope[i] * error
        total += importance[i]
    if total > 0:
        for i in range(len(slope)):
            slope[i] *= 2 / total
    return squares, total


def _sums(outputs: Array, batch: Batch) -> tuple[float, float, Array]:
    """Σ w e², Σ w, and the derivative of their ratio by the outputs."""
    if not outputs.shape == batch.targets.shape == batch.importance.shape:
        raise ValueError(
            f"outputs {outputs.shape}, targets {batch.targets.shape} and their importance "
            f"{batch.importance.shape} must have one shape"
        )
    slope = np.empty(outputs.shape, outputs.dtype)
    squares, total = _compare(
        slope.ravel(), outputs.ravel(), batch.targets.ravel(), batch.importance.ravel()
    )
    return squares, total, slope


def batch_loss(outputs: Array, batch: Batch) -> tuple[float, Array]:
    """L = Σ w (y - target)² / Σ w, and ∂L/∂y. Both are 0 for a batch with nothing measured."""
    squares, total, slope = _sums(outputs, batch)
    return squares / (total or 1.0), slope


def mean_squared_error(network: Network, weights: Array, examples: Examples) -> float:
    """The loss over all of the examples, in their units squared; NaN if nothing was measured."""
    squares = total = 0.0
    for batch in batches(examples):
        batch_squares, batch_total, _ = _sums(network.predict(weights, batch.inputs), batch)
        squares += batch_squares
        total += batch_total
    return squares / total if total else math.nan
