"""Find the columns that tell the time."""

from collections import Counter
from collections.abc import Callable, Collection
from typing import NamedTuple

import pandas as pd

from sekf_transfer.data import Array
from sekf_transfer.logs.columns import require_column
from sekf_transfer.logs.header import TIME_NAMES, key, split_unit
from sekf_transfer.logs.numbers import is_number, to_numbers
from sekf_transfer.logs.options import Options
from sekf_transfer.logs.stamps import DAY, AmbiguousStampError, kind_of, stamp_reader
from sekf_transfer.logs.table import Table, quoted
from sekf_transfer.logs.units import find_unit, format_duration, seconds_in

_NAMED_BY_UNIT = {"seconds", "secs", "sec", "minutes", "hours", "days", "millis", "ms"}


class Clock(NamedTuple):
    """A column, or a date and a time column, that can be read as seconds.

    Attributes:
        read: from the cells at `positions`, joined by spaces, to seconds.
        rank: lower for a clock that leaves less room for doubt.
        counter: whether it counts from a start, and so shows restarts.
        assumed: whether nothing said that it counts seconds.
    """

    name: str
    positions: tuple[int, ...]
    read: Callable[[pd.Series], Array]
    rank: int
    counter: bool = False
    assumed: bool = False

    def describe(self) -> str:
        doubt = ", taken as seconds (--time-unit changes that)" if self.assumed else ""
        return f"time is read from {self.name}{doubt}"


def column_kind(table: Table, position: int) -> tuple[str | None, str]:
    """What most of a column's first cells are (number, stamp, date or time), and one of those."""
    cells = table.examples[position][:25]
    kinds = [kind_of(cell) or ("number" if is_number(cell) else None) for cell in cells]
    if not kinds:
        return None, ""
    usual = Counter(kinds).most_common(1)[0][0]
    return usual, cells[kinds.index(usual)]


def find_clocks(table: Table, options: Options, taken: Collection[int | None]) -> list[Clock]:
    """The clocks outside the `taken` columns, the most trustworthy first."""
    if options.time and options.time.lower() == "none":
        return []
    free = {at: column_kind(table, at) for at in range(len(table.header)) if at not in taken}
    dates = [at for at, (kind, _) in free.items() if kind == "date"]
    if options.time:
        positions = [require_column(table, options.time, "--time ")]
    else:
        positions = [at for at, (kind, _) in free.items() if _is_clock(table, at, kind)]
        # Beside another clock, a capital T is a temperature.
        positions = [at for at in positions if table.header[at].name != "T"] or positions
    clocks = [_clock(table, position, dates, options) for position in positions]
    return sorted(clocks, key=lambda clock: clock.rank)


def _is_clock(table: Table, position: int, kind: str | None) -> bool:
    column = table.header[position]
    if kind in ("stamp", "date", "time"):
        return True
    stem = key(split_unit(column.name)[0])
    if stem == "date":  # 20250923 is not a number of seconds
        return _calendar_unit(stem, column_kind(table, position)[1]) is not None
    if stem == "t" and find_unit(column.unit) and not seconds_in(column.unit):
        return False
    return (
        kind == "number" or not table.examples[position]
    ) and stem in TIME_NAMES | _NAMED_BY_UNIT


def _clock(table: Table, position: int, dates: list[int], options: Options) -> Clock:
    kind, example = column_kind(table, position)
    if kind in ("number", None):
        return _counter(table, position, example, options)
    positions: tuple[int, ...] = (position,)
    if kind == "time" and dates:
        positions = (min(dates, key=lambda at: abs(at - position)), position)
        # The general reader, since the time of day may be written in any way.
        example = "1/1/2000 " + example
    name = " and ".join(quoted(table.header[at].name) for at in positions)
    read = stamp_reader(example, date_order=options.date_order, unit=options.time_unit)
    rank = 4 if kind == "date" else 3 if example.count(":") == 1 else 0
    return Clock(name, positions, read, rank)


def _counter(table: Table, position: int, example: str, options: Options) -> Clock:
    column = table.header[position]
    name, stem = quoted(column.name), key(split_unit(column.name)[0])
    stated = seconds_in(column.unit or (stem if stem in _NAMED_BY_UNIT else ""))
    unit = options.time_unit or stated or _calendar_unit(stem, example)
    if stated and unit and unit != stated:
        table.note(f"{name} counts {format_duration(unit)}, as --time-unit says, not {column.unit}")

    def read(cells: pd.Series) -> Array:
        if unit is None and column.unit:
            raise AmbiguousStampError(
                f"{quoted(column.unit)} is not a known unit; give --time-unit, such as min or 0.1s"
            )
        certain = options.decimal is not None
        values, _ = to_numbers(
            cells, decimal=table.decimal, unit=column.unit or "s", certain=certain
        )
        return values * (unit or 1)

    return Clock(name, (position,), read, 1 if unit else 2, counter=True, assumed=unit is None)


def _calendar_unit(stem: str, example: str) -> float | None:
    """The unit in which a number is a date of this century: a spreadsheet's, or a Unix time."""
    try:
        value = float(example.replace(",", "."))
    except ValueError:
        return None
    if stem in ("date", "datetime", "timestamp") and 36526 < value < 73051 and value % 1:
        return DAY
    return next((unit for unit in (1, 1e-3, 1e-6, 1e-9) if 1e9 <= value * unit < 4e9), None)
