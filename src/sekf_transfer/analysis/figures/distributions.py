"""How cosines and convergence times are distributed over trials."""

from collections.abc import Sequence

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sekf_transfer.analysis import style
from sekf_transfer.analysis.experiment import Experiment
from sekf_transfer.analysis.figures.axes import (
    COLOURS,
    MARKERS,
    fit_scale,
    heading,
    outcome_label,
    wrapped_panels,
)

_COSINES = {
    "cosine_to_source": "Cosine to the source's weights",
    "cosine_to_init": "Cosine to the trial's starting weights",
}


def weight_cosine(experiments: Sequence[Experiment]) -> Figure:
    figure, grid = style.panels(2, len(experiments), height=2.1, sharex=True, sharey=True)
    lowest = np.min([e.finished[list(_COSINES)].to_numpy().min(initial=0.9) for e in experiments])
    edges = np.linspace(lowest, 1 + 1e-9, 51)
    for row, (column, label) in zip(grid, _COSINES.items(), strict=True):
        for axes, experiment in zip(row, experiments, strict=True):
            _histograms(axes, experiment, column, list(edges))
            axes.set(title=heading(experiment), xlabel=label, ylabel="Share of trials [%]")
            axes.tick_params(labelbottom=True)
            axes.xaxis.label.set_visible(True)
    style.shared_legend(figure)
    return figure


def _histograms(axes: Axes, experiment: Experiment, column: str, edges: list[float]) -> None:
    for index, (init, values) in enumerate(experiment.finished.groupby("init")[column]):
        colour = COLOURS[str(init)]
        sns.histplot(
            x=values.to_numpy(),
            bins=edges,
            stat="percent",
            element="step",
            color=colour,
            linewidth=0,
            label=experiment.label(init),
            ax=axes,
        )
        axes.axvline(values.mean(), color=colour, linestyle="--", linewidth=0.8)
        above_bars, spread = 114 - 8 * index, np.nan_to_num(values.std())
        marker = MARKERS[str(init)]
        axes.errorbar(values.mean(), above_bars, xerr=spread, fmt=marker, color=colour, capsize=2)


def convergence_time(experiments: Sequence[Experiment]) -> Figure:
    figure, grid = wrapped_panels(len(experiments))
    for axes, experiment in zip(grid, experiments, strict=True):
        inits, optimizers, _ = experiment.levels.values()
        times = experiment.cube("normalized_time")
        width = 0.7 / len(inits)
        for index, init in enumerate(inits):
            samples = [values[~np.isnan(values)] for values in times[:, index].swapaxes(0, 1)]
            axes.boxplot(
                samples,
                positions=np.arange(len(optimizers)) + width * (index + 0.5) - 0.35,
                widths=0.8 * width,
                whis=(0, 100),
                patch_artist=True,
                boxprops={"facecolor": COLOURS[init], "linewidth": 0.6},
                medianprops={"color": style.BLACK},
                whiskerprops={"linewidth": 0.6},
                capprops={"linewidth": 0.6},
                label=experiment.label(init),
            )
        axes.set_xticks(range(len(optimizers)), map(experiment.label, optimizers))
        axes.grid(False, axis="x")
        fit_scale(axes, times)
        axes.set(title=heading(experiment), ylabel=outcome_label(experiment, "normalized_time"))
    style.shared_legend(figure)
    return figure
