"""Read whole logs and plans."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Unpack

import numpy as np

from sekf_transfer.data import Array, Column, Run
from sekf_transfer.errors import InputError
from sekf_transfer.logs.columns import by_name
from sekf_transfer.logs.log import Log, LogSource, Origin, Signals, origins_of
from sekf_transfer.logs.options import LogOptions, checked, finite_values, given, listed
from sekf_transfer.logs.rows import RowReader
from sekf_transfer.logs.runs import measured_runs, planned_runs
from sekf_transfer.logs.sources import is_pipe, open_table
from sekf_transfer.logs.table import counted, quoted
from sekf_transfer.logs.timeline import (
    JITTER,
    SLOWEST,
    Timeline,
    check_period,
    read_timeline,
    too_coarse,
    too_slow,
)
from sekf_transfer.logs.units import format_duration


class _Part(NamedTuple):
    """One file of a log, read but not yet resampled."""

    reader: RowReader
    timeline: Timeline

    def columns(self) -> tuple[tuple[Column, ...], tuple[Column, ...]]:
        columns = tuple(signal.column for signal in self.reader.signals)
        return columns[: self.reader.n_states], columns[self.reader.n_states :]


def read_log(
    source: LogSource,
    states: Sequence[str | Column] | None = None,
    inputs: Sequence[str | Column] | None = None,
    *,
    model: Signals | None = None,
    **options: Unpack[LogOptions],
) -> Log:
    """Read one or more logs into evenly sampled runs.

    Args:
        source: a path (delimited text, xlsx or Parquet), a DataFrame, or a list of them. A Log
            is read again from where it came from.
        states, inputs: the columns to read. Without states, every other numeric column is one.
        model: gives the states, the inputs, their units and the period instead.
        options: see `LogOptions`.

    Raises:
        InputError: if something is missing or ambiguous. It names the option that settles it.
    """
    if model is not None and (states is not None or inputs is not None):
        raise TypeError("give a model, or states and inputs, but not both")
    if isinstance(source, Log) and states is None and inputs is None:
        if not given(options) and (model is None or _fits(source, model)):
            return source
        if model is None:
            states, inputs = source.states, source.inputs
    wanted = (
        _columns(model.states if model else states),
        _columns(model.inputs if model else inputs),
    )
    origins, parts, notes = origins_of(source, options), [], list[str]()
    for origin in origins:
        parts.append(_read_part(origin, wanted[0] or None, wanted[1], notes.append))
        # The first file's units and columns hold for the others.
        wanted = parts[-1].columns()
    period = model.period if model else _own_period(parts)
    for part in parts:
        _check_steps(part, period, for_model=model is not None)
    log = _join(parts, origins, period, notes, lambda part: measured_runs(*part, period))
    if missing := sum(np.count_nonzero(np.isnan(run.states)) for run in log.runs):
        notes.append(f"{log.name}: {counted(missing, 'state value')} missing: not fitted or scored")
    return log


def read_plan(
    source: LogSource,
    model: Signals,
    *,
    initial: Mapping[str, float] | None = None,
    **options: Unpack[LogOptions],
) -> Log:
    """Read inputs to predict from. Only the first state is needed, and inputs where they change.

    Args:
        initial: values for each run's first state, in place of the file's.
    """
    values = finite_values(initial or {}, "--initial")
    origins, notes = origins_of(source, options), list[str]()
    parts = [
        _read_part(origin, model.states, model.inputs, notes.append, plan=True)
        for origin in origins
    ]
    values = by_name(parts[0].reader.table, values, model.states, "--initial")
    first = {
        at: values[state.name] for at, state in enumerate(model.states) if state.name in values
    }
    for reader, timeline in parts:
        check_period(reader.table, timeline.step, reader.options.period)
        for at, state in enumerate(model.states):
            if at not in first and np.isnan(timeline.values[:, at]).all():
                raise reader.table.error(
                    f"no first value of {state.name} among {reader.table.list_columns()}; "
                    f"give --initial {state.name}=VALUE or --column {state.name}=NAME"
                )
    period = model.period
    return _join(parts, origins, period, notes, lambda part: planned_runs(*part, period, first))


def _fits(log: Log, model: Signals) -> bool:
    wanted = tuple(model.states), tuple(model.inputs), model.period
    return (log.states, log.inputs, log.period) == wanted


def _columns(names: Sequence[str | Column] | None) -> tuple[Column, ...]:
    names = listed(() if names is None else names)
    return tuple(name if isinstance(name, Column) else Column(str(name)) for name in names)


def _read_part(
    origin: Origin,
    states: Sequence[Column] | None,
    inputs: Sequence[Column],
    notify: Callable[[str], object],
    *,
    plan: bool = False,
) -> _Part:
    options = checked(origin.options)
    with open_table(origin.source, options) as table:
        table.notify = notify
        optional = [state.name for state in states or ()] if plan and table.named else []
        reader = RowReader(table, states, inputs, options, optional)
        timeline = read_timeline(reader, period=options.period)
    empty = np.array([np.isnan(column).mean() for column in timeline.values.T])
    if states is None:
        timeline = _without_sparse_states(reader, timeline, empty < 0.5)
    for signal, share in zip(reader.signals, empty, strict=False):
        if states and share == 1 and signal.column.name not in optional:
            name = signal.column.name
            remedy = f"--constant {name}=VALUE" if signal in reader.signals[len(states) :] else ""
            raise table.error(f"{name} has no values; give {remedy or f'--column {name}=NAME'}")
    return _Part(reader, timeline)


def _without_sparse_states(reader: RowReader, timeline: Timeline, filled: Array) -> Timeline:
    """Of the columns that were taken for states unasked, keep those that most rows fill."""
    filled[reader.n_states :] = True
    dropped = [signal for signal, kept in zip(reader.signals, filled, strict=True) if not kept]
    if dropped:
        names = ", ".join(quoted(signal.column.name) for signal in dropped)
        reader.table.note(f"left out {names}: empty in most rows")
    reader.signals = [signal for signal in reader.signals if signal not in dropped]
    reader.n_states -= len(dropped)
    if not reader.n_states:
        raise reader.table.error(f"no column of measurements among {reader.table.list_columns()}")
    return timeline._replace(values=timeline.values[:, filled])


def _own_period(parts: Sequence[_Part]) -> float:
    """The user's period, or else that of the slowest file."""
    return max(reader.options.period or timeline.step for reader, timeline in parts)


def _check_steps(part: _Part, period: float, *, for_model: bool) -> None:
    table, options, timeline = part.reader.table, part.reader.options, part.timeline
    step = timeline.step
    if not step:
        raise table.error("time never advances within a run; a log needs rows at two times or more")
    if for_model or step > period:
        check_period(table, step, options.period)
    if step > SLOWEST * period:
        raise too_slow(table, step, period)
    repeats = np.count_nonzero(np.diff(timeline.time) == 0)
    if repeats > 0.6 * len(timeline.time) and step > 1.5 * period:
        raise too_coarse(table, step)
    if repeats:
        table.note(
            f"{counted(repeats, 'row')} with the time of the row above: "
            "states are averaged, and the last inputs hold"
        )
    if abs(step - period) > 1e-3 * period:
        how = "smoothed" if step < period / 2 else "interpolated"
        table.note(
            f"resampled from {format_duration(step)} to {format_duration(period)}: "
            f"states {how}, inputs averaged"
        )
    elif _uneven(timeline, period):
        table.note(f"resampled from uneven steps to {format_duration(period)}")


def _uneven(timeline: Timeline, period: float) -> bool:
    steps = np.diff(timeline.time)[~timeline.restarts[1:]] / period
    return bool((np.abs(steps - np.rint(steps))[steps < 2] > JITTER).any())


def _join(
    parts: Sequence[_Part],
    origins: Sequence[Origin],
    period: float,
    notes: list[str],
    cut: Callable[[_Part], list[Run]],
) -> Log:
    """The runs of all files, each file beginning one period after the last has ended."""
    runs, offset = [], 0.0
    for reader, timeline in parts:
        found = cut(
            _Part(reader, timeline._replace(time=timeline.time + offset) if offset else timeline)
        )
        if not found and len(parts) > 1:
            reader.table.note("gave no run")
        runs += found
        offset = (np.rint((offset + timeline.time[-1]) / period) + 1) * period
    name = parts[0].reader.table.name + (f" and {len(parts) - 1} more" if len(parts) > 1 else "")
    if not runs:
        raise InputError(f"{name}: {_why_no_run(parts, period)}")
    log = Log(name, runs, *parts[0].columns(), period, notes)
    if not any(is_pipe(origin.source) for origin in origins):
        object.__setattr__(log, "origins", tuple(origins))
    return log


def _why_no_run(parts: Sequence[_Part], period: float) -> str:
    options, clock = parts[0].reader.options, parts[0].timeline.clock
    length = format_duration(sum(part.timeline.time[-1] for part in parts))
    reason = f"no two samples {format_duration(period)} apart with a full state and known inputs"
    if options.start or options.stop < np.inf:
        return f"{reason} between --start and --stop; the log lasts {length}"
    doubt = "; if its clock does not count seconds, give --time-unit"
    return f"{reason} in its {length}{doubt if clock and clock.assumed else ''}"
