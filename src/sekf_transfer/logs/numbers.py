"""Numbers as they are written in cells: either decimal mark, thousands, words for nothing."""

import math
import re
import unicodedata
from collections.abc import Iterable

import numpy as np
import pandas as pd

from sekf_transfer.data import Array
from sekf_transfer.logs.units import conversion

OVERLOAD = 1e30  # Instruments write 9.9e37, or the largest float32, for a failed reading.

_WHOLE = r"(?:[1-9]\d{0,2}(?:[.,' ]\d{3})+|\d+)"
_NUMBER = re.compile(rf"[-+]?(?:{_WHOLE}(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?")
_WITH_UNIT = re.compile(rf"({_NUMBER.pattern}) ?(%|°[CF]|[^\W\d]+)?")
_SIMPLE = re.compile(r"-?[0-9]+\.?[0-9]*")
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_NOTHING = re.compile(r"|[-–—?.]+|n/?a|[-+]?(nan|inf|infinity)|null|none|nat|bad|#.*", re.I)
_SWITCH = {"true": 1.0, "on": 1.0, "false": 0.0, "off": 0.0}


class AmbiguousNumberError(ValueError):
    """A cell such as 1,234 where nothing shows which mark is the decimal one."""


def plain(cell: str) -> str:
    """A cell without padding, and with the ASCII forms of its digits, signs and spaces."""
    return unicodedata.normalize("NFKC", cell).replace("−", "-").replace("’", "'").strip()


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(plain(cell).removesuffix("%").rstrip()) is not None


def is_nothing(cell: str) -> bool:
    return _NOTHING.fullmatch(cell.strip()) is not None


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark, if some cells prove one and none proves the other."""
    numbers = (match[1] for cell in cells if (match := _WITH_UNIT.fullmatch(plain(cell))))
    marks = {_own_mark(number) for number in numbers} - {None}
    return marks.pop() if len(marks) == 1 else None


def _own_mark(number: str) -> str | None:
    marks = re.findall("[.,]", number)
    if not marks or _EITHER_WAY.fullmatch(number):
        return None
    if marks.count(marks[-1]) > 1:
        return "." if marks[-1] == "," else ","
    return marks[-1]


def to_numbers(
    cells: pd.Series, *, decimal: str | None, unit: str = "", certain: bool = False
) -> tuple[Array, Array]:
    """A column's values, NaN where there is none, and which cells could not be understood.

    Args:
        decimal: the file's decimal mark. Unless it is `certain`, the column's own overrules it.
        unit: the column's unit, which cells may repeat after the number.
    """
    if pd.api.types.is_numeric_dtype(cells) and not (unit and cells.dtype.kind == "b"):
        values = cells.to_numpy(np.float64, na_value=np.nan)
        return np.where(np.abs(values) < OVERLOAD, values, np.nan), np.zeros(len(cells), bool)
    codes, uniques = pd.factorize(cells)
    distinct = uniques.tolist()
    texts = [cell for cell in distinct if isinstance(cell, str)]
    if not certain and (decimal == "," or "," in "".join(texts)):
        decimal = decimal_mark(texts) or decimal
    # An empty cell has code -1, and so takes the last entry.
    values = np.array([*(_to_number(cell, decimal, unit) for cell in distinct), math.nan])[codes]
    unreadable = np.isinf(values)
    values[np.abs(values) >= OVERLOAD] = np.nan
    return values, unreadable


def _to_number(cell: object, decimal: str | None, unit: str) -> float:
    """NaN for a cell that says there is no value, infinity for one that makes no sense."""
    text = str(cell)
    if decimal != "," and _SIMPLE.fullmatch(text):
        return float(text)
    text = plain(text)
    match = _WITH_UNIT.fullmatch(text)
    if match is None:
        if is_nothing(text):
            return math.nan
        return math.inf if unit else _SWITCH.get(text.casefold(), math.inf)
    number, suffix = match.groups()
    if suffix and (conversion(suffix, unit or "%") != (1, 0)):
        return math.inf
    mark = _own_mark(number) or decimal if isinstance(cell, str) else "."
    if mark is None and "," in number:
        raise AmbiguousNumberError(cell)
    grouping = "[.' ]" if mark == "," else "[,' ]"
    try:
        return float(re.sub(grouping, "", number).replace(",", "."))
    except ValueError:
        return math.inf
