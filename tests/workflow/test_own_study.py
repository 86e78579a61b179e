"""Systems that a config alone adds."""

import hashlib
import os
from pathlib import Path

import pandas as pd

EXAMPLE = Path(__file__).parents[2] / "examples/own_study/tanks.yaml"


def test_the_worked_example_reaches_a_report(workspace):
    workspace.overlays.insert(0, EXAMPLE)
    small = {"source": {"samples": 3000}, "sizes": [60], "replicates": 1, "test": 300}
    overlay = {"inits": ["finetune"], "optimizers": ["sekf"], "system": {"tanks": small}}
    workspace.run("all", overlay=overlay)
    (row,) = pd.read_csv(workspace.results / "trials.csv").itertuples()
    assert (row.system, row.unit, row.samples) == ("tanks", "cm", 720)
    assert row.test_mse < row.unadapted_mse / 3
    assert "Two tanks" in (workspace.results / "report.html").read_text(encoding="utf-8")


def test_logs_and_a_torch_module_make_a_study(workspace, emulated_frame):
    history, unit = workspace.folder / "history.csv", workspace.folder / "unit 'B'; $new.csv"
    emulated_frame(1000).to_csv(history, index=False)
    frame = emulated_frame(500, seed=1).rename(columns={"T1": "left"})
    frame.to_csv(unit, index=False, sep=";")
    checksum = hashlib.sha256(history.read_bytes()).hexdigest()
    log = {"path": unit.name, "columns": {"T1": "left"}}
    system = {
        "states": ["T1", "T2"],
        "inputs": ["Q1", "Q2"],
        "period": 10,
        "horizon": 8,
        "network": {
            "module": "examples.pytorch.gru:GRUModel",
            "arguments": {"n_states": 2, "n_inputs": 2, "width": 4},
        },
        "source": {"log": {"url": history.as_uri(), "sha256": checksum}},
        "targets": ["new"],
        "target": {"new": {"log": log, "starts": [0], "test_start": 200}},
        "sizes": [200],
        "replicates": 1,
        "pool": 200,
        "test": 300,
    }
    overlay = {
        "systems": "rig",
        "inits": "finetune",
        "optimizers": "sekf",
        "system": {"rig": system},
    }
    workspace.run("trials", overlay=overlay)
    (row,) = pd.read_csv(workspace.results / "trials.csv").itertuples()
    assert (row.status, row.origin, row.source_samples) == ("ok", "measured", 1000)
    assert row.test_mse < frame[["left", "T2"]].var().mean() / 4

    assert workspace.pending(overlay) == set()
    frame.assign(T2=frame.T2 + 1).to_csv(unit, index=False, sep=";")
    os.utime(unit, (0, 0))  # as when an older file is moved into its place
    data = {f"data/rig/new/{name}" for name in ("recording", "1/pool", "1/test")}
    assert workspace.pending(overlay) == data | {"trials/rig/new/finetune/sekf/200/1"}
