"""Limited-memory BFGS on mini-batches, with a Wolfe line search."""

import math
from typing import NamedTuple

import numpy as np

from sekf_transfer.data import Array, Batch
from sekf_transfer.models import Network
from sekf_transfer.models.kernels.jit import kernel, routine
from sekf_transfer.models.kernels.matrix import all_finite, dot
from sekf_transfer.models.loss import batch_loss

# Wolfe's conditions: the loss falls by this share of what the slope promises...
_SUFFICIENT_FALL = 1e-4
# ...and the slope flattens to at most this share of what it was.
_FLATTENING = 0.9


class _Point(NamedTuple):
    weights: Array
    loss: float
    gradient: Array


@routine
def _add(total: Array, factor: float, term: Array) -> None:
    for j in range(len(total)):
        total[j] += np.float32(factor) * term[j]


@kernel
def _precondition(vector: Array, moves: Array, changes: Array, count: int, alphas: Array) -> None:
    """vector[n] ← H vector, with H the inverse Hessian that BFGS builds from (sᵀy / yᵀy) I.

    moves s and gradient changes y are rings, [history, n], scaled so that sᵀy = 1. `count` pairs
    have been written to them.
    """
    history = len(moves)
    oldest = max(0, count - history)
    for pair in range(count - 1, oldest - 1, -1):
        i = pair % history
        alphas[i] = dot(moves[i], vector)
        _add(vector, -alphas[i], changes[i])
    newest = changes[(count - 1) % history]
    scale = np.float32(1 / dot(newest, newest))
    for j in range(len(vector)):
        vector[j] *= scale
    for pair in range(oldest, count):
        i = pair % history
        _add(vector, alphas[i] - dot(changes[i], vector), moves[i])


class LBFGS:
    """One iteration for each batch. Both gradients of a curvature pair come from the same batch.

    Args:
        learning_rate: the first step length that each line search tries.
        history: the number of curvature pairs kept.
        max_evaluations: the most points that one line search tries.
    """

    def __init__(
        self,
        network: Network,
        *,
        learning_rate: float,
        history: int = 10,
        max_evaluations: int = 10,
    ) -> None:
        self.network, self.learning_rate = network, float(learning_rate)
        self.max_evaluations = max_evaluations
        self._moves, self._changes = np.zeros((2, history, network.n_weights), np.float32)
        self._count = 0

    @np.errstate(over="ignore", invalid="ignore")
    def step(self, weights: Array, batch: Batch) -> float:
        start = self._evaluate(weights, batch)
        if start.loss == math.inf:
            return math.nan
        end = self._search_line(start, self._direction(start.gradient), batch)
        if end is None:
            self._count = 0  # The pairs no longer describe the loss here.
        else:
            self._remember(end.weights - weights, end.gradient - start.gradient)
            weights[:] = end.weights
        return start.loss

    def slow_down(self, factor: float) -> None:
        self.learning_rate *= factor

    def _evaluate(self, weights: Array, batch: Batch) -> _Point:
        linear = self.network.linearize(weights, batch.inputs)
        loss, slope = batch_loss(linear.outputs, batch)
        gradient = linear.pullback(slope)
        finite = math.isfinite(loss) and all_finite(gradient)
        return _Point(weights, loss if finite else math.inf, gradient)

    def _direction(self, gradient: Array) -> Array:
        if not self._count:
            return -gradient / max(1.0, float(np.abs(gradient).sum()))
        direction = -gradient
        alphas = np.empty(len(self._moves))
        _precondition(direction, self._moves, self._changes, self._count, alphas)
        return direction

    def _search_line(self, start: _Point, direction: Array, batch: Batch) -> _Point | None:
        """A point that meets Wolfe's conditions, else the furthest that lowers the loss enough."""
        slope = float(start.gradient @ direction)
        if not slope < 0:
            return None
        best, length = None, self.learning_rate
        short, short_loss, short_slope = 0.0, start.loss, slope
        long, long_loss = math.inf, math.inf
        for _ in range(self.max_evaluations):
            point = self._evaluate(start.weights + length * direction, batch)
            if point.loss < start.loss + _SUFFICIENT_FALL * length * slope:
                best, short, short_loss = point, length, point.loss
                short_slope = float(point.gradient @ direction)
                if short_slope >= _FLATTENING * slope:
                    break
            else:
                long, long_loss = length, point.loss
            if long == math.inf:
                length *= 10
            else:
                span = long - short
                length = short + span * _parabola_minimum(
                    short_slope * span, long_loss - short_loss
                )
        return best

    def _remember(self, move: Array, change: Array) -> None:
        curvature = float(move @ change)
        if 1e-20 < curvature < math.inf:
            slot = self._count % len(self._moves)
            np.multiply(move, curvature**-0.5, out=self._moves[slot])
            np.multiply(change, curvature**-0.5, out=self._changes[slot])
            self._count += 1


def _parabola_minimum(slope: float, rise: float) -> float:
    """Where in [0.1, 0.5] the parabola with f'(0) = slope < 0 and f(1) - f(0) = rise is lowest."""
    return max(0.1, -slope / (2 * (rise - slope))) if rise > 0 else 0.5
