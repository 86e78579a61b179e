"""A physical TCLab, through the `tclab` package's client."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from threading import Event

import serial
import tclab

from sekf_transfer.errors import InputError

ATTEMPTS = 3
REPLY_SECONDS = 1.0
BOOT_SECONDS = 2.0  # opening the port resets an Arduino
BAUD_RATES = (115200, 9600)  # those that the client tries: older firmware is slower
# A broken or shorted sensor reads at an end of its scale. A room is never this cold or hot.
PLAUSIBLE_CELSIUS = (-20.0, 200.0)


class BoardError(OSError):
    """The unit did not do what it was told."""


class _Client(tclab.TCLab):
    """The package's client on exactly one port, which it holds alone.

    The package's own constructor takes any USB port whose name contains the given one.
    """

    def __init__(self, port: str) -> None:
        self.debug = False
        self.sp = serial.Serial(
            port, BAUD_RATES[0], timeout=REPLY_SECONDS, write_timeout=REPLY_SECONDS, exclusive=True
        )

    def receive(self) -> str:
        """A whole line or nothing: a timeout can cut "83.2" down to "8"."""
        line: bytes = self.sp.readline()
        return line.decode("ascii").strip() if line.endswith(b"\n") else ""


class Board:
    """A TCLab whose every exchange is checked, and tried a bounded number of times."""

    def __init__(self, port: str) -> None:
        try:
            self._client = _Client(port)
        except serial.SerialException as error:
            raise InputError(f"cannot open the port {port}: {error}") from error
        time.sleep(BOOT_SECONDS)
        self.firmware = self._greet()
        if not self.firmware:
            self._client.sp.close()
            raise InputError(f"no TCLab answers on {port}; check the port and the firmware")
        self._in_step = False  # the greeting may have been repeated
        self._started = time.monotonic()

    def wait_until(self, seconds: float, stop: Event) -> float:
        """Wait until that long after connecting, or for `stop`, and return the time then."""
        stop.wait(max(0.0, self._started + seconds - time.monotonic()))
        return time.monotonic() - self._started

    def read(self) -> list[float]:
        """[T1, T2] in °C, NaN where the reading failed."""
        return [
            self._ask(partial(getattr, self._client, sensor), *PLAUSIBLE_CELSIUS)
            for sensor in ("T1", "T2")
        ]

    def heat(self, powers: list[float]) -> list[float]:
        """Set [Q1, Q2] in percent, and return what the firmware says it applied."""
        applied = []
        for name, power in zip(("Q1", "Q2"), powers, strict=True):
            applied.append(self._set(name, power))
            if math.isnan(applied[-1]):
                raise BoardError(f"the unit did not confirm the command to heater {name}")
        return applied

    def close(self) -> None:
        """Switch each heater off, whatever becomes of the other."""
        unconfirmed = [name for name in ("Q1", "Q2") if self._set(name, 0) != 0]
        with suppress(Exception):
            self._client.send("X")
        self._client.sp.close()
        if unconfirmed:
            heaters = " and ".join(unconfirmed)
            raise BoardError(f"{heaters} MAY STILL BE ON: no reply; unplug the heaters' power")

    def _greet(self) -> str:
        """The firmware's version, or "" if it does not answer."""
        for baud in BAUD_RATES:
            for _ in range(ATTEMPTS):
                with suppress(Exception):
                    self._client.sp.baudrate = baud
                    self._client.sp.reset_input_buffer()
                    if version := self._client.send_and_receive("VER"):
                        return str(version)
        return ""

    def _set(self, heater: str, power: float) -> float:
        # Firmware before 1.4 applies whole percents only.
        command = partial(getattr(self._client, heater), power)
        return self._ask(command, math.floor(power), math.ceil(power))

    def _ask(self, exchange: Callable[[], float], low: float, high: float) -> float:
        """The first reply from `low` to `high`, or NaN."""
        for _ in range(ATTEMPTS):
            # A lost port raises whatever the platform's serial layer has, not just OSError.
            with suppress(Exception):
                self._in_step = self._in_step or self._catch_up()
                reply = exchange()  # sent even when out of step, since it may be "heater off"
                if self._in_step and low <= reply <= high:
                    return reply
            self._in_step = False
        return math.nan

    def _catch_up(self) -> bool:
        """Discard late replies, which would be taken for the answers to later questions.

        The firmware answers in order, so they all come before its answer to VER.
        """
        self._client.sp.reset_input_buffer()
        self._client.send("VER")
        for _ in range(4 * ATTEMPTS):
            line = self._client.sp.readline()
            if not line or line.strip() == self.firmware.encode("ascii"):
                return bool(line)
        return False
