"""The changes that any unit may need, whatever its physics: offsets and gains."""

from itertools import combinations_with_replacement

import numpy as np

from sekf_transfer.data import Array
from sekf_transfer.models.model import Model

POINTS = 256
MOST_CONSTRAINTS = 256


def affine_directions(model: Model, *, of_runs: bool) -> list[Array]:
    """Offsets[n_weights, n_states] and gains[n_weights, n_states × n_arguments].

    Each is the shortest change of the weights that adds 1, or one of the network's arguments, to
    one output (for runs: of one step) and bends none, as judged by a quadratic fit over the
    source's range. That range, and not the new data's, lets a gain learnt in one corner hold in
    the others. For a system with very many columns, the higher degrees are left out.
    """
    n_states, n_weights = len(model.states), len(model.weights)
    scalings = [model.state_scaling, model.input_scaling] if of_runs else [model.input_scaling]
    low, high = np.hstack([s.standardise(np.stack([s.low, s.high])) for s in scalings])
    points = np.random.default_rng(0).standard_normal((POINTS, len(low)), np.float32)
    points = points.clip(low, high)
    terms = _monomials(points, MOST_CONSTRAINTS // n_states)
    if not terms:
        return []
    regression = np.linalg.pinv(np.column_stack(terms))
    coefficients = np.zeros((len(regression), n_states * n_weights))
    for part in np.array_split(np.arange(POINTS), 16):
        x = points[part]
        arguments = (x[:, :n_states].copy(), x[:, None, n_states:].copy()) if of_runs else (x,)
        jacobian = model.network.linearize(model.weights, arguments).jacobian()
        coefficients += regression[:, part] @ jacobian.reshape(len(x), -1)
    directions = np.linalg.pinv(coefficients.reshape(-1, n_weights), rtol=1e-4)
    offsets, gains, _ = np.hsplit(directions, [n_states, n_states * (1 + len(low))])
    return [group for group in (offsets, gains) if group.size]


def _monomials(points: Array, most: int) -> list[Array]:
    """1, xᵢ and xᵢ xⱼ at points[n, d], up to the last degree that fits into `most` of them."""
    terms: list[Array] = []
    for degree in range(3):
        factors = list(combinations_with_replacement(range(points.shape[1]), degree))
        if len(terms) + len(factors) > most:
            break
        terms += [points[:, list(columns)].prod(axis=1) for columns in factors]
    return terms
