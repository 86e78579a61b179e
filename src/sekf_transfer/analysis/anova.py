"""Two permutation ANOVAs of a blocked factorial: the paper's pooled one, and a split-plot one.

Both take outcomes[block, factor 1, factor 2, ...] with NaN for a missing trial, and name a term by
the indices of its factors. All permutations of a term are evaluated at once.
"""

import itertools
import math
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy.linalg import helmert, orth
from scipy.special import fdtrc

from sekf_transfer.data import Array

PERMUTATIONS = 4999
_VALUES_AT_ONCE = 2**21  # Bounds the memory of the permuted copies.
_TIE = 1e-9  # A permutation that repeats the data must count despite rounding.

Term = tuple[int, ...]


class Test(NamedTuple):
    """The test of one term. `smallest_p` is the least that this design could have given."""

    F: float
    p: float
    df: int
    df_error: int
    partial_eta_squared: float
    smallest_p: float


def terms(shape: Sequence[int]) -> list[Term]:
    """The main effects and interactions of the factors that have more than one level."""
    varied = [factor for factor, levels in enumerate(shape) if levels > 1]
    return [
        term for order in range(len(varied)) for term in itertools.combinations(varied, order + 1)
    ]


def contrasts(shape: Sequence[int], term: Term) -> Array:
    """[cells, df]: an orthonormal basis of the term's effects."""
    parts = (
        helmert(levels).T if factor in term else np.full((levels, 1), levels**-0.5)
        for factor, levels in enumerate(shape)
    )
    return reduce(np.kron, parts)


def pooled_anova(
    outcomes: Array, rng: np.random.Generator, *, permutations: int = PERMUTATIONS
) -> dict[Term, Test]:
    """Type II F against the pooled residual, with the full model's residuals permuted freely.

    This treats all trials as independent and equally noisy. Terms that cannot be estimated, and
    all terms if nothing varies within a cell, are left out.
    """
    shape = outcomes.shape[1:]
    by_cell = outcomes.reshape(len(outcomes), -1).T
    known = ~np.isnan(by_cell)
    values, counts = by_cell[known], known.sum(axis=1)
    if len(values) <= np.count_nonzero(counts):
        return {}
    values = values / (np.abs(values).max() or 1)  # A diverged trial's fourth power would overflow.
    bases = {term: _adjusted_basis(shape, term, counts) for term in terms(shape)}
    counts = counts[counts > 0]
    starts, df_error = np.cumsum(counts) - counts, len(values) - len(counts)
    residuals = values - np.repeat(np.add.reduceat(values, starts) / counts, counts)
    error = residuals @ residuals
    if error <= _TIE**2 * (values @ values):
        return {}

    # Every sum of squares is a function of the cell sums, scaled here to unit variance.
    observed = np.add.reduceat(values, starts) / np.sqrt(counts)
    permuted = np.concatenate([
        np.add.reduceat(rng.permuted(np.tile(residuals, (copies, 1)), axis=1), starts, axis=1)
        for copies in _chunks(permutations, len(values))
    ]) / np.sqrt(counts)  # fmt: skip
    permuted_error = error - (permuted**2).sum(axis=1)

    tests = {}
    for term, basis in bases.items():
        if basis.size:
            effect = ((observed @ basis) ** 2).sum()
            permuted_effect = ((permuted @ basis) ** 2).sum(axis=1)
            extreme = permuted_effect * error >= (1 - _TIE) * effect * permuted_error
            tests[term] = _test(effect, error, basis.shape[1], df_error, extreme)
    return tests


def _adjusted_basis(shape: Sequence[int], term: Term, counts: Array) -> Array:
    """[filled cells, df]: what the term adds to all the terms that do not contain it."""

    def weighted(other: Term) -> Array:
        return (contrasts(shape, other) * np.sqrt(counts)[:, None])[counts > 0]

    others = [other for other in [(), *terms(shape)] if not set(term) <= set(other)]
    explained = orth(np.hstack([weighted(other) for other in others]), rcond=_TIE)
    own = weighted(term)
    basis, singular, _ = np.linalg.svd(own - explained @ (explained.T @ own), full_matrices=False)
    return basis[:, singular > _TIE]


def complete_blocks(outcomes: Array) -> Array:
    """The blocks in which no trial is missing."""
    return outcomes[~np.isnan(outcomes).reshape(len(outcomes), -1).any(axis=1)]


def split_plot_anova(
    outcomes: Array, rng: np.random.Generator, *, permutations: int = PERMUTATIONS
) -> dict[Term, Test]:
    """Each term's F against its own term × block mean square, on the complete blocks.

    A permutation relabels the levels of the term's factors within each block, so trials that share
    a training set move together. That is exact if the levels are equally noisy, and too eager if
    one is far noisier. So p is the larger of the permutation's and Greenhouse and Geisser's.
    """
    blocks = complete_blocks(outcomes)
    if len(blocks) < 2:
        return {}
    tests = {
        term: _test_within_blocks(blocks, term, rng, permutations)
        for term in terms(blocks.shape[1:])
    }
    return {term: test for term, test in tests.items() if test}


def _test_within_blocks(
    blocks: Array, term: Term, rng: np.random.Generator, permutations: int
) -> Test | None:
    means = blocks.mean(axis=tuple(1 + f for f in range(blocks.ndim - 1) if f not in term))
    n_blocks, *shape = means.shape
    basis = contrasts(shape, tuple(range(len(term))))
    effects = means.reshape(n_blocks, -1) @ basis
    mean = effects.mean(axis=0)
    scatter = (effects - mean).T @ (effects - mean)
    effect, error = n_blocks * mean @ mean, np.trace(scatter)
    if error <= _TIE**2 * (means**2).sum():
        return None

    # Relabelling keeps effect + error, so ranking by the effect is ranking by F.
    permuted = np.concatenate([
        _relabelled(means, copies, rng).mean(axis=1) @ basis
        for copies in _chunks(permutations, means.size)
    ])  # fmt: skip
    extreme = n_blocks * (permuted**2).sum(axis=1) >= (1 - _TIE) * effect
    test = _test(effect, error, len(mean), len(mean) * (n_blocks - 1), extreme)

    # Relabelling all blocks alike changes nothing, so few blocks have few distinct outcomes.
    smallest_p = max(test.smallest_p, math.exp((1 - n_blocks) * math.log(_relabellings(shape))))
    effective_df = error**2 / (scatter**2).sum()
    corrected_p = fdtrc(effective_df, effective_df * (n_blocks - 1), test.F)
    return test._replace(p=max(test.p, corrected_p, smallest_p), smallest_p=smallest_p)


def _relabelled(means: Array, copies: int, rng: np.random.Generator) -> Array:
    """[copies, block, cells]: means[block, levels...] with each factor shuffled in each block."""
    n_blocks, *shape = means.shape
    index = np.tile(np.arange(n_blocks)[:, None], (copies, 1, 1))
    for levels in shape:
        order = rng.permuted(np.tile(np.arange(levels), (copies, n_blocks, 1)), axis=2)
        index = (index[..., None] * levels + order[:, :, None]).reshape(copies, n_blocks, -1)
    return means.take(index)


def _relabellings(shape: Sequence[int]) -> int:
    """How many relabellings of a block differ. Two-level factors all just flip the sign."""
    return math.prod(math.factorial(n) for n in shape if n > 2) * (2 if 2 in shape else 1)


def _test(effect: float, error: float, df: int, df_error: int, extreme: Array) -> Test:
    """The test from its sums of squares, and from which permutations were at least as extreme."""
    draws = len(extreme) + 1
    f, p = effect / df / (error / df_error), (int(extreme.sum()) + 1) / draws
    return Test(f, p, df, df_error, effect / (effect + error), 1 / draws)


def _chunks(copies: int, values_per_copy: int) -> list[int]:
    most = max(1, _VALUES_AT_ONCE // values_per_copy)
    return [min(most, copies - done) for done in range(0, copies, most)]
