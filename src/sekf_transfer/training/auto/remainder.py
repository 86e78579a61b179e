"""Measure the errors that the best weights leave, for the intervals."""

import numpy as np

from sekf_transfer.data import Array
from sekf_transfer.models.belief import Errors
from sekf_transfer.models.uncertainty import start_sensitivity
from sekf_transfer.training.auto.likelihood import LEAST_VARIANCE, Noise, RobustSquare
from sekf_transfer.training.auto.sample import Sample

NORMAL_MEDIAN_SQUARE = 0.455


def measure_errors(sample: Sample, weights: Array, noise: Noise) -> Errors:
    """Split the errors into the sensors' noise and, step by step, the model's own misfit."""
    if sample.moments is None:
        zero = np.zeros(sample.n_states)
        return Errors(zero, noise.variance, zero, noise.degrees_of_freedom)
    batch = sample.whole
    measured = np.ma.masked_where(batch.importance == 0, batch.targets.astype(np.float64))
    residuals = measured - sample.network.predict(weights, batch.inputs)
    sensor = np.array([_white_variance(residuals[..., state]) for state in range(sample.n_states)])
    total = np.ma.filled((residuals**2).mean(axis=0), 0) * _optimism(sample, weights, noise)
    from_start = (start_sensitivity(sample.network, weights, *batch.inputs) ** 2).mean(axis=0)
    misfit = np.maximum(total - sensor - from_start @ sensor, LEAST_VARIANCE)
    changes = np.ma.diff(measured, axis=1, prepend=batch.inputs[0][:, None])
    activity = np.ma.filled((changes**2).mean(axis=(0, 1)), 0)
    return Errors(sensor, np.maximum.accumulate(misfit), activity, noise.degrees_of_freedom)


def combine_errors(earlier: Errors, later: Errors) -> Errors:
    """The mean of two measurements, each weighted by its degrees of freedom."""
    freedom = earlier.degrees_of_freedom + later.degrees_of_freedom
    share = later.degrees_of_freedom / freedom
    misfit = max(earlier.misfit, later.misfit, key=len).copy()
    both = min(len(earlier.misfit), len(later.misfit))
    misfit[:both] = (1 - share) * earlier.misfit[:both] + share * later.misfit[:both]
    noise = (1 - share) * earlier.noise + share * later.noise
    activity = (1 - share) * earlier.activity + share * later.activity
    return Errors(noise, misfit, activity, freedom)


def _white_variance(residuals: Array) -> float:
    """σ² of the white part of masked residuals[windows, steps]; their second difference has 6σ²."""
    rough = np.ma.compressed(np.diff(residuals, 2))
    return float(np.median(rough**2)) / (6 * NORMAL_MEDIAN_SQUARE) if len(rough) else 0.0


def _optimism(sample: Sample, weights: Array, noise: Noise) -> Array:
    """[n_states], how many times larger the held-out squared errors are than the fit's own."""
    residuals = sample.residuals(weights)
    own = sample.mean(RobustSquare.fit(sample, residuals).clip(residuals) ** 2)
    return np.maximum(noise.variance / np.maximum(own, LEAST_VARIANCE), 1)
