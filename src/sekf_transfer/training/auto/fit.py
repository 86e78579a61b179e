"""Adapt a model to new data, and say how far the result can be trusted."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sekf_transfer.data import Examples
from sekf_transfer.models.belief import Posterior
from sekf_transfer.models.model import Model
from sekf_transfer.training.auto.mode import GaussNewton
from sekf_transfer.training.auto.remainder import combine_errors, measure_errors
from sekf_transfer.training.auto.screening import screen

# Evidence is weak with fewer independent errors than this, or a log of fewer horizons.
FEW_ERRORS, FEW_HORIZONS = 10, 1.5


@dataclass(frozen=True, eq=False)
class PosteriorFit:
    """The adapted model with its posterior, what its user should know, and the fit in numbers."""

    model: Model
    notes: list[str]
    summary: dict[str, Any]


def fit_posterior(
    model: Model, examples: Examples, *, progress: Callable[[int, int], None] | None = None
) -> PosteriorFit:
    """The most probable weights given the examples, which are in physical units.

    The fit continues from the model's posterior if it has one, and uses its informed prior if it
    has one. It needs no validation data, and the same arguments always give the same result.
    `progress(done, most)` is called after each iteration.
    """
    sample, notes = screen(model, examples)
    solver = GaussNewton(model, sample).converge(progress)
    errors = measure_errors(sample, solver.weights, solver.noise)
    if model.posterior:
        errors = combine_errors(model.posterior.errors, errors)
    independent = float(solver.independent.sum())
    brief = sample.moments is not None and np.ptp(sample.moments) < FEW_HORIZONS * model.horizon
    if brief or independent < FEW_ERRORS:
        notes.append(
            "the evidence is weak, so the result leans on the source model; "
            "more data, with changes of every input, would improve it"
        )
    summary = {
        "prior": "posterior" if model.posterior else "informed" if model.prior else "plain",
        "iterations": solver.iterations,
        "independent_measurements": independent,
        "effective_parameters": solver.determined,
        "error_sd": (np.sqrt(solver.noise.variance) * model.state_scaling.scale).tolist(),
    }
    adapted = replace(model, weights=solver.weights, posterior=Posterior(solver.covariance, errors))
    return PosteriorFit(adapted, notes, summary)
