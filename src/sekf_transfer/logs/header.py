"""Find the table in the first lines of a file: its separator, its names, its units, its rows."""

import csv
import re
from collections.abc import Sequence
from statistics import median_high
from typing import NamedTuple

from sekf_transfer.data import Column
from sekf_transfer.logs.numbers import is_nothing, is_number, plain
from sekf_transfer.logs.stamps import kind_of
from sekf_transfer.logs.units import find_unit, seconds_in

SEPARATORS = "\t;|, "
TIME_NAMES = {
    *("t", "time", "times", "timestamp", "datetime", "clock", "epoch", "unixtime"),
    *("elapsed", "elapsedtime", "timeelapsed", "zeit", "temps", "tiempo", "tempo", "tijd"),
}
_BRACKETED = re.compile(r"(.*?)\s*(?:\(([^()]*)\)|\[([^\[\]]*)\]|\{([^{}]*)\})")
_SUFFIXED = re.compile(r"(.+?)(?: in |[\s_/,]+|(?=[°%]))((?:deg\w* |°)?[^\s_/,]+)")

Cells = list[str]


class Head(NamedTuple):
    """The top of a table.

    Attributes:
        header: a Column for each position, named as in the file; empty if there is no header.
        start: the number of lines above the first row of data.
        rows: the first rows of data.
    """

    separator: str
    header: list[Column]
    start: int
    rows: list[Cells]


def key(name: str) -> str:
    """What remains of a name without letter case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", plain(name).casefold()) or name


def split_unit(label: str) -> tuple[str, str]:
    """`T1 (K)`, `T1 [K]`, `T1/K` and `T1_K` give (T1, K). Only brackets take any unit."""
    label = plain(label)
    if len(label) > 200:
        return label, ""
    if (match := _BRACKETED.fullmatch(label)) and match[1]:
        return match[1], (match[2] or match[3] or match[4] or "").strip()
    if (match := _SUFFIXED.fullmatch(label)) and _is_unit_of(match[1], match[2]):
        return match[1], match[2]
    return label, ""


def _is_unit_of(stem: str, suffix: str) -> bool:
    """Whether a name ends in a unit, unlike T_min, or the coolant's T_c and the feed's T_f."""
    if seconds_in(suffix):
        return key(stem) in TIME_NAMES and stem != "T"
    if len(suffix) == 1 and suffix.islower() and not re.match(r"(?i)te?mp|tc?\d", stem):
        return False
    return find_unit(suffix) is not None


def find_head(lines: Sequence[str]) -> Head | None:
    """The table that starts in `lines`, or None if they hold no row of values."""
    lines = _with_cells_unwrapped(lines)
    grids = {separator: [_split(line, separator) for line in lines] for separator in SEPARATORS}
    separator = max(SEPARATORS, key=lambda separator: _evidence(grids[separator], separator))
    grid = grids[separator]
    counts = [
        0 if is_comment(line) else _count_values(row) for line, row in zip(lines, grid, strict=True)
    ]
    data = [index for index, count in enumerate(counts) if count]
    if not data:
        return None
    # Titles and export details are narrower than the table; an index column may have no name.
    width = median_high(_count_filled(grid[index]) for index in data)
    least = max(width - 1, min(width, 2))
    wide = [index for index, row in enumerate(grid[: data[-1]]) if _count_filled(row) >= least]
    usual = median_high(counts[index] for index in data)
    top = _top_of_header(counts, wide, usual)
    if top is None:
        start, header = next(index for index in data if counts[index] * 2 > usual), []
    else:
        start = _first_row(grid, [index for index in data if index > top])
        above = [grid[index] for index in range(top, start) if index == top or not counts[index]]
        header = _header(above, least)
    return Head(separator, header, start, [grid[index] for index in data if index >= start])


def _top_of_header(counts: list[int], wide: list[int], usual: int) -> int | None:
    """The first of the wide rows of words that the table's rows follow.

    `counts` has the number of values in each row, and `usual` that of a row of the table.
    """
    full = [index for index, count in enumerate(counts) if count >= usual]
    if words := [index for index in wide if not counts[index] and index < full[0]]:
        return next(index for index in words if not any(counts[index : words[-1]]))
    # Some names are numbers, or a few export details look like rows.
    end = full[3] if len(full) > 3 else len(counts)
    return next((index for index in wide if counts[index] * 2 < usual and index < end), None)


def is_comment(line: str) -> bool:
    """A remark or a code fence, but not a spreadsheet's #N/A or #DIV/0! in the first column."""
    return re.match(r"```|#(?!N/A|[A-Z/0]+[!?])", line) is not None


def _with_cells_unwrapped(lines: Sequence[str]) -> list[str]:
    """Join the lines of a quoted cell, and leave blank ones so that the others stay in place."""
    joined = list(lines)
    unpaired = [at for at, line in enumerate(lines) if line.count('"') % 2]
    for first, last in reversed(list(zip(unpaired[::2], unpaired[1::2], strict=False))):
        if re.search(r'(^|[\t;|,])"[^"]*$', lines[first]):
            joined[first : last + 1] = [" ".join(joined[first : last + 1]), *[""] * (last - first)]
    return joined


def _split(line: str, separator: str) -> Cells:
    line = line.lstrip("#% ") if is_comment(line) or line.startswith("% ") else line
    if separator == " ":
        line = re.sub(r"\s+(?=[(\[])", "\xa0", line.strip()).replace("\t", " ")
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []
    return [cell.strip() for cell in cells]


def _is_value(cell: str) -> bool:
    return is_number(cell) or kind_of(cell) is not None


def _count_values(row: Cells) -> int:
    return sum(map(_is_value, row))


def _count_filled(row: Cells) -> int:
    return sum(map(bool, row))


def _evidence(grid: list[Cells], separator: str) -> float:
    """How many digits end up in cells that are values. Spaces also occur inside cells."""
    rows = (row for row in grid[-20:] if len(row) > 1 or separator == ",")
    cells = (cell for row in rows for cell in row if _is_value(cell))
    return sum(map(str.isdigit, "".join(cells))) * (0.8 if separator == " " else 1)


def _first_row(grid: list[Cells], data: list[int]) -> int:
    """The first row with values, passing over export details, which have words in their place."""
    last = grid[data[-1]]
    for index in data:
        pairs = zip(grid[index], last, strict=False)
        words = sum(_is_value(b) and not (_is_value(a) or is_nothing(a)) for a, b in pairs)
        if words < _count_values(grid[index]):
            return index
    return data[0]


def _header(rows: list[Cells], least: int) -> list[Column]:
    """Names from the lowest full row of words, units from below it, aliases from the others."""
    rows = [row for row in rows if any(re.search(r"[\w%°]", cell) for cell in row)] or rows
    at = next((at for at in range(1, len(rows)) if _are_units(rows[at])), len(rows))
    rows, units = rows[:at], rows[at] if at < len(rows) else []
    rows = [row for row in rows if _count_filled(row) >= least] or rows
    header = []
    for position, label in enumerate(rows[-1]):
        stated = "".join(units[position : position + 1]).strip("()[] ")
        unit = split_unit(label)[1] if is_nothing(stated) else stated
        others = (cell for row in rows[:-1] for cell in row[position : position + 1] if cell)
        header.append(Column(label, unit, tuple(others)))
    return header


def _are_units(row: Cells) -> bool:
    cells = [cell for cell in row if cell]
    marked = sum(bool(find_unit(cell) or re.match(r"[-(\[°%]|\w{1,4}/\w", cell)) for cell in cells)
    repeats = len(set(cells)) < len(cells) and not any(split_unit(cell)[1] for cell in cells)
    return 2 * marked >= len(cells) or (repeats and max(map(len, cells)) < 6 and marked > 0)
