import json

import numpy as np
import pytest

from sekf_transfer.api.scores import Scores
from sekf_transfer.data import Column

STATES = (Column("a", "K"), Column("b"))


@pytest.mark.parametrize("seed", range(5))
def test_any_batching_gives_the_textbook_scores(seed):
    rng = np.random.default_rng(seed)
    # The offset would swallow the variance of b in a plain sum of squares.
    measured = rng.normal([0, 1e6], [1, 1e-3], (40, 7, 2))
    predicted = measured + rng.normal(0, [0.3, 2e-4], measured.shape)
    start = rng.normal([0, 1e6], [1, 1e-3], (40, 2))
    measured[rng.random(measured.shape) < 0.2] = np.nan

    scores = Scores(STATES, 7)
    for part in np.split(np.arange(40), np.sort(rng.integers(0, 40, 5))):
        scores.add(start[part], predicted[part], measured[part])

    squares = (predicted - measured) ** 2
    r2 = 1 - np.nanmean(squares, axis=(0, 1)) / np.nanvar(measured, axis=(0, 1))
    assert scores.windows == 40
    assert scores.rmse == pytest.approx(np.sqrt(np.nanmean(squares)))
    assert list(scores.r2.values()) == pytest.approx(r2)
    assert scores.rmse_by_step == pytest.approx(np.sqrt(np.nanmean(squares, axis=0)))
    assert scores.persistence_rmse == pytest.approx(
        np.sqrt(np.nanmean((start[:, None] - measured) ** 2))
    )


def test_short_and_unmeasured_windows_count_for_what_they_hold():
    scores = Scores(STATES, 5)
    measured = np.array([[[1, 1], [2, 2], [np.nan] * 2], [[np.nan] * 2] * 3])
    scores.add(np.zeros((2, 2)), measured + 0.5, measured)
    assert (scores.windows, scores.horizon, scores.rmse) == (1, 2, 0.5)


def test_coverage_is_of_measured_values_only():
    scores = Scores(STATES, 2)
    measured = np.array([[[0.5, 3], [np.nan, -0.9]]])
    scores.add_intervals(np.zeros((1, 2, 2)), np.ones((1, 2, 2)), measured)
    assert scores.to_json()["coverage_95"] == pytest.approx(2 / 3)


def test_what_cannot_be_computed_is_null_in_json():
    scores = Scores(STATES, 3)
    assert scores.to_json()["rmse"] is None
    measured = np.full((3, 3, 2), 0.1)
    scores.add(np.zeros((3, 2)), measured + 1, measured)
    result = json.loads(json.dumps(scores.to_json(), allow_nan=False))
    assert result["r2"] == {"a": None, "b": None}
    assert "coverage_95" not in result
