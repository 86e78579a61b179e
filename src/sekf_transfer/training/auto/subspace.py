"""The Jacobian in the few directions of weight space that the data can see."""

from typing import NamedTuple

import numpy as np

from sekf_transfer.data import Array
from sekf_transfer.training.auto.sample import Sample

LEAST_RANK, MOST_RANK = 32, 128


class Projection(NamedTuple):
    """The Jacobian J[m, n_weights], which is never held whole, seen through a basis.

    Attributes:
        basis: B[n_weights, k], orthonormal.
        jacobian: J B, [m, k].
        visible: [n_weights, k], one more step of subspace iteration toward the eigenvectors of
            Jᵀ W J, largest first. The next basis is built on these, so it follows the weights.
    """

    basis: Array
    jacobian: Array
    visible: Array


def rank_for(determined: float) -> int:
    """How many visible directions to keep: well beyond those that the data determines."""
    return min(LEAST_RANK + round(1.5 * determined), MOST_RANK)


def sketch(sample: Sample, weights: Array) -> Array:
    """Random combinations[n_weights, LEAST_RANK] of the Jacobian's rows, to start the iteration."""
    rng = np.random.default_rng(0)
    visible = np.zeros((len(weights), LEAST_RANK))
    for _, jacobian in sample.jacobians(weights):
        visible += jacobian.T @ rng.standard_normal((len(jacobian), LEAST_RANK), np.float32)
    return visible


def project(sample: Sample, weights: Array, precision: Array, span: list[Array]) -> Projection:
    """Project on the span of some directions[n_weights, any], with W = diag(precision[m])."""
    basis = np.linalg.qr(np.hstack(span)).Q
    single = basis.astype(np.float32)
    weight = (precision / precision.max())[:, None].astype(np.float32)
    projected, image = np.empty((len(sample), basis.shape[1])), np.zeros_like(single)
    for rows, jacobian in sample.jacobians(weights):
        projected[rows] = block = jacobian @ single
        image += jacobian.T @ (block * weight[rows])
    leading = np.linalg.eigh(basis.T @ image).eigenvectors[:, ::-1]
    return Projection(basis, projected, image @ leading)
