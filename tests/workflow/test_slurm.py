"""The Slurm profile. `make check-slurm` runs the marked test on a real one-node cluster."""

import re
import subprocess
import sys
import time
from collections import Counter
from math import ceil
from pathlib import Path

import pandas as pd
import pytest
import yaml
from snakemake.utils import update_config

from sekf_transfer.cli import main
from sekf_transfer.models import MLP
from sekf_transfer.steps import slurm_status
from sekf_transfer.study import costs
from sekf_transfer.study.config import load_study

ROOT = Path(__file__).parents[2]


def read(name):
    return yaml.safe_load((ROOT / name).read_text(encoding="utf-8"))


def study_with(overlay):
    config = read("config/config.yaml")
    update_config(config, overlay)
    return load_study(config)


def batches(overlay):
    """The time limit of each submission of trials."""
    study, sizes = study_with(overlay), read("slurm/config.yaml")["group-components"]
    cells = Counter((trial.system, trial.optimizer, trial.init) for trial in study.trials())
    groups = {}
    for cell, count in cells.items():
        seconds = costs.trial_seconds(study, *cell)
        groups.setdefault(costs.trial_group(seconds), []).extend([costs.minutes(seconds)] * count)
    return [
        max(limits) * sizes.get(name, 1)
        for name, limits in groups.items()
        for _ in range(ceil(len(limits) / sizes.get(name, 1)))
    ]


def test_batches_stay_within_an_hour_as_the_search_grows():
    default, paper = batches({}), batches(read("config/paper.yaml"))
    wide = batches({"system": {"spring": {"network": {"hidden": [64, 64]}}}})
    assert len(default) < 70  # which leaves 30 submissions for the other rules
    assert len(default) < len(paper)
    assert len(default) < len(wide)
    assert max(default + paper + wide) <= 50  # The profile adds ten minutes.


def test_a_trial_has_room_for_the_covariances_of_its_search():
    paper = study_with(read("config/paper.yaml"))
    covariances = 50 * MLP(2, 20).n_weights ** 2 * 4 / 1e6
    filters, adam = (costs.trial_peak_mb(paper, "spring", o, "retrain") for o in ("sekf", "adam"))
    assert filters - adam == pytest.approx(covariances, abs=1)


def test_retries_ask_for_more_memory_and_only_the_last_for_more_time():
    assert [costs.minutes(100, attempt) for attempt in (1, 2, 3)] == [5, 5, 10]
    assert [costs.megabytes(100, attempt) for attempt in (1, 2, 3)] == [200, 400, 600]


FORGOTTEN = (1, "", "slurm_load_jobs error: Invalid job id specified\n")
NO_ACCOUNTING = (1, "", "Slurm accounting storage is disabled\n")


@pytest.mark.parametrize(
    ("squeue", "sacct", "expected"),
    [
        ((0, "PENDING\n", ""), None, "running"),
        ((0, "COMPLETING\n", ""), None, "running"),
        ((0, "COMPLETED\n", ""), None, "success"),
        ((0, "OUT_OF_MEMORY\n", ""), None, "failed"),
        ((1, "", "slurm_load_jobs error: Unable to contact slurm controller\n"), None, "running"),
        (FORGOTTEN, (0, "     COMPLETED \n", ""), "success"),
        (FORGOTTEN, (0, "     CANCELLED by 1000 \n", ""), "failed"),
        (FORGOTTEN, NO_ACCOUNTING, "failed"),
    ],
)
def test_status(monkeypatch, squeue, sacct, expected):
    def answer(command, **_):
        assert "--jobs=42" in command
        return subprocess.CompletedProcess(command, *{"squeue": squeue, "sacct": sacct}[command[0]])

    monkeypatch.setattr(subprocess, "run", answer)
    assert slurm_status.status("42;cluster") == expected


def slurm(*command):
    return subprocess.check_output(command, encoding="utf-8")


def running_job(name, snakemake):
    """Wait for a job of that name to start."""
    while snakemake.poll() is None:
        listing = slurm("squeue", "--noheader", "--states=running", "--format=%j %i")
        if found := re.search(rf"^{name}\S* (\d+)", listing, re.MULTILINE):
            return found[1]
        time.sleep(0.2)
    pytest.fail(snakemake.stdout.read())


@pytest.mark.slurm
def test_a_study_survives_a_timeout_and_a_cancellation(finished, workspace):
    assert main(["init", str(workspace.folder)]) == 0
    workspace.snakemake = [sys.executable, "-m", "snakemake"]
    polling = "--seconds-between-status-checks", "1"
    snakemake = workspace.start("--profile", "slurm", *polling, cores=None)

    stalled = running_job("source_data", snakemake)
    while not (workspace.results / f"logs/slurm/{stalled}.log").exists():
        time.sleep(0.05)
    slurm("scancel", "--full", "--signal=STOP", stalled)
    slurm("scontrol", "update", f"JobId={stalled}", "EndTime=now+2")

    cancelled = running_job("trials", snakemake)
    while snakemake.poll() is None and not any(workspace.results.glob("trials/**/1.safetensors")):
        time.sleep(0.2)
    slurm("scancel", cancelled)

    listing, _ = snakemake.communicate()
    print(listing)
    assert snakemake.returncode == 0
    assert f"logs/slurm/{cancelled}.log" in listing
    queue = slurm("squeue", "--noheader", "--states=all", "--format=%i %T %C %j %l %m")
    print(queue)
    jobs = {job: rest for job, *rest in map(str.split, queue.splitlines())}
    unusual = {job: state for job, (state, *_) in jobs.items() if state != "COMPLETED"}
    assert unusual == {stalled: "TIMEOUT", cancelled: "CANCELLED"}
    assert {cpus for _, cpus, *_ in jobs.values()} == {"1"}
    assert sum(name.startswith("trials") for _, _, name, *_ in jobs.values()) == 2
    pd.testing.assert_frame_equal(workspace.outcomes(), finished.outcomes(), check_exact=True)
    assert (workspace.results / "report.html").exists()
