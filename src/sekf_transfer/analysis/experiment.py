"""The trials of one system, as the blocked factorial experiment that they form."""

from collections.abc import Hashable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sekf_transfer.data import Array
from sekf_transfer.errors import InputError

FACTORS = ("init", "optimizer", "size")
BLOCK = ["target", "replicate"]

LABELS = {
    "finetune": "Finetune",
    "retrain": "Retrain",
    "adam": "Adam",
    "lbfgs": "L-BFGS",
    "sekf": "SEKF",
}
_TEXT = [
    *("system", "target", "init", "optimizer", "status"),
    *("system_label", "origin", "unit", "size_unit", "cpu"),
]
_METRICS = [
    "train_mse",
    "test_mse",
    "normalized_mse",
    "train_test_gap",
    "converge_seconds",
    "normalized_time",
    "cosine_to_source",
    "cosine_to_init",
    "output_layer_share",
    "change_density",
    "largest_change",
]
_NUMBERS = [*_METRICS, "size", "unadapted_mse", "source_test_mse", "samples", "source_samples"]


class Experiment:
    """One system's trials. A block is a target and a replicate.

    Attributes:
        trials: every row; a failed trial's metrics are NaN.
        finished: the rows whose status is "ok".
        levels: the levels of each factor, with the paper's reference level first.
        origin: "simulated", "emulated" or "measured"; several, if the targets differ in that.
    """

    def __init__(self, trials: pd.DataFrame) -> None:
        ok = trials["status"] == "ok"
        trials = trials.assign(test_train_ratio=trials["test_mse"] / trials["train_mse"])
        metrics = [*_METRICS, "test_train_ratio"]
        trials.loc[~ok, metrics] = np.nan
        self.trials, self.finished = trials, trials[ok]
        self.name, self.unit, self.size_unit = trials.iloc[0][["system", "unit", "size_unit"]]
        self.origin = " and ".join(trials["origin"].unique())
        self.title = f"{trials['system_label'].iloc[0] or self.name} ({self.origin})"
        self.levels: dict[str, list[Any]] = {
            factor: sorted(trials[factor].unique().tolist()) for factor in FACTORS
        }
        self._blocks = trials.groupby(BLOCK, sort=True).ngroup().to_numpy()
        self._cells = [pd.Index(self.levels[f]).get_indexer(pd.Index(trials[f])) for f in FACTORS]

    def cube(self, column: str) -> Array:
        """A column as [block, init, optimizer, size], NaN where there is no finite value."""
        cube = np.full((self._blocks.max() + 1, *map(len, self.levels.values())), np.nan)
        cube[self._blocks, *self._cells] = self.trials[column].to_numpy(float)
        return np.where(np.isfinite(cube), cube, np.nan)

    def log_cube(self, column: str) -> Array:
        """The same on a log scale, NaN also where the value is not positive."""
        cube = self.cube(column)
        return np.log(np.where(cube > 0, cube, np.nan))

    def label(self, level: Hashable) -> str:
        """A level of any factor, as a reader sees it."""
        if isinstance(level, str):
            return LABELS.get(level, level)
        return f"{level:g} {self.size_unit}"

    def identified(self, table: pd.DataFrame) -> pd.DataFrame:
        """The table with the system's name in front and the origin of its target data behind."""
        named = table.assign(system=self.name, origin=self.origin)
        return named[["system", *table.columns, "origin"]]


def read_experiments(path: Path) -> list[Experiment]:
    """Read a `trials.csv`, compressed or not: one experiment a system, in the file's order."""
    try:
        # As text, a system called "None" or a target called "1" keeps its name.
        trials = pd.read_csv(
            path,
            dtype=dict.fromkeys(_TEXT, str),
            keep_default_na=False,
            na_values=dict.fromkeys(_NUMBERS, ("", "nan")),
        )
        missing = [name for name in (*_TEXT, *_NUMBERS, "replicate", "seed") if name not in trials]
        if missing:
            raise ValueError(f"it lacks the columns {', '.join(missing)}")
        trials = trials.astype(dict.fromkeys(_NUMBERS, float))
    except (ValueError, EOFError) as error:
        raise InputError(f"{path} is not a study's table of trials: {error}".strip()) from error
    if trials.empty:
        raise InputError(f"{path} holds no trials.")
    if trials.duplicated(["system", *BLOCK, *FACTORS]).any():
        raise InputError(f"{path} lists a trial twice: analyse one study at a time.")
    return [Experiment(rows) for _, rows in trials.groupby("system", sort=False)]
