"""Which weights finetuning moves."""

import math

import numpy as np
from matplotlib.figure import Figure

from sekf_transfer.analysis import style
from sekf_transfer.analysis.experiment import LABELS
from sekf_transfer.analysis.figures.axes import note
from sekf_transfer.analysis.figures.showcase import Showcase
from sekf_transfer.data import Array
from sekf_transfer.models import Network, layers
from sekf_transfer.models.dense import Dense


def weight_changes(showcase: Showcase) -> Figure:
    source = showcase.source
    shapes = [layer.shape for layer in _by_layer(source.network, source.weights).values()]
    # A narrow layer still needs room for its title.
    widest = max(columns for _, columns in shapes)
    ratios = [max(columns, widest / 2.5) for _, columns in shapes]
    figure, grid = style.panels(len(showcase.adapted), len(shapes), height=2, width_ratios=ratios)
    figure.suptitle(showcase.title)
    for row, ((_, optimizer), model) in zip(grid, showcase.adapted.items(), strict=True):
        row[0].set_ylabel(f"{LABELS[optimizer]}\nUnit")
        for axes in row:
            axes.grid(False)
            axes.locator_params(integer=True, min_n_ticks=1)
        if isinstance(model, str):
            note(row[len(row) // 2], f"The trial failed: {model}")
            continue
        change = model.weights.astype(float) - source.weights
        limit, total = np.abs(change).max() or 1, change @ change or 1
        for axes, (name, layer) in zip(row, _by_layer(source.network, change).items(), strict=True):
            image = axes.imshow(
                layer, cmap="RdBu_r", vmin=-limit, vmax=limit, aspect="auto", interpolation="none"
            )
            axes.set_title(f"{name}: {100 * np.nansum(layer**2) / total:.0f} %")
        figure.colorbar(image, ax=row, label="Change of weight", pad=0.02)
    for axes in grid[-1]:
        axes.set_xlabel("Input")
    return figure


def _by_layer(network: Network, weights: Array) -> dict[str, Array]:
    """Each layer as [unit, inputs and bias]. A user's module is one square of all its weights."""
    if isinstance(network, Dense):
        stack = layers(network.widths, weights)
        return {f"Layer {n}": np.column_stack(layer) for n, layer in enumerate(stack, start=1)}
    side = math.ceil(math.sqrt(len(weights)))
    padded = np.pad(weights, (0, -len(weights) % side), constant_values=np.nan)
    return {"All weights, row by row": padded.reshape(-1, side)}
