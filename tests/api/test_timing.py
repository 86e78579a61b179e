from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lfilter

from sekf_transfer import InputError, adapt, evaluate, load_model, predict
from sekf_transfer.api.timing import apparent_timing
from sekf_transfer.data import Run
from sekf_transfer.systems.tclab import TCLAB


def as_run(x, u):
    return Run(np.arange(len(x), dtype=float), np.c_[x], np.c_[u])


@pytest.mark.parametrize("seed", range(10))
def test_steps_show_the_timing_at_any_scale(seed):
    rng = np.random.default_rng(seed)
    u = np.repeat(rng.normal(size=40), 15)
    pole, scale = rng.uniform(0.5, 0.99), 10 ** rng.uniform(-4, 3)
    x = lfilter([0, 1], [1, -pole], u) + rng.normal(0, 0.02, len(u))
    x[rng.integers(len(x), size=5)] = np.nan
    assert apparent_timing([as_run(x, scale * u)]) == "after"
    assert apparent_timing([as_run(x[1:], scale * u[:-1])]) == "before"


@pytest.mark.parametrize("seed", range(30))
def test_a_controller_is_not_mistaken_for_the_plant(seed):
    """Under feedback, the next input says exactly what the next measurement is."""
    rng = np.random.default_rng(seed)
    proportional, integral = rng.uniform(1, 8), rng.choice([0, 0.3])
    noise, push, memory = rng.choice([0, 0.1]), rng.choice([0.01, 0.1]), rng.choice([0, 0.9])
    disturbances = lfilter([push], [1, -memory], rng.normal(size=400))
    x, total, rows = 0.0, 0.0, []
    for disturbance in disturbances:
        measured = x + rng.normal(0, noise)
        total += measured
        u = -proportional * measured - integral * total
        rows.append((measured, u))
        x = 0.95 * x + 0.05 * u + disturbance
    assert apparent_timing([as_run(*np.transpose(rows))]) != "before"


def test_a_log_without_steps_shows_nothing():
    t = np.arange(300)
    assert apparent_timing([as_run(0.9**t, np.ones(300))]) is None
    assert apparent_timing([as_run(0.9**t, np.empty((300, 0)))]) is None
    assert apparent_timing([as_run(t[:2], t[:2])]) is None


@pytest.fixture(scope="module")
def logs(emulated_frame):
    """One simulated unit, logged in each of the two ways."""
    after = emulated_frame(200)
    inputs = after[["Q1", "Q2"]].to_numpy()
    states = TCLAB.changed(U=12.0).predict(np.array([[23.0, 23.0]]), inputs[None, :-1])[0]
    after[["T1", "T2"]] = np.r_[[[23.0, 23.0]], states]
    return after, after.assign(Q1=after.Q1.shift(fill_value=0), Q2=after.Q2.shift(fill_value=0))


def test_both_ways_of_logging_give_the_same_scores(logs):
    after, before = logs
    expected = evaluate("tclab", after).rmse
    assert evaluate("tclab", before).rmse == expected
    assert evaluate("tclab", before, inputs_act="after").rmse != expected
    assert evaluate(replace(load_model("tclab"), inputs_act="before"), after).rmse == expected
    with pytest.raises(InputError, match="'after' or 'before'"):
        evaluate("tclab", after, inputs_act="early")


def test_a_model_remembers_how_its_unit_logs(logs, tmp_path):
    after, before = logs
    adapt("tclab", before).save(tmp_path / "unit.safetensors")
    model = load_model(tmp_path / "unit.safetensors")
    table = predict(model, before)

    assert table.T1.tolist() == predict(model, after, inputs_act="after").T1.tolist()
    assert table.Q1.tolist() == before.Q1.tolist()


def test_a_glitch_beside_the_only_step_decides_nothing():
    k = np.arange(60)
    x = np.random.default_rng(0).normal(0, 0.01, 60) + np.maximum(k - 29, 0)
    assert apparent_timing([as_run(x, 1.0 * (k >= 30))]) is None
