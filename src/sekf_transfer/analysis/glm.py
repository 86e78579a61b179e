"""Gamma GLMs with a log link and the full factorial of init, optimizer and size."""

import itertools
from functools import reduce

import numpy as np
import pandas as pd
from statsmodels.genmod.families import Gamma
from statsmodels.genmod.families.links import Log
from statsmodels.genmod.generalized_linear_model import GLM

from sekf_transfer.data import Array

COEFFICIENT_COLUMNS = [
    *("term", "coefficient", "se", "z", "p", "effect", "effect_low", "effect_high"),
    *("clustered_se", "clustered_t", "clustered_p", "clustered_low", "clustered_high"),
    *("trials", "blocks"),
]


def gamma_glm(outcomes: Array, levels: list[list[str]]) -> pd.DataFrame:
    """Every coefficient, against each factor's first level, with plain and clustered errors.

    The model is fitted with one mean per cell, and the coefficients are contrasts of those. So an
    empty cell blanks the coefficients that need it, and leaves the others their meaning.

    Args:
        outcomes: [block, factors...], positive, NaN where missing.
        levels: the names of each factor's levels.

    Returns:
        One row a coefficient, or no rows if nothing varies within a cell.
    """
    by_cell = outcomes.reshape(len(outcomes), -1)
    blocks, cells = np.nonzero(~np.isnan(by_cell))
    values, filled = by_cell[blocks, cells], np.unique(cells)
    design = (cells[:, None] == filled).astype(float)
    means = values @ design / design.sum(axis=0)
    if np.allclose(values, design @ means, rtol=1e-9, atol=0):
        return pd.DataFrame(columns=COEFFICIENT_COLUMNS)

    names, weights = _treatment_contrasts(levels)
    estimable = np.flatnonzero(~np.delete(weights, filled, axis=1).any(axis=1))
    table = pd.DataFrame({"term": names}).reindex(columns=COEFFICIENT_COLUMNS)
    if not len(estimable):
        return table
    weights = weights[estimable][:, filled]
    # From its usual start, the iteration overshoots on heavy tails.
    model, start = GLM(values, design, family=Gamma(Log())), np.log(means)
    plain = model.fit(start).t_test(weights)
    clustered = model.fit(start, cov_type="cluster", cov_kwds={"groups": blocks}, use_t=True)
    clustered = clustered.t_test(weights)

    columns = {
        "coefficient": plain.effect,
        "se": plain.sd,
        "z": plain.tvalue,
        "p": plain.pvalue,
        "effect": np.exp(plain.effect),
        "effect_low": np.exp(plain.conf_int()[:, 0]),
        "effect_high": np.exp(plain.conf_int()[:, 1]),
        "clustered_se": clustered.sd,
        "clustered_t": clustered.tvalue,
        "clustered_p": clustered.pvalue,
        "clustered_low": np.exp(clustered.conf_int()[:, 0]),
        "clustered_high": np.exp(clustered.conf_int()[:, 1]),
    }
    table.update(pd.DataFrame({name: np.ravel(v) for name, v in columns.items()}, index=estimable))
    return table.assign(trials=len(values), blocks=len(np.unique(blocks)))


def _treatment_contrasts(levels: list[list[str]]) -> tuple[list[str], Array]:
    """The coefficients' names, lowest order first, and their weights[coefficient, cell]."""
    against_first: list[Array] = [np.eye(len(names)) for names in levels]
    for matrix in against_first:
        matrix[1:, 0] = -1
    cells = itertools.product(*(["", *names[1:]] for names in levels))
    parts = [[name for name in cell if name] for cell in cells]
    order = np.argsort([len(part) for part in parts], kind="stable")
    names = [" × ".join(parts[index]) or "Intercept" for index in order]
    return names, reduce(np.kron, against_first)[order]
