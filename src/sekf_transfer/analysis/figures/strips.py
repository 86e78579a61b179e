"""Every trial as a mark."""

import itertools
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from sekf_transfer.analysis import style
from sekf_transfer.analysis.experiment import Experiment
from sekf_transfer.analysis.figures.axes import (
    COLOURS,
    MARKERS,
    fit_scale,
    heading,
    outcome_label,
    size_axis,
)

_GROUP_WIDTH = 0.8  # of the distance between sizes


def test_loss(experiments: Sequence[Experiment]) -> Figure:
    return _strips(experiments, "normalized_mse")


def train_test_gap(experiments: Sequence[Experiment]) -> Figure:
    return _strips(experiments, "train_test_gap")


def _strips(experiments: Sequence[Experiment], column: str) -> Figure:
    figure, grid = style.panels(len(experiments), height=2.8)
    for axes, experiment in zip(grid.flat, experiments, strict=True):
        inits, optimizers, sizes = experiment.levels.values()
        cube = experiment.cube(column)
        strips = cube.reshape(len(cube), -1, len(sizes))
        width = _GROUP_WIDTH / strips.shape[1]
        within = 0.7 * ((np.arange(len(cube)) + 0.5) / len(cube) - 0.5)
        for index, (init, optimizer) in enumerate(itertools.product(inits, optimizers)):
            offsets = width * (index + 0.5 + within) - _GROUP_WIDTH / 2
            axes.plot(
                (offsets[:, None] + np.arange(len(sizes))).ravel(),
                strips[:, index].ravel(),
                MARKERS[optimizer],
                color=COLOURS[init],
                markersize=3 if len(cube) > 20 else 4,
                markeredgewidth=0,
                alpha=0.65,
                label=f"{experiment.label(init)}, {experiment.label(optimizer)}",
            )
        size_axis(axes, experiment, range(len(sizes)))
        fit_scale(axes, cube)
        axes.grid(False, axis="x")
        axes.set(title=heading(experiment), ylabel=outcome_label(experiment, column))
    style.shared_legend(figure, columns=2)
    return figure
