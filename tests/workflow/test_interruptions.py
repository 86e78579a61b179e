"""A study that is killed, fails or fills its disk, and what the console shows of it."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

import sekf_transfer

SPRING = {"systems": ["spring"]}


def stamps(workspace):
    trials = workspace.results.glob("trials/**/1.safetensors")
    return {path: path.stat().st_mtime_ns for path in trials}


def test_a_killed_study_resumes_where_it_was(finished, workspace):
    snakemake = workspace.start("trials", overlay=SPRING, cores=1, detached=True)
    while len(list(workspace.results.glob("logs/adapt/**/*.log"))) < 4:
        assert snakemake.poll() is None, snakemake.stdout.read()
        time.sleep(0.01)
    os.killpg(snakemake.pid, signal.SIGKILL)
    snakemake.communicate()
    before = stamps(workspace)
    assert len(before) == 3

    workspace.run("--unlock")
    listing = workspace.run("trials", overlay=SPRING)
    assert before.items() < stamps(workspace).items()
    expected = finished.outcomes().loc[["spring"]]
    pd.testing.assert_frame_equal(
        workspace.outcomes(), expected, check_exact=True, check_dtype=False
    )
    assert "6 of 6 jobs done (100 %)" in listing
    assert "rule adapt" not in listing
    log = max((workspace.folder / ".snakemake/log").iterdir()).read_text(encoding="utf-8")
    assert log.count("rule adapt") == 3


def test_a_failed_job_shows_its_log(workspace):
    (workspace.folder / "log.csv").write_text("time,T1\n0,20\n10,21\n", encoding="utf-8")
    overlay = {"system": {"tclab": {"source": {"log": {"path": "log.csv"}}}}}
    target = "results/tiny/data/tclab/source/train.npz"
    listing = workspace.run(target, overlay=overlay, succeeds=False)
    cause = (workspace.results / "logs/source_data/tclab.log").read_text(encoding="utf-8")
    assert cause.startswith("error: log.csv")
    assert "T2" in cause
    assert cause in listing
    assert "disk" not in listing


def test_a_full_disk_is_named_and_leaves_no_part_of_a_result(workspace):
    private = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*private, "true"]).returncode:
        pytest.skip("needs a mount namespace for a small disk")
    script = 'mount -t tmpfs -o size=64k none results && "$@"; find results -type f > files; false'
    workspace.results.parent.mkdir()
    workspace.snakemake = [*private, "sh", "-c", script, "sh", *workspace.snakemake]
    listing = workspace.run("results/tiny/data/spring/source/train.npz", succeeds=False)
    assert "error: the disk of results/tiny is full" in listing
    files = (workspace.folder / "files").read_text(encoding="utf-8").split()
    assert files == ["results/tiny/logs/source_data/spring.log"]


def test_no_stale_kernel_runs_after_an_edit_or_on_another_cpu(tmp_path):
    package, cache = tmp_path / "sekf_transfer", tmp_path / "cache"
    shutil.copytree(Path(sekf_transfer.__file__).parent, package)
    program = (
        "import numpy as np; from sekf_transfer.models import MLP\n"
        "weights, inputs = np.float32([0, 0, 1, 0]), (np.float32([[0]]),)\n"
        "print(MLP(1, 1, hidden=(1,)).predict(weights, inputs).item())"
    )

    def sigmoid_of_zero(**variables):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)} | variables
        command = [sys.executable, "-c", program]
        return float(subprocess.check_output(command, cwd=tmp_path, env=environment))

    assert sigmoid_of_zero() == 0.5
    # numba itself would miss this: the edit is in another file than the kernel that calls it.
    layers = package / "models/kernels/layers.py"
    source = layers.read_text(encoding="utf-8")
    layers.write_text(source.replace("return p * p /", "return (p + p) * p /"), encoding="utf-8")
    assert sigmoid_of_zero() == 1
    assert sigmoid_of_zero(NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES="-avx") == 1
    assert len(list(cache.iterdir())) == 3
