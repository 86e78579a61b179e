"""The simulators against SciPy's integrator, on equations that are written out again here."""

import random
from dataclasses import replace

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from sekf_transfer.errors import InputError
from sekf_transfer.systems.cstr import CSTR
from sekf_transfer.systems.excitation import RandomSteps
from sekf_transfer.systems.spring import SPRING
from sekf_transfer.systems.tclab import TCLAB, emulate, heater_scheme

TIGHT = {"rtol": 1e-10, "atol": 1e-12}


def solve_held(rhs, start, inputs, period):
    states = [start]
    for u in inputs:
        states.append(solve_ivp(rhs, (0, period), states[-1], args=(u,), **TIGHT).y[:, -1])
    return np.array(states[1:])


@pytest.mark.parametrize(
    "changes", [{}, {"m": 0.9}, {"c": 0.55}, {"k": 1.1}, {"u": -1.0}, {"k3": 0.02}]
)
def test_spring_matches_solve_ivp(changes):
    m, c, k, u, k3 = ({"m": 1, "c": 0.5, "k": 1, "u": 0, "k3": 0} | changes).values()

    def rhs(_, y):
        return y[1], (u - c * y[1] - k * y[0] - k3 * y[0] ** 3) / m

    starts = np.array([[5.0, -5.0], [-0.3, 2.0]])
    expected = [solve_ivp(rhs, (0, 20), s, t_eval=range(1, 21), **TIGHT).y[0] for s in starts]
    np.testing.assert_allclose(SPRING.changed(**changes).predict(starts), expected, atol=2e-5)


def test_the_true_spring_scores_the_noise_floor():
    data = SPRING.sample(20_000, np.random.default_rng(0))
    gains = SPRING.predict(np.eye(2))  # the spring is linear, so these carry the start's noise
    floor = 0.1**2 * (1 + np.sum(gains**2) / 20)
    assert floor == pytest.approx(0.01086, rel=2e-3)
    assert np.mean((SPRING.predict(data.inputs) - data.targets) ** 2) == pytest.approx(floor, 0.01)
    assert data.inputs.std(axis=0) == pytest.approx(10 / np.sqrt(12), 0.02)


def test_tclab_matches_solve_ivp():
    def rhs(_, kelvin, q):
        t1, t2 = kelvin
        radiation = 0.9 * 5.67e-8
        between = 10 * 2e-4 * (t2 - t1) + radiation * 2e-4 * (t2**4 - t1**4)
        room = 10 * 1e-3 * (296.15 - kelvin) + radiation * 1e-3 * (296.15**4 - kelvin**4)
        return (room + np.array([between + 0.01 * q[0], -between + 0.0075 * q[1]])) / (0.004 * 500)

    (run,) = TCLAB.sample(200, np.random.default_rng(0))
    expected = solve_held(rhs, np.full(2, 296.15), run.inputs[:-1], 10) - 273.15
    assert np.ptp(expected) > 20
    np.testing.assert_allclose(run.states[1:], expected, atol=1e-4)
    np.testing.assert_array_equal(run.time, 10 * np.arange(200))


def test_reactor_matches_solve_ivp():
    def rhs(_, x, feed):
        r1, r2 = 0.2 * x[0], 0.5 * x[1] ** 3 - 0.1 * x[2]
        return 0.6 / 12 * (np.array([feed[0], 0, 0]) - x) + np.array([-r1, r1 - 3 * r2, r2])

    reactor = replace(CSTR, compiled=False).changed(V=12)
    start, inputs = np.array([0.1, 0.8, 0.0]), np.repeat([[3.0], [1.0]], 30, axis=0)
    predicted = reactor.predict(start[None], inputs[None])[0]
    np.testing.assert_allclose(predicted, solve_held(rhs, start, inputs, 1), atol=2e-4)


def test_reactor_data_have_their_noise_and_feed():
    reactor = replace(CSTR, compiled=False)
    (run,) = reactor.sample(900, np.random.default_rng(0))
    (clean,) = replace(reactor, noise=0.0).sample(900, np.random.default_rng(0))
    assert np.std(run.states - clean.states) == pytest.approx(0.01, 0.05)
    assert list(np.flatnonzero(np.diff(run.inputs[:, 0])) + 1) == list(range(90, 900, 90))
    assert 1 <= run.inputs.min() < run.inputs.max() <= 3


def test_runs_start_afresh_within_the_initial_range():
    reactor = replace(CSTR, compiled=False, noise=0.0, run_samples=40, initial=((0.0, 0.1),) * 3)
    runs = reactor.sample(81, np.random.default_rng(0))
    assert list(map(len, runs)) == [40, 40, 1]
    assert len({tuple(run.states[0]) for run in runs}) == 3
    assert max(run.states[0].max() for run in runs) <= 0.1


def test_a_simulation_that_blows_up_is_refused():
    stiff = replace(CSTR, compiled=False).changed(k1=1e3)
    with pytest.raises(InputError, match="raise substeps"):
        stiff.sample(100, np.random.default_rng(0))


def test_an_unknown_parameter_is_refused():
    with pytest.raises(InputError, match=r"'mass'.*m, c, k"):
        SPRING.changed(mass=2)


def test_heaters_switch_independently_every_one_to_ten_minutes():
    settings = heater_scheme(200_000, np.random.default_rng(0))
    assert np.mean(settings == 0) == pytest.approx(0.5, abs=0.02)
    assert settings[settings > 0].mean() == pytest.approx(50, abs=1.5)
    switches = np.diff(settings, axis=0) != 0
    assert switches.all(axis=1).sum() < 0.05 * switches[:, 0].sum()
    at = np.flatnonzero(switches[:, 0]) + 1
    holds = np.diff(at)[settings[at[:-1], 0] > 0]  # two rests in a row look like one
    assert (holds.min(), holds.max()) == (6, 60)


def test_a_longer_excitation_continues_a_shorter_one():
    steps = RandomSteps(ranges=((-1, 1), (5, 6)), hold=(0.2, 7))
    short, long = (steps(n, np.random.default_rng(0), 1.0) for n in (50, 500))
    np.testing.assert_array_equal(short, long[:50])


def test_emulator_matches_solve_ivp_within_its_resolution():
    def rhs(_, y, q):
        h1, h2, t1, t2 = y
        return (
            200 * q[0] / 5720 + (21 - h1) / 20 - (h1 - h2) / 100,
            100 * q[1] / 5720 + (21 - h2) / 20 + (h1 - h2) / 100,
            (h1 - t1) / 140,
            (h2 - t2) / 140,
        )

    run = emulate(120, np.random.default_rng(1))
    errors = run.states[1:] - solve_held(rhs, np.full(4, 21.0), run.inputs[:-1], 10)[:, 2:]
    assert np.ptp(run.states) > 10
    assert -0.55 < errors.min() < errors.max() < 0.2  # it rounds down, in steps of 0.32 °C


def test_emulator_is_silent_and_leaves_the_global_generator_alone(capsys):
    runs = []
    for seed in (1, 2):
        random.seed(seed)
        before = random.getstate()
        runs.append(emulate(100, np.random.default_rng(0)))
        assert random.getstate() == before
    np.testing.assert_array_equal(runs[0].states, runs[1].states)
    assert capsys.readouterr().out == ""
