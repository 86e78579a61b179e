"""Samples from a log as its rows arrive, by the rules of `read_log` but without hindsight."""

import math
from collections import deque
from collections.abc import Callable, Generator, Iterator
from statistics import median_low
from typing import Unpack

import numpy as np

from sekf_transfer.logs.log import LogSource, Signals, origins_of
from sekf_transfer.logs.options import LogOptions, checked
from sekf_transfer.logs.rows import RowReader
from sekf_transfer.logs.sampler import Row, Sample, Sampler
from sekf_transfer.logs.sources import open_table
from sekf_transfer.logs.table import fate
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
    wrong_pace,
)
from sekf_transfer.logs.units import format_duration

SETTLED = 9  # steps that show how fast a log is


def stream_log(
    source: LogSource,
    model: Signals,
    *,
    notify: Callable[[str], object] | None = None,
    progress: Callable[[int, int], None] | None = None,
    **options: Unpack[LogOptions],
) -> Iterator[Sample]:
    """Yield a log's samples, each as soon as its row has arrived. Text takes constant memory.

    Args:
        source: as for `read_log`, or "-" for standard input, or a binary file object.
        notify: told of whatever is assumed or left out, when it first happens.
        progress: told of (rows read, rows) in each table whose length is known.
    """
    offset = 0.0
    for origin in origins_of(source, options):
        settings = checked(origin.options)
        with open_table(origin.source, settings, stream=True) as table:
            table.notify, table.progress = notify or table.notify, progress
            reader = RowReader(table, model.states, model.inputs, settings)
            end = yield from _samples(reader, model.period, offset)
        offset = (round(end / model.period) + 1) * model.period


def _samples(reader: RowReader, period: float, offset: float) -> Generator[Sample, None, float]:
    """One table's samples from --start to --stop. Returns the time of its last row."""
    options, sampler = reader.options, Sampler(period, reader.n_states)
    end, wanted, usable = offset, False, False
    for row in _with_inputs(reader, _timed_rows(reader, period, offset), period):
        slack, end = JITTER * min(row.step, period), row.time
        if row.time > options.stop + slack:
            break
        if row.time >= options.start - slack:
            wanted = True
            for sample in sampler.push(row):
                usable = usable or not (sample.restart or np.isnan(sample.states).any())
                yield sample
    # A file that lies before --start or after --stop is not at fault.
    if not usable and (wanted or end == offset == 0):
        raise reader.table.error(
            f"no two samples {format_duration(period)} apart with a full state and known inputs; "
            "check its columns and --time-unit"
        )
    return end


def _timed_rows(reader: RowReader, period: float, offset: float) -> Iterator[Row]:
    """Rows on an increasing time axis, by the most trustworthy of the first clocks to advance."""
    table, pace = reader.table, _Pace(reader, period)
    counters = [at for at, clock in enumerate(reader.clocks) if clock.counter]
    main: int | None = None if reader.clocks else 0
    first: list[float] = []
    before, last_label, shift = first, None, offset
    for number, times, label, values in _each_row(reader):
        if not any(map(math.isfinite, times if main is None else times[main : main + 1])):
            table.record(NO_TIME, np.array([number]))
            continue
        restart = not first or label != last_label
        first = first or times
        if main is None:
            main = _advancing(reader, first, times)
        if main is None:
            time = offset
        else:
            step = times[main] - before[main] if before else 0.0
            restart |= step < 0 or any(fell_back(before[at], times[at]) for at in counters)
            if restart and before:
                shift += pace.usual - step if step <= 0 else 0
                table.note(f"restart at {table.row_word} {number}")
            elif step > pace.longest():
                restart = True
                table.note(f"gap of {format_duration(step)} before {table.row_word} {number}")
            pace.observe(step)
            time = times[main] - first[main] + shift
            if main and shift == offset:
                _check_counter(reader, main, times[main] - first[main], times[0] - first[0])
        before, last_label = times, label
        yield Row(time, pace.usual, values, restart)


def _advancing(reader: RowReader, first: list[float], times: list[float]) -> int | None:
    for at, clock in enumerate(reader.clocks):
        if abs(times[at] - first[at]) > 0:
            reader.table.note(clock.describe())
            return at
    return None


def _check_counter(reader: RowReader, main: int, counted: float, stamped: float) -> None:
    """Refuse to take a counter for seconds once the coarser timestamps beside it disagree."""
    clock, stamps = reader.clocks[main], reader.clocks[0]
    low, high = sorted([counted, stamped])
    if clock.assumed and not stamps.counter and low > 0 and high > 1.6 * low + 60:
        raise wrong_pace(reader.table, clock, stamps, stamped / counted)


def _each_row(reader: RowReader) -> Iterator[tuple[int, list[float], int, list[float]]]:
    """Each row's number, clocks, label and values, with a word on each new kind of damage."""
    table, period = reader.table, reader.options.period
    if not reader.clocks and period is None:
        raise no_clock(table)
    count, told = 0, 0
    for block in reader:
        if period and not reader.clocks:
            block = block._replace(clocks=(count + np.arange(len(block.numbers)))[:, None] * period)
            count += len(block.numbers)
        for row in zip(*(field.tolist() for field in block), strict=True):
            yield row
            if table.progress and table.last_row:
                table.progress(min(row[0], table.last_row), table.last_row)
            if told < len(table.faults):
                what, fault = list(table.faults.items())[told]
                table.note(f"rows {what} (first at {fault.first}) are {fate(what)}")
                told += 1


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


def _with_inputs(reader: RowReader, rows: Iterator[Row], period: float) -> Iterator[Row]:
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
            if count == 1:
                reader.table.note("waiting for a row that gives every input")
            broken = True
        else:
            yield row._replace(restart=True) if broken else row
            broken = False
