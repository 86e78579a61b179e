"""Whether a log can be of the kind of system that a model describes."""

import numpy as np

from sekf_transfer.errors import InputError
from sekf_transfer.logs import Log, check_range
from sekf_transfer.models import Model

_FASTEST = 5.0  # Real TCLabs reach 2 times the source's pace, and minutes read as seconds about 10.
_LEAP = 0.2  # standardised units; more than a sensor's noise explains


def check_plausible(model: Model, log: Log, *, allow_outside_range: bool) -> list[str]:
    """Refuse a log whose columns or clock seem to be in other units, or if allowed, warn."""
    findings = check_range(
        log, model.state_scaling, model.input_scaling, allow_outside_range=allow_outside_range
    )
    if pace := _excessive_pace(model, log):
        finding = (
            f"{log.name}: its states change {pace:.0f} times as fast as the model's; "
            "if its clock does not count seconds give --time-unit"
        )
        if not allow_outside_range:
            raise InputError(f"{finding}, or else --allow-outside-range")
        findings.append(finding)
    return findings


def _excessive_pace(model: Model, log: Log) -> float | None:
    """The states' usual change per sample over the source's, if they leap."""
    usual = model.network.architecture.get("dt")  # the source's RMS change per sample
    changes = np.concatenate([np.diff(run.states, axis=0) for run in log.runs])
    sizes = np.sqrt(np.square(changes / model.state_scaling.scale).mean(axis=1))
    sizes = sizes[np.isfinite(sizes)]
    if usual and len(sizes) and (pace := np.median(sizes)) > max(_FASTEST * usual, _LEAP):
        return float(pace / usual)
    return None
