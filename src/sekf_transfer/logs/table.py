"""A table of cells, whatever it came from, and the record of what was wrong with it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import SupportsInt

import pandas as pd

from sekf_transfer.data import Array, Column
from sekf_transfer.errors import InputError

MAX_ROWS = 40_000_000


@dataclass
class Fault:
    """One kind of damage: how often it occurred, and where first."""

    first: str
    count: int = 0


@dataclass
class Table:
    """Cells under a header.

    Attributes:
        header: a Column for each position, with the name as written and the unit that it states.
        examples: for each position, the first cells that hold something, as text.
        blocks: given positions, yields their cells, labelled by position and indexed by row
            number. It can be used once.
        row_word: what the user calls a row, in messages.
        named: whether the header is more than "column 1", "column 2" and so on.
        decimal: the decimal mark, if known.
        last_row: its number, where that is known before reading.
        notify: told of whatever is assumed or left out.
        progress: told by a stream of each row's number, and of `last_row`.
    """

    name: str
    header: list[Column]
    examples: list[list[str]]
    blocks: Callable[[Sequence[int]], Iterator[pd.DataFrame]]
    row_word: str = "row"
    named: bool = True
    decimal: str | None = None
    last_row: int | None = None
    notify: Callable[[str], object] = lambda note: None
    progress: Callable[[int, int], None] | None = None
    faults: dict[str, Fault] = field(default_factory=dict)

    def note(self, text: str) -> None:
        self.notify(f"{self.name}: {text}")

    def error(self, text: str) -> InputError:
        return InputError(f"{self.name}: {text}")

    def record(self, what: str, rows: Array, cell: object = None) -> None:
        """Count the rows with a fault. `cell` is the first one's content."""
        if len(rows):
            first = f"{self.row_word} {rows[0]}" + ("" if cell is None else f": {quoted(cell)}")
            self.faults.setdefault(what, Fault(first)).count += len(rows)

    def list_columns(self) -> str:
        names = [quoted(column.name) for column in self.header]
        more = f" and {len(names) - 30} more" if len(names) > 30 else ""
        return ", ".join(names[:30]) + more


def fate(fault: str) -> str:
    """What becomes of the rows with a fault: one bad cell does not spoil the others."""
    return "taken as missing" if fault.startswith("where") else "left out"


def quoted(cell: object) -> str:
    """A user's text on one short line."""
    text = str(cell)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def counted(count: SupportsInt, noun: str) -> str:
    return f"{int(count):,} {noun}{'' if count == 1 else 's'}"


def refuse_beyond_limit(name: str, rows: float, noun: str = "rows") -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{name}: more than {MAX_ROWS:,} {noun}, which is the limit; use a part")
