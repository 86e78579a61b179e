"""The outcomes that the statistics explain, in the form that each analysis needs."""

import numpy as np

from sekf_transfer.analysis.experiment import Experiment
from sekf_transfer.data import Array

# Each of the paper's outcomes, and the column whose logarithm the split-plot analysis takes for it.
OUTCOMES = {
    "normalized_mse": "normalized_mse",
    "train_test_gap": "test_train_ratio",
    "normalized_time": "normalized_time",
}
NOUNS = {
    "normalized_mse": "test loss",
    "test_train_ratio": "overfitting",
    "normalized_time": "convergence time",
}
GLM_OUTCOMES = {
    "normalized_mse": "Normalized test MSE",
    "train_test_gap": "Shifted train-test gap",
    "test_train_ratio": "Test/train MSE",
    "normalized_time": "Normalized time",
}


def made_positive(experiment: Experiment, outcome: str) -> tuple[Array, float]:
    """The outcome's cube for a Gamma model, and the shift that was added to it.

    If any value is not positive, the shift moves the smallest to the median absolute value.
    """
    cube = experiment.cube(outcome)
    values = cube[~np.isnan(cube)]
    if (values > 0).all():
        return cube, 0.0
    magnitudes = np.abs(values[values != 0])
    shift = float((np.median(magnitudes) if magnitudes.size else 1) - values.min())
    return cube + shift, shift
