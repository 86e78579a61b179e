"""A tracked model against frozen ones, on a unit that drifts."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from sekf_transfer.analysis import style
from sekf_transfer.data import Run, Windows, batches, split_runs
from sekf_transfer.models import Model
from sekf_transfer.training.auto import fit_posterior
from sekf_transfer.training.tracking import Tracker

COLOURS = {"source": style.GREY, "frozen": style.ORANGE, "tracked": style.BLUE}
LABELS = {
    "source": "Source, not adapted",
    "frozen": "Fitted to the first half, then frozen",
    "tracked": "Tracked from the source",
}


def tracked_errors(model: Model, runs: Sequence[Run], **tuning: Any) -> pd.Series:
    """Each forecast's mean squared error, by the time in seconds at which it was issued."""
    tracker, errors = Tracker(model, **tuning), {}
    for run in runs:
        for k, sample in enumerate(zip(run.states, run.inputs, strict=True)):
            forecast = tracker.update(*sample, restart=k == 0).forecast
            if forecast and (known := np.isfinite(forecast.measured)).any():
                squares = np.square(forecast.predicted - forecast.measured)
                errors[run.time[k - model.horizon]] = squares[known].mean()
    return pd.Series(errors, dtype=float)


def frozen_errors(model: Model, runs: Sequence[Run]) -> pd.Series:
    """As `tracked_errors`, for a model that does not change."""
    windows, errors = Windows(runs, model.horizon), []
    for inputs, targets, known in batches(windows):
        squares = known * np.square(model.predict(*inputs) - targets)
        errors.append(squares.sum(axis=(1, 2)) / np.maximum(known.sum(axis=(1, 2)), 1))
    return pd.Series(np.concatenate(errors), windows.time[windows.starts])


def drift_errors(source: Model, runs: Sequence[Run]) -> pd.DataFrame:
    """A column of errors per model. The frozen one has none in the half that it was fitted to."""
    first, second = split_runs(runs, 0.5)
    frozen = fit_posterior(source, Windows(first, source.horizon)).model
    tracked = tracked_errors(source, runs)
    errors = {"source": frozen_errors(source, runs), "frozen": frozen_errors(frozen, second)}
    return pd.DataFrame({**errors, "tracked": tracked}, index=tracked.index)


@style.styled()
def drift_figure(errors: pd.DataFrame, *, title: str, unit: str) -> Figure:
    """RMSE in 48 equal stretches of time."""
    figure, axes = style.panels(height=2.8)
    hours = errors.index.to_numpy() / 3600
    edges = np.linspace(0, hours[-1], 49)
    rmse = errors.groupby(np.digitize(hours, edges[1:-1])).mean().reindex(range(48)) ** 0.5
    (ax,) = axes.flat
    for name, colour in COLOURS.items():
        ax.stairs(rmse[name], edges, baseline=None, color=colour, lw=1.2, label=LABELS[name])
    ax.axvline(errors["frozen"].dropna().index[0] / 3600, color=style.BLACK, lw=0.6, ls=":")
    style.log_scale(ax)
    ax.set(title=title, xlabel="Time (h)", ylabel=f"Forecast RMSE ({unit})", xlim=edges[[0, -1]])
    style.shared_legend(figure)
    return figure
