"""Unbroken, evenly sampled stretches of a system's life."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]


@dataclass(frozen=True)
class Column:
    """A state or an input, and the other names that logs give it."""

    name: str
    unit: str = ""
    aliases: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Run:
    """Evenly spaced samples in physical units.

    Attributes:
        time: [T], seconds from the start of the log.
        states: [T, n_states], NaN where a measurement is missing.
        inputs: [T, n_inputs], finite. Row k is held from sample k to sample k + 1.
    """

    time: Array
    states: Array
    inputs: Array

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, samples: slice) -> "Run":
        return Run(self.time[samples], self.states[samples], self.inputs[samples])


def split_runs(runs: Sequence[Run], fraction: float) -> tuple[list[Run], list[Run]]:
    """Split by time into the first `fraction` of the samples and the rest.

    Where the cut falls inside a run, the second part starts from the first part's last sample.
    A run's first sample is only ever a starting state, so no sample is a target in both parts.
    """
    remaining = round(fraction * sum(map(len, runs)))
    head, tail = [], []
    for run in runs:
        if remaining > 0:
            head.append(run[:remaining])
        if remaining < len(run):
            tail.append(run[max(remaining - 1, 0) :])
        remaining -= len(run)
    return head, tail
