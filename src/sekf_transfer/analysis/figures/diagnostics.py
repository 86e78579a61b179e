"""Whether the residuals look as the statistical models assume."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import ndtri

from sekf_transfer.analysis import style
from sekf_transfer.analysis.experiment import Experiment
from sekf_transfer.analysis.figures.axes import heading, note
from sekf_transfer.analysis.outcomes import GLM_OUTCOMES, NOUNS, OUTCOMES, made_positive
from sekf_transfer.data import Array

_DOTS: dict[str, Any] = {"marker": ".", "markersize": 2.5, "linestyle": "none", "rasterized": True}


def model_diagnostics(experiments: Sequence[Experiment]) -> Figure:
    figure, grid = style.panels(2 * len(experiments), len(OUTCOMES), height=1.95)
    for upper, lower, experiment in zip(grid[::2], grid[1::2], experiments, strict=True):
        for column, (outcome, logged) in enumerate(OUTCOMES.items()):
            axes = upper[column]
            axes.axline((0, 0), slope=1, color=style.GREY, linewidth=0.6)
            _quantiles(axes, experiment.cube(outcome), style.RED, "As recorded")
            _quantiles(axes, experiment.log_cube(logged), style.SKY, "Logarithm")
            axes.set(
                title=f"{heading(experiment, 34)}\n{NOUNS[logged].capitalize()}",
                xlabel="Normal quantile",
            )
            _deviances(lower[column], made_positive(experiment, outcome)[0])
            lower[column].set_xlabel(f"{GLM_OUTCOMES[outcome]}, fitted")
        upper[0].set_ylabel("Standardised residual")
        lower[0].set_ylabel("Deviance residual")
    style.shared_legend(figure)
    return figure


def fitted_values(cube: Array) -> tuple[Array, Array]:
    """The known values and their cells' means, which are what a full factorial model fits."""
    known = ~np.isnan(cube)
    means = np.nansum(cube, axis=0) / np.maximum(known.sum(axis=0), 1)
    return cube[known], np.broadcast_to(means, cube.shape)[known]


def deviance_residuals(values: Array, fitted: Array) -> Array:
    """Of a Gamma model: sign(y - μ) √(2 (y/μ - 1 - log(y/μ)))."""
    ratio = values / fitted
    return np.sign(ratio - 1) * np.sqrt(2 * np.maximum(ratio - 1 - np.log(ratio), 0))


def _quantiles(axes: Axes, cube: Array, colour: str, label: str) -> None:
    residuals = np.sort(np.subtract(*fitted_values(cube)))
    if residuals.any():
        normal = ndtri((np.arange(len(residuals)) + 0.5) / len(residuals))
        axes.plot(normal, residuals / residuals.std(), color=colour, label=label, **_DOTS)


def _deviances(axes: Axes, cube: Array) -> None:
    values, fitted = fitted_values(cube)
    if (values == fitted).all():
        note(axes, "Needs replicates")
        return
    axes.axhline(0, color=style.GREY, linewidth=0.6)
    axes.plot(fitted, deviance_residuals(values, fitted), color=style.BLACK, alpha=0.5, **_DOTS)
    style.log_scale(axes, "x")
