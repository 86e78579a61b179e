"""Forecasts against measurements, and error by horizon."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, pairwise, product
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sekf_transfer.analysis.style import (
    BLACK,
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    panels,
    save_figure,
    shared_legend,
    styled,
)
from sekf_transfer.api import text
from sekf_transfer.api.evaluation import Evaluation, steps_with_intervals
from sekf_transfer.api.prediction import forecast
from sekf_transfer.data import Array, Run
from sekf_transfer.errors import InputError
from sekf_transfer.files import StrPath

_SUFFIXES = (".png", ".pdf", ".svg", ".jpg", ".jpeg")
_STEPS_SHOWN = 720  # More cannot be told apart across a page.
_MOST_POINTS = 3000
_MOST_ERROR_POINTS = 200
_INPUT_HEIGHT = 0.35  # of a state's panel
_TIME_UNITS = (("d", 86_400), ("h", 3600), ("min", 60), ("s", 1), ("ms", 1e-3))


@styled()
def forecast_figure(models: Mapping[str, Evaluation], *, title: str) -> Figure:
    """A row per state and per input, for models scored on the same runs. The last is in front."""
    front = list(models.values())[-1]
    states, inputs = front.model.states, front.model.inputs
    heights = [1.0] * len(states) + [_INPUT_HEIGHT] * len(inputs)
    figure, axes = panels(
        len(heights),
        2,
        height=(1.6 * sum(heights) + 0.9) / len(heights),
        width_ratios=[2.6, 1],
        height_ratios=heights,
        sharex="col",
    )
    most = int(np.clip(_STEPS_SHOWN // front.horizon, 6, 60))
    stretches = list(islice(_stretches(front.runs, front.horizon), most + 1))
    _draw_forecasts(axes[:, 0], models, stretches[:most])
    _draw_errors(axes[: len(states), 1], models)
    for unused in axes[len(states) :, 1]:
        unused.set_axis_off()
    for ax, column in zip(axes[:, 0], (*states, *inputs), strict=True):
        ax.set_ylabel(text.label(column))
    shown = f"The first {most} successive forecasts" if len(stretches) > most else "Forecasts"
    axes[0, 0].set_title(f"{shown}, each from a measured state")
    axes[0, 1].set_title("RMSE by horizon")
    figure.suptitle(title, x=0.01, ha="left", fontweight="bold")
    figure.align_ylabels()
    shared_legend(figure)
    return figure


def check_plot_name(path: StrPath) -> None:
    if Path(path).suffix.lower() not in _SUFFIXES:
        raise InputError(f"{path}: a plot's name must end in one of {', '.join(_SUFFIXES)}")


def save_plot(figure: Figure, path: StrPath) -> None:
    check_plot_name(path)
    save_figure(figure, path)


def _stretches(runs: Sequence[Run], horizon: int) -> Iterator[Run]:
    """Windows that follow each other, each from the first measured state after the last."""
    for run in runs:
        free = 0
        for start in np.flatnonzero(np.isfinite(run.states[:-1]).all(axis=1)):
            if start >= free:
                free = int(start) + horizon
                yield run[start : free + 1]


def _draw_forecasts(
    axes: Sequence[Axes], models: Mapping[str, Evaluation], stretches: Sequence[Run]
) -> None:
    times, pauses = _without_long_pauses(stretches)
    unit, seconds = _time_unit(times[-1][-1] - times[0][0])
    total = sum(map(len, stretches))
    shown = slice(None, None, math.ceil(total / _MOST_POINTS))
    dot = 3 if total < 200 else 1.3
    for run, clock in zip(stretches, times, strict=True):
        time = clock[shown] / seconds
        for ax, values in zip(axes, run.states[shown].T, strict=False):
            ax.plot(time, values, ".", markersize=dot, color=BLACK, label="measured", zorder=3)
        for ax, values in zip(axes[run.states.shape[1] :], run.inputs[shown].T, strict=True):
            ax.step(time, values, where="post", color=GREEN, linewidth=0.9)
        for (name, scores), colour in zip(models.items(), _colours(models), strict=True):
            banded = colour == BLUE and total < 2 * steps_with_intervals(scores.model)
            predicted, widths = forecast(scores.model, run, intervals=banded)
            for i, ax in enumerate(axes[: predicted.shape[1]]):
                line = predicted[shown, i]
                ax.plot(time, line, color=colour, label=name, zorder=4)
                if widths is not None:
                    low, high = line - widths[shown, i], line + widths[shown, i]
                    ax.fill_between(
                        time, low, high, color=colour, alpha=0.18, lw=0, label="95 % interval"
                    )
    for ax, pause in product(axes, pauses):
        ax.axvline(pause / seconds, color=GREY, linestyle=":", linewidth=0.8)
    axes[-1].set_xlabel(f"time ({unit})" + (", without the dotted pauses" if pauses else ""))


def _without_long_pauses(stretches: Sequence[Run]) -> tuple[list[Array], list[float]]:
    """Each stretch's times, closed up where a pause would squeeze the rest; and those places."""
    longest = 0.1 * sum(run.time[-1] - run.time[0] for run in stretches)
    times, pauses, cut = [stretches[0].time], [], 0.0
    for earlier, run in pairwise(stretches):
        pause = run.time[0] - earlier.time[-1]
        if pause > longest:
            pauses.append(times[-1][-1])
            cut += pause
        times.append(run.time - cut)
    return times, pauses


def _draw_errors(axes: Sequence[Axes], models: Mapping[str, Evaluation]) -> None:
    front = list(models.values())[-1]
    unit, seconds = _time_unit(front.horizon * front.model.period)
    curves = [
        (name, scores.sums.errors, colour, "-")
        for (name, scores), colour in zip(models.items(), _colours(models), strict=True)
    ]
    curves.append(("persistence", front.sums.persistence_errors, ORANGE, "--"))
    # A long horizon is pooled in bins: the error of a single free run is mostly noise.
    edges = np.arange(0, front.horizon, math.ceil(front.horizon / _MOST_ERROR_POINTS))
    ahead = (edges + 1) * front.model.period / seconds
    for name, squares, colour, style in curves:
        for ax, rmse in zip(axes, _pooled(squares, front.sums.counts, edges).T, strict=True):
            known = np.isfinite(rmse)
            marker = "." if known.sum() == 1 else ""
            ax.plot(ahead[known], rmse[known], style, marker=marker, color=colour, label=name)
    for ax, state in zip(axes, front.states, strict=True):
        ax.set(ylim=(0, None), xlim=(0, None), ylabel=text.label(state))
    axes[-1].set_xlabel(f"ahead ({unit})")
    axes[-1].tick_params(labelbottom=True)


def _pooled(squares: Array, counts: Array, edges: Array) -> Array:
    with np.errstate(invalid="ignore"):
        return np.sqrt(np.add.reduceat(squares, edges) / np.add.reduceat(counts, edges))


def _colours(models: Mapping[str, Any]) -> list[str]:
    return [GREY] * (len(models) - 1) + [BLUE]


def _time_unit(span: float) -> tuple[str, float]:
    return next((unit for unit in _TIME_UNITS if span >= 3 * unit[1]), _TIME_UNITS[-1])
