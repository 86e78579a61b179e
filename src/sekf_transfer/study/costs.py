"""What a job asks a cluster for: a measured cost, a margin, and more when retried."""

import math
from itertools import pairwise
from typing import Any

from sekf_transfer.study.config import Study
from sekf_transfer.study.system import System
from sekf_transfer.training.spaces import Search

TIME_MARGIN, MEMORY_MARGIN = 3, 2

# CPU seconds of the slowest search measured under the default config, by whether the system's
# examples are pairs (the spring) or windows of runs (the TCLab).
_TRIAL_SECONDS = {
    True: {"adam": 1, "lbfgs": 2, "sekf": 5},
    False: {"adam": 3, "lbfgs": 16, "sekf": 9},
}
_SOURCE_SECONDS = {True: 4, False: 30}
_TRIAL_MB = 150

# The sizes at which those were measured. Steps are configurations × epochs × batches.
_TRIAL_STEPS = 16 * 100 * 50
_SOURCE_STEPS = {True: 100 * 1000 * 200, False: 32 * 400 * 50}
_WEIGHTS = {True: 1812, False: 1282}
_HORIZON, _SUBSET = 60, 0.5

# Nothing is known of a user's PyTorch module, so its jobs ask for an hour each.
_MODULE_SECONDS = 3600 / TIME_MARGIN


def minutes(seconds: float, attempt: int = 1) -> int:
    """The time limit for a job of this many CPU seconds.

    The first retry keeps it, since a partition that took a batch may refuse a longer one.
    """
    return math.ceil(seconds * TIME_MARGIN / 60) * 2 ** max(attempt - 2, 0)


def megabytes(peak: int, attempt: int = 1) -> int:
    """The memory limit for a job with this peak, in MB."""
    return peak * MEMORY_MARGIN * attempt


def trial_seconds(study: Study, system: str, optimizer: str, init: str) -> float:
    entry, plan = study.system[system], study.plan(system, optimizer, init)
    if entry.network.module:
        return _MODULE_SECONDS
    scale = _steps(plan) / _TRIAL_STEPS * _step_cost(entry)
    if optimizer == "sekf":  # Its covariance grows with the square of the subset.
        scale *= _relative_weights(entry) * (_largest_subset(plan) / _SUBSET) ** 2
    return _TRIAL_SECONDS[entry.of_pairs][optimizer] * scale


def trial_peak_mb(study: Study, system: str, optimizer: str, init: str) -> int:
    """A search keeps every configuration's optimizer, and a filter holds a float32 covariance."""
    entry, plan = study.system[system], study.plan(system, optimizer, init)
    side = _weights(entry) * _largest_subset(plan) if optimizer == "sekf" else 0
    return _TRIAL_MB + math.ceil(Search(**plan).configurations * side**2 * 4e-6)


def source_seconds(study: Study, system: str) -> float:
    entry, plan = study.system[system], study.source_plan(system)
    if entry.network.module:
        return _MODULE_SECONDS
    scale = _steps(plan) / _SOURCE_STEPS[entry.of_pairs] * _step_cost(entry)
    return _SOURCE_SECONDS[entry.of_pairs] * scale


def trial_group(seconds: float) -> str:
    """Trials of like length are submitted together; slurm/config.yaml says how many."""
    return f"trials-{2 ** math.ceil(math.log2(minutes(seconds)))}"


def _steps(plan: dict[str, Any]) -> int:
    search = Search(**plan)
    return search.configurations * search.max_epochs * search.batches_per_epoch


def _step_cost(entry: System) -> float:
    return _relative_weights(entry) * (1 if entry.of_pairs else entry.horizon / _HORIZON)


def _relative_weights(entry: System) -> float:
    return _weights(entry) / _WEIGHTS[entry.of_pairs]


def _weights(entry: System) -> int:
    states, inputs = len(entry.signals["states"]), len(entry.signals["inputs"])
    widths = inputs + (0 if entry.of_pairs else states), *entry.network.hidden, states
    return sum((n + 1) * m for n, m in pairwise(widths))


def _largest_subset(plan: dict[str, Any]) -> float:
    values = plan["space"].get("subset", 1.0)
    if isinstance(values, dict):
        return values["high"]
    return max(values) if isinstance(values, list) else values
