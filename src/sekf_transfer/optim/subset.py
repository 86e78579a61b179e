"""Choosing the weights that a step may move."""

from numbers import Integral

import numpy as np

from sekf_transfer.data import Array
from sekf_transfer.errors import InputError
from sekf_transfer.models.kernels.jit import kernel


def subset_size(subset: float, n_weights: int) -> int:
    """The number of weights that `subset` stands for: a float is a fraction, an int a count."""
    if isinstance(subset, Integral) and subset >= 1:
        return min(int(subset), n_weights)
    if not 0 < subset <= 1:
        raise InputError(f"subset must be a fraction in (0, 1] or a whole number, not {subset}")
    return max(1, round(subset * n_weights))


@kernel
def _mark(chosen: Array, gradient: Array, threshold: float, size: int) -> None:
    for j in range(len(gradient)):
        chosen[j] = abs(gradient[j]) >= threshold
        size -= chosen[j]
    for j in range(len(gradient) - 1, -1, -1):
        if size >= 0:
            break
        if abs(gradient[j]) == threshold:
            chosen[j] = False
            size += 1


def steepest(gradient: Array, size: int) -> Array:
    """A mask[n] of the `size` largest entries of a finite |gradient[n]|. Ties go to the first."""
    magnitudes = np.abs(gradient)
    magnitudes.partition(-size)
    chosen = np.empty(len(gradient), np.bool_)
    _mark(chosen, gradient, magnitudes.item(-size), size)
    return chosen
