"""The Kalman update of a dense covariance, made safe for float32."""

import math

import numpy as np

from sekf_transfer.data import Array
from sekf_transfer.models.kernels.jit import kernel, routine
from sekf_transfer.models.kernels.matrix import add_product, copy, multiply
from sekf_transfer.models.kernels.simd import fma, load, store, width
from sekf_transfer.models.kernels.views import as_matrix

# Measurements are taken this many at a time. For independent noise that is exact, and the cost
# grows only linearly with their number.
_GROUP = 32
# Rows of P that are worked on together, so that a large P is read in the order of memory.
_PANEL = 32
# Rounding errors in a sum stay below this share of the size of its terms.
_MARGIN_32, _MARGIN_64 = (32 * float(np.finfo(dtype).eps) for dtype in (np.float32, np.float64))


def kalman_update(block: Array, jacobian: Array, errors: Array, precisions: Array) -> Array | None:
    """Condition N(0, P) on the measurements e = H δ + noise, changing P in place.

        L Lᵀ = H P Hᵀ + R,    W = L⁻¹ H P,    δ = Wᵀ L⁻¹ e,    P ← P - Wᵀ W

    Args:
        block: P[m, m], contiguous.
        jacobian: H[k, m].
        errors: e[k], measured minus predicted.
        precisions: [k], the diagonal of R⁻¹; 0 for a value that was not measured.

    Returns:
        δ[m], or None if H P Hᵀ + R could not be factorised. P is then spoilt.
    """
    m, dtype = len(block), block.dtype
    if jacobian.shape != (len(errors), m) or precisions.shape != errors.shape:
        raise ValueError(f"a Jacobian of shape {jacobian.shape} does not fit its errors or P")
    shift = np.zeros((1, m), dtype)
    factorised = _update(
        shift,
        block,
        np.ascontiguousarray(jacobian, dtype),
        errors,
        precisions,
        np.empty((4, _GROUP, max(m, _GROUP)), dtype),
        np.zeros((2, _GROUP, _GROUP)),
        np.empty((2, _GROUP), dtype),
    )
    return shift[0] if factorised else None


@kernel
def _update(
    shift: Array,
    p: Array,
    jacobian: Array,
    errors: Array,
    precisions: Array,
    matrices: Array,
    factors: Array,
    vectors: Array,
) -> bool:
    m, margin = len(p), _MARGIN_32 if p.itemsize == 4 else _MARGIN_64
    for start in range(0, len(errors), _GROUP):
        k = min(_GROUP, len(errors) - start)
        h, hp, s = matrices[0, :k, :m], matrices[1, :k, :m], matrices[2, :k, :k]
        h_transposed = as_matrix(matrices[3], 0, m, k)
        innovation, whitened = vectors[:1, :k], vectors[1:, :k]

        # In units of each measurement's noise, R = I.
        for i in range(k):
            weight = p.dtype.type(math.sqrt(precisions[start + i]))
            innovation[0, i] = weight * errors[start + i]
            for j in range(m):
                matrices[0, i, j] = weight * jacobian[start + i, j]
                matrices[1, i, j] = 0
        copy(h_transposed, h.T)
        add_product(innovation, shift, h_transposed, -1)
        for row in range(0, m, _PANEL):
            add_product(hp, h[:, row : row + _PANEL], p[row : row + _PANEL], 1)
        multiply(s, hp, h_transposed)

        # Widen R to cover the rounding in H P Hᵀ, or the update could take more than P holds.
        noise = factors[1, 0]
        for i in range(k):
            noise[i] = 1.0
        for j in range(m):
            for i in range(k):
                noise[i] += margin * p[j, j] * h_transposed[j, i] ** 2
        if not _invert_root(s, noise, factors):
            return False

        w = h
        multiply(w, s.T, hp)
        multiply(whitened, innovation, s)
        add_product(shift, whitened, w, 1)
        for row in range(0, m, _PANEL):
            add_product(p[row : row + _PANEL], w[:, row : row + _PANEL].T, w, -1)
    return True


@routine
def _invert_root(s: Array, noise: Array, scratch: Array) -> bool:
    """s[k, k] ← L⁻ᵀ, where L Lᵀ = s + diag(noise), by Cholesky's method in float64.

    Returns False if that matrix is not finite and positive definite.
    """
    k = len(s)
    upper, inverse = scratch[0], scratch[1]
    for i in range(k):
        for j in range(k):
            upper[i, j] = s[i, j]
        upper[i, i] += noise[i]
    for i in range(k):
        for j in range(k):
            inverse[i, j] = i == j
    # The row operations that reduce the matrix to Lᵀ turn I into L⁻¹.
    for i in range(k):
        if not 0 < upper[i, i] < math.inf:
            return False
        scale = 1 / math.sqrt(upper[i, i])
        for j in range(0, _GROUP, width(scratch)):
            store(upper, i, j, load(upper, i, j) * scale)
            store(inverse, i, j, load(inverse, i, j) * scale)
        for row in range(i + 1, k):
            factor = -upper[i, row]
            for j in range(0, _GROUP, width(scratch)):
                store(upper, row, j, fma(factor, load(upper, i, j), load(upper, row, j)))
                store(inverse, row, j, fma(factor, load(inverse, i, j), load(inverse, row, j)))
    copy(s, inverse[:k, :k].T)
    return True
