"""How well a model forecasts a log."""

import math
from collections.abc import Iterator, Mapping, Sequence
from numbers import Integral
from typing import Any, Literal, Unpack

import numpy as np

from sekf_transfer.api import text
from sekf_transfer.api.plausibility import check_plausible
from sekf_transfer.api.reading import ModelLike, Progress, as_model, short_name, was_fitted_to
from sekf_transfer.api.scores import Scores
from sekf_transfer.api.timing import align
from sekf_transfer.data import Run, Windows, batches
from sekf_transfer.errors import InputError
from sekf_transfer.files import StrPath
from sekf_transfer.logs import LogOptions, LogSource, format_duration, read_log
from sekf_transfer.models import Model
from sekf_transfer.models.model import InputTiming
from sekf_transfer.models.uncertainty import half_widths

_STEPS_PER_BATCH = 32_768
_WINDOWS_PER_PIECE = 65_536
# An interval costs a Jacobian, and neighbouring windows say nearly the same about coverage.
_JACOBIAN_ENTRIES = 80_000_000  # 500 TCLab windows
_FEWEST_STEPS_WITH_INTERVALS = 2000


class Evaluation(Scores):
    """The scores of forecasts from every measured state of some runs.

    Attributes:
        model, runs: what was scored, and on what.
        name: the log's.
        notes: what was resampled or left out, and other things that the user should know.
    """

    def __init__(
        self, model: Model, runs: Sequence[Run], horizon: int, name: str, notes: Sequence[str] = ()
    ) -> None:
        super().__init__(model.states, min(horizon, max(map(len, runs)) - 1))
        self.model, self.runs, self.name, self.notes = model, runs, name, list(notes)

    @property
    def extent(self) -> str:
        """What the scores are over, in words."""
        ahead = format_duration(self.horizon * self.model.period)
        limit = "up to " if self.sums.counts[self.horizon - 1].max() < self.windows else ""
        return (
            f"{text.plural(self.windows, 'forecast')} of "
            f"{limit}{text.plural(self.horizon, 'step')} ({ahead})"
        )

    def beats(self, rival: Mapping[str, float]) -> bool:
        """Whether it does at least as well as a rival's RMSE by state.

        States without a common unit are standardised, or the largest numbers alone would decide.
        """
        units = {state.unit for state in self.states}
        scale = 1.0 if len(units) == 1 and "" not in units else self.model.state_scaling.scale
        own, other = (np.array([*rmse.values()]) / scale for rmse in (self.rmse_by_state, rival))
        counts = self.sums.counts.sum(axis=0)
        return bool(np.sum(counts * (own**2 - other**2), where=counts > 0) <= 0)

    def plot(self, path: StrPath) -> None:
        """Draw forecasts against measurements, and error by horizon, as PNG, PDF or SVG."""
        from sekf_transfer.api.plots import forecast_figure, save_plot

        save_plot(forecast_figure({"model": self}, title=self.name), path)

    def to_json(self) -> dict[str, Any]:
        return {**super().to_json(), "period": self.model.period, "notes": self.notes}

    def __str__(self) -> str:
        parts = [f"{self.name}: {self.extent}", text.table(text.score_rows({"model": self}))]
        return "\n\n".join([*parts, *text.coverage(self)])


def evaluate(
    model: ModelLike,
    log: LogSource,
    *,
    horizon: int | Literal["full"] | None = None,
    inputs_act: InputTiming | None = None,
    progress: Progress | None = None,
    **options: Unpack[LogOptions],
) -> Evaluation:
    """Forecast from every measured state of a log, and compare with what was measured next.

    Args:
        horizon: the steps of each forecast; the model's own by default. "full" simulates each
            run freely from its first sample. A run shorter than the horizon gives one forecast.
        inputs_act: "after" or "before" their row's states were measured. By default, as the log
            shows or the model's own logs did.
        options: as for `read_log`.
    """
    if not (horizon in (None, "full") or (isinstance(horizon, Integral) and horizon > 0)):
        raise InputError(f"the horizon must be 'full' or a number of steps, not {horizon!r}")
    model = as_model(model)
    log, _ = align(read_log(log, model=model, **options), inputs_act, model.inputs_act)
    ranges = check_plausible(model, log, allow_outside_range=True)
    steps = log.n_samples if horizon == "full" else int(horizon or model.horizon)
    result = score(model, log.runs, steps, name=short_name(log), progress=progress)
    if not result.windows:
        raise InputError(f"{log.name}: no state is measured within {steps} steps of another")
    result.notes += [*log.notes, *ranges]
    if horizon != "full" and result.horizon < steps:
        allowed = text.plural(result.horizon, "step")
        result.notes.append(f"the log allows forecasts of {allowed}, not {steps}")
    if was_fitted_to(model, log):
        result.notes.append("the model was fitted to this log, so expect larger errors on new data")
    return result


def score(
    model: Model,
    runs: Sequence[Run],
    horizon: int,
    *,
    name: str,
    intervals: bool = True,
    progress: Progress | None = None,
) -> Evaluation:
    """Score every window of the runs, and the intervals of evenly spread ones."""
    result = Evaluation(model, runs, horizon, name)
    shapes = [_shape(run, horizon) for run in runs]
    total = sum(count * steps for count, steps in shapes)
    affordable = steps_with_intervals(model)
    stride = math.ceil(total / affordable)
    seen = done = 0
    for windows in _pieces(runs, horizon):
        for batch in batches(windows, max(1, _STEPS_PER_BATCH // windows.horizon)):
            start, inputs = batch.inputs
            predicted = model.predict(start, inputs)
            measured = np.where(batch.importance > 0, batch.targets, np.nan)
            result.add(start, predicted, measured)
            chosen = np.s_[-seen % stride :: stride, :affordable]
            if intervals and model.posterior is not None and len(inputs[chosen]):
                widths = half_widths(model, start[chosen[0]], inputs[chosen])
                result.add_intervals(predicted[chosen], widths, measured[chosen])
            seen += len(start)
            done += len(start) * windows.horizon
            if progress:
                progress(done, total)
    return result


def steps_with_intervals(model: Model) -> int:
    """How many predicted steps can be given an interval in about a second."""
    entries_per_step = len(model.states) * model.network.n_weights
    return max(_JACOBIAN_ENTRIES // entries_per_step, _FEWEST_STEPS_WITH_INTERVALS)


def _shape(run: Run, horizon: int) -> tuple[int, int]:
    """The number of windows that fit in a run, and their steps."""
    steps = min(horizon, len(run) - 1)
    return (len(run) - steps if steps else 0), steps


def _pieces(runs: Sequence[Run], horizon: int) -> Iterator[Windows]:
    """The windows of the runs, so few at a time that a long log is never copied whole."""
    for run in runs:
        count, steps = _shape(run, horizon)
        for first in range(0, count, _WINDOWS_PER_PIECE):
            windows = Windows([run[first : first + _WINDOWS_PER_PIECE + steps]], steps)
            if windows.horizon == steps:
                yield windows
