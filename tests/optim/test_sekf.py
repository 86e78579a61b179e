import math

import numpy as np
import pytest

from sekf_transfer.data import Batch
from sekf_transfer.errors import InputError
from sekf_transfer.models import MLP, NeuralODE
from sekf_transfer.optim import SEKF


def dense(covariance):
    matrix = np.diag(covariance.variances).astype("f8")
    matrix[np.ix_(covariance.columns, covariance.columns)] = covariance.block
    return matrix


def linear_batch(rng, size, n_inputs, n_outputs):
    """A batch for a network with no hidden layer, and its design matrix."""
    x = rng.normal(size=(size, n_inputs)).astype("f4")
    targets = rng.normal(size=(size, n_outputs)).astype("f4")
    importance = rng.choice([0, 0.5, 1], targets.shape).astype("f4")
    identity = np.eye(n_outputs)
    design = np.vstack([np.hstack([np.kron(identity, row), identity]) for row in x])
    return Batch((x,), targets, importance), design


@pytest.mark.parametrize("size", [1, 7, 30])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_the_full_filter_is_bayesian_linear_regression(size, dtype):
    rng = np.random.default_rng(0)
    network, r = MLP(12, 3, ()), np.array([0.1, 0.5, 2.0])
    weights = network.initial_weights(rng)
    precision, information = np.eye(39) / 0.3, weights / 0.3
    sekf = SEKF(network, subset=1.0, p0=0.3, q=0, r=r, dtype=dtype)
    for _ in range(10):
        batch, design = linear_batch(rng, size, 12, 3)
        sekf.step(weights, batch)
        weighted = design.T * (batch.importance / r).ravel()
        precision = precision + weighted @ design
        information = information + weighted @ batch.targets.ravel()
    np.testing.assert_allclose(weights, np.linalg.solve(precision, information), atol=1e-4)
    np.testing.assert_allclose(dense(sekf.covariance), np.linalg.inv(precision), atol=2e-5)


def test_float32_stays_accurate_over_a_thousand_collinear_outputs():
    rng = np.random.default_rng(0)
    network = NeuralODE(5, 3, (12, 12), dt=0.05)
    start = network.initial_weights(rng)
    inputs = rng.normal(size=(1, 5)), rng.normal(size=(1, 200, 3))
    linear = network.linearize(start, inputs)
    errors = rng.normal(0, 0.1, linear.outputs.shape).astype("f4")
    h, weights = linear.jacobian().astype("f8"), start.copy()
    expected = np.linalg.solve(h.T @ h + np.eye(len(start)), h.T @ errors.ravel())
    batch = Batch(inputs, linear.outputs + errors, np.ones_like(errors))
    SEKF(network, subset=1.0, p0=0.01, q=0, r=0.01).step(weights, batch)
    assert np.linalg.norm(weights - start - expected) < 0.01 * np.linalg.norm(expected)


def test_changing_subsets_follow_the_definition():
    rng = np.random.default_rng(1)
    network, r = MLP(6, 2, ()), np.array([0.1, 1.0])
    weights = network.initial_weights(rng)
    mean, covariance = weights.astype("f8"), 0.5 * np.eye(14)
    sekf = SEKF(network, subset=5, p0=0.5, q=0.01, r=r)
    for _ in range(30):
        batch, design = linear_batch(rng, 8, 6, 2)
        sekf.step(weights, batch)
        precisions, errors = (batch.importance / r).ravel(), batch.targets.ravel() - design @ mean
        chosen = np.argsort(-np.abs(design.T @ (precisions * errors)))[:5]
        h, grid = design[:, chosen], np.ix_(chosen, chosen)
        block = np.linalg.inv(np.linalg.inv(covariance[grid]) + (h.T * precisions) @ h)
        mean[chosen] += block @ h.T @ (precisions * errors)
        covariance = np.diag(np.diag(covariance))
        covariance[grid] = block + 0.01 * np.eye(5)
    np.testing.assert_allclose(weights, mean, atol=1e-4)
    np.testing.assert_allclose(dense(sekf.covariance), covariance, atol=1e-5)


@pytest.mark.parametrize(
    ("subset", "p0", "q"), [(0.25, 0.01, 1e-6), (0.25, 100, 0), (0.9, 100, 1e-6), (0.5, 1, 0.1)]
)
def test_covariance_stays_positive_over_ten_thousand_steps(subset, p0, q):
    rng = np.random.default_rng(2)
    network = MLP(2, 5, (8, 8))
    weights = network.initial_weights(rng)
    sekf, subsets = SEKF(network, subset=subset, p0=p0, q=q, r=0.01), set()
    for step in range(10_000):
        x = rng.normal(size=(2, 2)).astype("f4")
        targets = (np.sin(x[:, :1] * np.arange(5)) + rng.normal(0, 0.1, (2, 5))).astype("f4")
        assert math.isfinite(sekf.step(weights, Batch((x,), targets, np.ones_like(targets))))
        if step % 100 == 99:
            subsets.add(frozenset(sekf.covariance.columns))
            matrix = dense(sekf.covariance)
            np.testing.assert_array_equal(matrix, matrix.T)
            assert np.linalg.eigvalsh(matrix)[0] >= 0
    assert len(subsets) > 50


def test_a_step_that_cannot_be_factorised_changes_nothing():
    rng = np.random.default_rng(3)
    network = MLP(4, 2, ())
    weights = network.initial_weights(rng)
    sekf = SEKF(network, subset=1.0, p0=1, q=0, r=0.01)
    sekf.covariance = sekf.covariance._replace(block=-sekf.covariance.block)
    before, covariance = weights.copy(), dense(sekf.covariance)
    assert math.isnan(sekf.step(weights, linear_batch(rng, 40, 4, 2)[0]))
    np.testing.assert_array_equal(weights, before)
    np.testing.assert_array_equal(dense(sekf.covariance), covariance)


@pytest.mark.parametrize("bad", [{"subset": 0}, {"subset": 1.5}, {"p0": 0}, {"q": -1}, {"r": 0}])
def test_impossible_settings_are_named(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        SEKF(MLP(2, 2), **{"subset": 0.1, "p0": 1, "q": 0, "r": 1} | bad)
