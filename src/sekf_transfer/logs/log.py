"""A log that has been read, and the things that can be read."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, NamedTuple, Protocol, TypeAlias

import numpy as np
import pandas as pd

from sekf_transfer.data import Column, Run
from sekf_transfer.errors import InputError
from sekf_transfer.files import StrPath
from sekf_transfer.logs.options import checked, given

TableSource: TypeAlias = StrPath | pd.DataFrame | IO[bytes]


class Signals(Protocol):
    """What a reader needs to know of a model."""

    @property
    def states(self) -> Sequence[Column]: ...
    @property
    def inputs(self) -> Sequence[Column]: ...
    @property
    def period(self) -> float: ...


class Origin(NamedTuple):
    """One file or DataFrame, and what the user said about it."""

    source: TableSource
    options: Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Log:
    """Evenly sampled runs in physical units.

    Attributes:
        runs: each starts from a fully measured state and has at least two samples.
        states, inputs: the columns of the runs' arrays.
        period: seconds between samples.
        notes: what was assumed, resampled or left out, for the user to see.
        origins: where it came from, so that it can be read again for another model. A log made
            by `dataclasses.replace` has none, and stands for its own runs alone.
    """

    name: str
    runs: list[Run] = field(repr=False)
    states: tuple[Column, ...]
    inputs: tuple[Column, ...]
    period: float
    notes: list[str] = field(default_factory=list)
    origins: tuple[Origin, ...] = field(default=(), repr=False, init=False)

    @property
    def n_samples(self) -> int:
        return sum(map(len, self.runs))

    @property
    def paths(self) -> tuple[Path, ...]:
        sources = (origin.source for origin in self.origins)
        return tuple(Path(source) for source in sources if isinstance(source, str | os.PathLike))

    def to_frame(self) -> pd.DataFrame:
        """One row per sample: `run` from 1, `time` in seconds, the states and the inputs."""
        rows = [np.column_stack([run.time, run.states, run.inputs]) for run in self.runs]
        names = [column.name for column in (*self.states, *self.inputs)]
        frame = pd.DataFrame(np.concatenate(rows), columns=["time", *names])
        numbers = np.repeat(np.arange(len(rows)) + 1, [len(run) for run in self.runs])
        frame.insert(0, "run", numbers, allow_duplicates=True)
        return frame


LogSource: TypeAlias = TableSource | Log | Sequence[TableSource | Log]


def _with_units(log: Log) -> pd.DataFrame:
    columns = (*log.states, *log.inputs)
    names = [f"{column.name} ({column.unit})" if column.unit else column.name for column in columns]
    return log.to_frame().set_axis(["run", "time (s)", *names], axis=1)


def origins_of(source: LogSource, options: Mapping[str, Any]) -> list[Origin]:
    """Every table in `source`. A Log keeps its own options, except where new ones are given."""
    checked(options)
    origins = []
    parts: Sequence[Any] = source if isinstance(source, list | tuple) else [source]
    for part in parts:
        if isinstance(part, Log):
            earlier = part.origins or [Origin(_with_units(part), {})]
            origins += [Origin(old.source, {**old.options, **given(options)}) for old in earlier]
        else:
            origins.append(Origin(part, given(options)))
    if not origins:
        raise InputError("no log was given")
    return origins
