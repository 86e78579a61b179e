import numpy as np
import pandas as pd
import pytest

from sekf_transfer.analysis.experiment import Experiment, read_experiments
from sekf_transfer.analysis.statistics import statistics_tables
from sekf_transfer.analysis.tables import as_latex, readable, save_table
from sekf_transfer.errors import InputError

SMALL = {"targets": ["t"], "sizes": [10, 100], "replicates": 4}


def limits(tables):
    return " ".join(tables["limits"]["analysis"] + ": " + tables["limits"]["limit"])


def test_failures_are_counted_and_every_omission_is_stated(make_trials):
    trials = make_trials(**SMALL)
    cell = trials.query("init == 'retrain' and optimizer == 'sekf' and size == 10").index
    trials.loc[cell[0], ["status", "normalized_mse"]] = "diverged", 1e30

    tables = statistics_tables([Experiment(trials)])

    (failed,) = tables["failures"].query("failed > 0").itertuples()
    assert (failed.init, failed.optimizer, failed.size) == ("retrain", "sekf", 10)
    assert (failed.trials, failed.failed, failed.reasons) == (4, 1, "diverged")
    losses = tables["losses"].set_index(["init", "optimizer", "size"])["normalized_mse"]
    assert losses["retrain", "sekf", 10] == pytest.approx(
        trials.loc[cell[1:], "normalized_mse"].mean()
    )
    assert "1 of 48 trials failed" in limits(tables)
    assert "1 of 4 blocks lack a value" in limits(tables)


@pytest.mark.parametrize(
    ("design", "terms", "limit"),
    [
        ({"optimizers": ["sekf"]}, {"init", "size", "init:size"}, "There is one optimizer"),
        ({"sizes": [10], "inits": ["retrain"]}, {"optimizer"}, "There is one size"),
        ({"sizes": [10], "inits": ["retrain"], "optimizers": ["adam"]}, set(), "There is one init"),
        ({"replicates": 1}, set(), "GLM of normalized_mse: Not fitted"),
        ({"status": "diverged"}, set(), "48 of 48 trials failed"),
    ],
)
def test_a_reduced_design_gives_what_it_can(make_experiment, design, terms, limit):
    tables = statistics_tables([make_experiment(**SMALL | design)])
    assert set(tables["anova"].dropna(subset=["F", "sound_F"], how="all")["term"]) == terms
    assert limit in limits(tables)


def test_every_table_names_the_origin_and_a_users_system_gets_no_published_values(make_experiment):
    ours, users = make_experiment(**SMALL), make_experiment("oven", **SMALL, origin="emulated")
    tables = statistics_tables([users, ours])
    for table in tables.values():
        oven = table.query("system == 'oven'")
        assert set(oven["origin"]) == {"emulated"}
        assert set(map(readable, oven.filter(like="paper").to_numpy().ravel())) <= {""}
    spring = tables["anova"].query("system == 'spring'").reset_index(drop=True)
    pd.testing.assert_frame_equal(spring, statistics_tables([ours])["anova"])


@pytest.mark.parametrize(("sizes", "expected"), [([10, 100], 1.887), ([50, 100], np.nan)])
def test_published_coefficients_need_the_papers_reference_cell(make_experiment, sizes, expected):
    table = statistics_tables([make_experiment(**SMALL | {"sizes": sizes})])["glm"]
    row = table.set_index(["outcome", "term"]).loc["normalized_mse", "Retrain"]
    assert row["paper_coefficient"] == pytest.approx(expected, nan_ok=True)


def test_names_that_look_like_values_stay_names(make_trials, tmp_path):
    trials = make_trials("None", **SMALL | {"targets": ["1", "01"]}, unit="")
    trials.to_csv(tmp_path / "trials.csv.gz", index=False)
    (experiment,) = read_experiments(tmp_path / "trials.csv.gz")
    assert (experiment.name, experiment.unit, len(experiment.cube("test_mse"))) == ("None", "", 8)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda trials: trials.drop(columns="test_mse"), "lacks the columns test_mse"),
        (lambda trials: trials.assign(test_mse="high"), "could not convert"),
        (lambda trials: trials[:0], "no trials"),
        (lambda trials: pd.concat([trials, trials]), "a trial twice"),
    ],
)
def test_a_spoilt_table_is_refused(make_trials, tmp_path, spoil, message):
    spoil(make_trials(**SMALL)).to_csv(tmp_path / "trials.csv", index=False)
    with pytest.raises(InputError, match=message):
        read_experiments(tmp_path / "trials.csv")


def test_latex_keeps_text_as_text():
    table = pd.DataFrame({"a_b": [r"[1] \input{x} 5 % & $<"], "p": [np.nan], "x": [1234.56]})
    lines = as_latex(table).splitlines()
    assert r"a\_b & p & x \\" in lines
    assert r"{[}1{]} \textbackslash{}input\{x\} 5 \% \& \$$<$ &  & 1235 \\" in lines


def test_the_csv_keeps_full_precision(tmp_path):
    save_table(pd.DataFrame({"x": [1 / 3]}), tmp_path / "t.csv")
    assert pd.read_csv(tmp_path / "t.csv")["x"][0] == 1 / 3
    assert "0.3333 " in (tmp_path / "t.tex").read_text(encoding="utf-8")
