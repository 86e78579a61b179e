"""Notice a log in the wrong unit, or with its columns mixed up, before anything is fitted."""

import numpy as np

from sekf_transfer.data import Array, Scaling
from sekf_transfer.errors import InputError
from sekf_transfer.logs.log import Log

MARGIN = 0.15  # of the source's span on each side: another unit runs a little colder or hotter


def check_range(
    log: Log, state_scaling: Scaling, input_scaling: Scaling, *, allow_outside_range: bool = False
) -> list[str]:
    """Refuse a log that lies mostly outside the source's range. If allowed, return warnings."""
    findings = []
    for kind, scaling in (("states", state_scaling), ("inputs", input_scaling)):
        for at, column in enumerate(getattr(log, kind)):
            values = np.concatenate([getattr(run, kind)[:, at] for run in log.runs])
            low, high = scaling.low[at], scaling.high[at]
            share = _share_outside(values[~np.isnan(values)], low, high)
            if share > 0.5:
                findings.append(
                    f"{log.name}: {column.name} runs from {np.nanmin(values):.4g} to "
                    f"{np.nanmax(values):.4g}, and {share:.0%} of it is well outside the model's "
                    f"{low:.4g} to {high:.4g} {column.unit}".rstrip()
                )
    if findings and not allow_outside_range:
        raise InputError(
            f"{findings[0]}; check its unit and --column, or give --allow-outside-range"
        )
    return findings


def _share_outside(values: Array, low: float, high: float) -> float:
    margin = MARGIN * (high - low or abs(high))
    return float(np.mean((values < low - margin) | (values > high + margin)))
