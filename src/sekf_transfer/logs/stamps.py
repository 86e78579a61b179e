"""Dates and times of day as seconds. The readers remember what earlier blocks of rows showed."""

import re
import warnings
from collections.abc import Callable
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sekf_transfer.data import Array

Kind = Literal["stamp", "date", "time"]
DAY = 86400.0

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    rf"(?:[a-z]+,? )?(?:\d{{1,4}}([-/.])\d\d?\1\d{{1,4}}"
    rf"|(?:\d\d?[-. ]*{_MONTH}|{_MONTH}\.? +\d\d?)(?:[-., ]*\d{{2,4}})?"
    rf"|\d{{4}}[- ]{_MONTH}[- ]\d\d?)",
    re.IGNORECASE,
)
_YEAR_LAST = re.compile(r"\b(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)\b")
_ISO = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[-+]\d\d:?\d\d)?")
_COMPACT = re.compile(r"^(20\d\d[01]\d[0-3]\d)[T_ -]?([0-2]\d[0-5]\d[0-5]\d)(?=$|\.\d+$|Z$)")
_TIME = (
    r"(?i)^\s*(?P<date>.*?)[\sT,_]*(?P<hours>\d+):(?P<minutes>\d\d?)(?::(?P<seconds>\d\d?))?"
    r"(?:[.,:](?P<fraction>\d+))?\s*(?P<half>[ap]m)?\s*"
    r"(?P<zone>[a-z]{0,5} ?(?:[-+]\d\d?:?\d{0,2}|\d{4})?)\s*$"
)


class AmbiguousStampError(ValueError):
    """The cells can be read in two ways. The message gives both, and the option that decides."""


def kind_of(cell: str) -> Kind | None:
    """Whether a cell holds a date, a time of day (or h:mm:ss elapsed), or both."""
    cell = cell.strip()
    if _COMPACT.match(cell):
        return "stamp"
    time = re.match(_TIME, cell) if ":" in cell and len(cell) < 80 else None
    if _DATE.fullmatch(time["date"] if time else cell):
        return "stamp" if time else "date"
    return "time" if time and re.fullmatch(r"(\d+ days?)?", time["date"]) else None


def stamp_reader(
    example: str, *, date_order: str | None, unit: float | None
) -> Callable[[pd.Series], Array]:
    """A function from cells like `example` to seconds since some fixed moment, NaN if unreadable.

    `unit` is the length of the last field of a time such as 12:30.
    """
    if _ISO.fullmatch(example.strip()):
        return _IsoStamps()
    if _COMPACT.match(example.strip()):
        read = _IsoStamps()
        return lambda cells: read(
            cells.astype("string").str.replace(_COMPACT, r"\1T\2", regex=True)
        )
    return _Times(example, unit) if kind_of(example) == "time" else _Stamps(date_order)


class _IsoStamps:
    def __init__(self) -> None:
        self.origin: pd.Timestamp | None = None

    def __call__(self, cells: pd.Series) -> Array:
        if not pd.api.types.is_datetime64_any_dtype(cells):
            cells = cells.astype("string").str.strip()
        stamps = pd.to_datetime(cells, format="ISO8601", utc=True, errors="coerce", cache=False)
        if stamps.isna().all():
            return np.full(len(cells), np.nan)
        self.origin = self.origin or stamps.dropna().iloc[0]
        return ((stamps - self.origin) / pd.Timedelta(seconds=1)).to_numpy(np.float64)


def _fields(cells: pd.Series) -> tuple[pd.Series, Array]:
    """Each cell's text without its time (date@zone), and that time in seconds."""
    parts = pc.extract_regex(pa.array(cells.astype("string"), pa.string()), _TIME)

    def number(name: str, prefix: str = "0") -> Array:
        digits = pc.binary_join_element_wise(prefix, pc.struct_field(parts, name), "")
        return pc.cast(digits, pa.float64()).to_numpy(zero_copy_only=False)

    half = pc.utf8_lower(pc.struct_field(parts, "half")).to_numpy(zero_copy_only=False)
    hours = number("hours")
    hours = np.where(half == "", hours, hours % 12 + 12 * (half == "pm"))
    seconds = 3600 * hours + 60 * number("minutes") + number("seconds")
    rest = pc.binary_join_element_wise(*(pc.struct_field(parts, n) for n in ("date", "zone")), "@")
    if (fraction := number("fraction", "0.")).any():
        # In 03:12.5 the fraction belongs to the second field.
        short = pc.equal(pc.struct_field(parts, "seconds"), "").fill_null(False)
        seconds += fraction * np.where(short.to_numpy(zero_copy_only=False), 60, 1)
    return rest.to_pandas(), seconds


class _Times:
    """Times without a date, which start again from zero at midnight, or on the hour."""

    def __init__(self, example: str, unit: float | None) -> None:
        time = re.match(_TIME, example)
        assert time is not None
        self.example, self.previous, self.turns = example, np.nan, 0
        self.unit = 60 if time["seconds"] or time["half"] else 1 if time["fraction"] else unit

    def __call__(self, cells: pd.Series) -> Array:
        if pd.api.types.is_timedelta64_dtype(cells):
            return cells.to_numpy() / np.timedelta64(1, "s")
        if self.unit not in (1, 60):
            raise AmbiguousStampError(
                f"{self.example!r} may be hours:minutes or minutes:seconds; "
                "give --time-unit min or --time-unit s"
            )
        rest, seconds = _fields(cells)
        seconds += DAY * rest.str.extract(r"^(\d+) day")[0].astype(float).fillna(0).to_numpy()
        known = np.flatnonzero(np.isfinite(seconds))
        if len(known):
            series = np.r_[self.previous, seconds[known]]
            turn = DAY if self.unit == 60 else 60 * 3600  # minutes were read as hours
            turns = self.turns + np.cumsum((np.diff(series) < -turn / 2) & (series[:-1] < turn))
            self.previous, self.turns = series[-1], turns[-1]
            seconds[known] += turn * turns
        return seconds * self.unit / 60


class _Stamps:
    """Any date with or without a time. Each distinct date is parsed once.

    The order of day and month only matters once the date changes. By then a day above 12 may
    have settled it; if not, a log that runs through midnight does.
    """

    def __init__(self, date_order: str | None) -> None:
        self.orders = [date_order] if date_order else ["dmy", "mdy"]
        self.first: str | None = None

    def __call__(self, cells: pd.Series) -> Array:
        text = cells.astype("string").str.strip()
        timed = text.str.contains(":", regex=False).fillna(True)
        rest, seconds = _fields(text.where(timed, text + " 0:00"))
        codes, dates = pd.factorize(rest)
        midnights = [{order: _midnight(date, order) for order in self.orders} for date in dates]
        for readings in midnights:
            self.orders = [o for o in self.orders if np.isfinite(readings[o])] or self.orders
        days = [self._since_first(date, timed=bool(timed.any())) for date in dates]
        return np.array([*days, np.nan])[codes] + seconds

    def _since_first(self, date: str, *, timed: bool) -> float:
        if np.isnan(_midnight(date, self.orders[0])):
            return np.nan
        self.first = self.first or date
        spans = {o: _midnight(date, o) - _midnight(self.first, o) for o in self.orders}
        if len(set(spans.values())) > 1:
            self.orders = [order for order in spans if timed and abs(spans[order]) == DAY]
            if not self.orders:
                raise AmbiguousStampError(
                    f"{date.partition('@')[0]!r} may have the day or the month first; "
                    "give --date-order dmy or --date-order mdy"
                )
        return spans[self.orders[0]]


def _midnight(date_and_zone: str, order: str) -> float:
    """Seconds since 1970 at the start of a date, or NaN if it does not exist in this order."""
    date, _, zone = date_and_zone.partition("@")
    if not _DATE.fullmatch(date):
        return np.nan
    if parts := _YEAR_LAST.search(date):
        day, month = (parts[1], parts[2]) if order == "dmy" else (parts[2], parts[1])
        date = f"{('20' + parts[3])[-4:]}-{month:0>2}-{day:0>2}"
        if int(month) > 12:
            return np.nan
    # The name of a zone says nothing certain; an offset or a year after the time does.
    zone = re.sub("[A-Za-z]+", "", zone)
    try:
        with warnings.catch_warnings(action="ignore"):
            return pd.Timestamp(f"{date} 00:00:00 {zone}").timestamp()
    except ValueError:
        return np.nan
