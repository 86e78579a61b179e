"""The TCLab emulator with a heater that weakens, in a room that warms and cools."""

import numpy as np

from sekf_transfer.data import Array, Run
from sekf_transfer.systems.tclab import PERIOD, Emulator, heater_scheme

DAY = 86_400.0  # s
ROOM_SWING = 2.0  # °C, the amplitude of a daily cycle
POWER_LOSS = 0.15  # of heater 1, from the first sample to the last


def emulate_inputs(inputs: Array, rng: np.random.Generator) -> Array:
    """The emulator's readings[T, 2] in °C under inputs[T, 2] in %, from room temperature."""
    lab, states = Emulator(rng), np.empty((len(inputs), 2))
    for k, settings in enumerate(inputs):
        states[k] = lab.temperatures()
        lab.set_heaters(*settings)
        lab.advance(PERIOD)
    return states


def emulate_drift(samples: int, rng: np.random.Generator) -> Run:
    """The heater scheme on a drifting unit. The run holds the settings, not the power they gave."""
    excitation, noise = rng.spawn(2)
    time, inputs = PERIOD * np.arange(samples), heater_scheme(samples, excitation)
    delivered = inputs * np.linspace([1, 1], [1 - POWER_LOSS, 1], samples)
    # The emulator is linear, so a slow change of the room adds to both readings.
    room = ROOM_SWING * np.sin(2 * np.pi * time / DAY)
    return Run(time, emulate_inputs(delivered, noise) + room[:, None], inputs)
