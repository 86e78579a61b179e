"""What a user can say about a log, as given and as checked."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypedDict

from sekf_transfer.errors import InputError
from sekf_transfer.logs.units import parse_duration, seconds_in


class LogOptions(TypedDict, total=False):
    """The options of every reader. None means not given; durations are seconds or text.

    Attributes:
        columns: the log's column for a state or input, by the name of that state or input.
        constants: the value of an input that was not logged.
        names: the names of all columns, for a file without a header.
        time: the clock's column, or "none" to ignore every clock.
        time_unit: what a numeric clock counts: a unit such as "min", or a duration.
        period: the time between rows of a log without a clock. With a clock and no model, the
            period to resample to.
        start, stop: the part to keep, from the log's first row, both included.
        run_column: a column whose value changes from one run to the next.
        decimal: "." or ",".
        date_order: "dmy" or "mdy".
        sheet: the sheet of a workbook.
        encoding: that of a text file which is not UTF-8.
    """

    columns: Mapping[str, str] | None
    constants: Mapping[str, float] | None
    names: Sequence[str] | None
    time: str | None
    time_unit: str | None
    period: float | str | None
    start: float | str | None
    stop: float | str | None
    run_column: str | None
    decimal: str | None
    date_order: str | None
    sheet: str | None
    encoding: str | None


@dataclass(frozen=True)
class Options:
    """`LogOptions` with defaults filled in and durations in seconds."""

    columns: Mapping[str, str] = field(default_factory=dict)
    constants: Mapping[str, float] = field(default_factory=dict)
    names: Sequence[str] = ()
    time: str | None = None
    time_unit: float | None = None
    period: float | None = None
    start: float = 0.0
    stop: float = math.inf
    run_column: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    sheet: str | None = None
    encoding: str = "utf-8-sig"

    def __post_init__(self) -> None:
        if self.period == 0 or self.time_unit == 0:
            raise InputError("--period and --time-unit must be longer than zero")
        if self.start >= self.stop:
            raise InputError("--stop must be later than --start")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal is '.' or ',', not {self.decimal!r}")
        if self.date_order not in (None, "dmy", "mdy"):
            raise InputError(f"--date-order is dmy or mdy, not {self.date_order!r}")
        try:
            "".encode(self.encoding)
        except LookupError:
            raise InputError(f"--encoding {self.encoding} is unknown: try cp1252") from None


def given(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that say something."""
    if unknown := options.keys() - LogOptions.__annotations__.keys():
        known = ", ".join(LogOptions.__annotations__)
        raise TypeError(f"{min(unknown)!r} is not an option for logs, which are: {known}")
    return {
        name: value
        for name, value in options.items()
        if value is not None and not (hasattr(value, "__len__") and len(value) == 0)
    }


def checked(options: Mapping[str, Any]) -> Options:
    values = given(options)
    for name in values.keys() & {"period", "start", "stop"}:
        values[name] = parse_duration(values[name])
    if unit := values.get("time_unit"):
        values["time_unit"] = seconds_in(str(unit)) or parse_duration(unit)
    values["names"] = listed(values.get("names", ()))
    values["constants"] = finite_values(values.get("constants", {}), "--constant")
    return Options(**values)


def listed(names: Sequence[Any]) -> list[Any]:
    """Names as a list, also when they come as one text with commas."""
    return [name.strip() for name in names.split(",")] if isinstance(names, str) else list(names)


def finite_values(values: Mapping[str, Any], option: str) -> dict[str, float]:
    numbers = {}
    for name, value in values.items():
        try:
            numbers[name] = float(value)
        except (TypeError, ValueError):
            numbers[name] = math.nan
        if not math.isfinite(numbers[name]):
            raise InputError(f"{option} {name}={value}: give a number, such as {name}=0.5")
    return numbers
