"""How much each residual says: its noise, its overlap with the others, and outliers."""

from dataclasses import dataclass

import numpy as np

from sekf_transfer.data import Array
from sekf_transfer.training.auto.sample import Sample

OUTLIER = 3.0  # standard deviations
LONGEST_LAG = 60  # samples
LEAST_VARIANCE = 1e-10  # float32 predicts no better


@dataclass(frozen=True, eq=False)
class RobustSquare:
    """ρ(r) = r² up to a limit, and logarithmic beyond, so that an outlier's pull fades as 1/r.

    Attributes:
        limits: [m], the r² at which each residual becomes an outlier.
    """

    limits: Array

    @classmethod
    def fit(cls, sample: Sample, residuals: Array) -> "RobustSquare":
        """Put each state's limit at OUTLIER times the RMS of its residuals, clipped there."""
        clipped = squares = residuals**2
        for _ in range(20):
            limits = OUTLIER**2 * np.maximum(sample.mean(clipped), LEAST_VARIANCE)[sample.channels]
            clipped = np.minimum(squares, limits)
        return cls(limits)

    def __call__(self, residuals: Array) -> Array:
        squares = residuals**2
        return np.minimum(squares, self.limits) - self.limits * np.log(self.credence(residuals))

    def credence(self, residuals: Array) -> Array:
        """ρ'(r)/2r, the weight in the least-squares problem that has the same gradient."""
        return 1 / np.maximum(residuals**2 / self.limits, 1)

    def clip(self, residuals: Array) -> Array:
        return residuals * np.sqrt(self.credence(residuals))


@dataclass(frozen=True, eq=False)
class Noise:
    """The residuals cost Σ ρ(r)/(2 τ σ²).

    Attributes:
        variance: [n_states], σ².
        redundancy: [n_states], τ: how many of the residuals are worth one independent error.
        degrees_of_freedom: the independent errors that the fit has not used up.
    """

    variance: Array
    redundancy: Array
    degrees_of_freedom: float

    @classmethod
    def fit(cls, sample: Sample, residuals: Array, determined: float) -> "Noise":
        """From residuals[m] to which `determined` effective parameters have been fitted."""
        residuals = RobustSquare.fit(sample, residuals).clip(residuals)
        redundancy = _redundancy(sample, residuals)
        independent = sample.counts / redundancy
        total = float(independent.sum())
        left = max(total - determined, total / 4)
        variance = np.maximum(sample.mean(residuals**2) * total / left, LEAST_VARIANCE)
        return cls(pooled(variance, independent * left / total), redundancy, left)

    @property
    def precision(self) -> Array:
        return 1 / (self.variance * self.redundancy)


def pooled(variance: Array, independent: Array) -> Array:
    """Variances[n] drawn toward their mean as far as their scatter is chance (James and Stein).

    Each comes from `independent` errors, so its logarithm has a variance of about 2/independent.
    """
    chance = max(len(variance) - 3, 0) * np.mean(2 / independent * (1 + 1 / independent))
    share = chance / max(len(variance) * np.log(variance).var(), chance, 1e-12)
    return variance ** (1 - share) * variance.mean() ** share


def _redundancy(sample: Sample, residuals: Array) -> Array:
    """τ = Σᵢⱼ rᵢ rⱼ / Σᵢ rᵢ² per state, over the residuals that are near each other in time.

    This is the variance of their sum over what it would be were they independent. It counts both
    the windows that share a sample and the errors that last. A fit removes the slowest errors,
    which turns the far covariances negative, so "near" is the distance that gives the largest τ.
    """
    redundancy = np.ones(sample.n_states)
    if sample.moments is None:
        return redundancy
    for state in range(sample.n_states):
        own = sample.channels == state
        if energy := residuals[own] @ residuals[own]:
            series = np.bincount(sample.moments[own], residuals[own])
            lagged = np.correlate(np.pad(series, (0, LONGEST_LAG)), series)
            redundancy[state] = max((2 * np.cumsum(lagged).max() - lagged[0]) / energy, 1)
    return redundancy
