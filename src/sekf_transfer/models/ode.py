"""The compiled neural ODE."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from sekf_transfer.data import Array, Windows, thin
from sekf_transfer.models.dense import FLOAT, Dense, checked
from sekf_transfer.models.kernels import ode as kernels

# Windows that are stepped together: few enough for a step's tape to stay in the first cache.
_CHUNK = 16


def natural_step(windows: Windows) -> float:
    """The `dt` at which a network's outputs are of order 1: the states' RMS change per sample.

    Args:
        windows: the source's data, standardised.
    """
    starts = thin(windows, 100_000).starts
    change = windows.states[starts + 1] - windows.states[starts]
    return float(np.sqrt(np.nanmean(np.square(change, dtype=np.float64)))) or 1.0


class NeuralODE(Dense):
    """(x0[B, n_states], u[B, N, n_inputs]) → x[B, N, n_states], where dx/dt = MLP(x, u).

    Each sample is one Runge-Kutta step of size `dt`, with the inputs held. `nn.NeuralODE` is the
    definition.
    """

    def __init__(
        self, n_states: int, n_inputs: int, hidden: Sequence[int] = (32, 32), dt: float = 1.0
    ) -> None:
        if n_inputs < 0:
            raise ValueError(f"the number of inputs cannot be {n_inputs}")
        super().__init__((n_states + n_inputs, *hidden, n_states))
        self.n_states, self.n_inputs, self.dt = int(n_states), int(n_inputs), float(dt)

    @property
    def architecture(self) -> dict[str, Any]:
        return {
            "kind": "neural_ode",
            "n_states": self.n_states,
            "n_inputs": self.n_inputs,
            "hidden": list(self.widths[1:-1]),
            "dt": self.dt,
        }

    def predict(self, weights: Array, inputs: tuple[Array, ...]) -> Array:
        return self._run(weights, inputs, keep=False).outputs

    def linearize(self, weights: Array, inputs: tuple[Array, ...]) -> "_Pass":
        return self._run(weights, inputs, keep=True)

    def _run(self, weights: Array, inputs: tuple[Array, ...], keep: bool) -> "_Pass":
        x0, u = inputs
        steps = u.shape[1] if u.ndim > 1 else 1
        x0 = checked("the starting state", x0, (len(x0), self.n_states))
        u = checked("the input", u, (len(x0), steps, self.n_inputs))
        weights = checked("the weight vector", weights, (self.n_weights,))
        states = np.empty((len(x0), steps, self.n_states), FLOAT)
        transposed, tapes = np.empty_like(weights), []
        for start in range(0, len(x0), _CHUNK):
            chunk = slice(start, start + _CHUNK)
            shape = (steps if keep else 1, kernels.STAGES, len(x0[chunk]), self.tape_width)
            tape = np.empty(shape, FLOAT)
            kernels.predict(
                states[chunk],
                weights,
                self.kernel_widths,
                self.dt,
                x0[chunk],
                u[chunk],
                tape,
                transposed,
            )
            if keep:
                tapes.append((chunk, tape))
        return _Pass(states, self, weights, tapes)


class _Pass(NamedTuple):
    outputs: Array
    network: NeuralODE
    weights: Array
    tapes: list[tuple[slice, Array]]

    def pullback(self, cotangent: Array) -> Array:
        cotangent = checked("the cotangent", cotangent, self.outputs.shape)
        gradient = np.zeros(len(self.weights), FLOAT)
        for chunk, tape in self.tapes:
            deltas = np.empty(tape.shape[1:], FLOAT)
            adjoint = np.zeros((tape.shape[2], self.network.n_states), FLOAT)
            kernels.pullback(gradient, cotangent[chunk], *self._function(), tape, deltas, adjoint)
        return gradient

    def jacobian(self, columns: Array | None = None) -> Array:
        entries, columns = self.network.empty_jacobian(self.outputs, columns)
        _, steps, n_states = self.outputs.shape
        deltas = np.empty((kernels.STAGES, steps, self.network.tape_width), FLOAT)
        transitions = np.empty((steps, n_states, n_states), FLOAT)
        scratch = deltas, transitions, np.empty_like(self.weights)
        for chunk, tape in self.tapes:
            for window, stages in zip(entries[chunk], tape.transpose(2, 1, 0, 3), strict=True):
                kernels.jacobian(window, columns, *self._function(), stages.copy(), *scratch)
        return entries.reshape(-1, entries.shape[-1])

    def _function(self) -> tuple[Array, Array, float]:
        return self.weights, self.network.kernel_widths, self.network.dt
