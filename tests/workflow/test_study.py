"""The paper's study, made tiny."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sekf_transfer
from sekf_transfer.models import load_model
from sekf_transfer.study.datasets import load_data
from sekf_transfer.study.layout import Layout, Trial
from sekf_transfer.study.results import load_result


def read_table(workspace):
    return pd.read_csv(workspace.results / "trials.csv", dtype={"size": str})


def trials_of(workspace, keep=lambda trial: True):
    trials = (Trial(*row) for row in read_table(workspace)[list(Trial._fields)].to_numpy())
    return {"/".join(["trials", *map(str, trial)]) for trial in trials if keep(trial)}


def test_every_trial_has_a_row_even_if_it_diverged(finished):
    table = read_table(finished).set_index(["system", "init", "optimizer"])
    assert len(set(table.index)) == len(table) == 12
    failed = table.loc["tclab", "retrain", "adam"]
    assert failed.status == "every configuration diverged"
    assert np.isnan(failed.test_mse)
    assert failed.unadapted_mse > 0
    others = table.drop(failed.name)
    assert (others.status == "ok").all()
    assert others.notna().all(axis=None)
    assert set(table.loc["tclab"].origin) == {"emulated"}
    finetuned = table.xs("finetune", level="init")
    assert (finetuned.loc["spring"].test_mse < finetuned.loc["spring"].unadapted_mse / 3).all()
    assert (finetuned.cosine_to_source == finetuned.cosine_to_init).all()
    assert (others.xs("retrain", level="init").cosine_to_source < 0.5).all()


def test_metrics_follow_from_the_stored_weights_and_data(finished):
    out, trial = Layout(finished.results), Trial("spring", "u+1", "finetune", "sekf", "50", 1)
    source = load_model(out.source("spring"))
    adapted = replace(source, weights=load_result(out.trial(trial)).weights)

    def mse(model, pairs):
        return np.mean((model.predict(pairs.inputs) - pairs.targets) ** 2)

    pool, test = load_data(out.pool("spring", "u+1", 1)), load_data(out.test("spring", "u+1", 1))
    expected = {
        "train_mse": mse(adapted, pool[:45]),
        "val_mse": mse(adapted, pool[45:50]),
        "test_mse": mse(adapted, test),
        "unadapted_mse": mse(source, test),
        "normalized_mse": mse(adapted, test)
        / mse(source, load_data(out.source_data("spring", "test"))),
        "train_test_gap": mse(adapted, test) - mse(adapted, pool[:45]),
    }
    row = read_table(finished).set_index(list(Trial._fields)).sort_index().loc[trial]
    assert row[list(expected)].to_dict() == pytest.approx(expected, rel=1e-3)
    variance = json.loads(row.configuration)["r"] * source.state_scaling.scale[0] ** 2
    assert variance == pytest.approx(0.01)


def test_results_depend_on_neither_cores_nor_the_order_or_number_of_levels(finished, workspace):
    overlay = {"systems": ["tclab", "spring"], "optimizers": ["sekf", "adam"]}
    workspace.run("trials", overlay=overlay, cores=1)
    before, after = finished.outcomes(), workspace.outcomes()
    assert len(after) == 8
    pd.testing.assert_frame_equal(after, before.loc[after.index], check_exact=True)


def test_a_trial_loads_no_heavy_library_and_opens_no_test_set(finished, tmp_path):
    target = "results/tiny/trials/tclab/emulated/finetune/sekf/0.5/1.safetensors"
    listing = finished.run(target, "--force", "--dry-run", "--printshellcmds")
    assert "test.npz" not in listing
    command = listing[listing.index("python -m") :].partition(" > ")[0].replace(target, '"$1"')
    command = command.replace("python", '"$0" -X importtime', 1)
    done = subprocess.run(
        ["bash", "-c", command, sys.executable, tmp_path / "trial.safetensors"],
        cwd=finished.folder,
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "numba" in loaded
    assert not loaded & {"torch", "pandas", "matplotlib", "snakemake", "pydantic"}


def test_a_change_of_config_repeats_only_what_it_affects(finished):
    more = {"system": {"spring": {"replicates": 2}, "tclab": {"replicates": 2}}}
    new_data = {
        f"data/{target}/2/{part}"
        for target in ("spring/u+1", "tclab/emulated")
        for part in ("pool", "test")
    }
    assert finished.pending(more) == new_data | {f"{t[:-1]}2" for t in trials_of(finished)}
    patient = {"search": {"lbfgs": {"patience": 99}}}
    assert finished.pending(patient) == trials_of(finished, lambda t: t.optimizer == "lbfgs")


def test_a_change_of_code_repeats_only_what_ran_it(finished, workspace):
    package = workspace.folder / "site packages/sekf_transfer"
    shutil.copytree(Path(sekf_transfer.__file__).parent, package)
    shutil.copytree(finished.results, workspace.results)
    workspace.python_path.insert(0, package.parent)
    workspace.run("trials", "--touch", "--forceall")

    def edit(*names):
        for name in names:
            with (package / name).open("a", encoding="utf-8") as file:
                file.write("# edited\n")

    edit("analysis/style.py", "steps/score.py", "nn/modules.py", "logs/reading.py")
    (package / "training/loop.py").touch()
    assert workspace.pending() == set()
    edit("optim/kalman.py")
    filters = trials_of(finished, lambda trial: trial.optimizer == "sekf")
    assert workspace.pending() == filters
    edit("models/kernels/ode.py")
    on_runs = trials_of(finished, lambda trial: trial.system == "tclab")
    assert workspace.pending() == filters | on_runs | {"sources/tclab"}


def test_a_bad_config_stops_the_run_before_any_job(workspace):
    listing = workspace.run("all", overlay={"sead": 1}, succeeds=False)
    assert "error: config: unknown key 'sead'; did you mean 'seed'?" in listing
    assert "Traceback" not in listing
    assert not workspace.results.exists()
