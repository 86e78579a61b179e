"""A covariance that is dense on a changing subset of the weights, and diagonal elsewhere.

Dropping a weight's covariances while keeping its variance leaves the matrix positive
semi-definite, so the subset may change at every step. Memory is O(m² + n).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from sekf_transfer.data import Array
from sekf_transfer.models.kernels.jit import kernel


class SubsetCovariance(NamedTuple):
    """P[n, n], in standardised units.

    Attributes:
        variances: [n], the diagonal of P.
        columns: [m], the weights of the subset, in no particular order.
        block: [m, m], P[columns][:, columns]. Every other covariance is zero.
    """

    variances: Array
    columns: Array
    block: Array

    @classmethod
    def isotropic(cls, n: int, m: int, variance: float, dtype: DTypeLike) -> "SubsetCovariance":
        variances = np.full(n, variance, dtype)
        return cls(variances, np.arange(m), np.diag(variances[:m]))

    def focused(self, chosen: Array) -> "SubsetCovariance":
        """A copy whose subset is the m weights in the mask chosen[n].

        Weights that stay keep their place and their covariances with each other. Newcomers take
        the leavers' places, with their stored variance and no covariance.
        """
        m = len(self.columns)
        if not (
            self.block.shape == (m, m)
            and chosen.shape == self.variances.shape
            and np.count_nonzero(chosen) == m
        ):
            raise ValueError("this covariance belongs to another network or subset size")
        new = SubsetCovariance(
            self.variances.copy(), self.columns.copy(), np.empty((m, m), self.block.dtype)
        )
        _refocus(*new, self.block, chosen.copy(), np.empty(m, self.block.dtype))
        return new


@kernel
def _refocus(
    variances: Array, columns: Array, block: Array, old_block: Array, waiting: Array, stays: Array
) -> None:
    for i in range(len(columns)):
        if not 0 <= columns[i] < len(waiting):
            raise ValueError("this covariance belongs to another network")
        stays[i] = waiting[columns[i]]
        waiting[columns[i]] = False
    newcomer = 0
    for i in range(len(columns)):
        for j in range(len(columns)):
            block[i, j] = old_block[i, j] * (stays[i] * stays[j])
        if not stays[i]:
            while not waiting[newcomer]:
                newcomer += 1
            waiting[newcomer] = False
            columns[i] = newcomer
            block[i, i] = variances[newcomer]
