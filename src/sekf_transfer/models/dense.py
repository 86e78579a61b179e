"""What the two built-in networks share: a stack of dense layers in one flat vector."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from sekf_transfer.data import Array
from sekf_transfer.errors import InputError

FLOAT = np.dtype(np.float32)


def layers(widths: Sequence[int], weights: Array) -> list[tuple[Array, Array]]:
    """Views of each layer's W[out, in] and b[out] in a flat vector."""
    views, at = [], 0
    for n_in, n_out in pairwise(widths):
        end = at + n_in * n_out
        views.append((weights[at:end].reshape(n_out, n_in), weights[end : end + n_out]))
        at = end + n_out
    return views


class Dense:
    """The shape of a stack, and the checks that keep its kernels inside their arrays."""

    def __init__(self, widths: Sequence[int]) -> None:
        if any(width < 1 or width != int(width) for width in widths):
            raise InputError(f"layer widths must be positive whole numbers, not {list(widths)}")
        self.widths = tuple(map(int, widths))
        self.n_weights = sum((n_in + 1) * n_out for n_in, n_out in pairwise(self.widths))
        self.kernel_widths = np.array(self.widths)
        self.tape_width = sum(self.widths)

    def initial_weights(self, rng: np.random.Generator) -> Array:
        """He-normal weights, N(0, 2 / inputs), and biases of 0.01."""
        weights = np.full(self.n_weights, 0.01, FLOAT)
        for matrix, _ in layers(self.widths, weights):
            matrix[:] = rng.normal(0, np.sqrt(2 / matrix.shape[1]), matrix.shape)
        return weights

    def empty_jacobian(self, outputs: Array, columns: Array | None) -> tuple[Array, Array]:
        """Room for a Jacobian, [*outputs.shape, m], and its columns as the kernels take them."""
        if columns is None:
            return np.empty((*outputs.shape, self.n_weights), FLOAT), np.empty(0, np.uintp)
        columns = np.asarray(columns).astype(np.uintp).ravel()
        if not len(columns) or columns[columns.argmax()] >= self.n_weights:
            raise IndexError(f"choose one or more columns from 0 to {self.n_weights - 1}")
        return np.empty((*outputs.shape, len(columns)), FLOAT), columns


def checked(name: str, values: Array, shape: tuple[int, ...]) -> Array:
    """`values` as contiguous float32, if it has the shape that a kernel will assume."""
    if values.shape != shape:
        raise InputError(f"{name} has shape {list(values.shape)}; this network needs {list(shape)}")
    return np.ascontiguousarray(values, FLOAT)
