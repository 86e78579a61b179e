"""The units that headers state, and durations as people type them."""

import math
import re
import unicodedata
from typing import NamedTuple

from sekf_transfer.errors import InputError


class Unit(NamedTuple):
    """A value in this unit is `value * scale + offset` in its quantity's base unit."""

    symbol: str
    quantity: str
    scale: float
    offset: float = 0.0


_SPELLINGS = {
    Unit("ns", "time", 1e-9): "ns nanosecond nanoseconds",
    Unit("μs", "time", 1e-6): "us μs usec micros microsecond microseconds",
    Unit("ms", "time", 1e-3): "ms msec millis millisecond milliseconds",
    Unit("s", "time", 1): "s sec secs second seconds",
    Unit("min", "time", 60): "min mins minute minutes",
    Unit("h", "time", 3600): "h hr hrs hour hours",
    Unit("d", "time", 86400): "d day days",
    Unit("°C", "temperature", 1): "c celsius centigrade",
    Unit("K", "temperature", 1, -273.15): "k kelvin",
    Unit("°F", "temperature", 5 / 9, -160 / 9): "f fahrenheit",
    Unit("%", "share", 0.01): "% pct percent 0-100 0-100%",
    Unit("fraction", "share", 1): "fraction 0-1",
    Unit("Pa", "pressure", 1): "pa",
    Unit("hPa", "pressure", 1e2): "hpa mbar",
    Unit("kPa", "pressure", 1e3): "kpa",
    Unit("bar", "pressure", 1e5): "bar",
    Unit("psi", "pressure", 6894.757293168): "psi",
    Unit("W", "power", 1): "w watt watts",
    Unit("kW", "power", 1e3): "kw",
}
_UNITS = {word: unit for unit, words in _SPELLINGS.items() for word in words.split()}
# U+FFFD is what remains of a degree sign that was saved in a legacy encoding.
_DEGREES = re.compile(r"^(?:degrees?|deg\.?|[°o\ufffd])_?(?=[cfk])")
_TERM = r"(\d+\.?\d*(?:e[-+]?\d+)?|\.\d+)\s*([^\W\d]*)\s*"


def find_unit(text: str) -> Unit | None:
    """The unit that `text` spells, if it is one that can be converted."""
    word = "".join(unicodedata.normalize("NFKC", text).casefold().split())
    return _UNITS.get(_DEGREES.sub("", word))


def symbol(unit: str) -> str:
    """The usual spelling of a unit, if there is one."""
    return found.symbol if (found := find_unit(unit)) else unit


def conversion(stated: str, wanted: str) -> tuple[float, float] | None:
    """(a, b) such that `a * value + b` is in the wanted unit, or None if that is not known."""
    if not stated or not wanted or stated.split() == wanted.split():
        return 1.0, 0.0
    source, target = find_unit(stated), find_unit(wanted)
    if source is None or target is None or source.quantity != target.quantity:
        return None
    return source.scale / target.scale, (source.offset - target.offset) / target.scale


def seconds_in(unit: str) -> float | None:
    """The length of a unit of time, or None for any other text."""
    found = find_unit(unit)
    return found.scale if found and found.quantity == "time" else None


def parse_duration(duration: str | float) -> float:
    """Seconds in `24h`, `30 min`, `1h30min` or `1:30:00`. A bare number is seconds already."""
    text = str(duration).strip().casefold()
    if clock := re.fullmatch(r"(\d+):(\d\d):(\d\d(?:\.\d+)?)", text):
        text = "{}h{}min{}s".format(*clock.groups())
    terms = re.findall(_TERM, text) if re.fullmatch(f"(?>{_TERM})+", text) else []
    spelled = {"m": "min", "": "s" if len(terms) == 1 else ""}
    seconds = sum(
        float(number) * (seconds_in(spelled.get(unit, unit)) or math.nan) for number, unit in terms
    )
    if not terms or not math.isfinite(seconds):
        raise InputError(f"{duration!r} is not a duration: write it like 90s, 30min, 1.5h or 2d")
    return seconds


def format_duration(seconds: float) -> str:
    """A duration for people to read, to four digits."""
    for symbol, size, smallest in (("d", 86400, 3), ("h", 3600, 1), ("min", 60, 2)):
        if seconds >= smallest * size:
            return f"{seconds / size:.4g} {symbol}"
    return f"{seconds:.4g} s"
