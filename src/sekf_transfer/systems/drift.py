"""The TCLab emulator with a heater that weakens, in a room that warms and cools."""

import numpy as np

from sekf_transfer.data import Run
from sekf_transfer.systems.tclab import PERIOD, emulate_inputs, heater_scheme

DAY = 86_400.0  # s
ROOM_SWING = 2.0  # °C, the amplitude of a daily cycle
POWER_LOSS = 0.15  # of heater 1, from the first sample to the last


def emulate_drift(samples: int, rng: np.random.Generator, *, idle: slice = slice(0)) -> Run:
    """The heater scheme, but for the `idle` samples. The run holds settings, not their power."""
    excitation, noise = rng.spawn(2)
    time, inputs = PERIOD * np.arange(samples), heater_scheme(samples, excitation)
    inputs[idle] = 0
    delivered = inputs * np.linspace([1, 1], [1 - POWER_LOSS, 1], samples)
    # The emulator is linear, so a slow change of the room adds to both readings.
    room = ROOM_SWING * np.sin(2 * np.pi * time / DAY)
    return Run(time, emulate_inputs(delivered, noise) + room[:, None], inputs)
