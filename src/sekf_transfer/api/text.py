"""Numbers and tables as text."""

import math
from collections.abc import Mapping, Sequence

from sekf_transfer.api.scores import Scores
from sekf_transfer.data import Column

Rows = list[list[str]]


def number(value: float | None, digits: int = 3) -> str:
    """To so many significant digits, without an exponent where the whole part needs more."""
    if value is None or not math.isfinite(value):
        return "-"
    if 10 ** (digits - 1) <= abs(value) < 1e7:
        return f"{value:.0f}"
    return f"{value:#.{digits}g}".removesuffix(".") if value else "0"


def label(column: Column) -> str:
    return f"{column.name} ({column.unit})" if column.unit else column.name


def as_cell(name: str) -> str:
    """A name for a CSV header that a spreadsheet shows as text, and never runs as a formula."""
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def table(rows: Sequence[Sequence[str]]) -> str:
    """Align the first column to the left and the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip()
        for row in rows
    )


def error_rows(models: Mapping[str, Scores]) -> Rows:
    """A table of the RMSE of models scored on the same windows, and of persistence."""
    *_, last = models.values()
    rows = [["RMSE", *models, "persistence"]]
    for state in last.states:
        errors = [scores.rmse_by_state[state.name] for scores in models.values()]
        errors.append(last.persistence_rmse_by_state[state.name])
        rows.append([label(state), *map(number, errors)])
    if len(last.states) > 1:
        pooled = [*(scores.rmse for scores in models.values()), last.persistence_rmse]
        rows.append(["pooled", *map(number, pooled)])
    return rows


def score_rows(models: Mapping[str, Scores]) -> Rows:
    """`error_rows`, and the last model's R²."""
    *_, (name, last) = models.items()
    r2 = [f"{value:.4f}" if math.isfinite(value) else "-" for value in last.r2.values()]
    column = [f"R² {name}" if len(models) > 1 else "R²", *r2, ""]
    return [[*row, cell] for row, cell in zip(error_rows(models), column, strict=False)]


def coverage(scores: Scores) -> list[str]:
    """A sentence on the intervals, if there were any."""
    if scores.coverage_95 is None:
        return []
    return [f"The 95 % intervals hold {100 * scores.coverage_95:.1f} % of the measurements."]
