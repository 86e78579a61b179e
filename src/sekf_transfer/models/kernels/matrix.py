"""Products and copies of small matrices, where a call to BLAS would cost more than the work."""

from numpy import intp, uintp

from sekf_transfer.data import Array
from sekf_transfer.models.kernels.jit import inlined, kernel, reordered, routine
from sekf_transfer.models.kernels.simd import REGISTERS, fma, load, registers, store, width, zeros
from sekf_transfer.models.kernels.views import any_layout


@inlined
def _tile(c: Array, a: Array, b: Array, sign: int, i: int, j: int, height: int) -> None:
    """The product for `height` rows of c from row i, one vector wide from column j.

    The rows share each load of b, and their independent sums keep the CPU's multipliers busy.
    """
    sums = registers(c)
    for r in range(height):
        sums[r] = zeros(c)
    for k in range(len(b)):
        row = load(b, k, j)
        for r in range(height):
            sums[r] = fma(a[uintp(i + r), k], row, sums[r])
    if sign:
        for r in range(height):
            sums[r] = fma(sign, sums[r], load(c, i + r, j))
    for r in range(height):
        store(c, i + r, j, sums[r])


@routine
def _multiply(c: Array, a: Array, b: Array, sign: int) -> None:
    """c = a b if sign is 0, else c += sign · a b. Only `a` may have any strides."""
    for j in range(0, c.shape[1], width(c)):
        i = 0
        while i + REGISTERS <= len(a):
            _tile(c, a, b, sign, i, j, REGISTERS)
            i += REGISTERS
        if i + 4 <= len(a):
            _tile(c, a, b, sign, i, j, 4)
            i += 4
        for last in range(i, len(a)):
            _tile(c, a, b, sign, last, j, 1)


@inlined
def multiply(c: Array, a: Array, b: Array) -> None:
    """c[m, n] = a[m, k] b[k, n]. The rows of b and c must be contiguous."""
    _multiply(any_layout(c), any_layout(a), any_layout(b), intp(0))


@inlined
def outer(c: Array, a: Array, b: Array) -> None:
    """c[m, n] = a[1, m]ᵀ b[1, n], which has no sums to hide the cost of a tile behind."""
    m, n = c.shape
    if n <= 4:
        for j in range(n):
            factor = b[0, j]
            for i in range(m):
                c[i, j] = a[0, i] * factor
        return
    for j in range(0, n, width(c)):
        row = load(b, 0, j)
        for i in range(m):
            store(c, i, j, a[0, i] * row)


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
