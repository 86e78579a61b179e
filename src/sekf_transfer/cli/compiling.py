"""Explain the pause on first use, while the kernels are compiled."""

from contextlib import AbstractContextManager
from typing import Any

from numba.core import event

from sekf_transfer.cli.console import note


class _Announcer(event.Listener):
    announced = False

    def on_start(self, _: Any) -> None:
        if not self.announced:
            self.announced = True
            note("compiling for this processor, which only the first use has to wait for")

    def on_end(self, _: Any) -> None:
        pass


def announce_compiling() -> AbstractContextManager[Any]:
    return event.install_listener("numba:compile", _Announcer())
