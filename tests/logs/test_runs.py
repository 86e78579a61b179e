"""Clocks, runs and resampling, against values that are known in closed form."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from sekf_transfer.data import Scaling
from sekf_transfer.errors import InputError
from sekf_transfer.logs import (
    check_range,
    describe_log,
    parse_duration,
    read_log,
    read_plan,
    runs,
    stream_log,
)


def lengths(log):
    return [len(run) for run in log.runs]


def test_jitter_leaves_every_value_as_it_was_logged(model):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.uniform(0, 100, (500, 2)), columns=["T1", "Q1"])
    frame["t"] = 10 * np.arange(500) + rng.uniform(-0.2, 0.2, 500)
    (run,) = read_log(frame, model=model).runs
    np.testing.assert_array_equal(np.c_[run.states, run.inputs], frame[["T1", "Q1"]])
    np.testing.assert_array_equal(run.time, 10 * np.arange(500))


@pytest.mark.parametrize("step", [0.25, 1, 3, 7, 15, 60])
def test_any_pace_is_resampled_without_lag(step, model, ramp):
    log = read_log(ramp(np.arange(0, 421, step)), model=model)
    (run,) = log.runs
    np.testing.assert_allclose(run.states[:, 0], 20 + np.arange(43))
    assert any("resampled" in note for note in log.notes)


@pytest.mark.parametrize("seed", range(3))
def test_resampling_agrees_with_a_line_fit_and_a_fine_sum(seed, model, monkeypatch):
    monkeypatch.setattr(runs, "SLAB", 100)
    rng = np.random.default_rng(seed)
    # In tenths of a second: too coarse for any row to count as jitter around a sample.
    ticks = np.r_[0, np.cumsum(rng.integers(5, 16, 600))]
    t1, q1 = rng.normal(40, 5, (2, len(ticks)))
    (run,) = read_log(pd.DataFrame({"t": ticks / 10, "T1": t1, "Q1": q1}), model=model).runs
    held = np.repeat(q1[:-1], np.diff(ticks))
    for k in range(1, len(run) - 1):
        near = (ticks >= 100 * k - 50) & (ticks < 100 * k + 50)
        assert run.states[k, 0] == pytest.approx(np.polyfit(ticks[near] - 100 * k, t1[near], 1)[1])
        assert run.inputs[k, 0] == pytest.approx(held[100 * k : 100 * k + 100].mean())


def test_a_dropped_row_is_missing_and_a_long_gap_ends_the_run(model, ramp):
    log = read_log(ramp([0, 10, 20, 40, 50, 1000, 1010, 1020]), model=model)
    np.testing.assert_array_equal(log.runs[0].states[:, 0], [20, 21, 22, np.nan, 24, 25])
    np.testing.assert_array_equal(log.runs[1].time, [1000, 1010, 1020])
    assert any("1 gap (15.83 min before row 6)" in note for note in log.notes)


def test_repeated_stamps_average_the_state_and_hold_the_last_input(model):
    frame = pd.DataFrame({"t": [0, 10, 10, 20], "T1": [20, 21, 23, 24], "Q1": [0, 10, 30, 0]})
    (run,) = read_log(frame, model=model).runs
    np.testing.assert_array_equal(np.c_[run.states, run.inputs], [[20, 0], [22, 30], [24, 0]])


def test_a_counter_that_restarts_splits_runs_while_the_wall_clock_goes_on(model, ramp):
    frame = ramp([0, 10, 20, 30, 0, 10, 20])
    frame["dt"] = pd.date_range("2025-01-01", periods=7, freq="10s")
    log = read_log(frame, model=model)
    assert lengths(log) == [4, 3]
    assert any("time is read from 'dt'" in note for note in log.notes)
    assert lengths(read_log(frame, model=model, time="dt")) == [7]
    np.testing.assert_array_equal(read_log(frame, model=model, time="t").runs[1].time, [40, 50, 60])


def test_timestamps_cut_to_the_minute(model, ramp):
    frame = ramp(10 * np.arange(60))
    frame["when"] = pd.date_range("2025-01-01", periods=60, freq="10s").floor("min")
    assert lengths(read_log(frame, model=model)) == [60]
    with pytest.raises(InputError, match="--time none --period"):
        read_log(frame.drop(columns="t"), model=model)
    with pytest.raises(InputError, match=r"'t' counts about .* --time-unit"):
        read_log(frame.assign(t=np.arange(60)), model=model)


def test_a_temperature_called_t_is_not_a_clock():
    frame = pd.DataFrame({"t": [0, 1, 2], "T": [9.0, 3.0, 1.0]})
    for log in (read_log(frame), read_log(frame, ["T"])):
        np.testing.assert_array_equal(log.runs[0].states[:, 0], [9, 3, 1])


@pytest.mark.parametrize("labels", [list("aaabbb"), ["a", None, None, "b", None, None]])
def test_a_run_column_separates_runs(labels, model, ramp):
    frame = ramp(10 * np.arange(6)).assign(batch=labels)
    assert lengths(read_log(frame, model=model, run_column="batch")) == [3, 3]


def test_runs_may_alternate(model, ramp):
    frame = ramp([0, 0, 10, 10, 20, 20], heater=[1, 2] * 3).assign(unit=list("ababab"))
    first, second = read_log(frame, model=model, run_column="unit").runs
    assert (first.inputs[:, 0].tolist(), second.inputs[:, 0].tolist()) == ([1, 1, 1], [2, 2, 2])


def test_shuffled_rows_are_refused(model, ramp):
    with pytest.raises(InputError, match="sort the rows"):
        read_log(ramp(np.random.default_rng(0).permutation(50) * 10), model=model)


def test_an_input_holds_if_logged_on_change_but_not_through_a_long_lapse(model, ramp):
    frame = ramp(10 * np.arange(40), heater=np.nan)
    frame.loc[[0, 25], "Q1"] = 30, 70
    (run,) = read_log(frame, model=model).runs
    np.testing.assert_array_equal(run.inputs[:, 0], [30] * 25 + [70] * 15)
    frame = ramp(10 * np.arange(40))
    frame.loc[10:19, "Q1"] = np.nan
    assert lengths(read_log(frame, model=model)) == [10, 20]


def test_files_are_separate_runs_in_the_first_one_s_units(ramp):
    first = ramp([0, 10, 20]).rename(columns={"T1": "T1 (degC)"})
    second = pd.DataFrame({"Q1": 5, "t1 [K]": [300.15, 301.15], "time_min": [0, 1 / 6]})
    log = read_log([first, second], ["T1"], ["Q1"])
    assert (log.states[0].unit, log.period, lengths(log)) == ("°C", 10, [3, 2])
    np.testing.assert_allclose(np.c_[log.runs[1].time, log.runs[1].states], [[30, 27], [40, 28]])


def test_start_and_stop_count_from_the_first_row(model, ramp):
    frame = ramp(1000 + 10 * np.arange(30) + np.resize([0, 0.02, -0.02, 0.01, -0.01], 30))
    (run,) = read_log(frame, model=model, start="2min", stop=180).runs
    np.testing.assert_array_equal(run.states[:, 0], frame["T1"][12:19])
    assert run.time[0] == 120
    with pytest.raises(InputError, match=r"--start.*lasts 4.833 min"):
        read_log(frame, model=model, start="1h")


def test_period_resamples_without_a_model_and_may_not_contradict_a_clock(model, ramp):
    assert lengths(read_log(ramp(np.arange(101)), ["T1"], period=20)) == [6]
    with pytest.raises(InputError, match="--time none"):
        read_log(ramp(np.arange(101)), model=model, period=10)
    assert lengths(read_log(ramp(np.arange(101)), model=model, period=10, time="none")) == [101]


def test_a_log_read_without_a_model_can_be_read_again_for_one(model, save):
    path = save("0,20,a\n5,21,b\n10,22,c\n15,23,d\n20,24,e\n")
    log = read_log(path, names="t,TC1,note")
    assert ([state.name for state in log.states], log.period, log.paths) == (["TC1"], 5, (path,))
    again = read_log(log, model=model, constants={"Q1": 7}).to_frame()
    np.testing.assert_allclose(again[["time", "T1", "Q1"]], [[0, 20, 7], [10, 22, 7], [20, 24, 7]])


def test_a_log_cut_down_by_hand_is_not_read_again_in_full(model, ramp):
    log = read_log(ramp([0, 5, 10, 0, 5, 10, 15, 20]).rename(columns={"T1": "T1 (K)"}))
    (run,) = read_log(replace(log, runs=log.runs[:1]), model=model).runs
    np.testing.assert_allclose(run.states[:, 0], [20 - 273.15, 21 - 273.15])


def test_subscripts_are_not_units():
    names = ["T_c", "T_f", "F_min", "Ca_f"]
    frame = pd.DataFrame(np.eye(4), columns=names).assign(time_h=range(4), temp_f=70)
    log = read_log(frame)
    assert [(c.name, c.unit) for c in log.states] == [*((n, "") for n in names), ("temp", "°F")]
    assert log.period == 3600


def test_columns_that_nobody_asked_for_do_no_harm(model, ramp):
    frame = ramp(10 * np.arange(9)).assign(phase="0:05", code=["1"] * 5 + ["E4"] * 4)
    assert lengths(read_log(frame, model=model)) == [9]
    assert describe_log(frame)["columns"][4]["missing"] == 4


def test_a_plan_needs_only_a_first_state_and_the_changes(model, save):
    (run,) = read_plan(save("t,Q1,T1\n0,80,21\n25,0\n2000,0"), model).runs
    np.testing.assert_array_equal(run.inputs[:, 0], [80, 80, 40] + [0] * 198)
    np.testing.assert_array_equal(run.states[:, 0], [21] + [np.nan] * 200)
    path = save("t (min),Q1\n0,80\n5,0\n")
    with pytest.raises(InputError, match="--initial T1=VALUE"):
        read_plan(path, model)
    (run,) = read_plan(path, model, initial={"T1": 30}, stop="1min").runs
    assert (run.states[0, 0], len(run)) == (30, 7)
    with pytest.raises(InputError, match="limit"):
        read_plan(save("t,T1,Q1\n0,21,80\n1e12,,0\n"), model)


def test_description(save):
    found = describe_log(save("t,T1 (K),note\n0,1,a\n2,,b\n4,5,c\n0,3,d\n2,3,e\n"))
    assert (found["rows"], found["clock"], found["period"], found["duration"]) == (5, "t", 2, 6)
    assert [(run["first_row"], run["rows"]) for run in found["runs"]] == [(2, 3), (5, 2)]
    assert list(found["columns"][1].values()) == ["T1 (K)", "K", 1, 1, 3, 5]
    bare = describe_log(save("0,1\n2,3\n"))
    assert (bare["period"], bare["columns"][1]["max"]) == (None, 3)
    assert "--names" in bare["notes"][0]


RISE = 1 - np.exp(-np.arange(60) / 15)


@pytest.mark.parametrize(
    ("values", "refused"),
    [
        (16 + 0 * RISE, False),
        (20 + 80 * RISE, False),
        (296 + 30 * RISE, True),
        (68 + 30 * RISE, True),
        (np.repeat([0, 70, 35, 0, 50, 60], 10), True),
    ],
    ids=["cold room", "hot unit", "kelvin", "Fahrenheit", "heater"],
)
def test_range_check(values, refused, model, ramp):
    states, inputs = (Scaling(*np.c_[row].T) for row in ([[38, 14, 23, 79]], [[25, 32, 0, 99.9]]))
    log = read_log(ramp(10 * np.arange(60), heater=100).assign(T1=values), model=model)
    assert len(check_range(log, states, inputs, allow_outside_range=True)) == refused
    if refused:
        with pytest.raises(InputError, match=r"T1 .*23 to 79 °C.*--allow-outside-range"):
            check_range(log, states, inputs)


def test_durations():
    good = {"24h": 86400, "30 min": 1800, "1h30m": 5400, "1:30:00": 5400, "250ms": 0.25, 1e-5: 1e-5}
    assert {text: parse_duration(text) for text in good} == good
    for text in ("", "-1h", "1h30", "ten", "3 weeks", "nan", "1e999", "5K"):
        with pytest.raises(InputError, match="not a duration"):
            parse_duration(text)


def test_a_plan_may_start_hotter_than_the_source_ever_was(model):
    states, inputs = (Scaling(*np.c_[row].T) for row in ([[38, 14, 23, 79]], [[25, 32, 0, 99.9]]))
    plan = pd.DataFrame({"t": [0, 600], "Q1": 0})
    assert check_range(read_plan(plan, model, initial={"T1": 95}), states, inputs) == []
    with pytest.raises(InputError, match="mostly outside"):
        check_range(read_plan(plan, model, initial={"T1": 295}), states, inputs)


def test_a_heater_logged_as_a_fraction_is_refused_until_the_header_says_so(model, ramp):
    scalings = [Scaling(*np.c_[row].T) for row in ([[38, 14, 23, 79]], [[25, 32, 0, 99.9]])]
    frame = ramp(10 * np.arange(50), heater=0.8)
    with pytest.raises(InputError, match=r"Q1 \(fraction\)"):
        check_range(read_log(frame, model=model), *scalings)
    stated = read_log(frame.rename(columns={"Q1": "Q1 (fraction)"}), model=model)
    assert check_range(stated, *scalings) == []
    np.testing.assert_allclose(stated.runs[0].inputs, 80)
    cooling = frame.assign(T1=frame.T1.to_numpy()[::-1])
    assert check_range(read_log(cooling, model=model), *scalings) == []


@pytest.mark.parametrize("code", [-9999, -999.9, -127, 65535])
def test_an_error_code_is_a_missing_value(code, model, ramp):
    frame = ramp(np.arange(421))
    frame.loc[[57, 200, 201], "T1"] = code
    frame.loc[300, "Q1"] = -9999
    log = read_log(frame, model=model)
    (run,) = log.runs
    np.testing.assert_allclose(run.states[:, 0], 20 + run.time / 10)
    np.testing.assert_array_equal(run.inputs, 50)
    assert any("3 rows where 'T1' is an error code (first at row 58" in note for note in log.notes)
    streamed = [sample.states[0] for sample in stream_log(frame, model)]
    np.testing.assert_allclose(streamed, run.states[:, 0])


def test_a_reading_may_pass_through_an_error_code():
    frame = pd.DataFrame({"t": range(200), "x": -np.arange(200), "u": [0, 65535] * 100})
    (run,) = read_log(frame, ["x"], ["u"]).runs
    np.testing.assert_array_equal(np.c_[run.states, run.inputs], frame[["x", "u"]])
