"""The subset filter for a unit that drifts. Everything here is in standardised units.

Unlike `optim.SEKF` it keeps to one subset. A stream offers each window once, so the covariances
that a change of subset drops would be lost for good, and with them the memory of earlier hours.
"""

import math
from dataclasses import dataclass

import numpy as np

from sekf_transfer.data import Array
from sekf_transfer.errors import InputError
from sekf_transfer.models import Network
from sekf_transfer.models.dense import Dense, layers
from sekf_transfer.optim.kalman import kalman_update

MOST_WEIGHTS = 4096
# A window's mean squared error counts in full up to this; beyond it, R grows in proportion.
ORDINARY_ERROR = 0.1**2
DOUBT = 0.05  # of p0


@dataclass(frozen=True, kw_only=True)
class Tuning:
    """How a tracker learns. Variances are in standardised units.

    Attributes:
        every: samples between updates; a twelfth of the model's horizon by default.
        p0: each tracked weight's first variance, and the most that it can grow back to.
        q: the variance that each tracked weight gains per update.
        drift: what the output biases gain besides. They stand for unmeasured disturbances.
        r: the variance of a measurement. It far exceeds the sensor's, because errors within a
            window are correlated and each sample lies in twelve windows.
        subset: indices of the weights to track; see `default_subset`.
        allow_outside_range: learn from values however far they are from the source's range.
    """

    every: int | None = None
    p0: float = 0.1
    q: float = 1e-6
    drift: float = 2e-5
    r: float = 0.2
    subset: tuple[int, ...] | None = None
    allow_outside_range: bool = False

    def __post_init__(self) -> None:
        variances = self.p0, self.r, self.q, self.drift
        if not all(0 <= value < math.inf for value in variances) or 0 in variances[:2]:
            raise InputError("p0 and r must be positive, and q and drift not negative")
        if self.every is not None and not (isinstance(self.every, int) and self.every >= 1):
            raise InputError(f"every must be a whole number of samples, not {self.every}")
        if self.subset is not None:
            object.__setattr__(self, "subset", tuple(sorted(set(map(int, self.subset)))))


def default_subset(network: Network) -> Array:
    """The first and last layers and every bias; all weights of a network that is not built in."""
    indices = np.arange(network.n_weights)
    if not isinstance(network, Dense):
        return indices
    matrices, biases = zip(*layers(network.widths, indices), strict=True)
    return np.unique(np.concatenate([matrices[0].ravel(), matrices[-1].ravel(), *biases]))


class DriftFilter:
    """An extended Kalman filter on weights[columns], which it takes for a bounded random walk.

    Attributes:
        weights: [n_weights].
        columns: [m].
        covariance: [m, m].
    """

    def __init__(self, network: Network, weights: Array, tuning: Tuning) -> None:
        self.network, self.weights, self.tuning = network, weights.copy(), tuning
        self.columns = default_subset(network) if tuning.subset is None else np.array(tuning.subset)
        size = len(self.columns)
        if not 1 <= size <= MOST_WEIGHTS:
            raise InputError(
                f"cannot track {size:,} weights; give a subset of 1 to {MOST_WEIGHTS:,}"
            )
        if self.columns[0] < 0 or self.columns[-1] >= network.n_weights:
            raise InputError(f"the subset's indices must be from 0 to {network.n_weights - 1}")
        self.covariance = tuning.p0 * np.eye(size)
        self._growth = np.full(size, float(tuning.q))
        if isinstance(network, Dense):
            self._growth[self.columns >= network.n_weights - network.widths[-1]] += tuning.drift

    def wait(self) -> None:
        """P ← P + Q."""
        self._widen(self._growth)

    def doubt(self) -> None:
        """Give back some certainty, or days of agreement would outweigh a sudden change."""
        self._widen(DOUBT * self.tuning.p0)

    def _widen(self, growth: Array | float) -> None:
        """No variance grows beyond p0. Adding to the diagonal alone keeps P definite."""
        diagonal = np.einsum("ii->i", self.covariance)
        diagonal += np.clip(self.tuning.p0 - diagonal, 0, growth)

    def learn(self, start: Array, inputs: Array, measured: Array) -> bool:
        """Update on one window, or return False and change nothing.

        Args:
            start: [n_states].
            inputs: [N, n_inputs].
            measured: [N, n_states], NaN where there is no measurement to trust.
        """
        linear = self.network.linearize(self.weights, (start[None], inputs[None]))
        known = np.isfinite(measured)
        errors = np.where(known, measured - linear.outputs[0], 0).astype(np.float64)
        # Far from the data the linearisation is poor too, so a large error gets a short step.
        excess = np.maximum(mean_squares(errors, known) / ORDINARY_ERROR, 1)
        precisions = known / (self.tuning.r * excess)
        covariance, jacobian = self.covariance.copy(), linear.jacobian(self.columns)
        shift = kalman_update(covariance, jacobian, errors.ravel(), precisions.ravel())
        if shift is None or not (np.isfinite(shift).all() and covariance.diagonal().min() > 0):
            return False
        self.weights[self.columns] += shift
        self.covariance = covariance
        return True


def mean_squares(errors: Array, known: Array) -> Array:
    """By state, of errors[N, n_states] where they are known; 0 where none is."""
    squares = np.square(np.where(known, errors, 0), dtype=np.float64)
    return squares.sum(axis=0) / np.maximum(known.sum(axis=0), 1)
