"""What adaptation promises, on the emulator and on logs with the faults of real ones."""

from dataclasses import replace

import numpy as np
import pytest

from sekf_transfer.data import Pairs, Run, Windows
from sekf_transfer.errors import InputError
from sekf_transfer.models import MLP, NeuralODE
from sekf_transfer.systems.tclab import TCLAB
from sekf_transfer.training.auto import fit_posterior, prior_from_simulator, prior_from_units
from sekf_transfer.training.auto.screening import covered_runs, without_spikes


def fit(model, *runs):
    return fit_posterior(model, Windows(runs, model.horizon))


@pytest.fixture(scope="module")
def hour(tclab, emulated):
    return fit(tclab, emulated[:360])


def test_an_hour_removes_most_of_the_error_with_either_prior(tclab, plain, emulated, hour, rmse):
    assert rmse(hour.model) < rmse(tclab) / 3
    assert rmse(fit(plain, emulated[:360]).model) < rmse(tclab) / 3
    assert hour.notes == []


def test_the_fit_is_repeatable(tclab, emulated, hour):
    assert np.array_equal(fit(tclab, emulated[:360]).model.weights, hour.model.weights)


def test_spikes_are_reported_and_do_not_steer(tclab, emulated, hour, unseen):
    states = emulated.states[:360].copy()
    states[[0, 50, 120, 121, 359], 0] += [30, -20, 500, 500, 15]
    result = fit(tclab, replace(emulated[:360], states=states))
    difference = result.model.predict(*unseen.inputs) - hour.model.predict(*unseen.inputs)
    assert np.sqrt(np.mean(difference**2)) < 0.25
    assert result.notes == ["T1: ignored 5 of its readings as sensor spikes"]


def test_a_sharp_response_to_a_pulse_is_no_spike(leaky):
    model, inputs = leaky(0.1, 1), np.zeros((100, 1))
    inputs[50] = 2
    states = np.vstack([[0], model.predict([[0]], inputs[None, :-1])[0]])
    states += np.random.default_rng(0).normal(0, 0.01, states.shape)
    states[20] += 2
    cleaned = without_spikes(model, Run(np.arange(100), states, inputs))
    assert np.flatnonzero(np.isnan(cleaned.states)).tolist() == [20]


@pytest.mark.parametrize("noise", [0, 0.05])
def test_an_idle_log_changes_little_and_says_why(tclab, rmse, noise):
    states = np.random.default_rng(0).normal(21, noise, (180, 2))
    result = fit(tclab, Run(10 * np.arange(180), states, np.zeros((180, 2))))
    assert rmse(result.model) < 1.15 * rmse(tclab)
    assert result.model.predict([[21, 21]], np.zeros((1, 60, 2))) == pytest.approx(21, abs=0.1)
    assert [note[:20] for note in result.notes[:2]] == [f"Q{n} was never excited" for n in (1, 2)]


@pytest.mark.parametrize("samples", [2, 3, 12])
def test_a_few_samples_are_weak_evidence(plain, emulated, rmse, samples):
    result = fit(plain, emulated[200 : 200 + samples])
    assert rmse(result.model) < 1.3 * rmse(plain)
    assert "evidence is weak" in result.notes[-1]


def test_missing_readings_and_several_runs(tclab, emulated, rmse):
    states = emulated.states.copy()
    states[np.random.default_rng(0).random(states.shape) < 0.3] = np.nan
    holed = replace(emulated, states=states)
    assert rmse(fit(tclab, holed[400:], holed[:1], holed[:200]).model) < rmse(tclab) / 3


def test_windows_are_traced_back_to_their_runs(emulated):
    runs = covered_runs(Windows([emulated[:100], emulated[100:105], emulated[300:400]], 60))
    assert [(run.time[0], len(run)) for run in runs] == [(0, 100), (1000, 5), (3000, 100)]


def test_continuing_remembers_the_earlier_data(tclab, emulated, hour, rmse):
    later = emulated[360:390]
    continued = fit(hour.model, later)
    assert continued.summary["prior"] == "posterior"
    assert rmse(continued.model) < 1.2 * rmse(hour.model) < rmse(fit(tclab, later).model)
    assert continued.model.posterior.errors.misfit.shape == (60, 2)


def test_continuing_follows_a_unit_that_has_changed(emulated, hour, unseen):
    warmer = replace(emulated, states=emulated.states + 6)[360:]
    predicted = fit(hour.model, warmer).model.predict(unseen.inputs[0] + 6, unseen.inputs[1])
    assert np.sqrt(np.mean((predicted - unseen.targets - 6) ** 2)) < 1.5


def test_a_nonlinear_change_in_clean_data_is_not_taken_for_noise(plain):
    unit = TCLAB.changed(emissivity=4.0, U=-8.0, alpha1=0.02)
    fitted, other = (unit.sample(1000, np.random.default_rng(seed)) for seed in (0, 1))
    batch = Windows(other, 60).batch(np.arange(0, 900, 30))
    errors = fit(plain, *fitted).model.predict(*batch.inputs) - batch.targets
    assert np.sqrt(np.mean(errors**2)) < 0.1


def test_a_system_without_inputs(unscaled):
    network = NeuralODE(1, 0, hidden=(4,), dt=0.1)
    model = unscaled(network, network.initial_weights(np.random.default_rng(0)), 1, 0)
    decay = 0.95 ** np.arange(40)[:, None]
    runs = [Run(np.arange(40), start * decay, np.zeros((40, 0))) for start in (-2, -1, 1, 2)]
    predicted = fit(model, *runs).model.predict([[1.5]], np.zeros((1, 20, 0)))
    assert predicted[0] == pytest.approx(1.5 * decay[1:21], abs=0.05)


@pytest.mark.parametrize("states", [[[23, 23]], [[23, 23], [np.nan] * 2], [[23, np.nan]] * 9])
def test_data_without_a_target_is_refused(tclab, states):
    with pytest.raises(InputError, match="nothing to fit"):
        fit(tclab, Run(np.arange(len(states)), np.array(states), np.zeros((len(states), 2))))


def test_a_prior_from_a_simulator_learns_a_unit_from_few_examples(unscaled):
    rng, network = np.random.default_rng(0), MLP(2, 8, hidden=(16,))
    model, pattern = unscaled(network, network.initial_weights(rng), 8, 2), rng.normal(size=(2, 8))

    def unit(gain, n, noise=0.0):
        x = rng.normal(size=(n, 2))
        return Pairs(x, rng.normal(model.predict(x) + gain * x @ pattern, noise))

    prior = prior_from_simulator(model, lambda p: unit(p["gain"], 200), {"gain": (-0.2, 0.2)})
    test, errors = unit(0.15, 500), []
    for data in (unit(0.15, 4, noise=0.1) for _ in range(5)):
        fits = [fit_posterior(m, data).model for m in (model, replace(model, prior=prior))]
        errors.append([np.mean((m.predict(test.inputs) - test.targets) ** 2) for m in fits])
    without, informed = np.mean(errors, axis=0)
    assert informed < without / 3


def test_a_prior_from_units_is_the_scatter_of_their_weights(leaky):
    inputs = np.random.default_rng(0).normal(size=(200, 1))

    def unit(gain):
        states = np.vstack([[0], leaky(0.8, gain).predict([[0]], inputs[None, :-1])[0]])
        return Windows([Run(np.arange(200), states, inputs)], 20)

    directions = prior_from_units(leaky(0.8, 1), [unit(0.9), unit(1.3)]).directions
    assert directions @ directions.T == pytest.approx(np.diag([0, 0.05]), abs=1e-3)
    with pytest.raises(InputError, match="at least one unit"):
        prior_from_units(leaky(0.8, 1), [])
