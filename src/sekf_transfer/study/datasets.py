"""The study's data sets in physical units: pairs or runs, cut, split and stored."""

from dataclasses import astuple
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from sekf_transfer.data import Examples, Pairs, Run, Scaling, Windows, split_runs
from sekf_transfer.errors import InputError
from sekf_transfer.files import StrPath, atomic_path

Data: TypeAlias = Pairs | list[Run]

SOURCE_TRAINING_FRACTION = 0.8  # the rest is halved for validation and test


def count(data: Data) -> int:
    """The number of examples of pairs, or of samples of runs."""
    return len(data) if isinstance(data, Pairs) else sum(map(len, data))


def cut(data: Data, start: int, stop: int) -> Data:
    """Examples or samples `start` to `stop`, counted on through the runs, which stay apart."""
    if isinstance(data, Pairs):
        return data[start:stop]
    offsets = np.cumsum([0, *map(len, data)])
    pieces = (
        run[max(start - offset, 0) : max(stop - offset, 0)]
        for run, offset in zip(data, offsets, strict=False)
    )
    return [piece for piece in pieces if len(piece)]


def split(data: Data, fraction: float) -> tuple[Data, Data]:
    """The first `fraction` and the rest, each with at least one example or sample."""
    total = count(data)
    head = min(max(round(fraction * total), 1), total - 1)
    if isinstance(data, Pairs):
        return data[:head], data[head:]
    return split_runs(data, head / total)


def as_examples(data: Data, horizon: int) -> Examples:
    return data if isinstance(data, Pairs) else Windows(data, horizon)


def training_split(
    pool: Data, samples: int, validation_fraction: float, horizon: int
) -> tuple[Examples, Examples]:
    """What a trial trains and validates on: the pool's first `samples`, split in their order."""
    parts = split(cut(pool, 0, samples), 1 - validation_fraction)
    train, validation = (as_examples(part, horizon) for part in parts)
    if not (len(train) and len(validation)):
        raise InputError(
            f"the first {samples} samples give {len(train)} windows to train on and "
            f"{len(validation)} to validate on; choose a larger size or another start"
        )
    return train, validation


def fit_scalings(data: Data) -> tuple[Scaling, Scaling]:
    """The scalings of the states and of the inputs.

    The outputs of pairs are one quantity at several times. They share one mean and scale, so that
    the loss is proportional to the physical mean squared error.
    """
    if isinstance(data, Pairs):
        pooled = astuple(Scaling.fit(data.targets.reshape(-1, 1)))
        outputs = Scaling(*(statistic.repeat(data.targets.shape[1]) for statistic in pooled))
        return outputs, Scaling.fit(data.inputs)
    return (
        Scaling.fit(np.concatenate([run.states for run in data])),
        Scaling.fit(np.concatenate([run.inputs for run in data])),
    )


def save_data(data: Data, path: StrPath) -> None:
    with atomic_path(path) as scratch:
        if isinstance(data, Pairs):
            np.savez(scratch, inputs=data.inputs, targets=data.targets)
        else:
            np.savez(
                scratch,
                time=np.concatenate([run.time for run in data]),
                states=np.concatenate([run.states for run in data]),
                inputs=np.concatenate([run.inputs for run in data]),
                bounds=np.cumsum([0, *map(len, data)]),
            )


def load_data(path: StrPath) -> Data:
    with np.load(path, allow_pickle=False) as file:
        if "targets" in file:
            return Pairs(file["inputs"], file["targets"])
        whole = Run(file["time"], file["states"], file["inputs"])
        return [whole[start:stop] for start, stop in pairwise(file["bounds"])]
