"""Passes through a stack of dense layers, with sigmoids between them.

Three layouts are shared by every routine here:

- weights[n]: for each layer, W[out, in] row by row and then b[out].
- tape[rows, sum(widths)]: for each example, the input and every layer's output, side by side.
- deltas, shaped like a tape: the cotangent of each of those values before its sigmoid.
"""

from typing import Any

from sekf_transfer.data import Array
from sekf_transfer.models.kernels.jit import inlined, routine
from sekf_transfer.models.kernels.matrix import add_product, copy, multiply, outer
from sekf_transfer.models.kernels.simd import clip, fma, load, store, width, zeros
from sekf_transfer.models.kernels.views import as_matrix


@inlined
def _sigmoid(x: Any) -> Any:
    """1 / (1 + e⁻ˣ) = p² / (p² + q²), where p / q is the [6/6] Padé approximant of e^(x/2).

    The error is that of float32 rounding.
    """
    x = clip(x, -18, 18)
    x2 = x * x
    even = fma(fma(fma(1 / 42577920, x2, 1 / 12672), x2, 5 / 176), x2, 1)
    odd = x * fma(fma(1 / 506880, x2, 1 / 528), x2, 1 / 4)
    p, q = even + odd, even - odd
    return p * p / fma(q, q, p * p)


@routine
def transpose_layers(transposed: Array, weights: Array, widths: Array) -> None:
    """Copy the weights with each W stored as [in, out], the order that `forward` reads."""
    at = 0
    for layer in range(len(widths) - 1):
        n_in, n_out = widths[layer], widths[layer + 1]
        copy(as_matrix(transposed, at, n_in, n_out), as_matrix(weights, at, n_out, n_in).T)
        at += n_in * n_out
        copy(as_matrix(transposed, at, 1, n_out), as_matrix(weights, at, 1, n_out))
        at += n_out


@routine
def forward(transposed: Array, widths: Array, tape: Array) -> None:
    """Fill a tape from its inputs: a ← σ(W a + b), with no σ after the last layer."""
    at = column = 0
    for layer in range(len(widths) - 1):
        n_in, n_out = widths[layer], widths[layer + 1]
        before = tape[:, column : column + n_in]
        after = tape[:, column + n_in : column + n_in + n_out]
        multiply(after, before, as_matrix(transposed, at, n_in, n_out))
        bias = as_matrix(transposed, at + n_in * n_out, 1, n_out)
        for j in range(0, n_out, width(tape)):
            for i in range(len(tape)):
                z = load(after, i, j) + load(bias, 0, j)
                store(after, i, j, _sigmoid(z) if layer < len(widths) - 2 else z)
        at += (n_in + 1) * n_out
        column += n_in


@routine
def backward(weights: Array, widths: Array, tape: Array, deltas: Array) -> None:
    """Fill deltas from those of the outputs: δ ← (δ W) ⊙ a (1 - a), with no factor at the input."""
    at, column = len(weights), tape.shape[1]
    for layer in range(len(widths) - 2, -1, -1):
        n_in, n_out = widths[layer], widths[layer + 1]
        at -= (n_in + 1) * n_out
        column -= n_out
        before = deltas[:, column - n_in : column]
        multiply(before, deltas[:, column : column + n_out], as_matrix(weights, at, n_out, n_in))
        if layer > 0:
            activations = tape[:, column - n_in : column]
            for j in range(0, n_in, width(tape)):
                for i in range(len(tape)):
                    a = load(activations, i, j)
                    store(before, i, j, load(before, i, j) * a * (1 - a))


@routine
def weight_gradient(gradient: Array, widths: Array, tape: Array, deltas: Array, add: bool) -> None:
    """Set gradient[n] to the rows' gradient, or add that: δᵀ a for each W, and Σ δ for each b."""
    at = column = 0
    for layer in range(len(widths) - 1):
        n_in, n_out = widths[layer], widths[layer + 1]
        before = tape[:, column : column + n_in]
        after = deltas[:, column + n_in : column + n_in + n_out]
        if add:
            add_product(as_matrix(gradient, at, n_out, n_in), after.T, before, 1)
        elif len(tape) == 1:
            outer(as_matrix(gradient, at, n_out, n_in), after, before)
        else:
            multiply(as_matrix(gradient, at, n_out, n_in), after.T, before)
        bias = as_matrix(gradient, at + n_in * n_out, 1, n_out)
        for j in range(0, n_out, width(tape)):
            total = load(bias, 0, j) if add else zeros(tape)
            for i in range(len(tape)):
                total = total + load(after, i, j)
            store(bias, 0, j, total)
        at += (n_in + 1) * n_out
        column += n_in


@inlined
def gradient_entries(
    entries: Array, columns: Array, gradient: Array, widths: Array, tape: Array, deltas: Array
) -> None:
    """entries[m] = the rows' gradient at columns[m], or all of it for no columns.

    gradient[n] is scratch space: whole vectors are cheaper to compute than scattered entries.
    """
    weight_gradient(gradient if len(columns) else entries, widths, tape, deltas, False)
    for j in range(len(columns)):
        entries[j] = gradient[columns[j]]
