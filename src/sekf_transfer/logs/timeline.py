"""Put a table's rows on one increasing time axis, and mark where the logger started again."""

from typing import NamedTuple, TypeVar

import numpy as np

from sekf_transfer.data import Array
from sekf_transfer.logs.clocks import Clock
from sekf_transfer.logs.rows import RowReader, Rows
from sekf_transfer.logs.table import Table, counted, fate, refuse_beyond_limit
from sekf_transfer.logs.units import format_duration

JITTER = 0.05  # of a step: a row this close to a sample's time was taken at that time
GAP = 5.5  # steps without a row, after which the inputs are no longer known
SLOWEST = 10.5  # periods between the rows of the slowest log that is resampled
NO_TIME = "without a readable time"

Seconds = TypeVar("Seconds", float, Array)


class Timeline(NamedTuple):
    """Rows in order of time.

    Attributes:
        time: [n], seconds from the first row. A restart takes one step.
        restarts: [n], True at the first row, and where a clock or the run label starts again.
        step: the usual time between rows.
        clock: where the time came from, if not from the user's period.
    """

    numbers: Array
    time: Array
    restarts: Array
    values: Array
    step: float
    clock: Clock | None


def fell_back(before: Seconds, after: Seconds) -> bool | Array:
    """Whether a counter beside the main clock started again, and did not merely slip."""
    return (after < before / 2) & (before > 0)


def longest_pause(step: float, period: float) -> float:
    return GAP * max(step, period)


def no_clock(table: Table) -> Exception:
    remedy = "name it with --time" if table.named else "name the columns with --names"
    return table.error(
        f"no clock among {table.list_columns()}; {remedy}, "
        "or give the time between rows, like --period 10s"
    )


def too_slow(table: Table, step: float, period: float) -> Exception:
    return table.error(
        f"its rows are {format_duration(step)} apart, too far for samples every "
        f"{format_duration(period)}; if its clock has another unit, give --time-unit"
    )


def too_coarse(table: Table, step: float) -> Exception:
    return table.error(
        f"its clock only changes every {format_duration(step)}, so many rows share a time; "
        "give the time between rows, like --time none --period 10s"
    )


def wrong_pace(table: Table, clock: Clock, stamps: Clock, pace: float) -> Exception:
    return table.error(
        f"by {stamps.name}, {clock.name} counts about {pace:.2g} s; "
        "give its unit with --time-unit, or choose the clock with --time"
    )


def check_period(table: Table, step: float, period: float | None) -> None:
    """Refuse a --period that the log's own clock contradicts."""
    if period and abs(step - period) > 2 * JITTER * period:
        raise table.error(
            f"its clock puts rows {format_duration(step)} apart, but --period says "
            f"{format_duration(period)}; drop --period, or overrule the clock with --time none"
        )


def read_timeline(reader: RowReader, *, period: float | None) -> Timeline:
    """Read a whole table. `period` is the time between rows if there is no clock."""
    table, rows = reader.table, _gather(reader)
    total = len(rows.numbers)
    if np.mean(rows.labels[1:] != rows.labels[:-1] if total > 1 else 0) > 0.5:
        rows = _grouped_by_label(rows)
    if not reader.clocks:
        if period is None:
            raise no_clock(table)
        clock, seconds = None, np.arange(total) * period
    else:
        main = _main_clock(reader, rows)
        clock, rows = reader.clocks[main], _in_order(table, rows, main)
        seconds = rows.clocks[:, main]
    _report_faults(reader, total)
    steps = np.diff(seconds)
    restarts = (steps < 0) | (rows.labels[1:] != rows.labels[:-1])
    for other, times in zip(reader.clocks, rows.clocks.T, strict=True):
        if other.counter:
            restarts |= fell_back(times[:-1], times[1:])
    step = usual_step(steps[~restarts]) or period or 0.0
    # Summing only the corrections keeps rounding errors from building up.
    stalled = np.flatnonzero(restarts & (steps <= 0))
    time = np.zeros(len(seconds))
    time[stalled + 1] = step - steps[stalled]
    np.cumsum(time, out=time)
    time += seconds - seconds[0]
    return Timeline(rows.numbers, time, np.r_[True, restarts], rows.values, step, clock)


def usual_step(steps: Array) -> float:
    """The mean of the ordinary steps, to the fewest digits that their jitter allows; else 0."""
    steps = steps[steps > 0]
    steps = steps[:: len(steps) // 100_003 + 1]
    if not len(steps):
        return 0.0
    middle = np.quantile(steps, 0.5, method="lower")
    ordinary = steps[np.abs(steps - middle) < middle / 2]
    mean = float(ordinary.mean())
    doubt = min(float(ordinary.std()), 0.005 * mean) + 1e-9 * mean
    rounded = (float(f"{mean:.{digits}g}") for digits in range(1, 12))
    return next(value for value in rounded if abs(value - mean) <= doubt)


def _gather(reader: RowReader) -> Rows:
    """All blocks in one. The arrays grow in place, so that no row is held twice."""
    rows, total = None, 0
    for block in reader:
        rows = rows or Rows(*(field[:0].copy(order="C") for field in block))
        total += len(block.numbers)
        refuse_beyond_limit(reader.table.name, total)
        for whole, part in zip(rows, block, strict=True):
            whole.resize((total, *whole.shape[1:]), refcheck=False)
            whole[total - len(part) :] = part
    if rows is None:
        _report_faults(reader, 0)
        raise reader.table.error("has no complete row")
    return rows


def _grouped_by_label(rows: Rows) -> Rows:
    """Runs whose rows alternate, one run after the other."""
    _, first, group = np.unique(rows.labels, return_index=True, return_inverse=True)
    return rows.take(np.argsort(first[group], kind="stable"))


def _main_clock(reader: RowReader, rows: Rows) -> int:
    """The clock that stalls, goes back or is missing least often."""
    steps = np.diff(rows.clocks, axis=0)
    main = int(np.argmax(np.maximum((steps > 0).sum(axis=0), (steps < 0).sum(axis=0))))
    clock, best = reader.clocks[main], reader.clocks[0]
    if clock.assumed:
        for other, ticks in zip(reader.clocks, steps.T, strict=True):
            if not other.counter and other.rank < 4:
                _check_pace(reader.table, clock, other, steps[:, main], ticks)
    others = [other.name for other in reader.clocks if other is not clock and other.rank < 4]
    if others:
        reason = "" if clock is best else ", which keeps increasing"
        reader.table.note(f"{clock.describe()}{reason}, not from {' or '.join(others)}")
    elif clock.assumed:
        reader.table.note(clock.describe())
    return main


def _check_pace(table: Table, clock: Clock, stamps: Clock, steps: Array, ticks: Array) -> None:
    """Refuse to take a counter for seconds when the timestamps beside it disagree."""
    both = (steps > 0) & (ticks >= 0) & (ticks < 2 * usual_step(ticks))
    if np.count_nonzero(ticks[both]) > 3:
        pace = ticks[both].sum() / steps[both].sum()
        if not 0.6 < pace < 1.6:
            raise wrong_pace(table, clock, stamps, pace)


def _in_order(table: Table, rows: Rows, main: int) -> Rows:
    """The rows that have a time, oldest first."""
    timed = np.isfinite(rows.clocks[:, main])
    if not timed.any():
        raise table.error("its clock has no readable time; choose another with --time")
    if not timed.all():
        table.record(NO_TIME, rows.numbers[~timed & np.isfinite(rows.values).any(axis=1)])
        rows = rows.take(timed)
    steps = np.diff(rows.clocks[:, main])
    steps[rows.labels[1:] != rows.labels[:-1]] = 0
    forward, back = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    if min(forward, back) > max(3, 0.3 * (forward + back)):
        raise table.error(
            f"time goes back at {table.row_word} {rows.numbers[np.argmax(steps < 0) + 1]} and "
            f"{back - 1:,} more; sort the rows by time, or tell runs apart with --run-column"
        )
    if back > forward:
        table.note("the newest row comes first, so it is read from the bottom up")
        return rows.take(slice(None, None, -1))
    return rows


def _report_faults(reader: RowReader, total: int) -> None:
    """A little damage is left out. Much of it means that the file was misunderstood."""
    table = reader.table
    for what, fault in table.faults.items():
        found = f"{counted(fault.count, 'row')} {what} (first at {fault.first})"
        harmless = reader.unasked and fate(what) != "left out"
        if not (total and (harmless or fault.count <= max(3, 0.2 * total))):
            raise table.error(f"{found}; correct or empty those cells")
        table.note(f"{found}: {fate(what)}")
