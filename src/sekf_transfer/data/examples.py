"""What networks are fitted to and scored on: input-output pairs, or windows of runs."""

import copy
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from sekf_transfer.data.runs import Array, Run
from sekf_transfer.data.scaling import Scaling


class Batch(NamedTuple):
    """Some examples, stacked along the first axis.

    Attributes:
        inputs: the network's arguments: (x[B, d],) or (x0[B, n_states], u[B, N, n_inputs]).
        targets: shaped like the network's outputs, and finite.
        importance: the weight of each target value in the loss; 0 where nothing was measured.
    """

    inputs: tuple[Array, ...]
    targets: Array
    importance: Array


class Pairs:
    """Independent examples: inputs[n, d] and targets[n, outputs]."""

    def __init__(self, inputs: Array, targets: Array) -> None:
        self.inputs, self.targets = inputs, targets

    def __len__(self) -> int:
        return len(self.inputs)

    def __getitem__(self, chosen: slice | Array) -> "Pairs":
        return Pairs(self.inputs[chosen], self.targets[chosen])

    def batch(self, indices: Array) -> Batch:
        targets = self.targets.take(indices, axis=0)
        importance = np.empty_like(targets)
        importance.fill(1)
        return Batch((self.inputs.take(indices, axis=0),), targets, importance)

    def standardised(self, states: Scaling, inputs: Scaling) -> "Pairs":
        return Pairs(inputs.standardise(self.inputs), states.standardise(self.targets))


class Windows:
    """Every stretch of `horizon` steps that starts from a fully measured state.

    Windows are indices into the runs, and never cross from one run to the next. A run too short
    for the horizon gives one window, as long as the run allows.

    Attributes:
        time, states, inputs: the runs, end to end.
        starts, lengths: [n], each window's first sample and its number of steps.
        horizon: the longest length, which is the N of every batch.
    """

    def __init__(self, runs: Sequence[Run], horizon: int) -> None:
        self.time = np.concatenate([run.time for run in runs])
        self.states = np.concatenate([run.states for run in runs])
        self.inputs = np.concatenate([run.inputs for run in runs])
        starts, lengths, offset = [], [], 0
        for run in runs:
            measured = np.flatnonzero(np.isfinite(run.states[:-1]).all(axis=1))
            full = measured[measured + horizon < len(run)]
            usable = full if len(full) else measured[:1]
            starts.append(offset + usable)
            lengths.append(np.minimum(horizon, len(run) - 1 - usable))
            offset += len(run)
        self.starts, self.lengths = np.concatenate(starts), np.concatenate(lengths)
        self.horizon = int(self.lengths.max(initial=0))

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, chosen: slice | Array) -> "Windows":
        subset = copy.copy(self)
        subset.starts, subset.lengths = self.starts[chosen], self.lengths[chosen]
        return subset

    def batch(self, indices: Array) -> Batch:
        starts, lengths = self.starts[indices], self.lengths[indices, None]
        steps = np.arange(self.horizon)
        samples = starts[:, None] + np.minimum(steps, lengths - 1)
        targets = self.states.take(samples + 1, axis=0)
        known = np.isfinite(targets) & (steps < lengths)[..., None]
        targets[~known] = 0
        inputs = self.states.take(starts, axis=0), self.inputs.take(samples, axis=0)
        return Batch(inputs, targets, known.astype(targets.dtype))

    def standardised(self, states: Scaling, inputs: Scaling) -> "Windows":
        scaled = copy.copy(self)
        scaled.states = states.standardise(self.states)
        scaled.inputs = inputs.standardise(self.inputs)
        return scaled


Examples = Pairs | Windows
AnyExamples = TypeVar("AnyExamples", bound=Examples)


def batches(examples: Examples, size: int = 1024) -> Iterator[Batch]:
    """Every example once and in order, so that memory does not grow with their number."""
    for start in range(0, len(examples), size):
        yield examples.batch(np.arange(start, min(start + size, len(examples))))


def thin(examples: AnyExamples, most: int) -> AnyExamples:
    """At most `most` examples, evenly spread."""
    if len(examples) <= most:
        return examples
    return examples[np.linspace(0, len(examples) - 1, most).astype(np.intp)]  # type: ignore[return-value]
