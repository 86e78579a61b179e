"""`track`: a tracker on a log or a pipe."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from sekf_transfer.api import text
from sekf_transfer.api.plausibility import check_plausible
from sekf_transfer.api.reading import ModelLike, Progress, as_model
from sekf_transfer.api.scores import Scores
from sekf_transfer.api.timing import checked_timing
from sekf_transfer.api.tracking.bookmark import Bookmark
from sekf_transfer.api.tracking.forecasts import ForecastFile, Mark
from sekf_transfer.api.tracking.scoreboard import Scoreboard
from sekf_transfer.api.tracking.timing import TimingWatch
from sekf_transfer.data import Run
from sekf_transfer.errors import InputError
from sekf_transfer.files import StrPath
from sekf_transfer.interrupts import Interrupts
from sekf_transfer.logs import (
    Log,
    LogOptions,
    LogSource,
    Sample,
    format_duration,
    parse_duration,
    stream_log,
)
from sekf_transfer.models import Model
from sekf_transfer.models.file import FORMAT_VERSION, read_arrays, write_arrays
from sekf_transfer.models.model import InputTiming
from sekf_transfer.training.tracking import Forecast, Tracker
from sekf_transfer.training.tracking.tracker import CHECKPOINT

SAVE_SECONDS = 0.5  # between checkpoints at least, so a live unit gets one per sample

Notify = Callable[[str], object]


@dataclass(frozen=True)
class Tracking:
    """The result of `track`.

    Attributes:
        scores: of forecasts, each made before its data was learnt from.
        frozen: of the starting model, on the same windows.
        stopped_by: the signal that ended it before the log did, if any.
    """

    tracker: Tracker
    scores: Scores
    frozen: Scores
    stopped_by: int | None

    @property
    def model(self) -> Model:
        return self.tracker.model

    @property
    def notes(self) -> list[str]:
        notes = [
            f"{text.plural(count, 'update')} rejected: {reason}"
            for reason, count in self.tracker.rejections.most_common()
        ]
        if not self.tracker.updates:
            notes.append("nothing was learnt, so the model is unchanged")
        if not self.scores.windows:
            notes.append("no forecast was scored")
        return notes

    def to_json(self) -> dict[str, Any]:
        return self.scores.to_json() | {
            "frozen": self.frozen.to_json(),
            "samples": self.tracker.samples,
            "updates": self.tracker.updates,
            "rejected": self.tracker.rejections.total(),
            "rejections": dict(self.tracker.rejections),
        }

    def __str__(self) -> str:
        tracker = self.tracker
        summary = (
            f"{text.plural(tracker.samples, 'sample')}, {text.plural(tracker.updates, 'update')}, "
            f"{tracker.rejections.total():,} rejected; "
            f"{text.plural(self.scores.windows, 'forecast')} of {_span(tracker.source)} scored"
        )
        rows = text.score_rows({"frozen": self.frozen, "tracked": self.scores})
        return f"{summary}\n\n{text.table(rows)}" if self.scores.windows else summary


def track(
    model: ModelLike,
    log: LogSource,
    *,
    out: StrPath | None = None,
    forecasts: StrPath | None = None,
    checkpoint: StrPath | None = None,
    score_after: float | str = 0.0,
    tuning: Mapping[str, Any] | None = None,
    inputs_act: InputTiming | None = None,
    notify: Notify = lambda note: None,
    progress: Progress | None = None,
    **options: Unpack[LogOptions],
) -> Tracking:
    """Run a `Tracker` over a log, or over standard input ("-") as its rows arrive.

    Ctrl-C or a request to terminate ends it cleanly, after the present sample.

    Args:
        out: a model file, written at the end and, on a pipe, as the model changes.
        forecasts: a CSV file that gains a row with each completed forecast.
        checkpoint: a file that is kept current, and resumed from if it exists.
        score_after: score only the forecasts issued this long after the start, or later.
        tuning: fields of `Tuning`. On resuming, those given must be the checkpoint's.
        inputs_act: "after" or "before" their row's states. By default, as in the model's own logs
            until the samples so far clearly show otherwise.
        notify: receives notes on the log, and the first of each series of rejected updates.
        progress: told of (rows read, rows) in a text file, a Parquet file or a DataFrame.
    """
    if out and Path(out).is_file() and Path(out).stat().st_size:
        _check_that_it_is_a_model(out)
    source = as_model(model)
    source = replace(source, inputs_act=checked_timing(inputs_act) or source.inputs_act)
    tracker = Tracker(source, **tuning or {})
    session = _Session(tracker, parse_duration(score_after), inputs_act, notify)
    if checkpoint and Path(checkpoint).exists():
        session.resume(checkpoint, tuning or {})
    stream = stream_log(log, source, notify=notify, progress=progress, **options)
    live_out = out if _is_live(log) else None
    with ExitStack() as stack:
        if forecasts:
            session.file = stack.enter_context(
                closing(ForecastFile(forecasts, source, session.mark))
            )
        interrupts = stack.enter_context(Interrupts())
        due = 0.0
        # Nothing is saved before the first window, so a mistaken command leaves no checkpoint.
        for sample in _until(interrupts, session.bookmark.unread(stream, source.period, notify)):
            session.take(sample)
            if session.tracker.has_started and time.monotonic() >= due:
                session.save(checkpoint, live_out)
                due = time.monotonic() + SAVE_SECONDS
        if session.tracker.has_started:
            session.save(checkpoint, None)
            if out:
                session.tracker.model.save(out)
        elif not interrupts.received:
            raise InputError(
                f"no run of the log lasts the model's horizon of {_span(source)}; "
                "use `adapt` for a short log"
            )
    session.board.settle()
    scores = session.board.scores
    return Tracking(session.tracker, scores["tracked"], scores["frozen"], interrupts.received)


def _check_that_it_is_a_model(out: StrPath) -> None:
    try:
        read_arrays(out, "model", FORMAT_VERSION)
    except InputError as error:
        raise InputError(f"{out} exists and is not a model; choose a new name") from error


def _span(model: Model) -> str:
    return format_duration(model.horizon * model.period)


def _is_live(log: object) -> bool:
    """Whether rows may go on arriving. A finished file gives a model only if all of it is read."""
    if isinstance(log, list | tuple):
        return any(map(_is_live, log))
    return not Path(log).is_file() if isinstance(log, str | Path) else hasattr(log, "readline")


def _until(interrupts: Interrupts, samples: Iterator[Sample]) -> Iterator[Sample]:
    """Let a signal cut short the wait for a sample, but never the work on one."""
    while True:
        with interrupts.allowed():
            sample = None if interrupts.received else next(samples, None)
        if interrupts.received or sample is None:
            return
        yield sample


class _Session:
    """Everything that a checkpoint holds."""

    def __init__(
        self, tracker: Tracker, score_after: float, timing: InputTiming | None, notify: Notify
    ) -> None:
        self.tracker, self.score_after, self.notify = tracker, score_after, notify
        self.board, self.bookmark, self.mark = Scoreboard(tracker.source), Bookmark(), Mark()
        self.file: ForecastFile | None = None
        self._given_timing, self._watch = timing, TimingWatch(watching=timing is None)
        self._rejected: str | None = None
        self._updates_saved, self._in_range = 0, False

    def take(self, sample: Sample) -> None:
        held = sample.held if self.tracker.source.inputs_act == "after" else None
        step = self.tracker.update(sample.states, sample.inputs, held=held, restart=sample.restart)
        self.bookmark.advance(sample)
        now, model = self.bookmark.time, self.tracker.source
        if step.forecast and not self._in_range:
            self._check_range(step.forecast)
        if step.forecast and now - (model.horizon - 1e-6) * model.period >= self.score_after:
            self.board.add(step.forecast)
        if step.forecast and self.file:
            self.file.write(now, step.forecast, step)
        if step.rejected and step.rejected != self._rejected:
            self.notify(f"update rejected at {now:.10g} s: {step.rejected}")
        if step.rejected or step.updated:
            self._rejected = step.rejected
        if (timing := self._watch.observe(sample)) and timing != model.inputs_act:
            self.tracker.source = replace(model, inputs_act=timing)
            self.notify(
                f"from {now:.10g} s on, each row's inputs are taken to act {timing} its states "
                f"were measured (--inputs-act {timing} does so from the start)"
            )

    def _check_range(self, first: Forecast) -> None:
        """Refuse a log in the wrong unit by its first window. A running unit is never refused."""
        model, allow = self.tracker.source, self.tracker.tuning.allow_outside_range
        run = Run(model.period * np.arange(model.horizon), first.measured, first.inputs)
        log = Log("the first window", [run], model.states, model.inputs, model.period)
        for finding in check_plausible(model, log, allow_outside_range=allow):
            self.notify(finding)
        self._in_range = True

    def save(self, checkpoint: StrPath | None, out: StrPath | None) -> None:
        if checkpoint:
            if self.file:
                self.file.sync()
            arrays, description = self.tracker.pack()
            description["session"] = {
                "score_after": self.score_after,
                "bookmark": asdict(self.bookmark),
                "forecasts": self.file.mark if self.file else self.mark,
            }
            arrays |= self.board.pack() | self._watch.pack()
            write_arrays(checkpoint, *CHECKPOINT, arrays, description)
        if out and self.tracker.updates > self._updates_saved:
            self.tracker.model.save(out)
            self._updates_saved = self.tracker.updates

    def resume(self, checkpoint: StrPath, fixed: Iterable[str]) -> None:
        """Take over the checkpoint's state, if it agrees on the model and the `fixed` tuning."""
        source, tuning = self.tracker.source, self.tracker.tuning
        self.tracker = Tracker.load(checkpoint, network=source.network)
        if not np.array_equal(self.tracker.source.weights, source.weights):
            raise InputError(f"{checkpoint} began from another model; give that one, or a new name")
        if self._given_timing not in (None, timing := self.tracker.source.inputs_act):
            raise InputError(
                f"{checkpoint} has inputs that act {timing}; give --inputs-act {timing}"
            )
        self._in_range = self.tracker.updates > 0
        for name in fixed:
            if (value := getattr(self.tracker.tuning, name)) != getattr(tuning, name):
                raise InputError(f"{checkpoint} has {name} = {value}; keep that, or use a new name")
        arrays, description = read_arrays(checkpoint, *CHECKPOINT)
        if saved := description.get("session"):  # `Tracker.save` writes none
            if saved["score_after"] != self.score_after:
                raise InputError(
                    f"{checkpoint} scores after {format_duration(saved['score_after'])}; "
                    "give the same --score-after"
                )
            self.bookmark, self.mark = Bookmark(**saved["bookmark"]), Mark(*saved["forecasts"])
            self.board.restore(arrays)
            self._watch.restore(arrays)
