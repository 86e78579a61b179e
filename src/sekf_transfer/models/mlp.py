"""The compiled multilayer perceptron."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from sekf_transfer.data import Array
from sekf_transfer.models.dense import FLOAT, Dense, checked
from sekf_transfer.models.kernels import mlp as kernels


class MLP(Dense):
    """x[B, n_inputs] → y[B, n_outputs], through sigmoid layers. `nn.MLP` is its definition."""

    def __init__(self, n_inputs: int, n_outputs: int, hidden: Sequence[int] = (32, 32)) -> None:
        super().__init__((n_inputs, *hidden, n_outputs))

    @property
    def architecture(self) -> dict[str, Any]:
        n_inputs, *hidden, n_outputs = self.widths
        return {"kind": "mlp", "n_inputs": n_inputs, "n_outputs": n_outputs, "hidden": hidden}

    def predict(self, weights: Array, inputs: tuple[Array, ...]) -> Array:
        return self._run(weights, inputs, tape_rows=kernels.CHUNK).outputs

    def linearize(self, weights: Array, inputs: tuple[Array, ...]) -> "_Pass":
        return self._run(weights, inputs, tape_rows=len(inputs[0]))

    def _run(self, weights: Array, inputs: tuple[Array, ...], tape_rows: int) -> "_Pass":
        (x,) = inputs
        x = checked("the input", x, (len(x), self.widths[0]))
        weights = checked("the weight vector", weights, (self.n_weights,))
        outputs = np.empty((len(x), self.widths[-1]), FLOAT)
        tape = np.empty((tape_rows, self.tape_width), FLOAT)
        kernels.predict(outputs, weights, self.kernel_widths, x, tape, np.empty_like(weights))
        return _Pass(outputs, self, weights, tape)


class _Pass(NamedTuple):
    outputs: Array
    network: MLP
    weights: Array
    tape: Array

    def pullback(self, cotangent: Array) -> Array:
        cotangent = checked("the cotangent", cotangent, self.outputs.shape)
        gradient = np.zeros(len(self.weights), FLOAT)
        kernels.pullback(gradient, cotangent, *self._workspace())
        return gradient

    def jacobian(self, columns: Array | None = None) -> Array:
        entries, columns = self.network.empty_jacobian(self.outputs, columns)
        kernels.jacobian(entries, columns, *self._workspace(), np.empty_like(self.weights))
        return entries.reshape(-1, entries.shape[-1])

    def _workspace(self) -> tuple[Array, ...]:
        deltas = np.empty((kernels.CHUNK, self.network.tape_width), FLOAT)
        return self.weights, self.network.kernel_widths, self.tape, deltas
