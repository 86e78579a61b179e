"""A sheet of an xlsx workbook as the text that it shows, for the reader of delimited text."""

import datetime
import re
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import openpyxl

from sekf_transfer.errors import InputError
from sekf_transfer.logs.header import find_head
from sekf_transfer.logs.table import quoted
from sekf_transfer.logs.text import HEAD_LINES


@contextmanager
def sheet_text(path: Path, name: str | None) -> Iterator[Iterator[str]]:
    """Pieces of tab-separated text from the named sheet, or from the only one with a table."""
    try:
        # openpyxl warns of styles and extensions, which have no bearing on the values.
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(path, read_only=True, data_only=True)
    except (BadZipFile, KeyError, SyntaxError) as error:
        raise InputError(f"{path}: not a whole xlsx workbook; save it again") from error
    with closing(book):
        if name is None:
            sheets = [sheet for sheet in book.worksheets if _has_table(sheet)]
        else:
            sheets = [sheet for sheet in book.worksheets if sheet.title.lower() == name.lower()]
        if len(sheets) != 1 and (name or len(book.worksheets) != 1):
            titles = ", ".join(quoted(sheet.title) for sheet in book.worksheets)
            raise InputError(f"{path}: choose one of its sheets with --sheet: {titles}")
        lines = _lines((sheets or book.worksheets)[0])
        yield iter(lambda: "".join(islice(lines, 10_000)), "")


def _has_table(sheet: Any) -> bool:
    head = find_head([line.rstrip("\n") for line in islice(_lines(sheet), HEAD_LINES)])
    return head is not None and sum(len(row) > 1 and all(row[:2]) for row in head.rows) > 2


def _lines(sheet: Any) -> Iterator[str]:
    sheet.reset_dimensions()  # Some programs record a wrong size.
    width = 0
    for row in sheet.iter_rows():
        width = max(width, len(row))
        yield "\t".join([*map(_shown, row), *[""] * (width - len(row))]) + "\n"


def _shown(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return '"{}"'.format(" ".join(value.split()).replace('"', '""'))
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    if isinstance(value, datetime.datetime) and "h" not in cell.number_format.lower():
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, int | float) and "%" in re.sub(r'".*?"|\\.', "", cell.number_format):
        return f"{value * 100:.15g}%"
    # The exponent proves that the point in 1.234 is a decimal one.
    return f"{value:.16e}" if isinstance(value, float) else str(value)
