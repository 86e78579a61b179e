"""Results go to standard output; notes and progress go to standard error."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol


class Result(Protocol):
    @property
    def notes(self) -> list[str]: ...

    def to_json(self) -> dict[str, Any]: ...


def note(message: str) -> None:
    print(f"note: {message}", file=sys.stderr)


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
    """Yield a `progress(done, total)` whose bar appears once the work has taken a second."""
    from tqdm import tqdm

    with tqdm(
        desc=label,
        delay=1,
        miniters=0,
        mininterval=0.2 if sys.stderr.isatty() else 5,
        leave=False,
        bar_format="{desc} {percentage:3.0f}% |{bar:30}| {elapsed}",
    ) as bar:

        def progress(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield progress
