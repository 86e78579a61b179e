"""Let a signal end a long job only where the job can end cleanly."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Self


class _Interrupted(BaseException):
    pass


class Interrupts:
    """Inside this context, Ctrl-C and requests to terminate only set `received`.

    They take effect inside `allowed()`. Signals named in `also` are treated alike.
    """

    def __init__(self, *also: str) -> None:
        self.received: signal.Signals | None = None
        self._names = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK", *also)
        self._allowed = False
        self._previous: dict[signal.Signals, Any] = {}

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():  # no other gets signals
            for number in filter(None, map(signal.Signals.__members__.get, self._names)):
                under_nohup = number.name == "SIGHUP" and signal.getsignal(number) is signal.SIG_IGN
                if not under_nohup:
                    self._previous[number] = signal.signal(number, self._receive)
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._previous.items():
            signal.signal(number, handler)

    @contextmanager
    def allowed(self) -> Iterator[None]:
        """A block that a signal cuts short, such as a wait. Check `received` after it."""
        with suppress(_Interrupted):
            self._allowed = True
            try:
                yield
            finally:
                self._allowed = False

    def _receive(self, number: int, _: object) -> None:
        self.received = signal.Signals(number)
        if self._allowed:
            self._allowed = False
            raise _Interrupted
