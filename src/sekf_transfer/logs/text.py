"""Delimited text, in blocks of whatever has arrived, so that files and pipes are read alike."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import IO

import numpy as np
import pandas as pd

from sekf_transfer.data import Array, Column
from sekf_transfer.errors import InputError
from sekf_transfer.logs.header import Head, find_head, is_comment
from sekf_transfer.logs.numbers import decimal_mark, is_nothing, is_number
from sekf_transfer.logs.options import Options
from sekf_transfer.logs.table import Table

HEAD_LINES = 200
LONGEST_LINE = 1 << 20
TOO_WIDE = "with more cells than the header has names"


def whole_lines(name: str, file: IO[bytes], encoding: str, size: int) -> Iterator[str]:
    """Text in pieces that end with a line, waiting for no more bytes than that takes."""
    arrivals = iter(partial(getattr(file, "read1", file.read), size), b"")
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    rest = ""
    for text in codecs.iterdecode(arrivals, encoding, errors="replace"):
        # Python's csv module ends lines with CR CR LF on Windows, unless told not to.
        lines, end, rest = (rest + newlines.decode(text.replace("\r\r\n", "\n"))).rpartition("\n")
        if len(rest) > LONGEST_LINE:
            raise InputError(f"{name}: a line is longer than 1 MB, so this is not a table of text")
        if end:
            yield lines + end
    if rest := rest + newlines.decode("", final=True):
        yield rest


def text_table(name: str, pieces: Iterator[str], options: Options) -> Table:
    """The table in some text, of which only enough is read to see the first row."""
    head, text = _read_head(name, pieces, options)
    width = _width(head)
    columns = [[row[at] for row in head.rows if at < len(row)] for at in range(width)]
    examples = [[cell for cell in cells if not is_nothing(cell)] for cells in columns]

    def blocks(positions: Sequence[int]) -> Iterator[pd.DataFrame]:
        body = chain([text.split("\n", head.start)[-1]], pieces)
        return _blocks(table, body, head, positions)

    table = Table(
        name,
        (head.header + [Column("")] * width)[:width],
        examples,
        blocks,
        row_word="line",
        named=bool(head.header),
        decimal=options.decimal or _decimal(list(chain(*examples)), head.separator),
    )
    return table


def _decimal(cells: list[str], separator: str) -> str | None:
    """The mark that the cells prove, or else the comma that semicolons make room for."""
    marks = set("".join(filter(is_number, cells))) & {".", ","}
    return decimal_mark(cells) or ("," if separator == ";" and marks == {","} else None)


def _width(head: Head) -> int:
    """The header's width; without one, the usual width of a row less its empty last cells."""
    if head.header:
        return len(head.header)
    width = int(np.median([len(row) for row in head.rows]))
    while width > 1 and not any("".join(row[width - 1 : width]) for row in head.rows):
        width -= 1
    return width


def _read_head(name: str, pieces: Iterator[str], options: Options) -> tuple[Head, str]:
    text, head = "", None
    for piece in pieces:
        text += piece
        lines = text.split("\n", HEAD_LINES)[:HEAD_LINES]
        if "\0" in lines[0]:
            raise InputError(
                f"{name}: not UTF-8 text; save it as CSV UTF-8, xlsx or Parquet, "
                "or give --encoding, such as utf-16"
            )
        head = find_head(lines)
        if len(lines) == HEAD_LINES or (
            head and (head.header or _width(head) == len(options.names))
        ):
            break
    if head is None:
        problem = f"no row of numbers in its first {HEAD_LINES} lines" if text.strip() else "empty"
        raise InputError(f"{name}: {problem}; a log has a header and one row for each time")
    return head, text


def _blocks(
    table: Table, pieces: Iterable[str], head: Head, positions: Sequence[int]
) -> Iterator[pd.DataFrame]:
    line, text = head.start + 1, ""
    for piece in pieces:
        text += piece
        try:
            cells = _parse(table, text, head, positions, line)
        except pd.errors.ParserError:
            # A quoted cell goes on in the next piece.
            if len(text) - len(piece) > LONGEST_LINE:
                break
            continue
        line, text = line + text.count("\n"), ""
        if len(cells):
            yield cells
    if text:
        unpaired = (at for at, row in enumerate(text.split("\n")) if row.count('"') % 2)
        raise table.error(f"a quote on line {line + next(unpaired, 0)} is never closed; remove it")


def _parse(
    table: Table, text: str, head: Head, positions: Sequence[int], line: int
) -> pd.DataFrame:
    """The cells of some lines, indexed by line number, without the lines that are not rows."""
    width, separator = len(table.header), head.separator
    if "#" in text or "`" in text:
        text = re.sub(r"(?m)^[#`].*", lambda row: "" if is_comment(row[0]) else row[0], text)
    # One name more than there are columns, to notice the rows that spill over.
    names = separator.join(map(str, range(width + 1)))
    cells = pd.read_csv(
        io.BytesIO(f"{names}\n{text}".encode()),
        sep=r"\s+" if separator == " " else separator,
        usecols=[*positions, width],
        index_col=False,
        decimal=table.decimal or ".",
        skipinitialspace=True,
        skip_blank_lines=False,
        low_memory=False,
    )
    cells.columns = cells.columns.astype(int)
    cells.index = pd.RangeIndex(line, line + len(cells))
    spilled = cells[width].notna().to_numpy()
    del cells[width]
    table.record(TOO_WIDE, cells.index[spilled].to_numpy())
    blank, short = _stumps(cells, text, head)
    table.record("cut short", cells.index[short].to_numpy())
    dropped = spilled | blank | short
    return cells[~dropped] if dropped.any() else cells


def _stumps(cells: pd.DataFrame, text: str, head: Head) -> tuple[Array, Array]:
    """Which lines are blank, and which end early, perhaps in the middle of a number.

    A row of NaN is neither: it takes up a sample. Nor is a short row where rows often are.
    """
    blank, short = np.zeros((2, len(cells)), bool)
    suspects = cells.iloc[:, -1].isna().to_numpy(copy=True)
    suspects[-1:] |= not text.endswith("\n")
    if suspects.any() and len(lines := text.removesuffix("\n").split("\n")) == len(cells):
        usual = int(np.quantile([len(row) for row in head.rows], 0.25, method="lower"))
        needed = min(usual, int(cells.columns[-1]) + 2, len(head.header) or usual)
        for at in np.flatnonzero(suspects).tolist():
            blank[at] = not lines[at].strip(f'{head.separator}" \t\0\x1a')
            short[at] = len(lines[at].split(head.separator.strip(" ") or None)) < needed
    return blank, short & ~blank
