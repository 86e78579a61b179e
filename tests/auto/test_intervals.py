from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm

from sekf_transfer.data import Pairs, Run, Windows
from sekf_transfer.errors import InputError
from sekf_transfer.models import MLP, load_model, uncertainty
from sekf_transfer.models.belief import Covariance, Errors, Posterior
from sekf_transfer.models.uncertainty import half_widths
from sekf_transfer.training.auto import fit_posterior


@pytest.fixture(scope="module")
def adapted(tclab, emulated):
    return fit_posterior(tclab, Windows([emulated], 60)).model


def believing(model, *, weights=(0.0, 0.0), noise=0.0, misfit=0.0):
    covariance = Covariance(np.eye(2)[:, :1], np.array(weights[:1]), weights[1])
    errors = Errors(np.array([noise]), np.array([[misfit]]), np.array([100.0]), 1e9)
    return replace(model, posterior=Posterior(covariance, errors))


def coverage(model, inputs, targets):
    return np.mean(np.abs(model.predict(*inputs) - targets) <= half_widths(model, *inputs))


def test_widths_match_sampling_the_weights_the_start_and_the_sensor(leaky):
    rng, draws = np.random.default_rng(0), 40_000
    model, u = believing(leaky(0.9, 1), weights=(1e-5, 4e-4), noise=1e-3), rng.normal(size=30)
    a, b, x = rng.normal([0.9, 1, 2], np.sqrt([1e-5, 4e-4, 1e-3]), (draws, 3)).T
    expected = []
    for value in u:
        x = a * x + b * value
        expected.append(np.ptp(np.quantile(rng.normal(x, 1e-3**0.5), [0.025, 0.975])) / 2)
    assert half_widths(model, [[2]], u[None, :, None]).ravel() == pytest.approx(expected, rel=0.03)


@pytest.mark.parametrize("memory", [0.7, 1.0])
def test_misfit_piles_up_beyond_the_horizon_as_long_as_the_system_remembers(leaky, memory):
    widths = half_widths(believing(leaky(memory, 1), misfit=1.0), [[0]], np.zeros((1, 100, 1)))
    piled = np.cumsum(memory ** (2 * np.arange(101)))
    assert widths.ravel() == pytest.approx(norm.ppf(0.975) * np.sqrt(piled[1:] / piled[1]), 1e-3)


def test_a_long_forecast_in_stretches_equals_it_in_one(adapted, emulated, monkeypatch):
    arguments = emulated.states[:1], emulated.inputs[None, :300]
    whole = half_widths(adapted, *arguments)
    monkeypatch.setattr(uncertainty, "JACOBIAN_ENTRIES", 50_000)
    assert half_widths(adapted, *arguments) == pytest.approx(whole, rel=0.01)


def test_coverage_of_pairs(unscaled):
    rng, network = np.random.default_rng(0), MLP(2, 6, hidden=(12,))
    model = unscaled(network, network.initial_weights(rng), 6, 2)
    coverages = []
    for _ in range(10):
        unit = replace(model, weights=np.float32(rng.normal(model.weights, 0.05)))
        x = rng.normal(size=(330, 2))
        y = rng.normal(unit.predict(x), 0.1)
        coverages.append(coverage(fit_posterior(model, Pairs(x, y)[:30]).model, [x[30:]], y[30:]))
    assert 0.93 < np.mean(coverages) < 0.97


def test_coverage_and_sensor_noise_of_a_log_with_white_noise(leaky):
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(4000, 1))
    states = np.vstack([[0], leaky(0.85, 0.4).predict([[0]], inputs[None, :-1])[0]])
    run = Run(np.arange(4000), rng.normal(states, 0.1), inputs)
    model = fit_posterior(leaky(0.8, 0.5), Windows([run[:1000]], 20)).model
    batch = Windows([run[1000:]], 20).batch(np.arange(0, 2900, 5))
    assert model.weights == pytest.approx([0.85, 0.4], abs=0.01)
    assert model.posterior.errors.noise == pytest.approx(0.01, rel=0.2)
    assert 0.93 < coverage(model, batch.inputs, batch.targets) < 0.985


def test_intervals_cover_the_emulator_and_widen_with_the_horizon(adapted, unseen):
    widths = half_widths(adapted, *unseen.inputs).mean(axis=(0, 2))
    assert coverage(adapted, unseen.inputs, unseen.targets) > 0.9
    assert 2 * widths[0] < widths[-1] < 4


def test_the_file_keeps_prior_and_posterior(adapted, unseen, tmp_path):
    adapted.save(path := tmp_path / "m.safetensors")
    loaded = load_model(path)
    assert np.array_equal(loaded.prior.directions, adapted.prior.directions)
    assert half_widths(loaded, *unseen.inputs) == pytest.approx(
        half_widths(adapted, *unseen.inputs)
    )


@pytest.mark.parametrize("damage", [{"floor": -1.0}, {"floor": np.nan}, {"variances": np.ones(1)}])
def test_a_damaged_posterior_is_refused(adapted, tmp_path, damage):
    covariance = replace(adapted.posterior.covariance, **damage)
    damaged = replace(adapted, posterior=replace(adapted.posterior, covariance=covariance))
    damaged.save(path := tmp_path / "m.safetensors")
    with pytest.raises(InputError, match="damaged"):
        load_model(path)


def test_a_model_without_a_posterior_has_no_intervals(tclab, unseen):
    with pytest.raises(InputError, match="no uncertainty"):
        half_widths(tclab, *unseen.inputs)
