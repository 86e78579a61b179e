import numpy as np
import pytest
from scipy.stats import wasserstein_distance_nd

from sekf_transfer.analysis.similarity import data_distance, trajectory_similarity, wasserstein
from sekf_transfer.data import Pairs, Run, Windows


def test_wasserstein_is_the_linear_programs():
    first, second = np.random.default_rng(0).normal(size=(2, 30, 3))
    assert wasserstein(first, second) == pytest.approx(wasserstein_distance_nd(first, second))


def test_a_shift_is_measured_above_a_floor_that_an_equal_target_sits_on():
    rng = np.random.default_rng(1)
    source, same = (Pairs(*rng.normal(size=(2, 800, 1))) for _ in range(2))
    near = data_distance(source, same, rng)
    far = data_distance(source, Pairs(same.inputs + 3, same.targets + 4), rng)
    assert near["points"] == 400
    assert near["wasserstein"] == pytest.approx(near["wasserstein_floor"], rel=0.4)
    assert far["wasserstein"] == pytest.approx(5, abs=0.2)


def test_cosines_skip_missing_values_and_see_through_an_offset():
    states = 100 + np.array([[0.0], [1], [np.nan], [-2]])
    window = Windows([Run(np.arange(4.0), states, np.zeros((4, 1)))], horizon=3)

    def mirrored(start, inputs):
        return 100 + np.array([[[-1.0], [1e6], [2]]])

    result = trajectory_similarity(mirrored, None, window, centre=np.array([100.0]))

    assert result["trajectory_cosine"] == pytest.approx(1, abs=1e-3)
    assert result["centred_cosine"] == pytest.approx(-1)
