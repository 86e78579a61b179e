"""Open a path, a pipe or a DataFrame as a table."""

import io
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import IO

import pandas as pd

from sekf_transfer.data import Column
from sekf_transfer.errors import InputError
from sekf_transfer.logs import table as limits
from sekf_transfer.logs.header import split_unit
from sekf_transfer.logs.log import TableSource
from sekf_transfer.logs.options import Options
from sekf_transfer.logs.table import Table, refuse_beyond_limit
from sekf_transfer.logs.text import HEAD_LINES, text_table, whole_lines

BLOCK_BYTES = {"whole": 1 << 22, "stream": 1 << 16}
_COUNTED_BYTES = 1 << 20


@contextmanager
def open_table(source: TableSource, options: Options, *, stream: bool = False) -> Iterator[Table]:
    """The table in `source`. A stream is read in small blocks, and may be of any length."""
    size = BLOCK_BYTES["stream" if stream else "whole"]
    with ExitStack() as stack:
        if isinstance(source, pd.DataFrame):
            table = _frame_table("DataFrame", source, options)
        elif isinstance(source, str) and source == "-":
            table = _file_table("standard input", sys.stdin.buffer, options, size)
        elif isinstance(source, str | os.PathLike):
            table = _path_table(Path(source), options, stack, stream=stream)
        elif hasattr(source, "read") and not isinstance(source, io.TextIOBase):
            table = _file_table(str(getattr(source, "name", "stream")), source, options, size)
        else:
            kind = type(source).__name__
            raise InputError(f"a log is a path, a DataFrame or a binary file, not {kind}")
        _name_columns(table, options.names)
        yield table


def is_pipe(source: TableSource) -> bool:
    """Whether a source can be read only once."""
    if isinstance(source, str | os.PathLike):
        return not Path(source).is_file()
    return not isinstance(source, pd.DataFrame)


def _file_table(name: str, file: IO[bytes], options: Options, size: int) -> Table:
    return text_table(name, whole_lines(name, file, options.encoding, size), options)


def _path_table(path: Path, options: Options, stack: ExitStack, *, stream: bool) -> Table:
    name, suffix = str(path), path.suffix.lower()
    try:
        file = stack.enter_context(path.open("rb"))
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}; give the path of a log file") from error
    if suffix in (".xls", ".xlsb", ".ods"):
        raise InputError(f"{name}: {suffix} workbooks cannot be read; save it as xlsx or CSV")
    if suffix in (".xlsx", ".xlsm"):
        from sekf_transfer.logs.workbook import sheet_text

        table = text_table(name, stack.enter_context(sheet_text(path, options.sheet)), options)
        table.row_word = "row"
        return table
    if suffix in (".parquet", ".pq"):
        return _frame_table(name, _read_parquet(name, file), options)
    lines = None
    if path.is_file():
        if stream:
            lines = sum(_lines_by_block(file))
        else:
            _refuse_long_text(name, file, path.stat().st_size)
        file.seek(0)
    table = _file_table(name, file, options, BLOCK_BYTES["stream" if stream else "whole"])
    table.last_row = lines
    return table


def _lines_by_block(file: IO[bytes]) -> Iterator[int]:
    while block := file.read(_COUNTED_BYTES):
        yield block.count(b"\n")


def _refuse_long_text(name: str, file: IO[bytes], size: int) -> None:
    """Count the lines before parsing any, if the first ones suggest that there are too many."""
    totals = accumulate(_lines_by_block(file))
    if 2 * next(totals, 0) * size > limits.MAX_ROWS * min(size, _COUNTED_BYTES):
        for lines in totals:
            refuse_beyond_limit(name, lines - HEAD_LINES)


def _read_parquet(name: str, file: IO[bytes]) -> pd.DataFrame:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        parquet = pq.ParquetFile(file)
        refuse_beyond_limit(name, parquet.metadata.num_rows)
        return parquet.read().to_pandas()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{name}: not a whole Parquet file; export it again") from error


def _frame_table(name: str, frame: pd.DataFrame, options: Options) -> Table:
    if frame.empty:
        raise InputError(f"{name}: empty; a log has one row for each time")
    named = not pd.api.types.is_integer_dtype(frame.columns)
    labels = [" ".join(map(str, c)) if isinstance(c, tuple) else str(c) for c in frame.columns]
    series = [frame.iloc[:, at] for at in range(len(labels))]
    for level, label in enumerate(frame.index.names):
        values = frame.index.get_level_values(level)
        if isinstance(values, pd.PeriodIndex):
            values = values.to_timestamp()
        if (label is not None or values.dtype.kind in "mM") and str(label) not in labels:
            labels.append("index" if label is None else str(label))
            series.append(values.to_series())

    def blocks(positions: Sequence[int]) -> Iterator[pd.DataFrame]:
        for first in range(0, len(frame), 1 << 17):
            block = pd.DataFrame(
                {at: series[at].array[first : first + (1 << 17)] for at in positions}
            )
            yield block.set_axis(block.index + first + 1)

    header = [Column(label, split_unit(label)[1]) for label in labels]
    examples = [[str(cell) for cell in cells.iloc[:HEAD_LINES].dropna()] for cells in series]
    return Table(
        name, header, examples, blocks, named=named, decimal=options.decimal, last_row=len(frame)
    )


def _name_columns(table: Table, names: Sequence[str]) -> None:
    """Apply the user's names, and call a column without any by its position."""
    used = max((at + 1 for at, cells in enumerate(table.examples) if cells), default=0)
    if names and not used <= len(names) <= len(table.header):
        raise table.error(f"has {used} columns, but --names gives {len(names)}; name each one")
    for at, name in enumerate(names):
        table.header[at] = Column(name, split_unit(name)[1] or table.header[at].unit)
    table.named |= bool(names)
    for at, column in enumerate(table.header):
        if not column.name:
            table.header[at] = replace(column, name=f"column {at + 1}")
