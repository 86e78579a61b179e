"""Resample one row at a time, each sample from the rows up to its own time and no later."""

import math
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sekf_transfer.data import Array
from sekf_transfer.logs.resample import line_at_zero
from sekf_transfer.logs.timeline import JITTER


class Sample(NamedTuple):
    """One sample at the model's period, in physical units.

    Attributes:
        time: seconds from the log's first row; it increases over restarts and files too.
        states: [n_states], NaN where missing.
        inputs: [n_inputs], those in force at `time`.
        held: [n_inputs], their mean over the period that ends at `time`; NaN at a restart.
        restart: whether this sample does not follow from the one before.
    """

    time: float
    states: Array
    inputs: Array
    held: Array
    restart: bool


class Row(NamedTuple):
    """A logged row on an increasing time axis: its states, then its inputs."""

    time: float
    step: float  # the usual time between rows, so far
    values: list[float]
    restart: bool


class Sampler:
    """Turns rows into samples, keeping only the readings of the period under way."""

    def __init__(self, period: float, n_states: int) -> None:
        self.period, self.n_states = period, n_states
        self.running = False
        self.origin, self.count = 0.0, 0  # the next sample is `count` periods after `origin`
        self.latest = self.previous = -math.inf  # the times of the last sample and the last row
        self.readings: list[deque[tuple[float, float]]] = []  # (time, value), for each state
        self.inputs: list[float] = []  # in force now
        self.first: list[float] = []  # in force at the last sample
        self.excess: list[float] = []  # the integral of their difference, up to `since`
        self.since = 0.0

    def push(self, row: Row) -> Iterator[Sample]:
        """The samples that are due once `row` has arrived."""
        states, inputs = row.values[: self.n_states], row.values[self.n_states :]
        tolerance = JITTER * min(row.step, self.period)
        if row.restart or not self.running:
            self.running = not all(map(math.isnan, states))
            if self.running:
                yield self._begin(row.time, states, inputs)
            return
        in_step = abs(row.time - self.previous - self.period) <= JITTER * self.period
        if in_step and tolerance < abs(row.time - self.due) <= self.period / 2:
            # Rows at the model's pace that drift off the grid take the grid with them.
            self.origin += row.time - self.due
        self.previous = row.time
        while self.due < row.time - tolerance:
            yield self._finish()
        on_time = row.time >= self.due - tolerance
        time = self.due if on_time else max(row.time, self.since)
        self._hold_until(time)
        self.inputs = inputs
        for readings, value in zip(self.readings, states, strict=True):
            if not math.isnan(value):
                readings.append((time, value))
        if on_time:
            yield self._finish()

    @property
    def due(self) -> float:
        return self.origin + self.count * self.period

    def _begin(self, time: float, states: list[float], inputs: list[float]) -> Sample:
        self.previous = time
        nearest = round(time / self.period) * self.period
        time = nearest if abs(time - nearest) <= JITTER * self.period else time
        self.latest = time = max(time, math.nextafter(self.latest, math.inf))
        self.origin, self.count, self.since = time, 1, time
        self.inputs = self.first = inputs
        self.excess = [0.0] * len(inputs)
        self.readings = [
            deque([] if math.isnan(value) else [(time, value)], maxlen=100_000) for value in states
        ]
        return Sample(time, np.array(states), np.array(inputs), np.full(len(inputs), np.nan), True)

    def _hold_until(self, time: float) -> None:
        """Integrate the inputs' departure from their values at the last sample."""
        if self.inputs != self.first:
            for at, (value, first) in enumerate(zip(self.inputs, self.first, strict=True)):
                self.excess[at] += (value - first) * (time - self.since)
        self.since = time

    def _finish(self) -> Sample:
        time = self.due
        self._hold_until(time)
        held = np.array(self.first) + np.array(self.excess) / (time - self.latest)
        states = [self._state(readings, time) for readings in self.readings]
        self.first, self.excess = self.inputs, [0.0] * len(self.inputs)
        self.latest, self.count = time, self.count + 1
        return Sample(time, np.array(states), np.array(self.inputs), held, False)

    def _state(self, readings: deque[tuple[float, float]], time: float) -> float:
        """The end of a line through this period's readings, or through the last two if fewer."""
        fresh = [reading for reading in readings if reading[0] > self.latest]
        last_two = list(readings)[-2:]
        readings.clear()
        readings.extend(last_two[-1:])
        if not fresh:
            return math.nan
        if len(fresh) == 1:
            if fresh[0][0] == time:
                return fresh[0][1]
            fresh = last_two
        x, y = (np.array(fresh) - (time, fresh[-1][1])).T
        value, variance = line_at_zero(*np.array([len(x), x.sum(), x @ x, y.sum(), x @ y]))
        # Extrapolating by a whole step multiplies a reading's variance by 5.
        return fresh[-1][1] + float(value) if variance <= 6 else math.nan
