import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from sekf_transfer import InputError, evaluate, load_model, read_log, track
from sekf_transfer.api import evaluation
from sekf_transfer.data import Column, Run, Scaling
from sekf_transfer.models import MLP

STATES, INPUTS = ["T1", "T2"], ["Q1", "Q2"]


def errors_by_hand(model, frames, horizon):
    """Forecast and persistence errors, one window at a time."""
    errors, persistence = [], []
    for frame in frames:
        x, u = frame[STATES].to_numpy(), frame[INPUTS].to_numpy()
        steps = min(horizon, len(x) - 1)
        for k in range(len(x) - steps):
            if np.isfinite(x[k]).all():
                future = x[k + 1 : k + 1 + steps]
                errors.append(model.predict(x[None, k], u[None, k : k + steps])[0] - future)
                persistence.append(x[k] - future)
    return errors, persistence


def rms(errors):
    return np.sqrt(np.nanmean(np.concatenate(errors) ** 2))


@pytest.mark.parametrize(("horizon", "steps"), [(None, 60), (7, 7), ("full", 10**6)])
def test_scores_are_those_of_every_window_of_every_run(emulated_frame, monkeypatch, horizon, steps):
    monkeypatch.setattr(evaluation, "_WINDOWS_PER_PIECE", 37)
    monkeypatch.setattr(evaluation, "_STEPS_PER_BATCH", 500)
    frames = [emulated_frame(200, 1), emulated_frame(25, 2), emulated_frame(61, 3)]
    frames[0].loc[[36, 37, 90], "T2"] = np.nan
    model = load_model("tclab")

    result = evaluate(model, frames, horizon=horizon)

    errors, persistence = errors_by_hand(model, frames, steps)
    assert result.windows == len(errors)
    assert result.horizon == min(steps, 199)
    assert result.rmse == pytest.approx(rms(errors), rel=1e-4)
    assert result.persistence_rmse == pytest.approx(rms(persistence))
    assert result.coverage_95 is None


def test_a_path_a_frame_and_a_log_give_the_same_scores(emulated_frame, tmp_path):
    frame = emulated_frame(100)
    frame.to_csv(tmp_path / "log.csv", index=False)
    logs = frame, tmp_path / "log.csv", read_log(frame, STATES, INPUTS)
    first, *others = (evaluate("tclab", log).rmse for log in logs)
    assert others == pytest.approx([first, first])


def test_a_short_log_says_which_horizon_was_used(emulated_frame):
    result = evaluate("tclab", emulated_frame(41))
    assert (result.windows, result.horizon) == (1, 40)
    assert "the log allows forecasts of 40 steps, not 60" in result.notes


def test_a_log_outside_the_range_is_scored_with_a_warning(emulated_frame):
    frame = emulated_frame(100)
    frame[STATES] += 273.15
    assert any("outside" in note for note in evaluate("tclab", frame).notes)


def test_memory_does_not_grow_with_the_log(monkeypatch):
    monkeypatch.setattr(evaluation, "_WINDOWS_PER_PIECE", 4096)
    model, peaks = load_model("tclab"), []
    for samples in (20_000, 20_000, 200_000):
        run = Run(np.arange(samples) * 10.0, np.full((samples, 2), 30.0), np.zeros((samples, 2)))
        tracemalloc.start()
        assert evaluation.score(model, [run], 3, name="").windows == samples - 3
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]


@pytest.mark.parametrize("horizon", [0, -3, 2.5, "all"])
def test_a_bad_horizon_is_refused(emulated_frame, horizon):
    with pytest.raises(InputError, match="horizon"):
        evaluate("tclab", emulated_frame(20), horizon=horizon)


def test_a_model_of_pairs_is_refused():
    with pytest.raises(InputError, match="cannot follow a log"):
        evaluate(replace(load_model("tclab"), network=MLP(2, 2)), pd.DataFrame())


def test_a_state_with_small_numbers_counts_in_a_comparison():
    scale = np.array([1e-4, 1e3])
    model = replace(
        load_model("tclab"),
        states=(Column("c", "mol/l"), Column("p", "Pa")),
        state_scaling=Scaling(0 * scale, scale, -scale, scale),
    )
    scores = evaluation.Evaluation(model, [Run(np.arange(2), *np.zeros((2, 2, 2)))], 1, "log")
    scores.add(np.zeros((1, 2)), 0.1 * scale[None, None], np.zeros((1, 1, 2)))
    assert scores.beats({"c": 1e-4, "p": 99.0})
    assert not scores.beats({"c": 1e-6, "p": 101.0})


def test_minutes_taken_for_seconds_are_pointed_out(emulated_frame):
    log = emulated_frame(4000)
    log = log.assign(time=log.time / 60)
    assert any("times as fast" in note for note in evaluate("tclab", log).notes)
    with pytest.raises(InputError, match=r"times as fast.*--time-unit"):
        track("tclab", log)
