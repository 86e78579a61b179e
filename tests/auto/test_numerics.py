"""The pieces of the fit against textbook formulas, written out densely."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.signal import lfilter
from scipy.stats import multivariate_normal

from sekf_transfer.data import Pairs, Run, Windows
from sekf_transfer.models import MLP
from sekf_transfer.models.belief import Covariance
from sekf_transfer.training.auto.affine import affine_directions
from sekf_transfer.training.auto.evidence import CONVICTION, ScaledPrior
from sekf_transfer.training.auto.likelihood import Noise, RobustSquare, pooled
from sekf_transfer.training.auto.linear import Regression
from sekf_transfer.training.auto.mode import GaussNewton
from sekf_transfer.training.auto.sample import MOST_VALUES, Sample


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def problem(rng):
    """A design, targets with noise of variance 1, and a prior covariance."""
    x, root = rng.normal(size=(40, 6)), rng.normal(size=(6, 6))
    return x, x @ rng.normal(size=6) + rng.normal(size=40), root @ root.T + np.eye(6)


def ridge(x, y, prior):
    return prior @ x.T @ np.linalg.solve(x @ prior @ x.T + np.eye(len(y)), y)


@pytest.mark.parametrize("trust", [1, 8])
def test_regression_is_bayesian_linear_regression(problem, trust):
    x, y, prior = problem
    regression = Regression.solve(prior, x.T @ x, x.T @ y).trusted(trust)
    covariance = np.linalg.inv(np.linalg.inv(prior) + trust * x.T @ x)
    assert regression.solution == pytest.approx(ridge(x, y, trust * prior))
    assert regression.spread @ regression.spread.T == pytest.approx(covariance)
    assert regression.determined == pytest.approx(trust * np.trace(x @ covariance @ x.T))


def test_held_out_residuals_equal_refitting_without_each_block(problem):
    x, y, prior = problem
    regression, blocks = Regression.solve(prior, x.T @ x, x.T @ y), np.split(np.arange(40), 4)
    refitted = [y[b] - x[b] @ ridge(np.delete(x, b, 0), np.delete(y, b), prior) for b in blocks]
    held_out = regression.held_out(x, y - x @ regression.solution, blocks)
    assert held_out == pytest.approx(np.concatenate(refitted), abs=1e-6)


def test_scales_converge_to_the_maximum_of_the_marginal_likelihood(problem, rng):
    x, y, _ = problem
    group, expected = rng.normal(size=(6, 2)), np.array([0.1, 3.0])
    earlier = Covariance(np.eye(6)[:, :1], np.array([0.01]), 0.05)
    prior = ScaledPrior(earlier, [group], expected, expected)
    for _ in range(50):
        prior = prior.rescaled(np.eye(6), x.T @ x, x.T @ y)

    def cost(logs):
        a, b = np.exp(logs)
        weights = np.diag([0.01] + 5 * [0.05]) + a * np.eye(6) + b * group @ group.T
        hyperprior = CONVICTION / 2 * np.sum(logs + expected / np.exp(logs))
        return hyperprior - multivariate_normal.logpdf(y, cov=x @ weights @ x.T + np.eye(40))

    assert prior.scales == pytest.approx(np.exp(minimize(cost, [0, 0]).x), rel=1e-3)


def test_the_fit_of_a_linear_network_is_the_closed_form_posterior(unscaled, rng):
    model = unscaled(MLP(3, 2, hidden=()), rng.normal(size=8), 2, 3)
    x = rng.normal(size=(30, 3))
    y = replace(model, weights=model.weights + 0.3).predict(x) + rng.uniform(-0.2, 0.2, (30, 2))
    sample = Sample(model.network, model.standardise(Pairs(x, y)), 2)
    solver = GaussNewton(model, sample).converge()

    design = np.hstack(
        [np.einsum("ni,jk->njki", x, np.eye(2)).reshape(60, 6), np.tile(np.eye(2), (30, 1))]
    )
    weighted = design.T * np.tile(solver.noise.precision, 30)
    covariance = np.linalg.inv(np.linalg.inv(solver.prior.within(np.eye(8))) + weighted @ design)
    change = covariance @ weighted @ (y - model.predict(x)).ravel()
    assert solver.weights - model.weights == pytest.approx(change, abs=1e-4)
    assert solver.covariance.within(np.eye(8)) == pytest.approx(covariance, abs=1e-7)
    assert solver.noise.variance == pytest.approx([0.4**2 / 12] * 2, rel=0.4)


def test_the_low_rank_mode_is_stationary_in_every_weight(unscaled, rng):
    network = MLP(2, 3, hidden=(20, 20))
    model = unscaled(network, network.initial_weights(rng), 3, 2)
    x = rng.normal(size=(200, 2))
    y = model.predict(x) + 0.3 * np.sin(x[:, :1]) + rng.uniform(-0.1, 0.1, (200, 3))
    sample = Sample(network, model.standardise(Pairs(x, y)), 3)
    solver = GaussNewton(model, sample).converge()

    jacobian = network.linearize(solver.weights, sample.whole.inputs).jacobian().astype(float)
    weighted = jacobian.T * np.tile(solver.noise.precision, 200)
    stiffness = np.linalg.inv(solver.prior.within(np.eye(network.n_weights)))
    gradient = weighted @ solver.residuals - stiffness @ (solver.weights - model.weights)
    nats_left = gradient @ np.linalg.solve(weighted @ jacobian + stiffness, gradient) / 2
    assert nats_left < 0.5


@pytest.mark.parametrize("correlation", [0.0, 0.8])
def test_redundancy_counts_lasting_errors_and_shared_samples(leaky, rng, correlation):
    errors = lfilter([1], [1, -correlation], rng.normal(size=4000))
    run = Run(np.arange(4000), errors[:, None], np.zeros((4000, 1)))
    sample = Sample(leaky(0, 0).network, Windows([run], 10), 1)
    noise = Noise.fit(sample, sample.targets, 0)
    independent = 4000 * (1 - correlation) / (1 + correlation)
    assert 0.6 * independent < noise.degrees_of_freedom < 1.15 * independent
    assert noise.variance == pytest.approx(1 / (1 - correlation**2), rel=0.15)


def test_credence_gives_the_gradient_of_the_robust_cost():
    cost, residuals = RobustSquare(np.full(4, 9.0)), np.array([-40, -2, 0.5, 3.5])
    slope = (cost(residuals + 1e-6) - cost(residuals - 1e-6)) / 2e-6
    assert 2 * residuals * cost.credence(residuals) == pytest.approx(slope)


def test_variances_are_pooled_only_as_far_as_they_are_alike(rng):
    alike, counts = rng.chisquare(10, 20) / 10, np.full(20, 10)
    assert np.log(pooled(alike, counts)).std() < np.log(alike).std() / 3
    unlike = alike * np.logspace(-4, 0, 20)
    assert pooled(unlike, counts) == pytest.approx(unlike, rel=0.3)


def test_an_offset_direction_adds_one_to_its_output(tclab, rng):
    offsets, gains = affine_directions(tclab, of_runs=True)
    x, u = rng.uniform(-1, 1, (50, 2)), rng.uniform(-0.5, 1.5, (50, 1, 2))
    jacobian = tclab.network.linearize(tclab.weights, (x, u)).jacobian()
    assert jacobian @ offsets == pytest.approx(np.tile(np.eye(2), (50, 1)), abs=0.1)
    assert (jacobian @ gains[:, 0])[::2] == pytest.approx(x[:, 0], abs=0.2)


def test_a_long_log_gives_a_bounded_sample_from_all_of_it(tclab):
    run = Run(np.arange(10**6), *np.zeros((2, 10**6, 2), np.float32))
    sample = Sample(tclab.network, Windows([run], 60), 2)
    assert len(sample) <= MOST_VALUES
    assert np.ptp(sample.moments) > 0.99 * len(run)
    assert sample.kept.sum(axis=(0, 2)) == pytest.approx(len(sample) / 60, rel=0.05)
