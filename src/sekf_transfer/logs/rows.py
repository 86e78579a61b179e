"""The wanted cells of a table as numbers, one block of rows at a time."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import pandas as pd

from sekf_transfer.data import Array, Column
from sekf_transfer.logs.clocks import Clock, column_kind, find_clocks
from sekf_transfer.logs.codes import ErrorCodes
from sekf_transfer.logs.columns import Signal, match_signals, require_column
from sekf_transfer.logs.header import key, split_unit
from sekf_transfer.logs.numbers import AmbiguousNumberError, to_numbers
from sekf_transfer.logs.options import Options
from sekf_transfer.logs.stamps import AmbiguousStampError
from sekf_transfer.logs.table import Table, quoted
from sekf_transfer.logs.units import symbol


class Rows(NamedTuple):
    """Rows as they were logged. Whatever is missing is NaN.

    Attributes:
        numbers: [n], each row's number in the file.
        clocks: [n, n_clocks], seconds.
        labels: [n], equal within a run; 0 throughout without a run column.
        values: [n, n_states + n_inputs], in the wanted units.
    """

    numbers: Array
    clocks: Array
    labels: Array
    values: Array

    def take(self, chosen: slice | Array) -> "Rows":
        return Rows(*(field[chosen] for field in self))


class RowReader:
    """Knows what each column of a table is for. Iterating over it reads the table.

    Without `states`, every numeric column that has no other role is a state.
    """

    def __init__(
        self,
        table: Table,
        states: Sequence[Column] | None,
        inputs: Sequence[Column],
        options: Options,
        optional: Collection[str] = (),
    ) -> None:
        self.table, self.options = table, options
        self.signals = match_signals(table, states or (), inputs, options, optional)
        taken = {signal.position for signal in self.signals}
        self.run_position = self._find_run_column(taken)
        self.clocks = find_clocks(table, options, taken | {self.run_position})
        self.positions = taken | {self.run_position}
        self.positions |= {at for clock in self.clocks for at in clock.positions}
        self.unasked = states is None
        if self.unasked:
            self.signals = self._numeric_columns() + self.signals
        self.n_states = len(self.signals) - len(inputs)
        self._label = np.uint64(0)

    def _find_run_column(self, taken: Collection[int | None]) -> int | None:
        if self.options.run_column:
            return require_column(self.table, self.options.run_column, "--run-column ")
        names = enumerate(key(column.name) for column in self.table.header)
        return next((at for at, name in names if name == "run" and at not in taken), None)

    def _numeric_columns(self) -> list[Signal]:
        signals = []
        stems = [split_unit(column.name)[0] for column in self.table.header]
        for at, column in enumerate(self.table.header):
            numeric = column_kind(self.table, at)[0] == "number" or not self.table.examples[at]
            if numeric and at not in self.positions:
                name = stems[at] if stems.count(stems[at]) == 1 else column.name
                signals.append(Signal(Column(name, symbol(column.unit)), at))
                self.positions.add(at)
        return signals

    def __iter__(self) -> Iterator[Rows]:
        codes = [ErrorCodes(is_state=at < self.n_states) for at in range(len(self.signals))]
        for cells in self.table.blocks(sorted(at for at in self.positions if at is not None)):
            cells = self._without_headers(cells)
            if len(cells):
                clocks = [self._seconds(cells, clock) for clock in self.clocks]
                values = [
                    self._values(cells, *pair) for pair in zip(self.signals, codes, strict=True)
                ]
                yield Rows(
                    cells.index.to_numpy(),
                    np.reshape(clocks, (-1, len(cells))).T,
                    self._labels(cells),
                    np.reshape(values, (-1, len(cells))).T,
                )

    def _without_headers(self, cells: pd.DataFrame) -> pd.DataFrame:
        """Drop the header where a logger wrote it again, unless it moved the columns."""
        names = [column.name for column in self.table.header]
        numeric = [signal.position for signal in self.signals if signal.position is not None]
        words = [at for at in numeric if not pd.api.types.is_numeric_dtype(cells[at])]
        if not words:
            return cells
        repeated = cells[words].isin(names).any(axis=1)
        for number, row in cells.loc[repeated, words].iterrows():
            if any(row[at] in names and row[at] != names[at] for at in words):
                raise self.table.error(
                    f"{self.table.row_word} {number} starts a table with other columns; "
                    "put each table in its own file"
                )
        return cells[~repeated]

    def _seconds(self, cells: pd.DataFrame, clock: Clock) -> Array:
        column = cells[clock.positions[0]]
        for position in clock.positions[1:]:
            column = column.astype("string") + " " + cells[position].astype("string")
        with self._explained(column, clock.name):
            try:
                return clock.read(column)
            except AmbiguousStampError:
                if clock is self.clocks[0]:
                    raise
                return np.full(len(cells), np.nan)  # There is a better clock.

    def _values(self, cells: pd.DataFrame, signal: Signal, codes: ErrorCodes) -> Array:
        if signal.position is None:
            return np.full(len(cells), signal.offset)
        column, found = cells[signal.position], self.table.header[signal.position]
        with self._explained(column, quoted(found.name)):
            values, unreadable = to_numbers(
                column,
                decimal=self.table.decimal,
                unit=found.unit or signal.column.unit,
                certain=self.options.decimal is not None,
            )
        if unreadable.any():
            what = f"where {quoted(found.name)} is not a number"
            self.table.record(what, cells.index[unreadable].to_numpy(), column[unreadable].iloc[0])
        if (failed := codes.find(values)).any():
            what = f"where {quoted(found.name)} is an error code"
            self.table.record(what, cells.index[failed].to_numpy(), f"{values[failed][0]:.8g}")
            values[failed] = np.nan
        return values * signal.scale + signal.offset

    def _labels(self, cells: pd.DataFrame) -> Array:
        """A hash of each row's run label. An empty cell continues the run above it."""
        if self.run_position is None:
            return np.zeros(len(cells), np.uint8)
        codes, labels = pd.factorize(cells[self.run_position])
        # The same label is 1 in one block and 1.0 or "1" in another.
        texts = np.array([str(label).strip().removesuffix(".0") for label in labels], object)
        hashes = np.append(pd.util.hash_array(texts), self._label)
        latest = np.maximum.accumulate(np.where(codes >= 0, np.arange(len(codes)), 0))
        self._label = hashes[codes[latest[-1]]]
        return hashes[codes[latest]]

    @contextmanager
    def _explained(self, column: pd.Series, name: str) -> Iterator[None]:
        try:
            yield
        except AmbiguousNumberError as error:
            cell = error.args[0]
            raise self.table.error(
                f"{self.table.row_word} {(column == cell).idxmax()}, {name}: the comma in "
                f"{quoted(cell)} may mark decimals or thousands; give --decimal , or --decimal ."
            ) from None
        except AmbiguousStampError as error:
            raise self.table.error(f"in {name}, {error}") from None
