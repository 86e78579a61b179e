"""Mean outcomes against the amount of target data."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sekf_transfer.analysis import style
from sekf_transfer.analysis.experiment import BLOCK, Experiment
from sekf_transfer.analysis.figures.axes import (
    COLOURS,
    MARKERS,
    fit_scale,
    heading,
    outcome_label,
    size_axis,
    wrapped_panels,
)


def test_loss(experiments: Sequence[Experiment]) -> Figure:
    figure, grid = wrapped_panels(len(experiments), height=3)
    for axes, experiment in zip(grid, experiments, strict=True):
        _curves(axes, experiment, "normalized_mse", "init", medians=True)
        _source_lines(axes, experiment)
        _rmse_axis(axes, experiment)
    style.shared_legend(figure, columns=3, sort=True)
    return figure


def train_test_gap(experiments: Sequence[Experiment]) -> Figure:
    figure, grid = wrapped_panels(len(experiments))
    for axes, experiment in zip(grid, experiments, strict=True):
        _curves(axes, experiment, "train_test_gap", "init", medians=True)
    style.shared_legend(figure, sort=True)
    return figure


def test_loss_by_target(experiments: Sequence[Experiment]) -> Figure:
    targets = [
        (target, Experiment(rows))
        for experiment in experiments
        for target, rows in experiment.trials.groupby("target", sort=False)
    ]
    figure, grid = wrapped_panels(len(targets), height=2.1 if len(targets) > 2 else 2.7)
    first_of_system: dict[str, Axes] = {}
    for axes, (target, experiment) in zip(grid, targets, strict=True):
        if first_of_system.setdefault(experiment.name, axes) is not axes:
            axes.sharey(first_of_system[experiment.name])
        _curves(axes, experiment, "normalized_mse", "init")
        _source_lines(axes, experiment)
        axes.tick_params(labelsize=6)
        axes.set_title(f"Target {target}\n{heading(experiment, 36)}", fontsize=7.5)
    style.shared_legend(figure, sort=True)
    return figure


def test_loss_by_optimizer(experiments: Sequence[Experiment]) -> Figure:
    return _by_optimizer(experiments, "normalized_mse")


def convergence_time_by_size(experiments: Sequence[Experiment]) -> Figure:
    return _by_optimizer(experiments, "normalized_time")


def _by_optimizer(experiments: Sequence[Experiment], column: str) -> Figure:
    inits = max(len(experiment.levels["init"]) for experiment in experiments)
    figure, grid = style.panels(len(experiments), inits, height=2.4, sharey="row")
    for row, experiment in zip(grid, experiments, strict=True):
        for axes, (init, rows) in zip(row, experiment.trials.groupby("init"), strict=False):
            part = Experiment(rows)
            _curves(axes, part, column, "optimizer")
            axes.set_title(f"{part.label(init)}\n{heading(part)}")
        for axes in row[1:]:
            axes.set_ylabel("")
    style.shared_legend(figure)
    return figure


def block_summary(trials: pd.DataFrame, column: str) -> pd.DataFrame:
    """By size: the mean of the blocks' means, its standard error, and the trials' median."""
    blocks = trials.groupby(["size", *BLOCK])[column].mean().groupby("size")
    median = trials.groupby("size")[column].median()
    return pd.DataFrame({"mean": blocks.mean(), "se": blocks.sem(), "median": median})


def _curves(
    axes: Axes, experiment: Experiment, column: str, factor: str, *, medians: bool = False
) -> None:
    shown = []
    for level, trials in experiment.trials.groupby(factor):
        summary, label = block_summary(trials, column), experiment.label(level)
        mean, error = summary["mean"], summary["se"].fillna(0)
        # One outlier can make the error as large as the mean, and a log axis has no zero.
        below = np.minimum(error, 0.9 * mean) if column != "train_test_gap" else error
        look: dict[str, Any] = {"color": COLOURS[str(level)], "marker": MARKERS[str(level)]}
        axes.errorbar(
            summary.index, mean, [below, error], capsize=2, label=f"{label}, mean", **look
        )
        shown += [*(mean - below), *(mean + error)]
        if medians:
            look |= {"fillstyle": "none", "label": f"{label}, median"}
            axes.plot(summary["median"], ":", linewidth=0.8, **look)
            shown += list(summary["median"])
    style.log_scale(axes, "x")
    size_axis(axes, experiment, experiment.levels["size"])
    fit_scale(axes, shown)
    axes.set(title=heading(experiment), ylabel=outcome_label(experiment, column))


def _source_lines(axes: Axes, experiment: Experiment) -> None:
    trials = experiment.trials
    unadapted = (trials["unadapted_mse"] / trials["source_test_mse"]).mean()
    axes.axhline(unadapted, color=style.GREY, linestyle="-.", label="Source model, unadapted")
    # A source without noise lies decades below any target, and would flatten the curves.
    if trials.groupby(["init", "size"])["normalized_mse"].mean().min() < 10:
        axes.axhline(
            1,
            color=style.BLACK,
            linestyle="--",
            linewidth=0.8,
            label="Source model on its own data",
        )


def _rmse_axis(axes: Axes, experiment: Experiment) -> None:
    source_mse = experiment.trials["source_test_mse"].iloc[0]
    twin = axes.twinx()
    style.log_scale(twin)
    twin.set_ylim(*np.sqrt(np.clip(axes.get_ylim(), 1e-12, None) * source_mse))
    twin.set_ylabel(f"Test RMSE [{experiment.unit or 'state units'}]")
    twin.grid(False)
    twin.spines["right"].set_visible(True)
