import math

import numpy as np
import pytest
import scipy.optimize
import torch

from sekf_transfer import nn
from sekf_transfer.data import Batch
from sekf_transfer.models import MLP
from sekf_transfer.optim import LBFGS, SEKF, Adam
from sekf_transfer.optim.subset import steepest


@pytest.fixture
def problem():
    rng = np.random.default_rng(0)
    network = MLP(3, 2, (9, 5))
    x = rng.normal(size=(40, 3)).astype("f4")
    batch = Batch((x,), np.sin(x[:, :2]), rng.uniform(0, 2, (40, 2)).astype("f4"))
    return network, network.initial_weights(rng), batch


def test_adam_with_a_full_mask_equals_torchs(problem):
    network, weights, batch = problem
    module = nn.MLP(3, 2, (9, 5))
    torch.nn.utils.vector_to_parameters(torch.tensor(weights), module.parameters())
    ours, theirs = Adam(network, learning_rate=0.01), torch.optim.Adam(module.parameters(), 0.01)
    x, targets, importance = map(torch.tensor, (*batch.inputs, batch.targets, batch.importance))
    for _ in range(100):
        theirs.zero_grad()
        loss = (importance * (module(x) - targets) ** 2).sum() / importance.sum()
        loss.backward()
        theirs.step()
        assert ours.step(weights, batch) == pytest.approx(loss.item(), rel=1e-3)
    expected = torch.nn.utils.parameters_to_vector(module.parameters()).detach()
    np.testing.assert_allclose(weights, expected, atol=1e-4)


def test_masked_adam_moves_only_the_steepest_weights(problem):
    network, weights, batch = problem
    linear = network.linearize(weights, batch.inputs)
    gradient = linear.pullback(batch.importance * (linear.outputs - batch.targets))
    moved = weights.copy()
    Adam(network, learning_rate=0.01, subset=7).step(moved, batch)
    assert set(np.flatnonzero(moved != weights)) == set(np.argsort(-np.abs(gradient))[:7])


def test_selection_breaks_ties_by_position():
    rng = np.random.default_rng(0)
    for size in range(1, 41):
        gradient = rng.integers(-3, 4, 40).astype("f4")
        expected = np.argsort(-np.abs(gradient), kind="stable")[:size]
        assert set(np.flatnonzero(steepest(gradient, size))) == set(expected)


class Rosenbrock:
    """A network whose squared error is Rosenbrock's function."""

    n_weights = 6

    def linearize(self, weights, inputs):
        self.weights, self.evaluations = weights, getattr(self, "evaluations", 0) + 1
        self.outputs = np.concatenate([10 * (weights[1:] - weights[:-1] ** 2), 1 - weights[:-1]])
        return self

    def pullback(self, cotangent):
        gradient = np.zeros(6, "f4")
        gradient[1:] += 10 * cotangent[:5]
        gradient[:-1] -= 20 * self.weights[:-1] * cotangent[:5] + cotangent[5:]
        return gradient


@pytest.mark.parametrize("learning_rate", [1.0, 1e-3])
def test_lbfgs_reaches_scipys_minimum_within_its_evaluations(learning_rate):
    network, weights = Rosenbrock(), np.zeros(6, "f4")
    expected = scipy.optimize.minimize(scipy.optimize.rosen, np.zeros(6), tol=1e-10).x
    optimizer = LBFGS(network, learning_rate=learning_rate)
    batch, losses = Batch((), np.zeros(10, "f4"), np.ones(10, "f4")), []
    for _ in range(150):
        network.evaluations = 0
        losses.append(optimizer.step(weights, batch))
        assert network.evaluations <= 1 + 10
    assert losses == sorted(losses, reverse=True)
    np.testing.assert_allclose(weights, expected, atol=1e-3)


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (Adam, {"learning_rate": 0.01, "subset": 0.5}),
        (LBFGS, {"learning_rate": 1.0}),
        (SEKF, {"subset": 0.5, "p0": 0.1, "q": 1e-4, "r": 0.1}),
    ],
)
@pytest.mark.parametrize("poison", [math.nan, math.inf])
def test_a_refused_step_leaves_no_trace(problem, kind, options, poison):
    network, weights, batch = problem
    bad = batch._replace(targets=np.full_like(batch.targets, poison))
    clean, disturbed = kind(network, **options), kind(network, **options)
    other = weights.copy()
    for _ in range(3):
        clean.step(weights, batch)
        assert math.isnan(disturbed.step(other, bad))
        disturbed.step(other, batch)
    np.testing.assert_array_equal(other, weights)
