"""Log an experiment, and leave the heaters off however it ends."""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Event
from typing import TextIO

import numpy as np

from sekf_transfer.errors import InputError
from sekf_transfer.files import StrPath
from sekf_transfer.interrupts import Interrupts
from sekf_transfer.logs import parse_duration
from sekf_transfer.recording.board import Board
from sekf_transfer.recording.experiment import EmulatedUnit, Guard, run_scheme
from sekf_transfer.systems.tclab import heater_scheme

HEADER = "time,T1,T2,Q1,Q2\n"
MOST_SAMPLES = 5_000_000


@dataclass
class Recording:
    """The number of rows taken, and the signal that ended the recording early, if any."""

    rows: int = 0
    stopped_by: int | None = None


def record(
    out: StrPath,
    *,
    duration: float | str,
    port: str | None = None,
    emulate: bool = False,
    period: float | str = 10.0,
    limit: float = 80.0,
    seed: int | None = None,
    echo: Callable[[str], object] = lambda line: None,
    notify: Callable[[str], object] = lambda note: None,
) -> Recording:
    """Run the heater scheme on the TCLab at `port`, or on the emulator, into a new CSV file.

    Args:
        duration, period: seconds, or text such as "1h".
        limit: °C above which both heaters are cut.
        seed: of the scheme and of the emulator's noise; new ones each time by default.
        echo: receives each line of the log. If it raises, the recording ends.
        notify: receives a sentence whenever the heaters are cut.
    """
    duration, period = parse_duration(duration), parse_duration(period)
    _check(duration, period, limit, seed)
    if emulate == bool(port):
        raise InputError("give either the unit's port or emulate=True")
    scheme_rng, noise_rng = np.random.default_rng(seed).spawn(2)
    scheme = heater_scheme(round(duration / period) + 1, scheme_rng, period).round(2)
    recording, stop = Recording(), Event()
    outbox: SimpleQueue[Callable[[], object]] = SimpleQueue()
    guard = Guard(limit, lambda note: outbox.put(partial(notify, note)))

    def operate(log: TextIO) -> None:
        with closing(Board(port) if port else EmulatedUnit(noise_rng)) as unit:
            for row in run_scheme(unit, scheme, period, guard, stop):
                line = ("" if recording.rows else HEADER) + _line(row)
                log.write(line)
                log.flush()
                recording.rows += 1
                outbox.put(partial(echo, line))

    # The unit has a thread to itself. Signals go to this one, and only this one can be held up
    # by a reader that stalls, so neither comes between the guard and the heaters.
    with (
        Interrupts("SIGQUIT", "SIGTSTP") as interrupts,
        _new_log(Path(out)) as log,
        ThreadPoolExecutor(1) as thread,
    ):
        operation = thread.submit(operate, log)
        try:
            with interrupts.allowed():
                while not (interrupts.received or (operation.done() and outbox.empty())):
                    with suppress(Empty):
                        outbox.get(timeout=0.1)()
        finally:
            stop.set()
            operation.result()
    recording.stopped_by = interrupts.received
    return recording


def _check(duration: float, period: float, limit: float, seed: int | None) -> None:
    if not 0.01 <= period <= 10:
        raise InputError("the period must be from 0.01 to 10 s: the limit is checked once in each")
    if not 1 <= duration / period <= MOST_SAMPLES:
        raise InputError(f"the duration must be from 1 to {MOST_SAMPLES:,} periods of {period:g} s")
    if not 0 < limit <= 120:
        raise InputError(f"the temperature limit must be above 0 and at most 120 °C, not {limit:g}")
    if seed is not None and seed < 0:
        raise InputError(f"the seed cannot be negative: {seed}")


@contextmanager
def _new_log(path: Path) -> Iterator[TextIO]:
    """Create the file, and remove it again if it stays empty, so that the user can try again."""
    if path.exists():
        raise InputError(f"{path} exists, and a log is never overwritten; choose another name")
    path.parent.mkdir(parents=True, exist_ok=True)
    log = path.open("x", encoding="utf-8", newline="")
    try:
        with log:
            yield log
    finally:
        if path.is_file() and not path.stat().st_size:
            path.unlink()


def _line(row: list[float]) -> str:
    return ",".join("" if math.isnan(value) else f"{round(value, 4):.12g}" for value in row) + "\n"
