"""One trial: search for the best fit to a little of a target's data. It opens no test set."""

import platform
from pathlib import Path

import numpy as np

from sekf_transfer.steps.command import Settings, run
from sekf_transfer.study.datasets import load_data, training_split
from sekf_transfer.study.layout import Trial
from sekf_transfer.study.networks import load_source
from sekf_transfer.study.results import TrialResult, save_result
from sekf_transfer.study.seeds import generator
from sekf_transfer.training.search import search
from sekf_transfer.training.spaces import Search


def main(source: Path, pool: Path, out: Path, settings: Settings) -> None:
    trial, seed = Trial(**settings["trial"]), settings["seed"]
    model = load_source(source, settings["network"])
    parts = training_split(
        load_data(pool), settings["samples"], settings["validation_fraction"], model.horizon
    )
    train, validation = map(model.standardise, parts)
    start = model.weights
    if trial.init == "retrain":
        # The optimizers that are compared on one training set also share their random start.
        rng = generator(seed, "start", trial.system, trial.target, trial.size, trial.replicate)
        start = model.network.initial_weights(rng)
    plan = settings["search"]
    if variance := settings["noise_variance"]:
        standardised = float(np.mean(variance / model.state_scaling.scale**2))
        plan["space"]["r"] = plan["first"]["r"] = standardised
    rng = generator(seed, "search", *trial)
    result = search(model.network, start.copy(), train, validation, Search(**plan), rng=rng)
    record = {
        **trial._asdict(),
        "status": result.status,
        "converge_seconds": result.converge_seconds,
        "steps": result.steps,
        "epochs": result.epochs,
        "search_seconds": result.search_seconds,
        "diverged": result.diverged,
        "configuration": result.configuration,
        "samples": settings["samples"],
        "validation_fraction": settings["validation_fraction"],
        "cpu": _cpu_model(),
        "seed": seed,
    }
    save_result(TrialResult(record, result.weights, start), out)
    print(record)


def _cpu_model() -> str:
    try:
        with Path("/proc/cpuinfo").open(encoding="utf-8") as lines:
            return next(line for line in lines if "model name" in line).partition(":")[2].strip()
    except (OSError, StopIteration):
        return platform.processor() or platform.machine()


if __name__ == "__main__":
    run(main)
