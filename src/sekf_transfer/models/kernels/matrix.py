"""Products and copies of small matrices, where a call to BLAS would cost more than the work."""

from typing import Any

from numpy import intp

from sekf_transfer.data import Array
from sekf_transfer.models.kernels.jit import inlined, kernel, reordered, routine
from sekf_transfer.models.kernels.simd import fma, load, store, width, zeros
from sekf_transfer.models.kernels.views import any_layout


@inlined
def _deposit(c: Array, i: int, j: int, product: Any, sign: int) -> None:
    store(c, i, j, fma(sign, product, load(c, i, j)) if sign else product)


@routine
def _multiply(c: Array, a: Array, b: Array, sign: int) -> None:
    """c = a b if sign is 0, else c += sign · a b. Only `a` may have any strides.

    Four rows at a time share each load of b, and make enough independent sums to keep the CPU's
    multipliers busy.
    """
    rows, depth = a.shape
    for j in range(0, c.shape[1], width(c)):
        for i in range(0, rows - 3, 4):
            c0 = c1 = c2 = c3 = zeros(c)
            for k in range(depth):
                row = load(b, k, j)
                c0 = fma(a[i, k], row, c0)
                c1 = fma(a[i + 1, k], row, c1)
                c2 = fma(a[i + 2, k], row, c2)
                c3 = fma(a[i + 3, k], row, c3)
            _deposit(c, i, j, c0, sign)
            _deposit(c, i + 1, j, c1, sign)
            _deposit(c, i + 2, j, c2, sign)
            _deposit(c, i + 3, j, c3, sign)
        for i in range(rows - rows % 4, rows):
            c0 = zeros(c)
            for k in range(depth):
                c0 = fma(a[i, k], load(b, k, j), c0)
            _deposit(c, i, j, c0, sign)


@inlined
def multiply(c: Array, a: Array, b: Array) -> None:
    """c[m, n] = a[m, k] b[k, n]. The rows of b and c must be contiguous."""
    _multiply(any_layout(c), any_layout(a), any_layout(b), intp(0))


@inlined
def add_product(c: Array, a: Array, b: Array, sign: int) -> None:
    """c[m, n] += sign · a[m, k] b[k, n], for a sign of 1 or -1."""
    _multiply(any_layout(c), any_layout(a), any_layout(b), intp(sign))


@inlined
def copy(destination: Array, source: Array) -> None:
    """destination[m, n] = source[m, n], element by element, for any strides."""
    for i in range(source.shape[0]):
        for j in range(source.shape[1]):
            destination[i, j] = source[i, j]


@reordered
def dot(a: Array, b: Array) -> float:
    """a[n] · b[n], summed in float64."""
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@kernel
def all_finite(vector: Array) -> bool:
    """`np.isfinite(vector).all()`, at a fraction of its fixed cost."""
    finite = True
    for j in range(len(vector)):
        finite &= vector[j] - vector[j] == 0
    return finite
