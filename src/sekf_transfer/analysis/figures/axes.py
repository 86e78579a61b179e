"""What the figures of trials share: colours, marks, scales and labels."""

import math
import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from sekf_transfer.analysis import style
from sekf_transfer.analysis.experiment import Experiment

COLOURS = {
    "finetune": style.BLUE,
    "retrain": style.ORANGE,
    "adam": style.GREEN,
    "lbfgs": style.PURPLE,
    "sekf": style.BLACK,
}
# For print without colour.
MARKERS = {"finetune": "o", "retrain": "s", "adam": "o", "lbfgs": "s", "sekf": "^"}


def wrapped_panels(count: int, *, height: float = 2.7) -> tuple[Figure, list[Axes]]:
    """`count` panels in rows of two, or of three if there are many."""
    columns = 3 if count > 6 else min(count, 2)
    figure, grid = style.panels(math.ceil(count / columns), columns, height=height)
    for unused in grid.flat[count:]:
        unused.remove()
    return figure, list(grid.flat[:count])


def heading(experiment: Experiment, width: int = 40) -> str:
    """A panel's title, in lines of `width` characters. It counts the trials that are not shown."""
    failed = len(experiment.trials) - len(experiment.finished)
    title = f"{experiment.title}, {failed} failed" if failed else experiment.title
    return textwrap.fill(title, width)


def outcome_label(experiment: Experiment, column: str) -> str:
    unit = experiment.unit
    squared = f"({unit})²" if set(unit) & set("/· ") else f"{unit}²" if unit else "state units²"
    return {
        "normalized_mse": "Normalized test MSE",
        "normalized_time": "Normalized convergence time",
        "train_test_gap": f"Train-test gap [{squared}]",
    }[column]


def size_axis(axes: Axes, experiment: Experiment, positions: Any) -> None:
    axes.set_xticks(positions, [f"{size:g}" for size in experiment.levels["size"]])
    axes.set_xlabel(f"Target data [{experiment.size_unit}]")


def fit_scale(axes: Axes, values: Any) -> None:
    """A logarithmic y axis; if some values are not positive, one that is linear near zero."""
    values = np.asarray(values, float)
    values = values[np.isfinite(values)]
    if not values.any():
        note(axes, "No values to show")
    elif values.min() > 0:
        style.log_scale(axes)
    else:
        linear = 10 ** np.floor(np.log10(np.quantile(np.abs(values[values != 0]), 0.25)))
        decades = np.log10(np.abs(values).max() / linear)
        axes.set_yscale("symlog", linthresh=linear, linscale=max(1, decades / 8))
        axes.yaxis.set_major_formatter(style.PlainLogFormatter())
        axes.yaxis.set_minor_locator(NullLocator())
        axes.autoscale_view()


def note(axes: Axes, text: str) -> None:
    """Say why a panel is empty."""
    axes.text(0.5, 0.5, text, transform=axes.transAxes, ha="center", va="center", wrap=True)
