"""Notice a log in the wrong unit, or with its columns mixed up, before anything is fitted."""

import numpy as np

from sekf_transfer.data import Array, Scaling
from sekf_transfer.errors import InputError
from sekf_transfer.logs.log import Log


def check_range(
    log: Log, state_scaling: Scaling, input_scaling: Scaling, *, allow_outside_range: bool = False
) -> list[str]:
    """Refuse a log that lies mostly outside the source's range. If allowed, return warnings."""
    findings = []
    for kind, scaling in (("states", state_scaling), ("inputs", input_scaling)):
        for at, column in enumerate(getattr(log, kind)):
            values = np.concatenate([getattr(run, kind)[:, at] for run in log.runs])
            values = values[~np.isnan(values)]
            if len(values) and (doubt := _doubt(values, scaling, at, is_state=kind == "states")):
                known = f"{scaling.low[at]:.4g} to {scaling.high[at]:.4g} {column.unit}".rstrip()
                findings.append(
                    f"{log.name}: {column.name} runs from {values.min():.4g} to "
                    f"{values.max():.4g}, {doubt} the model's range of {known}"
                )
    findings += _fractions_for_percents(log, state_scaling, input_scaling)
    if findings and not allow_outside_range:
        raise InputError(
            f"{findings[0]}; check its unit and --column, or give --allow-outside-range"
        )
    return findings


def _doubt(values: Array, scaling: Scaling, at: int, *, is_state: bool) -> str | None:
    """Why a column is not what the model takes it for, if it seems so.

    Another unit may well run hotter or colder than the source did, so lying outside is not
    enough. It must be far outside, or never where the source usually was, or jump there.
    """
    low, high = scaling.low[at], scaling.high[at]
    span = high - low or abs(high) or 1.0
    beyond = np.maximum(low - values, values - high) / span
    usual = np.abs(values - scaling.mean[at]) < 2 * scaling.scale[at]
    # A plan's lone starting state says nothing of where the unit usually is.
    unusual = len(values) > 1 and usual.mean() < 0.01
    if np.mean(beyond > 0.5) > 0.5 or (np.mean(beyond > 0.02) > 0.5 and unusual):
        return "mostly outside"
    moves = np.abs(np.diff(values)) / span
    if is_state and np.mean(beyond > 0.2) > 0.2 and moves[moves > 0.1].sum() > moves.sum() / 2:
        return "and jumps like an input to values outside"
    return None


def _fractions_for_percents(log: Log, state_scaling: Scaling, input_scaling: Scaling) -> list[str]:
    """Inputs from 0 to 1 lie inside a range of 0 to 100 %, but then the states rise unprovoked."""
    if not all(column.unit == "%" for column in log.inputs) or not all(input_scaling.high > 10):
        return []
    if not 0 < max(np.abs(run.inputs).max(initial=0) for run in log.runs) <= 1:
        return []
    rises = (run.states - np.fmin.accumulate(run.states) for run in log.runs)
    width = state_scaling.high - state_scaling.low
    if not any(((rise > 0.2 * width).mean(axis=0) > 0.1).any() for rise in rises):
        return []
    name = log.inputs[0].name
    return [
        f"{log.name}: the states rise though no input exceeds 1 %, as if {name} were a fraction "
        f"(a header of '{name} (fraction)' says so)"
    ]
