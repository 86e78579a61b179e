"""The heater scheme on a unit, under a temperature guard."""

import math
from collections.abc import Callable, Iterator
from threading import Event
from typing import Protocol

import numpy as np

from sekf_transfer.data import Array
from sekf_transfer.recording.board import BoardError
from sekf_transfer.systems.tclab import Emulator

OFF = [0.0, 0.0]
COOL_DOWN_CELSIUS = 5.0  # below the limit, before the scheme goes on
FAILED_SAMPLES_IN_A_ROW = 3


class Unit(Protocol):
    """What an experiment needs of a TCLab. `Board` documents each method."""

    def wait_until(self, seconds: float, stop: Event) -> float: ...
    def read(self) -> list[float]: ...
    def heat(self, powers: list[float]) -> list[float]: ...
    def close(self) -> None: ...


class EmulatedUnit:
    """The emulator on a clock of its own, so that waiting takes no time."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._emulator, self._now = Emulator(rng), 0.0

    def wait_until(self, seconds: float, stop: Event) -> float:
        self._emulator.advance(seconds - self._now)
        self._now = seconds
        return seconds

    def read(self) -> list[float]:
        return list(self._emulator.temperatures())

    def heat(self, powers: list[float]) -> list[float]:
        self._emulator.set_heaters(*powers)
        return powers

    def close(self) -> None:
        self.heat(OFF)


class Guard:
    """Decides from each reading whether the heaters may be on."""

    def __init__(self, limit: float, notify: Callable[[str], object]) -> None:
        self.failures = 0
        self._limit, self._notify, self._cooling = limit, notify, False

    def permits(self, seconds: float, temperatures: list[float]) -> bool:
        if any(map(math.isnan, temperatures)):
            self.failures += 1
            self._notify(f"at {seconds:.0f} s a reading failed: heaters off")
            return False
        self.failures = 0
        hottest, resume = max(temperatures), self._limit - COOL_DOWN_CELSIUS
        if hottest > self._limit and not self._cooling:
            self._notify(
                f"at {seconds:.0f} s a sensor read {hottest:.1f} °C: "
                f"heaters off until both are below {resume:g} °C"
            )
        self._cooling = hottest >= resume if self._cooling else hottest > self._limit
        return not self._cooling


def run_scheme(
    unit: Unit, scheme: Array, period: float, guard: Guard, stop: Event
) -> Iterator[list[float]]:
    """Yield [time, T1, T2, Q1, Q2] for scheme[samples, 2], with Q as applied from that time on."""
    sample = 0
    while sample < len(scheme):
        now = unit.wait_until(sample * period, stop)
        if stop.is_set():
            return
        # After a slow exchange, catch up with the clock and not with the missed samples.
        sample = max(sample, round(now / period))
        temperatures = unit.read()
        heating = guard.permits(now, temperatures) and sample < len(scheme) - 1
        yield [now, *temperatures, *unit.heat(scheme[sample].tolist() if heating else OFF)]
        if guard.failures >= FAILED_SAMPLES_IN_A_ROW:
            raise BoardError(f"readings failed in {guard.failures} samples in a row")
        sample += 1
