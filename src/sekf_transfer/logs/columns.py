"""Decide which of a table's columns holds each state and input, and in which unit."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

from sekf_transfer.data import Column
from sekf_transfer.logs.header import key, split_unit
from sekf_transfer.logs.options import Options
from sekf_transfer.logs.table import Table, quoted
from sekf_transfer.logs.units import conversion, symbol

Value = TypeVar("Value")


class Signal(NamedTuple):
    """A state or input: `scale * cell + offset`, or `offset` alone if it has no position."""

    column: Column
    position: int | None
    scale: float = 1.0
    offset: float = 0.0


def find_column(table: Table, wanted: Column, option: str) -> int | None:
    """The position of the best match: as written, then loosely, then by an alias."""
    names = [column.name for column in table.header]
    stems = [split_unit(name)[0] for name in names]
    aliases = {key(name) for name in (wanted.name, *wanted.aliases)}
    known_as = [
        {key(column.name), *(key(split_unit(name)[0]) for name in (column.name, *column.aliases))}
        for column in table.header
    ]
    for matches in (
        [name == wanted.name for name in names],
        [stem == wanted.name for stem in stems],
        [key(name) == key(wanted.name) for name in names],
        [key(stem) == key(wanted.name) for stem in stems],
        [bool(aliases & keys) for keys in known_as],
        # A model that was trained on "T1 (K)" still finds "T1" and "T1 [degC]".
        [bool(wanted.unit) and key(split_unit(wanted.name)[0]) in keys for keys in known_as],
    ):
        found = [at for at, match in enumerate(matches) if match]
        if len(found) > 1:
            choices = " or ".join(f"{quoted(names[at])} (column {at + 1})" for at in found[:5])
            raise table.error(
                f"{quoted(wanted.name)} may be {choices}; choose with {option}, "
                "or rename the columns with --names"
            )
        if found:
            return found[0]
    return None


def require_column(table: Table, name: str, option: str) -> int:
    """The position of a column that the user named in an option."""
    position = find_column(table, Column(name), f"{option}NAME")
    if position is None:
        raise table.error(
            f"no column {quoted(name)} for {option.rstrip('= ')}; it has {table.list_columns()}"
        )
    return position


def by_name(
    table: Table, values: Mapping[str, Value], columns: Sequence[Column], option: str
) -> dict[str, Value]:
    """An option's values under the exact names of `columns`, which are all that it may name."""
    names = {key(column.name): column.name for column in columns}
    names |= {column.name: column.name for column in columns}
    for name in values:
        if name not in names and key(name) not in names:
            allowed = ", ".join(quoted(column.name) for column in columns) or "nothing here"
            raise table.error(f"{option} names {quoted(name)}, but it applies to {allowed}")
    return {names.get(name) or names[key(name)]: value for name, value in values.items()}


def match_signals(
    table: Table,
    states: Sequence[Column],
    inputs: Sequence[Column],
    options: Options,
    optional: Collection[str] = (),
) -> list[Signal]:
    """A signal for each state and then each input. An `optional` one that is absent is NaN."""
    chosen = by_name(table, options.columns, [*states, *inputs], "--column")
    constants = by_name(table, options.constants, inputs, "--constant")
    signals, missing = [], []
    for column in (*states, *inputs):
        option = f"--column {column.name}="
        if column.name in constants:
            signals.append(Signal(column, None, offset=constants[column.name]))
        elif column.name in chosen:
            position = require_column(table, chosen[column.name], option)
            signals.append(_signal(table, column, position, chosen=True))
        elif (found := find_column(table, column, f"{option}NAME")) is not None:
            signals.append(_signal(table, column, found, chosen=False))
        elif column.name in optional:
            signals.append(Signal(column, None, offset=float("nan")))
        else:
            missing.append(column)
    if missing:
        raise table.error(_explain_missing(table, missing, [*inputs, *states], inputs))
    _refuse_shared(table, signals)
    _note_aliases(table, [signal for signal in signals if signal.column.name not in chosen])
    return signals


def _signal(table: Table, wanted: Column, position: int, *, chosen: bool) -> Signal:
    """Convert the stated unit. One that cannot be is accepted only in a column the user chose."""
    found = table.header[position]
    # The end of a name such as "feed_c" is not a unit if the model has it in its own name.
    literal = key(found.name) == key(wanted.name) and found.name.endswith(found.unit)
    stated = "" if literal and found.unit == split_unit(found.name)[1] else found.unit
    factors = conversion(stated, wanted.unit)
    mismatch = f"{quoted(found.name)} is in {quoted(stated)}, but {wanted.name} is in {wanted.unit}"
    if factors is None and not chosen:
        raise table.error(
            f"{mismatch}; convert it, or take it as it is with "
            f"--column {wanted.name}={quoted(found.name)}"
        )
    if factors != (1, 0):
        table.note(f"{mismatch}: {'converted' if factors else 'taken as it is'}")
    unit = wanted.unit or symbol(stated)
    return Signal(replace(wanted, unit=unit), position, *(factors or (1, 0)))


def _explain_missing(
    table: Table, missing: list[Column], wanted: list[Column], inputs: Sequence[Column]
) -> str:
    if not table.named:
        example = ",".join(["t", *(column.name for column in wanted)])
        return (
            f"has {len(table.header)} columns and no header; "
            f"name them in their order, like --names {example}"
        )
    remedy = f"--column {missing[0].name}=NAME"
    if unlogged := [column for column in missing if column in inputs]:
        remedy += f", or --constant {unlogged[0].name}=VALUE for an input that was not logged"
    if "\ufffd" in table.list_columns():
        remedy += ", or --encoding cp1252 if the names look wrong"
    names = ", ".join(column.name for column in missing)
    return f"no column for {names} among {table.list_columns()}; give {remedy}"


def _note_aliases(table: Table, signals: Iterable[Signal]) -> None:
    found = {
        s.column.name: table.header[s.position].name for s in signals if s.position is not None
    }
    if pairs := [
        f"{name} from {quoted(label)}"
        for name, label in found.items()
        if key(name) not in (key(label), key(split_unit(label)[0]))
    ]:
        table.note(f"read {', '.join(pairs)}")


def _refuse_shared(table: Table, signals: Iterable[Signal]) -> None:
    owners: dict[int, str] = {}
    for column, position, *_ in signals:
        if position in owners:
            raise table.error(
                f"{quoted(table.header[position].name)} would be both {owners[position]} and "
                f"{column.name}; give each its own column with --column"
            )
        if position is not None:
            owners[position] = column.name
