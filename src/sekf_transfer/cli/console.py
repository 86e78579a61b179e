"""Results go to standard output; notes and progress go to standard error."""

import json
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol

_SECONDS_BETWEEN_LINES = 5


class Result(Protocol):
    @property
    def notes(self) -> list[str]: ...

    def to_json(self) -> dict[str, Any]: ...


def note(message: str) -> None:
    line = f"note: {message}"
    # On a terminal, write over the progress bar, which then reappears below.
    print(f"\r{line:<60}" if sys.stderr.isatty() else line, file=sys.stderr)


def notes(messages: Iterable[str]) -> None:
    for message in messages:
        note(message)


def print_json(result: dict[str, Any]) -> None:
    print(json.dumps(result, allow_nan=False))


def show(result: Result, *, as_json: bool, written: Iterable[str | None] = ()) -> None:
    """Print a result's notes, then the result and the files that were written."""
    notes(result.notes)
    if as_json:
        print_json(result.to_json())
        return
    print(result)
    if files := ", ".join(filter(None, written)):
        print(f"\nWrote {files}")


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yield a `progress(done, total)` that shows once the work has taken a while."""
    from sekf_transfer.cli.compiling import announce_compiling

    with announce_compiling(), (_bar if sys.stderr.isatty() else _lines)(label) as progress:
        yield progress


@contextmanager
def _bar(label: str) -> Iterator[Callable[[int, int], None]]:
    from tqdm import tqdm

    layout = "{desc} {percentage:3.0f}% |{bar:30}| {elapsed}"
    with tqdm(desc=label, delay=1, miniters=0, leave=False, bar_format=layout) as bar:

        def progress(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield progress


@contextmanager
def _lines(label: str) -> Iterator[Callable[[int, int], None]]:
    """For a log file, which a redrawn bar would litter."""
    last = time.monotonic()

    def progress(done: int, total: int) -> None:
        nonlocal last
        if done < total and time.monotonic() - last > _SECONDS_BETWEEN_LINES:
            last = time.monotonic()
            print(f"{label}: {100 * done // total} %", file=sys.stderr)

    yield progress
