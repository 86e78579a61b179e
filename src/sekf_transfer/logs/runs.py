"""Cut a timeline at its restarts and gaps, and resample each piece into a run."""

from collections.abc import Iterator, Mapping
from functools import reduce
from itertools import pairwise

import numpy as np

from sekf_transfer.data import Array, Run
from sekf_transfer.logs.resample import sample_input, sample_state, snapped
from sekf_transfer.logs.rows import RowReader
from sekf_transfer.logs.table import counted, refuse_beyond_limit
from sekf_transfer.logs.timeline import JITTER, SLOWEST, Timeline, longest_pause
from sekf_transfer.logs.units import format_duration

SLAB = 1 << 15  # rows resampled at a time, so that the work arrays stay in the cache


def measured_runs(reader: RowReader, timeline: Timeline, period: float) -> list[Run]:
    """Runs from a first full state to a last measurement, with known inputs throughout."""
    table, n_states = reader.table, reader.n_states
    pause = longest_pause(timeline.step, period)
    logged = [signal.position is not None for signal in reader.signals]
    present = ~np.isnan(timeline.values)
    measured, filled = _any(present[:, :n_states]), _any(present[:, logged])
    wanted = between(timeline, reader.options.start, reader.options.stop, period)
    known = _hold_inputs(reader, timeline, pause)
    runs, used = [], 0
    pieces = list(cut(timeline, wanted & known & filled, known, pause))
    for rows in pieces:
        if (some := measured[rows]).any():
            rows = rows[some.argmax() : len(rows) - some[::-1].argmax()]
            run = _trimmed(_resample(reader, timeline, rows, period))
            if len(run) > 1:
                runs.append(run)
                used += int(np.count_nonzero(timeline.time[rows] > run.time[0] - period / 2))
    note_cuts(reader, timeline, pieces)
    if (lost := np.count_nonzero(wanted) - used) and runs:
        table.note(
            f"{counted(lost, 'row')} left out: without inputs, without a state to start from, "
            "or in a run shorter than one period"
        )
    return runs


def planned_runs(
    reader: RowReader, timeline: Timeline, period: float, initial: Mapping[int, float]
) -> list[Run]:
    """Runs from a first state to the last row, however far apart the rows are.

    `initial` holds values for the first sample, by the position of the state.
    """
    known = _hold_inputs(reader, timeline, np.inf)
    others = [at for at in range(reader.n_states) if at not in initial]
    can_start = ~_any(np.isnan(timeline.values[:, others]))
    measured = ~_any(np.isnan(timeline.values[:, : reader.n_states]))
    # A pause is a gap in a log, where the state is measured again after it, but not in a plan.
    pause = np.where(
        measured & (measured.mean() > 0.5), longest_pause(timeline.step, period), np.inf
    )
    usable = known & between(timeline, reader.options.start, np.inf, period)
    pieces = list(cut(timeline, usable, known, pause))
    runs, used = [], 0
    for rows in pieces:
        if can_start[rows].any():
            rows = rows[np.argmax(can_start[rows]) :]
            run = _resample(reader, timeline, rows, period)
            run.states[0] = timeline.values[rows[0], : reader.n_states]
            run.states[0, list(initial)] = list(initial.values())
            runs.append(run[: np.searchsorted(run.time, reader.options.stop + JITTER * period)])
            used += len(rows)
    note_cuts(reader, timeline, pieces)
    if lost := np.count_nonzero(usable | ~known) - used:
        reader.table.note(f"{counted(lost, 'row')} left out: without inputs or a first state")
    return [run for run in runs if len(run) > 1]


def _any(flags: Array) -> Array:
    """flags.any(axis=1), which numpy is many times slower at for a few columns."""
    return reduce(np.logical_or, flags.T, np.zeros(len(flags), bool))


def between(timeline: Timeline, start: float, stop: float, period: float) -> Array:
    slack = JITTER * min(timeline.step, period)
    return (timeline.time >= start - slack) & (timeline.time <= stop + slack)


def _hold_inputs(reader: RowReader, timeline: Timeline, pause: float) -> Array:
    """Fill empty input cells in place from above, and return the rows whose inputs are known.

    An input that most rows give is held for one pause at most. One that few rows give was
    logged when it changed, and holds until it changes again.
    """
    known = np.ones(len(timeline.time), bool)
    for at in range(reader.n_states, len(reader.signals)):
        values = timeline.values[:, at]
        empty = np.isnan(values)
        if empty.any():
            rows = np.arange(len(values))
            latest = np.maximum.accumulate(np.where(empty & ~timeline.restarts, 0, rows))
            values[:] = values[latest]
            if empty.mean() < 0.5:
                # A lapse that lasts too long is unknown from its beginning.
                too_long = latest[timeline.time - timeline.time[latest] > pause]
                values[empty & np.isin(latest, too_long)] = np.nan
            known &= ~np.isnan(values)
            if held := np.count_nonzero(empty & ~np.isnan(values)):
                name = reader.signals[at].column.name
                reader.table.note(
                    f"{name} is empty in {counted(held, 'row')}: its last value holds"
                )
    return known


def cut(timeline: Timeline, usable: Array, known: Array, pause: float | Array) -> Iterator[Array]:
    """The indices of the usable rows, in groups with no restart, unknown input or gap inside."""
    rows = np.flatnonzero(usable)
    if len(rows):
        ends = np.diff(timeline.time[usable]) > np.broadcast_to(pause, usable.shape)[usable][1:]
        after = np.searchsorted(rows, np.flatnonzero(timeline.restarts | ~known))
        ends[after[(after > 0) & (after < len(rows))] - 1] = True
        cuts = np.flatnonzero(ends) + 1
        yield from (rows[first:end] for first, end in pairwise([0, *cuts, len(rows)]))


def _resample(reader: RowReader, timeline: Timeline, rows: Array, period: float) -> Run:
    step = min(timeline.step / period, SLOWEST)
    tolerance, reach = JITTER * min(step, 1), 1.6 * max(step, 1)
    times = timeline.time[rows]
    origin = float(snapped(times[0] / period, tolerance))
    times -= times[0]
    times /= period
    refuse_beyond_limit(reader.table.name, times[-1], "samples")
    n_samples = int(times[-1] + tolerance) + 1
    samples = np.empty((n_samples, len(reader.signals)))
    size = max(int(SLAB * min(step, 1)), 16)
    for first in range(0, n_samples, size):
        slab = samples[first : first + size]
        low, high = np.searchsorted(times, [first - reach - 1, first + size + reach])
        near = slice(max(low - 1, 0), high)
        local, values = snapped(times[near] - first, tolerance), timeline.values[rows[near]]
        for at, column in enumerate(np.ascontiguousarray(values.T)):
            if at < reader.n_states:
                slab[:, at] = sample_state(local, column, len(slab), reach)
            else:
                slab[:, at] = sample_input(local, column, len(slab))
    states, inputs = map(np.ascontiguousarray, np.hsplit(samples, [reader.n_states]))
    return Run((origin + np.arange(n_samples)) * period, states, inputs)


def _trimmed(run: Run) -> Run:
    measured = ~np.isnan(run.states)
    full, some = np.flatnonzero(measured.all(axis=1)), np.flatnonzero(measured.any(axis=1))
    return run[full[0] : some[-1] + 1] if len(full) else run[:0]


def note_cuts(reader: RowReader, timeline: Timeline, pieces: list[Array]) -> None:
    table = reader.table
    restarts, gaps = [], []
    for before, after in pairwise(pieces):
        where = f"{table.row_word} {timeline.numbers[after[0]]}"
        if timeline.restarts[before[-1] + 1 : after[0] + 1].any():
            restarts.append(where)
        else:
            length = timeline.time[after[0]] - timeline.time[before[-1]]
            gaps.append(f"{format_duration(length)} before {where}")
    for noun, cuts in (("restart", restarts), ("gap", gaps)):
        if cuts:
            places = ", ".join(cuts[:3]) + (", ..." if len(cuts) > 3 else "")
            table.note(f"split into runs at {counted(len(cuts), noun)} ({places})")
