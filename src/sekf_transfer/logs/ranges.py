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
    if np.mean(beyond > 0.5) > 0.5 or (np.mean(beyond > 0.02) > 0.5 and usual.mean() < 0.01):
        return "mostly outside"
    moves = np.abs(np.diff(values)) / span
    if is_state and np.mean(beyond > 0.2) > 0.2 and moves[moves > 0.1].sum() > moves.sum() / 2:
        return "and jumps like an input to values outside"
    return None
