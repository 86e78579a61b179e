"""Samples that are given twice, as when a log comes together with a later export of itself.

A copy would count as fresh evidence, and put held-out data in the fit.
"""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sekf_transfer.api.reading import fingerprint
from sekf_transfer.api.text import plural
from sekf_transfer.data import Array, Run
from sekf_transfer.logs import Log

# Runs overlap where this many samples in a row are equal, and most differ from the one before.
# A unit at rest can repeat itself by chance.
_STRETCH = 20


def without_copies(log: Log) -> Log:
    """The log with each sample once. Of a run that overlaps an earlier one, the rest is kept."""
    if len(log.runs) == 1:
        return log
    distinct: dict[str, Run] = {}
    for run in log.runs:
        distinct.setdefault(fingerprint([run]), run)
    whole = list(distinct.values())
    runs = [
        part for run, new in zip(whole, _novel(whole), strict=True) for part in _parts(run, new)
    ]
    if not (copies := log.n_samples - sum(map(len, runs))):
        return log
    note = f"{log.name}: {plural(copies, 'sample')} left out as a copy of earlier ones"
    return replace(log, runs=runs, notes=[*log.notes, note])


def _novel(runs: list[Run]) -> list[Array]:
    """For each run, a mask of the samples that are in no stretch that an earlier run has too."""
    stretches = [_stretches(run) for run in runs]
    owners = np.repeat(np.arange(len(runs)), [len(starts) for starts, _ in stretches])
    starts, hashes = (np.concatenate(arrays) for arrays in zip(*stretches, strict=True))
    _, first, group = np.unique(hashes, return_index=True, return_inverse=True)
    copied = owners[first][group] < owners
    masks = [np.ones(len(run), bool) for run in runs]
    for owner, start in zip(owners[copied], starts[copied], strict=True):
        masks[owner][start : start + _STRETCH] = False
    return masks


def _stretches(run: Run) -> tuple[Array, Array]:
    """Where each lively stretch of a run starts, and a hash of its values."""
    if len(run) < _STRETCH:
        return np.empty(0, np.intp), np.empty(0, np.uint64)
    bits = np.hstack([run.states, run.inputs]).astype(np.float32).view(np.uint32)
    factors = np.random.default_rng(0).integers(2**63, size=_STRETCH + bits.shape[1]).view("u8")
    rows = bits @ factors[_STRETCH:]
    changes = sliding_window_view(rows[1:] != rows[:-1], _STRETCH - 1).sum(axis=1)
    starts = np.flatnonzero(changes > _STRETCH / 2)
    return starts, (sliding_window_view(rows, _STRETCH) @ factors[:_STRETCH])[starts]


def _parts(run: Run, novel: Array) -> list[Run]:
    """Each unbroken stretch of novel samples, led by the sample before it as a starting state."""
    if novel.all():
        return [run]
    edges = np.flatnonzero(np.diff(novel, prepend=False, append=False)).reshape(-1, 2)
    return [run[max(start - 1, 0) : stop] for start, stop in edges if stop - start > 1]
