"""What a trial job costs before and after its search, against importing PyTorch."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.speed.measure import against, figure
from benchmarks.speed.problems import TCLAB
from sekf_transfer.models import Model
from sekf_transfer.study.datasets import fit_scalings, save_data
from sekf_transfer.study.layout import Trial
from sekf_transfer.systems import tclab
from sekf_transfer.training.spaces import default_search

SAMPLES = 180
REPEATS = 5
TARGET = 2


def compare_with_torch_import() -> Iterator[dict[str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        job = partial(_one_step_job, *_write_inputs(Path(folder)))
        commands = {name: job(name) for name in ("adam", "lbfgs", "sekf")}
        commands["torch"] = ["-c", "import torch"]
        # The first round may compile; the minimum leaves it out.
        rounds = [list(map(_seconds, commands.values())) for _ in range(1 + REPEATS)]
    seconds = dict(zip(commands, np.min(rounds, axis=0), strict=True))
    reference = seconds.pop("torch")
    for optimizer, ours in seconds.items():
        yield {
            "Optimizer": optimizer,
            "Job of one step, s": figure(ours),
            "`import torch`, s": figure(reference),
            "Ratio": f"{figure(reference / ours)}×",
            "Target": against(reference / ours, TARGET),
        }


def _write_inputs(folder: Path) -> tuple[Path, Path, Path]:
    """An untrained source model and half an hour of simulated data; and where the result goes."""
    source, pool = folder / "source.safetensors", folder / "pool.npz"
    rng = np.random.default_rng(0)
    runs = tclab.TCLAB.sample(SAMPLES, rng)
    weights, columns = TCLAB.network.initial_weights(rng), (tclab.STATES, tclab.INPUTS)
    timing = tclab.TCLAB.period, TCLAB.horizon
    Model(TCLAB.network, weights, *columns, *fit_scalings(runs), *timing).save(source)
    save_data(runs, pool)
    return source, pool, folder / "trial.npz"


def _one_step_job(source: Path, pool: Path, out: Path, optimizer: str) -> list[str]:
    """The command of the workflow's `adapt` rule, with a search of a single step."""
    plan = replace(default_search(optimizer), configurations=1, max_epochs=1, batches_per_epoch=1)
    settings = {
        "trial": Trial("tclab", "simulated", "finetune", optimizer, "0.5", 1)._asdict(),
        "seed": 0,
        "samples": SAMPLES,
        "validation_fraction": 0.1,
        "network": {"module": None},
        "search": asdict(plan),
        "noise_variance": None,
    }
    options = {"source": source, "pool": pool, "out": out, "settings": json.dumps(settings)}
    return ["-m", "sekf_transfer.steps.adapt", *(f"--{k}={v}" for k, v in options.items())]


def _seconds(arguments: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start
