"""Adapt a model to a log, with evidence from a part of the log that the scored fit never saw."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, Unpack, get_args

import numpy as np

from sekf_transfer.api import text
from sekf_transfer.api.copies import without_copies
from sekf_transfer.api.evaluation import Evaluation, score
from sekf_transfer.api.holding_out import (
    count_measured,
    fully_measured,
    split_measured,
    usable_horizon,
    usable_windows,
)
from sekf_transfer.api.plausibility import check_plausible
from sekf_transfer.api.reading import (
    ModelLike,
    Progress,
    as_model,
    record,
    short_name,
    stage,
    was_fitted_to,
)
from sekf_transfer.api.timing import align
from sekf_transfer.data import Run
from sekf_transfer.errors import InputError
from sekf_transfer.files import StrPath
from sekf_transfer.logs import Log, LogOptions, LogSource, format_duration, read_log
from sekf_transfer.models import Model
from sekf_transfer.models.model import InputTiming
from sekf_transfer.training.auto import fit_posterior
from sekf_transfer.training.search import search
from sekf_transfer.training.spaces import default_search

Method = Literal["auto", "sekf", "adam", "lbfgs"]

_FITTED_FRACTION = 0.75
_FEWEST_TO_SPLIT = 32  # The error on a quarter of fewer samples is mostly that of the sensors.
_FEWEST_SAMPLES = 10
_SEARCH_TRAINING_FRACTION = 0.8


@dataclass(frozen=True, eq=False)
class Adaptation:
    """A model adapted to all of a log, and the evidence for it.

    Attributes:
        before, after: the source model, and a fit to the log's first three quarters, both scored
            on the last quarter. None if the log is too short to hold a part out.
        details: what the method chose for `model`.
        notes: what was resampled or left out, and other things that the user should know.
    """

    model: Model
    source: Model
    log: Log
    method: Method
    before: Evaluation | None
    after: Evaluation | None
    details: dict[str, Any]
    notes: list[str]

    @property
    def name(self) -> str:
        return short_name(self.log)

    @property
    def evidence(self) -> dict[str, Evaluation]:
        return {"before": self.before, "after": self.after} if self.before and self.after else {}

    @property
    def summary(self) -> list[str]:
        """What was fitted and what was scored, in sentences."""
        log = self.log
        fitted = (
            f"Adapted to {self.name}: {text.plural(log.n_samples, 'sample')} "
            f"({_duration(log.runs, log.period)}) in {text.plural(len(log.runs), 'run')}, "
            f"method {self.method}."
        )
        if self.after is None:
            return [fitted, "The log is too short to hold a part out, so the fit is unchecked."]
        return [
            fitted,
            f"Checked on the last {_duration(self.after.runs, log.period)}, with a second fit "
            f"that did not see them: {self.after.extent}.",
        ]

    def save(self, path: StrPath) -> None:
        """Write the adapted model."""
        self.model.save(path)

    def plot(self, path: StrPath) -> None:
        """Draw the evidence, as PNG, PDF or SVG."""
        from sekf_transfer.api.plots import save_plot
        from sekf_transfer.api.report import exhibits

        save_plot(next(exhibits(self)).figure, path)

    def report(self, path: StrPath) -> None:
        """Write the evidence as one self-contained HTML page."""
        from sekf_transfer.api.report import write_report

        write_report(self, path)

    def to_json(self) -> dict[str, Any]:
        return {
            "method": self.method,
            "samples": self.log.n_samples,
            "before": self.before and self.before.to_json(),
            "after": self.after and self.after.to_json(),
            "details": self.details,
            "notes": self.notes,
        }

    def __str__(self) -> str:
        parts = ["\n".join(self.summary)]
        if self.after:
            parts += [text.table(text.error_rows(self.evidence)), *text.coverage(self.after)]
        return "\n\n".join(parts)


class _Fit(NamedTuple):
    model: Model
    details: dict[str, Any]
    notes: list[str]


def adapt(
    model: ModelLike,
    log: LogSource,
    *,
    method: Method = "auto",
    seed: int = 0,
    allow_outside_range: bool = False,
    inputs_act: InputTiming | None = None,
    progress: Progress | None = None,
    **options: Unpack[LogOptions],
) -> Adaptation:
    """Adapt a model to the unit that a log comes from.

    Args:
        method: "auto" needs no tuning and gives intervals. The others search for the settings of
            that optimizer, as the study does.
        seed: of the search; "auto" draws no random numbers.
        allow_outside_range: accept a log that lies mostly outside the source's range.
        inputs_act: "after" or "before" their row's states were measured. By default, as the log
            shows or the model's own logs did.
        options: as for `read_log`.
    """
    if method not in get_args(Method):
        raise InputError(f"no method {method!r}; choose from {', '.join(get_args(Method))}")
    source = as_model(model)
    log = without_copies(read_log(log, model=source, **options))
    log, inputs_act = align(log, inputs_act, source.inputs_act)
    notes = [*log.notes, *_check_log(source, log, allow_outside_range)]

    before, after = _hold_out(source, log, method, seed, stage(progress, 0, 0.45))
    fit = _fit(source, log.runs, method, seed, stage(progress, 0.45, 1))
    notes += fit.notes
    entry = record(log, method=method, details=fit.details)
    if before and after:
        entry["held_out"] = {"before": before.rmse, "after": after.rmse, "horizon": after.horizon}
        notes += _cautions(before, after)
    history = [*source.provenance.get("adaptations", []), entry]
    provenance = {**source.provenance, "adaptations": history}
    adapted = replace(fit.model, provenance=provenance, inputs_act=inputs_act)
    return Adaptation(adapted, source, log, method, before, after, fit.details, notes)


def _check_log(source: Model, log: Log, allow_outside_range: bool) -> list[str]:
    measured = sum(map(count_measured, log.runs))
    if measured < _FEWEST_SAMPLES:
        raise InputError(
            f"{log.name}: gives {text.plural(measured, 'measured sample')} at the model's period "
            f"of {format_duration(log.period)}, and adapting needs {_FEWEST_SAMPLES}; "
            "record for longer, or check --time-unit"
        )
    notes = check_plausible(source, log, allow_outside_range=allow_outside_range)
    if was_fitted_to(source, log):
        notes.append("the model was already fitted to this log, so no part of it is truly held out")
    return notes


def _hold_out(
    source: Model, log: Log, method: Method, seed: int, progress: Progress
) -> tuple[Evaluation, Evaluation] | tuple[None, None]:
    """The source, and a fit to the log's first part, scored on the rest."""
    if len(fully_measured(log.runs)) < _FEWEST_TO_SPLIT:
        return None, None
    head, tail = split_measured(log.runs, _FITTED_FRACTION)
    horizon = usable_horizon(tail, source.horizon)
    before = score(source, tail, horizon, name=short_name(log), intervals=False)
    if not before.windows:
        return None, None
    fit = _fit(source, head, method, seed, progress)
    return before, score(fit.model, tail, horizon, name=short_name(log))


def _fit(source: Model, runs: Sequence[Run], method: Method, seed: int, progress: Progress) -> _Fit:
    if method != "auto":
        return _search(source, runs, method, seed, progress)
    result = fit_posterior(source, usable_windows(runs, source.horizon), progress=progress)
    progress(1, 1)
    return _Fit(result.model, result.summary, result.notes)


def _search(source: Model, runs: Sequence[Run], method: str, seed: int, progress: Progress) -> _Fit:
    parts = split_measured(runs, _SEARCH_TRAINING_FRACTION)
    train, validation = (source.standardise(usable_windows(part, source.horizon)) for part in parts)
    if not len(train) or not len(validation):
        raise InputError(f"too few measurements to tune {method}; use --method auto")
    plan, rng = default_search(method), np.random.default_rng(seed)
    result = search(
        source.network, source.weights, train, validation, plan, rng=rng, progress=progress
    )
    if result.weights is None:
        raise InputError(f"{method} found no usable fit ({result.status}); try --method auto")
    details = {"horizon": train.horizon, "seed": seed, **result.configuration}
    return _Fit(replace(source, weights=result.weights, posterior=None), details, [])


def _cautions(before: Evaluation, after: Evaluation) -> list[str]:
    rivals = {
        "the unadapted model": before.rmse_by_state,
        "persistence": after.persistence_rmse_by_state,
    }
    better = [name for name, rmse in rivals.items() if not after.beats(rmse)]
    if not better:
        return []
    return [
        f"on the held-out part, {' and '.join(better)} did better than the adapted model; "
        "check it on a longer log in which every input moves"
    ]


def _duration(runs: Sequence[Run], period: float) -> str:
    return format_duration(period * sum(len(run) - 1 for run in runs))
