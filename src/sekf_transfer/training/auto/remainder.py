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
    residuals = batch.targets - sample.network.predict(weights, batch.inputs).astype(np.float64)
    residuals = np.ma.masked_where(batch.importance == 0, residuals)
    # Differences along a window remove all that is smooth; those of white noise have variance 6σ².
    rough = np.diff(residuals, 2, axis=1).reshape(-1, sample.n_states)
    sensor = np.ma.filled(np.ma.median(rough**2, axis=0), 0) / (6 * NORMAL_MEDIAN_SQUARE)
    # The fit's own residuals give the growth with the horizon, and the held-out ones the size.
    fitted = sample.residuals(weights)
    seen = sample.mean(RobustSquare.fit(sample, fitted).clip(fitted) ** 2)
    optimism = np.maximum(noise.variance / np.maximum(seen, LEAST_VARIANCE), 1)
    total = np.ma.filled((residuals**2).mean(axis=0), 0) * optimism
    from_start = (start_sensitivity(sample.network, weights, *batch.inputs) ** 2).mean(axis=0)
    misfit = np.maximum(total - sensor - from_start @ sensor, LEAST_VARIANCE)
    measured = np.ma.masked_where(batch.importance == 0, batch.targets)
    activity = np.ma.filled(
        (np.ma.diff(measured, axis=1, prepend=batch.inputs[0][:, None]) ** 2).mean(axis=(0, 1)), 0
    )
    return Errors(
        sensor, np.maximum.accumulate(misfit), activity.astype(float), noise.degrees_of_freedom
    )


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
