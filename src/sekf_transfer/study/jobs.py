"""Each job's own slice of the config.

Snakemake repeats a job whose settings change, so a slice holds what the step uses and no more.
"""

import hashlib
from pathlib import Path
from typing import Any

from sekf_transfer.study.config import Study
from sekf_transfer.study.entries import LogEntry
from sekf_transfer.study.layout import Trial

_OPTIMIZER_MODULES = {
    "adam": ("optim.adam",),
    "lbfgs": ("optim.lbfgs",),
    "sekf": ("optim.sekf", "optim.kalman", "optim.covariance"),
}


def source_data(study: Study, system: str) -> dict[str, Any]:
    entry = study.system[system]
    samples, log = entry.source.samples, entry.source.log
    if log:
        return {"plant": entry.signals, "samples": samples, **_reading(log)}
    return {"plant": entry.plant(), "samples": samples, "seed": study.seed, "system": system}


def train_source(study: Study, system: str) -> dict[str, Any]:
    entry = study.system[system]
    return {
        "system": system,
        "seed": study.seed,
        "plant": entry.plant(),
        "samples": entry.source.samples,
        "horizon": entry.horizon,
        "network": entry.network.model_dump(),
        "search": study.source_plan(system),
    }


def record_target(study: Study, system: str, target: str) -> dict[str, Any]:
    signals, entry = study.system[system].signals, study.system[system].target[target]
    if entry.emulator:
        stream = {"seed": study.seed, "identity": [system, target]}
        return entry.emulator.model_dump() | stream | {"period": signals["period"]}
    assert entry.log, "a simulated target has no recording"
    allowed = entry.log.allow_outside_range
    return {"plant": signals, "allow_outside_range": allowed, **_reading(entry.log)}


def _reading(log: LogEntry) -> dict[str, Any]:
    """With checksums, since Snakemake overlooks a file that is replaced by an older one."""
    checksums = []
    for path in filter(Path.is_file, map(Path, log.path or ())):
        with path.open("rb") as file:
            checksums.append(hashlib.file_digest(file, "sha256").hexdigest())
    return {"options": log.options, "checksums": checksums}


def replicate_data(study: Study, system: str, target: str, replicate: str) -> dict[str, Any]:
    entry = study.system[system]
    if entry.origin(target) == "simulated":
        return {
            "plant": entry.plant(target),
            "pool": entry.pool,
            "test": entry.test,
            "seed": study.seed,
            "identity": [system, target, replicate],
        }
    spans = entry.spans(target)
    return {
        "spans": {name: spans[name] for name in (f"replicate {replicate}", "the test set")},
        "period": entry.signals["period"],
        "key": f"system.{system}.target.{target}",
    }


def adapt(study: Study, replicate: str | int, **levels: str) -> dict[str, Any]:
    trial = Trial(**levels, replicate=int(replicate))
    entry = study.system[trial.system]
    return {
        "trial": trial._asdict(),
        "seed": study.seed,
        "samples": entry.samples(trial.size),
        "validation_fraction": study.validation_fraction,
        "network": entry.network.model_dump(),
        "search": study.plan(trial.system, trial.optimizer, trial.init),
        "noise_variance": entry.noise_variance if trial.optimizer == "sekf" else None,
    }


def score(study: Study, system: str, target: str) -> dict[str, Any]:
    entry = study.system[system]
    columns = {
        "system_label": entry.label or system,
        "origin": entry.origin(target),
        "size_unit": entry.size_unit,
    }
    return {"network": entry.network.model_dump(), "columns": columns}


def unused_modules(study: Study, system: str, optimizer: str | None) -> tuple[str, ...]:
    """Modules that a job on this system's network can import, but whose code it never runs.

    Args:
        optimizer: the one that the job trains with; None for a job that only scores.
    """
    entry = study.system[system]
    unused = ["models.symbolic"] + [
        module
        for other, modules in _OPTIMIZER_MODULES.items()
        for module in modules
        if other != optimizer
    ]
    if entry.network.module:
        return (*unused, "models.mlp", "models.kernels.mlp", "models.ode", "models.kernels.ode")
    other = "ode" if entry.of_pairs else "mlp"
    unused += [f"models.{other}", f"models.kernels.{other}"]
    return (*unused, "nn") if optimizer else tuple(unused)
