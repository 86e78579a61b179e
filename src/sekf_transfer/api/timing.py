"""Whether a row's inputs act after its states were measured, or led up to them.

Runs and networks mean "after", as a controller logs: read the sensors, then set the inputs. A
simulation loop often logs "before": apply the inputs, then write them beside the new states. Read
the wrong way, every response seems to begin a sample ahead of its cause, which no model can fit.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

import numpy as np

from sekf_transfer.data import Array, Run
from sekf_transfer.errors import InputError
from sekf_transfer.logs import Log
from sekf_transfer.models.model import InputTiming

_MOST_SAMPLES = 100_000
_FEWEST_SAMPLES_PER_INPUT = 15
_DECISIVE = 2.0  # times the unexplained variance
_COINCIDENCES = 3  # samples in which a sensor may have glitched just as an input moved


def align(log: Log, given: InputTiming | None, usual: InputTiming) -> tuple[Log, InputTiming]:
    """The log with inputs that act after their row, and how it was written.

    That is what the user has `given`, or else what the log clearly shows, or else the `usual`.
    """
    timing = checked_timing(given) or apparent_timing(log.runs) or usual
    if timing == "after":
        return log, timing
    note = (
        f"{log.name}: each row's inputs are taken to have acted before its states were measured "
        "(--inputs-act changes that)"
    )
    return replace(log, runs=list(map(advanced, log.runs)), notes=[*log.notes, note]), timing


def checked_timing(given: InputTiming | None) -> InputTiming | None:
    if given not in (None, *get_args(InputTiming)):
        raise InputError(f"inputs act 'after' or 'before' their row, not {given!r}")
    return given


def advanced(run: Run) -> Run:
    """Each row with the inputs of the next."""
    return Run(run.time, run.states, np.concatenate([run.inputs[1:], run.inputs[-1:]]))


def apparent_timing(runs: Sequence[Run]) -> InputTiming | None:
    """Which change of the inputs explains the bends of the states, if one does so clearly.

    The bend x[k+1] - 2 x[k] + x[k-1] follows u[k] - u[k-1] if inputs act after their row, and
    u[k+1] - u[k] if before. Feedback from x to u correlates it with both alike, so that a
    controller is not mistaken for the plant, as it would be by comparing two forecasts.
    """
    parts, room = [], _MOST_SAMPLES
    for run in runs:
        if room > 2:
            changes = np.diff(run.inputs[:room], axis=0)
            bends = np.diff(run.states[:room], 2, axis=0)
            known = np.isfinite(bends).all(axis=1)
            parts.append((bends[known], changes[:-1][known], changes[1:][known]))
            room -= len(run)
    bends, after, before = map(np.concatenate, zip(*parts, strict=True))
    if not after.size or len(after) < _FEWEST_SAMPLES_PER_INPUT * after.shape[1]:
        return None
    if_after, if_before = _unexplained(bends, after), _unexplained(bends, before)
    for_after, for_before = _clearly_less(if_after, if_before), _clearly_less(if_before, if_after)
    if for_after == for_before:
        return None
    return "after" if for_after else "before"


def _unexplained(bends: Array, changes: Array) -> Array:
    """The squares[n, n_states] that a linear function of the changes leaves."""
    changes = changes / np.maximum(np.abs(changes).max(axis=0), np.finfo(float).tiny)
    return np.square(bends - changes @ np.linalg.lstsq(changes, bends)[0])


def _clearly_less(these: Array, those: Array) -> bool:
    """Whether some state's squares sum to much less, without the most extreme samples."""
    margins = np.sort(those - _DECISIVE * these, axis=0)
    return bool((margins[_COINCIDENCES:-_COINCIDENCES].sum(axis=0) > 0).any())
