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
    """For each run, a mask of the samples that are in no overlap with an earlier run."""
    hashes, lively = zip(*map(_stretches, runs), strict=True)
    counts = [len(part) for part in hashes]
    owners = np.repeat(np.arange(len(runs)), counts)
    _, first, group = np.unique(np.concatenate(hashes), return_index=True, return_inverse=True)
    seen = np.split(owners[first][group] < owners, np.cumsum(counts)[:-1])
    masks = [np.ones(len(run), bool) for run in runs]
    for mask, copied, telling in zip(masks, seen, lively, strict=True):
        for start, stop in _spans(copied):
            if telling[start:stop].any():
                mask[start : stop + _STRETCH - 1] = False
    return masks


def _stretches(run: Run) -> tuple[Array, Array]:
    """For each stretch of a run, a hash of its values and whether most of its samples differ."""
    if len(run) < _STRETCH:
        return np.empty(0, np.uint64), np.empty(0, bool)
    bits = np.hstack([run.states, run.inputs]).astype(np.float32).view(np.uint32)
    factors = np.random.default_rng(0).integers(2**63, size=_STRETCH + bits.shape[1]).view("u8")
    rows = bits @ factors[_STRETCH:]
    changes = sliding_window_view(rows[1:] != rows[:-1], _STRETCH - 1).sum(axis=1)
    return sliding_window_view(rows, _STRETCH) @ factors[:_STRETCH], changes > _STRETCH / 2


def _parts(run: Run, novel: Array) -> list[Run]:
    """Each unbroken span of novel samples, led by the sample before it as a starting state."""
    return [run[max(start - 1, 0) : stop] for start, stop in _spans(novel) if stop - start > 1]


def _spans(mask: Array) -> Array:
    """(start, stop) of each unbroken span of True."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
