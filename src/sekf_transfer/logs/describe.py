"""What is in a log, without a model to say what matters."""

from typing import Any, Unpack

import numpy as np

from sekf_transfer.data import Array, Column
from sekf_transfer.logs.log import LogSource, origins_of
from sekf_transfer.logs.options import LogOptions, checked
from sekf_transfer.logs.rows import RowReader
from sekf_transfer.logs.runs import between, cut, note_cuts
from sekf_transfer.logs.sources import open_table
from sekf_transfer.logs.timeline import longest_pause, no_clock, read_timeline


def describe_log(source: LogSource, **options: Unpack[LogOptions]) -> dict[str, Any]:
    """One log's rows, clock, runs and columns as they were logged, in JSON values.

    It needs neither a header nor a clock. Times are in seconds, and None without a clock.
    """
    origin, *others = origins_of(source, options)
    if others:
        raise TypeError("describe_log takes one log at a time")
    # These two name a model's states and inputs, and there is no model.
    settings = checked({**origin.options, "columns": None, "constants": None})
    notes: list[str] = []
    with open_table(origin.source, settings) as table:
        table.notify = notes.append
        reader = RowReader(table, None, (), settings)
        timeline = read_timeline(reader, period=settings.period or 1.0)
    timed = bool(reader.clocks or settings.period)
    if not timed:
        notes.append(str(no_clock(table)))
    step = timeline.step
    wanted = between(timeline, settings.start, settings.stop, step)
    if not wanted.any() or (not timed and not wanted.all()):
        raise table.error("no row is between --start and --stop") if timed else no_clock(table)
    runs = list(cut(timeline, wanted, wanted, longest_pause(step, step)))
    note_cuts(reader, timeline, runs)
    spans = [(float(timeline.time[rows[0]]), float(timeline.time[rows[-1]])) for rows in runs]
    numeric = {signal.position: at for at, signal in enumerate(reader.signals)}
    return {
        "name": table.name,
        "rows": int(wanted.sum()),
        "clock": timeline.clock
        and " ".join(table.header[at].name for at in timeline.clock.positions),
        "period": step if timed else None,
        "duration": sum(end - start for start, end in spans) if timed else None,
        "runs": [
            {
                "first_row": int(timeline.numbers[rows[0]]),
                "rows": len(rows),
                "start": start if timed else None,
                "duration": end - start if timed else None,
            }
            for rows, (start, end) in zip(runs, spans, strict=True)
        ],
        "columns": [
            _describe(column, timeline.values[wanted, numeric[at]] if at in numeric else None)
            for at, column in enumerate(table.header)
        ],
        "notes": notes,
    }


def _describe(column: Column, values: Array | None) -> dict[str, Any]:
    """A column's statistics, which clocks, labels and text do not have."""
    known = np.empty(0) if values is None else values[~np.isnan(values)]
    statistics = {
        name: float(getattr(known, name)()) if len(known) else None
        for name in ("min", "mean", "max")
    }
    missing = 0 if values is None else len(values) - len(known)
    return {"name": column.name, "unit": column.unit, "missing": missing, **statistics}
