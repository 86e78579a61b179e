"""Systems that are given by a right-hand side dx/dt = rhs(x, u, p)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, TypeAlias

import numpy as np

from sekf_transfer.data import Array, Run
from sekf_transfer.errors import InputError
from sekf_transfer.systems.excitation import RandomSteps
from sekf_transfer.systems.simulator import Simulator

RightHandSide: TypeAlias = Callable[[Array, Array, Any], Any]


def integrate(
    rhs: RightHandSide, p: Any, x: Array, inputs: Array, period: float, substeps: int
) -> Array:
    """The states [N, *x.shape] at the end of each of N periods, by classical Runge-Kutta.

    inputs[k] is held over period k. Runs as it stands and under numba.
    """
    h = period / substeps
    states = np.empty((len(inputs), *x.shape))
    for k in range(len(inputs)):
        u = inputs[k]
        for _ in range(substeps):
            k1 = np.asarray(rhs(x, u, p))
            k2 = np.asarray(rhs(x + h / 2 * k1, u, p))
            k3 = np.asarray(rhs(x + h / 2 * k2, u, p))
            k4 = np.asarray(rhs(x + h * k3, u, p))
            x = x + h / 6 * (k1 + 2 * (k2 + k3) + k4)
        states[k] = x
    return states


@dataclass(frozen=True, kw_only=True)
class Ode(Simulator):
    """A system whose states are all measured, and whose data are runs.

    Attributes:
        rhs: (x[n_states], u[n_inputs], p) -> dx/dt per second, with parameter k as `p.k`.
        initial: for each state, the range from which a run's start is drawn.
        run_samples: the length of a run; by default the data are one unbroken run.
        substeps: Runge-Kutta steps per sample.
        compiled: whether numba can compile `rhs`, which pays from about 100,000 samples.
    """

    rhs: RightHandSide
    initial: tuple[tuple[float, float], ...]
    excitation: RandomSteps
    run_samples: int | None = None
    substeps: int = 4
    compiled: bool = False

    def predict(self, *arguments: Array) -> Array:
        """x0[B, n_states] and u[B, N, n_inputs] give the next N states, [B, N, n_states]."""
        starts, inputs = (np.ascontiguousarray(values, np.float64) for values in arguments)
        solve = _compile(self.rhs) if self.compiled else partial(integrate, self.rhs)
        p, period = self.constants, float(self.period)
        return np.stack(
            [solve(p, x, u, period, self.substeps) for x, u in zip(starts, inputs, strict=True)]
        )

    def sample(self, samples: int, rng: np.random.Generator) -> list[Run]:
        time = self.period * np.arange(samples)
        length = self.run_samples or samples
        return [self._run(time[first : first + length], rng) for first in range(0, samples, length)]

    def _run(self, time: Array, rng: np.random.Generator) -> Run:
        start = rng.uniform(*np.transpose(self.initial))
        inputs = self.excitation(len(time), rng, self.period)
        with np.errstate(all="ignore"):
            states = np.vstack([start, self.predict(start[None], inputs[None, :-1])[0]])
        if not np.isfinite(states).all():
            raise InputError(
                f"the simulation of {self.rhs.__name__} is not finite: check the equations and "
                f"parameters, or raise substeps from {self.substeps} if the system is stiff"
            )
        return Run(time, states + rng.normal(0, self.noise, states.shape), inputs)


@cache
def _compile(rhs: RightHandSide) -> Callable[..., Array]:
    import numba

    return partial(numba.njit(integrate), numba.njit(rhs))
