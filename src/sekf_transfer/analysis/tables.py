"""Save a table as CSV and as LaTeX, and write its numbers for a reader."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from sekf_transfer.files import StrPath, atomic_path

_LONG_TEXT = 30  # characters; a longer column wraps
_LATEX = str.maketrans(
    {symbol: "\\" + symbol for symbol in "&%$#_{}"}
    | {symbol: f"${symbol}$" for symbol in "<>|"}
    | {symbol: f"{{{symbol}}}" for symbol in "[]*"}  # After \\ these would be its options.
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"−": "$-$", "≤": r"$\le$", "≥": r"$\ge$", "\n": " "}
)


def readable(value: Any) -> str:
    """A cell as text: four significant digits, more just below 1, and nothing for NaN."""
    if pd.isna(value):
        return ""
    if not isinstance(value, float):
        return str(value)
    if 1e3 <= abs(value) < 1e6:
        return f"{value:.0f}"
    return f"{value:.7g}" if 0.9999 < value < 1 else f"{value:.4g}"


def as_latex(table: pd.DataFrame) -> str:
    """A table for the packages longtable and booktabs."""

    def line(cells: Iterable[Any]) -> str:
        return " & ".join(readable(cell).translate(_LATEX) for cell in cells) + r" \\"

    def alignment(column: "pd.Series[Any]") -> str:
        if pd.api.types.is_numeric_dtype(column):
            return "r"
        return "p{5cm}" if any(len(readable(cell)) > _LONG_TEXT for cell in column) else "l"

    columns = "".join(alignment(table[name]) for name in table)
    head = [rf"\begin{{longtable}}{{{columns}}}", r"\toprule", line(table.columns), r"\midrule"]
    rows = map(line, table.itertuples(index=False))
    return "\n".join([*head, r"\endhead", *rows, r"\bottomrule", r"\end{longtable}", ""])


def save_table(table: pd.DataFrame, path: StrPath) -> None:
    """Write `path` as CSV in full precision, and a rounded `.tex` beside it."""
    with atomic_path(path) as scratch:
        table.to_csv(scratch, index=False, encoding="utf-8", lineterminator="\n")
    with atomic_path(Path(path).with_suffix(".tex")) as scratch:
        scratch.write_text(as_latex(table), encoding="utf-8")
