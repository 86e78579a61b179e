"""What a hyperparameter search tries, and for how long."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sekf_transfer.errors import InputError

Configuration = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Search:
    """A search, in JSON values.

    Attributes:
        optimizer: "adam", "lbfgs" or "sekf".
        space: for each hyperparameter, a constant, a list of choices, or a range
            {"low": ..., "high": ..., "log": ...}. The names are `batch_size`, `lr_patience`,
            `lr_factor`, and the optimizer's own keyword arguments.
        first: values forced on the first configuration, so that one is known to be safe.
        configurations: how many are tried.
        reduction: one in this many is promoted, to train this many times as long.
        patience: the epochs without gain after which a configuration stops.
    """

    optimizer: str
    space: dict[str, Any]
    first: dict[str, Any] = field(default_factory=dict)
    configurations: int = 16
    reduction: int = 4
    max_epochs: int = 100
    batches_per_epoch: int = 50
    patience: int = 20

    def draw(self, rng: np.random.Generator, n_examples: int, *, first: bool) -> Configuration:
        """One configuration, whose batch is no larger than the training set."""
        configuration = {name: _draw(self.space[name], rng) for name in sorted(self.space)}
        if first:
            configuration |= self.first
        configuration["batch_size"] = min(max(round(configuration["batch_size"]), 1), n_examples)
        if "lr_patience" in configuration:
            configuration["lr_patience"] = round(configuration["lr_patience"])
        if "subset" in configuration:
            configuration["subset"] = float(configuration["subset"])  # Always a fraction here.
        return configuration


def _draw(options: Any, rng: np.random.Generator) -> Any:
    if isinstance(options, list | tuple):
        return options[rng.integers(len(options))]
    if not isinstance(options, dict):
        return options
    if options.get("log"):
        return math.exp(rng.uniform(math.log(options["low"]), math.log(options["high"])))
    return rng.uniform(options["low"], options["high"])


def _log(low: float, high: float) -> dict[str, Any]:
    return {"low": low, "high": high, "log": True}


def default_search(optimizer: str, from_scratch: bool = False) -> Search:
    """The search for a model of runs, in standardised units, when the user gives none."""
    schedule = {
        "batch_size": _log(1, 20),
        "lr_patience": 10,
        "lr_factor": {"low": 0.1, "high": 0.9},
    }
    if optimizer == "adam":
        subset = 1.0 if from_scratch else {"low": 0.05, "high": 1.0}
        return Search(
            optimizer=optimizer,
            space=schedule | {"learning_rate": _log(1e-6, 1e-1), "subset": subset},
            first={"learning_rate": 1e-2 if from_scratch else 1e-3, "batch_size": 8, "subset": 1.0},
        )
    if optimizer == "lbfgs":
        return Search(
            optimizer=optimizer,
            space=schedule | {"learning_rate": _log(1e-6, 1)},
            first={"learning_rate": 1.0, "batch_size": 20},
        )
    if optimizer == "sekf":
        return Search(
            optimizer=optimizer,
            space={
                "batch_size": [1, 2, 4, 8],
                "subset": [0.1, 0.25, 0.5] if from_scratch else [0.05, 0.1, 0.25],
                "p0": [1e-6, 1e-4, 1e-2, 1.0],
                "q": [1e-10, 1e-8, 1e-6, 1e-4],
                "r": _log(1e-2, 10),
            },
            first={"batch_size": 1, "p0": 1e-2, "q": 1e-6, "r": 0.1},
            patience=10,
        )
    raise InputError(f"no optimizer is called {optimizer!r}; use adam, lbfgs or sekf")
