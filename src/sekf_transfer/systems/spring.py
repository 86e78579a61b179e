"""A damped spring, whose next 20 positions are predicted from its position and velocity."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sekf_transfer.data import Array, Column, Pairs
from sekf_transfer.systems.ode import integrate
from sekf_transfer.systems.simulator import Simulator

SUBSTEPS = 20
START_LIMIT = 5.0  # m and m/s


def motion(state: Array, _: Array, p: Any) -> tuple[Array, Array]:
    """m·x″ + c·x′ + k·x + k3·x³ = u, for state = (x, x′)."""
    x, v = state
    return v, (p.u - p.c * v - (p.k + p.k3 * x * x) * x) / p.m


@dataclass(frozen=True, kw_only=True)
class Spring(Simulator):
    """Its data are independent pairs, with noise on both the start and the positions."""

    def predict(self, *arguments: Array) -> Array:
        """Starts[B, 2] give positions[B, 20]."""
        (starts,) = arguments
        state = np.ascontiguousarray(starts.T, np.float64)
        no_inputs = np.empty((len(self.states), 0))
        return integrate(motion, self.constants, state, no_inputs, self.period, SUBSTEPS)[:, 0].T

    def sample(self, samples: int, rng: np.random.Generator) -> Pairs:
        starts = rng.uniform(-START_LIMIT, START_LIMIT, (samples, 2))
        positions = self.predict(starts)
        return Pairs(rng.normal(starts, self.noise), rng.normal(positions, self.noise))


SPRING = Spring(
    parameters={"m": 1.0, "c": 0.5, "k": 1.0, "u": 0.0, "k3": 0.0},  # kg, N·s/m, N/m, N, N/m³
    positive=("m",),
    states=tuple(Column(f"x{second}", "m") for second in range(1, 21)),
    inputs=(Column("x0", "m"), Column("v0", "m/s")),
    period=1.0,
    noise=0.1,
)
