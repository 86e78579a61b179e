"""Timing, checking and tabulating."""

import math
import time
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

ROUNDS = 10
BLOCK_SECONDS = 0.02
# Slow calls get fewer rounds.
SECONDS_PER_CALLABLE = 2.0


def fastest(calls: Mapping[str, Callable[[], object]]) -> dict[str, float]:
    """Each callable's CPU seconds per call in its best block of calls.

    The callables take turns, so that a busy moment on the machine favours none of them.
    """
    best = {name: _time_block(call, 1) for name, call in calls.items()}
    for round_ in range(1, ROUNDS):
        for name, call in calls.items():
            if round_ * best[name] < SECONDS_PER_CALLABLE:
                repeats = math.ceil(BLOCK_SECONDS / best[name])
                best[name] = min(best[name], _time_block(call, repeats))
    return best


def _time_block(call: Callable[[], object], repeats: int) -> float:
    start = time.process_time()
    for _ in range(repeats):
        call()
    return (time.process_time() - start) / repeats


def peak_flops() -> float:
    """What this core reaches in a large float32 matrix product, in operations per second."""
    size = 1536
    a, b, product = np.ones((3, size, size), np.float32)
    return 2 * size**3 / fastest({"": lambda: np.matmul(a, b, out=product)})[""]


def require_agreement(
    what: str, ours: ArrayLike, theirs: ArrayLike, *, tolerance: float = 1e-3
) -> float:
    """The relative difference in norm. Stops the run if two results are not the same thing."""
    ours, theirs = np.ravel(ours), np.ravel(theirs)
    difference = float(np.linalg.norm(ours - theirs) / np.linalg.norm(theirs))
    if not difference < tolerance:
        raise SystemExit(f"{what}: the results differ by {difference:.1e}, so neither is timed")
    return difference


def figure(value: float) -> str:
    """Three significant digits, without an exponent."""
    return f"{value:,.{max(0, 2 - math.floor(math.log10(value)))}f}"


def against(ratio: float, target: float | None) -> str:
    """A target for a ratio and whether it is reached, as a table's cell."""
    return "–" if target is None else f"{target:g}×: {'met' if ratio >= target else '**missed**'}"


def print_table(title: str, rows: Iterable[Mapping[str, str]]) -> None:
    """A Markdown table, a row at a time."""

    def print_row(cells: Sequence[str]) -> None:
        print(f"| {' | '.join(cells)} |", flush=True)

    print(f"\n### {title}\n")
    for number, row in enumerate(rows):
        if number == 0:
            print_row(list(row))
            print_row(["---"] * len(row))
        print_row(list(row.values()))
