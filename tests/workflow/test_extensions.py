"""The target `extensions`, made tiny."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

from sekf_transfer.models import load_model
from sekf_transfer.study.datasets import load_data
from sekf_transfer.study.layout import Layout
from sekf_transfer.systems.spring import SPRING

OVERLAY = {
    "systems": ["spring"],
    "optimizers": ["adam"],
    "extensions": {"further": [], "ranges": {"spring": {"m": None, "c": None, "k": None}}},
}


def test_extensions_reuse_the_study_s_trials_and_data(finished, workspace):
    shutil.copytree(finished.results, workspace.results)
    out = Layout(workspace.results)
    trials = {path: path.stat().st_mtime_ns for path in out.root.glob("trials/**/*.safetensors")}
    workspace.run("extensions", overlay=OVERLAY)
    assert trials == {path: path.stat().st_mtime_ns for path in trials}

    fits = pd.read_csv(out.root / "extensions.csv", index_col="method")
    study = pd.read_csv(out.table, index_col=["system", "init", "optimizer"])
    for init in ("finetune", "retrain"):
        expected = study.test_mse["spring", init, "adam"]
        assert fits.test_mse[f"{init}_adam"] == pytest.approx(expected)
    new = fits.loc[["auto", "informed", "refit", "last_layer_adam"]]
    assert (new.test_mse < new.unadapted_mse).all()
    assert fits.test_mse["informed"] != fits.test_mse["auto"]
    assert load_model(out.source("spring")).prior is None

    parameters, test = json.loads(fits.parameters["refit"]), load_data(out.test("spring", "u+1", 1))
    assert parameters == pytest.approx({"u": 1}, abs=0.02)
    errors = SPRING.changed(**parameters).predict(test.inputs) - test.targets
    assert fits.test_mse["refit"] == pytest.approx(np.mean(errors**2))
    page = (out.root / "extensions.html").read_text("utf-8")
    assert page.count("<img") == 3
    assert f"{fits.test_mse['refit'] / fits.source_test_mse['refit']:.3g} for the physical" in page


def test_the_paper_s_study_starts_no_extension(workspace):
    own = ("informed_prior", "fit_case", "score_case", "/cubic/", "/cstr/")
    paper, beyond = (workspace.run(target, "--dry-run") for target in ("all", "extensions"))
    assert not any(name in paper for name in own)
    assert all(name in beyond for name in own)
