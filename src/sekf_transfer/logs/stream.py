"""Samples from a log as its rows arrive, each from the rows up to its own time and no later."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from statistics import median_low
from typing import NamedTuple, Unpack

import numpy as np

from sekf_transfer.data import Array
from sekf_transfer.errors import InputError
from sekf_transfer.logs.log import LogSource, Signals, origins_of
from sekf_transfer.logs.options import LogOptions, checked
from sekf_transfer.logs.resample import line_at_zero
from sekf_transfer.logs.rows import RowReader
from sekf_transfer.logs.sources import open_table
from sekf_transfer.logs.timeline import (
    JITTER,
    NO_TIME,
    SLOWEST,
    check_period,
    fell_back,
    longest_pause,
    no_clock,
    too_coarse,
    too_slow,
)
from sekf_transfer.logs.units import format_duration

SETTLED = 9  # steps that show how fast a log is


class Sample(NamedTuple):
    """One sample at the model's period, in physical units.

    Attributes:
        time: seconds from the log's first row; it increases over restarts and files too.
        states: [n_states], NaN where missing.
        inputs: [n_inputs], those in force at `time`.
        held: [n_inputs], their mean over the period that ends at `time`; NaN at a restart.
        restart: whether this sample does not follow from the one before.
    """

    time: float
    states: Array
    inputs: Array
    held: Array
    restart: bool


class _Row(NamedTuple):
    time: float
    step: float  # the usual time between rows, so far
    values: list[float]
    restart: bool


def stream_log(
    source: LogSource,
    model: Signals,
    *,
    notify: Callable[[str], object] | None = None,
    **options: Unpack[LogOptions],
) -> Iterator[Sample]:
    """Yield a log's samples, each as soon as its row has arrived. Text takes constant memory.

    Args:
        source: as for `read_log`, or "-" for standard input, or a binary file object.
        notify: told of whatever is assumed or left out, when it first happens.
    """
    offset, name, sampled = 0.0, "", False
    for origin in origins_of(source, options):
        settings = checked(origin.options)
        with open_table(origin.source, settings, stream=True) as table:
            table.notify, name = notify or table.notify, table.name
            reader = RowReader(table, model.states, model.inputs, settings)
            sampler, end = _Sampler(model.period, reader.n_states), offset
            for row in _with_inputs(
                reader, _timed_rows(reader, model.period, offset), model.period
            ):
                slack, end = JITTER * min(row.step, model.period), row.time
                if row.time > settings.stop + slack:
                    break
                if row.time >= settings.start - slack:
                    for sample in sampler.push(row):
                        sampled = True
                        yield sample
            offset = (round(end / model.period) + 1) * model.period
    if not sampled:
        raise InputError(
            f"{name}: no row has a time, inputs and a state between --start and --stop"
        )


def _timed_rows(reader: RowReader, period: float, offset: float) -> Iterator[_Row]:
    """Rows on an increasing time axis. With no later rows to judge by, the best clock is used."""
    table, clocks = reader.table, reader.clocks
    if clocks:
        table.note(clocks[0].describe())
    elif reader.options.period is None:
        raise no_clock(table)
    counters = [at for at, clock in enumerate(clocks) if clock.counter]
    pace = _Pace(reader, period)
    before, last_label, shift = [], None, 0.0
    for count, (number, times, label, values) in enumerate(_each_row(reader)):
        times = times or [count * reader.options.period]
        if math.isnan(times[0]):
            table.record(NO_TIME, np.array([number]))
            continue
        if not before:
            shift, restart = offset - times[0], True
        else:
            step = times[0] - before[0]
            restart = step < 0 or label != last_label
            restart = restart or any(fell_back(before[at], times[at]) for at in counters)
            if restart:
                shift += pace.usual - step if step <= 0 else 0
                table.note(f"restart at {table.row_word} {number}")
            elif restart := step > pace.longest():
                table.note(f"gap of {format_duration(step)} before {table.row_word} {number}")
            pace.observe(step)
        before, last_label = times, label
        yield _Row(times[0] + shift, pace.usual, values, restart)


def _each_row(reader: RowReader) -> Iterator[tuple[int, list[float], int, list[float]]]:
    table, told = reader.table, set()
    for block in reader:
        yield from zip(*(field.tolist() for field in block), strict=True)
        for what in table.faults.keys() - told:
            table.note(f"skipping what is unreadable in rows {what} ({table.faults[what].first})")
            told.add(what)


class _Pace:
    """The usual time between rows, from the last few. It refuses what `read_log` would."""

    def __init__(self, reader: RowReader, period: float) -> None:
        self.reader, self.period, self.usual = reader, period, period
        self.steps: deque[float] = deque(maxlen=SETTLED)
        self.repeats = self.reversals = 0

    def longest(self) -> float:
        """The longest step that is not a gap."""
        if not self.steps:
            return SLOWEST * self.period
        return longest_pause(min(self.usual, SLOWEST * self.period), self.period)

    def observe(self, step: float) -> None:
        settled = len(self.steps) == SETTLED
        if step > 0:
            self.steps.append(step)
            self.usual = median_low(self.steps)
        if not settled:
            self.repeats += step == 0
            self.reversals += step < 0
            self._check()

    def _check(self) -> None:
        table, step, period = self.reader.table, self.usual, self.period
        if self.reversals > 3 + len(self.steps) / 2:
            raise table.error("time keeps going back; tracking needs the oldest row first")
        if len(self.steps) < SETTLED:
            return
        check_period(table, step, self.reader.options.period)
        if step > SLOWEST * period:
            raise too_slow(table, step, period)
        if self.repeats > 1.5 * SETTLED and step > 1.5 * period:
            raise too_coarse(table, step)
        if abs(step - period) > JITTER * period:
            table.note(
                f"resampling from about {step:.2g} s to {format_duration(period)}, "
                "from earlier rows only"
            )


def _with_inputs(reader: RowReader, rows: Iterator[_Row], period: float) -> Iterator[_Row]:
    """Rows with their empty inputs held from above. Where that cannot be, the run ends.

    As in `read_log`, an input that most rows have given is held for one pause at most.
    """
    positions = range(reader.n_states, len(reader.signals))
    last = dict.fromkeys(positions, (math.nan, 0.0, False))
    filled = dict.fromkeys(positions, 0)
    broken = False
    for count, row in enumerate(rows, 1):
        for at in positions:
            if not math.isnan(row.values[at]):
                filled[at] += 1
                last[at] = row.values[at], row.time, filled[at] > max(count / 2, 4)
                continue
            value, since, regular = last[at]
            if regular and (row.restart or row.time - since > longest_pause(row.step, period)):
                last[at] = value, since, regular = math.nan, 0.0, False
                name = reader.signals[at].column.name
                reader.table.note(f"{name} is unknown at {format_duration(row.time)}: pausing")
            row.values[at] = value
        if any(map(math.isnan, row.values[reader.n_states :])):
            broken = True
        else:
            yield row._replace(restart=True) if broken else row
            broken = False


class _Sampler:
    """Turns rows into samples, keeping only the readings of the period under way."""

    def __init__(self, period: float, n_states: int) -> None:
        self.period, self.n_states = period, n_states
        self.running, self.latest = False, -math.inf

    def push(self, row: _Row) -> Iterator[Sample]:
        """The samples that are due once `row` has arrived."""
        states, inputs = row.values[: self.n_states], row.values[self.n_states :]
        tolerance = JITTER * min(row.step, self.period)
        if row.restart or not self.running:
            self.running = not all(map(math.isnan, states))
            if self.running:
                yield self._begin(row.time, states, inputs)
            return
        in_step = abs(row.time - self.previous - self.period) <= JITTER * self.period
        if in_step and tolerance < abs(row.time - self.due) <= self.period / 2:
            # Rows at the model's pace that drift off the grid take the grid with them.
            self.origin += row.time - self.due
        self.previous = row.time
        while self.due < row.time - tolerance:
            yield self._finish()
        on_time = row.time >= self.due - tolerance
        time = self.due if on_time else max(row.time, self.since)
        self._hold_until(time)
        self.inputs = inputs
        for readings, value in zip(self.readings, states, strict=True):
            if not math.isnan(value):
                readings.append((time, value))
        if on_time:
            yield self._finish()

    @property
    def due(self) -> float:
        return self.origin + self.count * self.period

    def _begin(self, time: float, states: list[float], inputs: list[float]) -> Sample:
        self.previous = time
        nearest = round(time / self.period) * self.period
        time = nearest if abs(time - nearest) <= JITTER * self.period else time
        self.latest = time = max(time, math.nextafter(self.latest, math.inf))
        self.origin, self.count, self.since = time, 1, time
        self.inputs = self.first = inputs
        self.excess = [0.0] * len(inputs)
        self.readings = [
            deque([] if math.isnan(value) else [(time, value)], maxlen=100_000) for value in states
        ]
        return Sample(time, np.array(states), np.array(inputs), np.full(len(inputs), np.nan), True)

    def _hold_until(self, time: float) -> None:
        """Integrate the inputs' departure from their values at the last sample."""
        if self.inputs != self.first:
            for at, (value, first) in enumerate(zip(self.inputs, self.first, strict=True)):
                self.excess[at] += (value - first) * (time - self.since)
        self.since = time

    def _finish(self) -> Sample:
        time = self.due
        self._hold_until(time)
        held = np.array(self.first) + np.array(self.excess) / (time - self.latest)
        states = [self._state(readings, time) for readings in self.readings]
        self.first, self.excess = self.inputs, [0.0] * len(self.inputs)
        self.latest, self.count = time, self.count + 1
        return Sample(time, np.array(states), np.array(self.inputs), held, False)

    def _state(self, readings: deque[tuple[float, float]], time: float) -> float:
        """The end of a line through this period's readings, or through the last two if fewer."""
        fresh = [reading for reading in readings if reading[0] > self.latest]
        last_two = list(readings)[-2:]
        readings.clear()
        readings.extend(last_two[-1:])
        if not fresh:
            return math.nan
        if len(fresh) == 1:
            if fresh[0][0] == time:
                return fresh[0][1]
            fresh = last_two
        x, y = (np.array(fresh) - (time, fresh[-1][1])).T
        value, variance = line_at_zero(np.float64(len(x)), x.sum(), x @ x, y.sum(), x @ y)
        # Extrapolating by a whole step multiplies a reading's variance by 5.
        return fresh[-1][1] + float(value) if variance <= 6 else math.nan
