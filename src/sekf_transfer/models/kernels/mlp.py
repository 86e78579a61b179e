"""Predictions and derivatives of the multilayer perceptron. Layouts are those of `layers`."""

from sekf_transfer.data import Array
from sekf_transfer.models.kernels.jit import kernel
from sekf_transfer.models.kernels.layers import (
    backward,
    forward,
    gradient_entries,
    transpose_layers,
    weight_gradient,
)
from sekf_transfer.models.kernels.matrix import copy
from sekf_transfer.models.kernels.views import repeated

# Examples that are worked on together: few enough for their tape to stay in the first cache.
CHUNK = 32


@kernel
def predict(
    outputs: Array, weights: Array, widths: Array, x: Array, tape: Array, transposed: Array
) -> None:
    """outputs[B, n_out] from x[B, n_in]. A tape of B rows is kept; one of CHUNK rows is reused."""
    transpose_layers(transposed, weights, widths)
    for start in range(0, len(x), CHUNK):
        inputs = x[start : start + CHUNK]
        rows = tape[start % len(tape) :][: len(inputs)]
        copy(rows, inputs)
        forward(transposed, widths, rows)
        copy(outputs[start:], rows[:, -widths[-1] :])


@kernel
def pullback(
    gradient: Array, cotangent: Array, weights: Array, widths: Array, tape: Array, deltas: Array
) -> None:
    """gradient[n] = cotangent[B, n_out]ᵀ ∂y/∂w. deltas has CHUNK rows."""
    for start in range(0, len(tape), CHUNK):
        rows = tape[start : start + CHUNK]
        copy(deltas[:, -widths[-1] :], cotangent[start : start + CHUNK])
        backward(weights, widths, rows, deltas[: len(rows)])
        weight_gradient(gradient, widths, rows, deltas[: len(rows)], start > 0)


@kernel
def jacobian(
    entries: Array,
    columns: Array,
    weights: Array,
    widths: Array,
    tape: Array,
    deltas: Array,
    gradient: Array,
) -> None:
    """entries[B, n_out, m] = ∂y/∂w[columns], by one backward pass for each output."""
    n_out = widths[-1]
    seeds = deltas[:, -n_out:]
    for example in range(len(tape)):
        row = tape[example : example + 1]
        for start in range(0, n_out, CHUNK):
            count = min(CHUNK, n_out - start)
            for i in range(count):
                for j in range(n_out):
                    seeds[i, j] = j == start + i
            backward(weights, widths, repeated(row, count), deltas[:count])
            for i in range(count):
                out = entries[example, start + i]
                gradient_entries(out, columns, gradient, widths, row, deltas[i : i + 1])
