from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from sekf_transfer import InputError, load_model, predict
from sekf_transfer.api.prediction import save_predictions
from sekf_transfer.data import Column
from sekf_transfer.systems.tclab import TCLAB

PLAN = pd.DataFrame({"time": [0, 300, 900], "Q1": [60, 0, 0], "Q2": [0, 40, 40]})


def test_a_plan_of_steps_follows_the_simulator_that_the_model_learnt():
    table = predict("tclab", PLAN, initial={"T1": 25, "T2": 30})
    inputs = np.repeat([[60.0, 0], [0, 40]], [30, 60], axis=0)
    expected = TCLAB.predict(np.array([[25.0, 30]]), inputs[None])[0]

    assert table.time.tolist() == list(range(0, 901, 10))
    assert table.loc[0, ["T1", "T2"]].tolist() == [25, 30]
    assert table[["T1", "T2"]].to_numpy()[1:] == pytest.approx(expected, abs=0.3)


def test_measurements_after_the_first_row_are_not_used(emulated_frame):
    log = emulated_frame(50)
    blank = log.copy()
    blank.loc[1:, ["T1", "T2"]] = np.nan
    pd.testing.assert_frame_equal(predict("tclab", log), predict("tclab", blank))


def test_each_run_starts_from_its_own_state(emulated_frame):
    logs = [emulated_frame(20, 1), emulated_frame(30, 2).assign(T1=50.0)]
    table = predict("tclab", logs)
    assert table.run.tolist() == [1] * 20 + [2] * 30
    assert table.steps_ahead.tolist() == [*range(20), *range(30)]
    assert table.T1[20:].tolist() == predict("tclab", logs[1]).T1.tolist()


def test_a_start_in_kelvin_is_refused():
    with pytest.raises(InputError, match="outside"):
        predict("tclab", PLAN, initial={"T1": 298, "T2": 298})


def test_a_name_cannot_become_a_formula(tmp_path):
    model = load_model("tclab")
    model = replace(model, states=(Column("=1+1"), model.states[1]))
    save_predictions(predict(model, PLAN, initial={"=1+1": 25, "T2": 25}), tmp_path / "out.csv")
    assert list(pd.read_csv(tmp_path / "out.csv")) == [
        "time",
        "Q1",
        "Q2",
        "'=1+1",
        "T2",
        "steps_ahead",
    ]
