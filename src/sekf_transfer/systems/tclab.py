"""The Temperature Control Lab: two heaters that warm each other, each with a sensor."""

import io
import random
from contextlib import redirect_stdout
from typing import Any

import numpy as np

from sekf_transfer.data import Array, Column, Run
from sekf_transfer.systems.excitation import RandomSteps
from sekf_transfer.systems.ode import Ode

STEFAN_BOLTZMANN = 5.67e-8  # W/(m²·K⁴)
ZERO_CELSIUS = 273.15  # K
PERIOD = 10.0  # s

STATES = tuple(
    Column(f"T{n}", "°C", (f"Temperature {n}", f"Temp {n}", f"TC{n}", f"TS{n}", f"Sensor {n}"))
    for n in (1, 2)
)
INPUTS = tuple(Column(f"Q{n}", "%", (f"Heater {n}", f"H{n}", f"U{n}")) for n in (1, 2))
HEATER_STEPS = RandomSteps(ranges=((0.0, 100.0), (0.0, 100.0)), hold=(60.0, 600.0), rest=0.5)


def energy_balances(x: Array, u: Array, p: Any) -> tuple[float, float]:
    """d(T1, T2)/dt in K/s, for temperatures x in °C and heater settings u in %."""
    t1, t2 = x[0] + ZERO_CELSIUS, x[1] + ZERO_CELSIUS

    def flux(hot: float, cold: float) -> float:
        """Convection and radiation in W/m²."""
        return p.U * (hot - cold) + p.emissivity * STEFAN_BOLTZMANN * (hot**4 - cold**4)

    exchange = p.As * flux(t2, t1)
    return (
        (p.alpha1 * u[0] - p.A * flux(t1, p.ambient) + exchange) / (p.m * p.cp),
        (p.alpha2 * u[1] - p.A * flux(t2, p.ambient) - exchange) / (p.m * p.cp),
    )


TCLAB = Ode(
    rhs=energy_balances,
    parameters={
        "m": 0.004,  # kg
        "cp": 500.0,  # J/(kg·K)
        "U": 10.0,  # W/(m²·K)
        "A": 1e-3,  # m², exposed to the room
        "As": 2e-4,  # m², between the heaters
        "emissivity": 0.9,
        "alpha1": 0.01,  # W/%
        "alpha2": 0.0075,  # W/%
        "ambient": 296.15,  # K
    },
    positive=("m", "cp", "ambient"),
    states=STATES,
    inputs=INPUTS,
    period=PERIOD,
    initial=((23.0, 23.0), (23.0, 23.0)),
    excitation=HEATER_STEPS,
    substeps=1,  # the fastest time constant is ten samples
    compiled=True,
)


def heater_scheme(samples: int, rng: np.random.Generator, period: float = PERIOD) -> Array:
    """Settings[samples, 2] in %: every 1 to 10 minutes a heater goes off or to a random level."""
    return HEATER_STEPS(samples, rng, period)


class Emulator:
    """The `tclab` package's model of a unit, silent and on a clock and random stream of its own.

    Unlike `TCLAB` it has sensor lag, noise and quantisation, and other constants.
    """

    def __init__(self, rng: np.random.Generator) -> None:
        from tclab import TCLabModel

        with redirect_stdout(io.StringIO()):
            self._lab = TCLabModel(synced=False)
        self._time = 0.0
        self._lab.update(0)  # otherwise its clock starts at the time since `tclab` was imported
        self._noise = random.Random(rng.bytes(16)).getstate()

    def advance(self, seconds: float) -> None:
        self._time += seconds
        self._lab.update(self._time)

    def set_heaters(self, q1: float, q2: float) -> None:
        # Python floats keep the package's integration loop several times faster than numpy's.
        self._lab.Q1(float(q1))
        self._lab.Q2(float(q2))

    def temperatures(self) -> tuple[float, float]:
        """Both sensors in °C."""
        # The package draws its noise from the global generator, so lend it ours for a moment.
        outside = random.getstate()
        random.setstate(self._noise)
        try:
            return self._lab.T1, self._lab.T2
        finally:
            self._noise = random.getstate()
            random.setstate(outside)


def emulate_inputs(inputs: Array, rng: np.random.Generator, period: float = PERIOD) -> Array:
    """The emulator's readings[T, 2], from room temperature, under heater settings inputs[T, 2]."""
    lab, states = Emulator(rng), np.empty((len(inputs), 2))
    for k, settings in enumerate(inputs):
        states[k] = lab.temperatures()
        lab.set_heaters(*settings)
        lab.advance(period)
    return states


def emulate(samples: int, rng: np.random.Generator, period: float = PERIOD) -> Run:
    """Run the emulator under the heater scheme."""
    excitation, noise = rng.spawn(2)
    inputs = heater_scheme(samples, excitation, period)
    return Run(period * np.arange(samples), emulate_inputs(inputs, noise, period), inputs)
