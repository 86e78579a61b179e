"""Single predictions, from hard to easy."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sekf_transfer.analysis import style
from sekf_transfer.analysis.experiment import LABELS
from sekf_transfer.analysis.figures.axes import COLOURS, note
from sekf_transfer.analysis.figures.showcase import Showcase
from sekf_transfer.data import Array, Batch, Examples, Pairs, thin
from sekf_transfer.models import Model

PERCENTILES = (90, 50, 10)
_CANDIDATES = 2000
_STATE_LOOKS = (("-", "o"), ("--", "s"), (":", "^"), ("-.", "D"))  # Further states are not drawn.


def predictions(showcase: Showcase) -> Figure:
    source = showcase.source
    batch = at_percentiles(source, showcase.test)
    rows = [("Source model", style.GREY, source)] + [
        (f"{LABELS[init]}, {LABELS[optimizer]}", COLOURS[init], model)
        for (init, optimizer), model in showcase.adapted.items()
    ]
    figure, grid = style.panels(len(rows), len(PERCENTILES), height=1.8, sharex=True, sharey="col")
    figure.suptitle(showcase.title)
    names, label, rescale = _quantities(source, isinstance(showcase.test, Pairs))
    measured = rescale(np.where(batch.importance > 0, batch.targets, np.nan))
    time = source.period * np.arange(1, measured.shape[1] + 1)
    for row, (name, colour, model) in zip(grid, rows, strict=True):
        row[0].set_ylabel(f"{name}\n{label}")
        if isinstance(model, str):
            note(row[1], f"The trial failed: {model}")
            continue
        predicted = rescale(model.predict(*batch.inputs))
        for axes, truth, prediction in zip(row, measured, predicted, strict=True):
            _compare(axes, time, truth, prediction, colour, names)
    for top, bottom, percentile in zip(grid[0], grid[-1], PERCENTILES, strict=True):
        top.set_title(f"{percentile}th percentile, {top.get_title('left')}", fontsize=7.5)
        bottom.set_xlabel("Time ahead [s]")
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure


def at_percentiles(model: Model, examples: Examples) -> Batch:
    """The examples on which the model's standardised squared error is at each percentile."""
    examples = thin(examples, _CANDIDATES)
    batch = examples.batch(np.arange(len(examples)))
    errors = ((model.predict(*batch.inputs) - batch.targets) / model.state_scaling.scale) ** 2
    total, known = (
        a.reshape(len(a), -1).sum(axis=1) for a in (errors * batch.importance, batch.importance)
    )
    scored = np.flatnonzero(known)
    ranked = scored[np.argsort(total[scored] / known[scored])]
    return examples.batch(ranked[[round(p / 100 * (len(ranked) - 1)) for p in PERCENTILES]])


def _quantities(model: Model, of_pairs: bool) -> tuple[list[str], str, Callable[[Array], Array]]:
    """The curves' names, their axis label, and what turns outputs into [example, time, curve]."""
    units = {state.unit for state in model.states}
    unit = f" [{model.states[0].unit}]" if model.states[0].unit else ""
    names = [state.name for state in model.states]
    if of_pairs:
        return ["Output"], f"{names[0]} to {names[-1]}{unit}", lambda outputs: outputs[..., None]
    if len(units) == 1:
        return names, ", ".join(names[: len(_STATE_LOOKS)]) + unit, np.asarray
    return names, "Standardised state", model.state_scaling.standardise


def _compare(
    axes: Axes, time: Array, truth: Array, prediction: Array, colour: str, names: list[str]
) -> None:
    for index, (name, (line, marker)) in enumerate(zip(names, _STATE_LOOKS, strict=False)):
        dots: dict[str, Any] = {
            "markersize": 2.2,
            "markeredgewidth": 0.4,
            "fillstyle": "none" if index else "full",
        }
        axes.plot(time, truth[:, index], marker, color=style.BLACK, label=f"{name}, target", **dots)
        axes.plot(time, prediction[:, index], line, color=colour, label=f"{name}, predicted")
    axes.set_title(f"RMSE {np.sqrt(np.nanmean((prediction - truth) ** 2)):.3g}", fontsize=7.5)
