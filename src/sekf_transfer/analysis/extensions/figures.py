"""A panel per case: each method's error, or ratios between methods, against the amount of data."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sekf_transfer.analysis import style
from sekf_transfer.analysis.extensions.comparison import METHODS, Comparison
from sekf_transfer.analysis.figures.axes import COLOURS, MARKERS, fit_scale, note, wrapped_panels

_NEW_COLOURS = {"auto": style.BLUE, "informed": style.RED, "refit": style.ORANGE}
_NEW_MARKERS = {"auto": "D", "informed": "v", "refit": "P"}
# An interval from two blocks can span ten decades, so the axis ends this far past the ratios.
_REACH = 4


@style.styled()
def errors(cases: Sequence[Comparison]) -> Figure:
    figure, panels = _panels(cases, height=2.9)
    for axes, case in panels:
        means = case.means[~case.means.index.str.startswith("last_layer")]
        for method, row in means.iterrows():
            axes.plot(row.to_numpy(), label=METHODS[str(method)], **_line(str(method)))
        axes.axhline(case.unadapted, color=style.GREY, ls="--", lw=0.8, label="Source, not adapted")
        axes.set_ylabel(case.measure)
        fit_scale(axes, [*means.to_numpy().flat, case.unadapted])
    style.shared_legend(figure, columns=4)
    return figure


@style.styled()
def ratios(cases: Sequence[Comparison], labels: Mapping[tuple[str, str], str]) -> Figure:
    figure, panels = _panels(cases, height=2.4)
    for axes, case in panels:
        tables = {pair: table for pair in labels if len(table := case.ratios([pair]))}
        for place, ((over, under), table) in enumerate(tables.items()):
            x = np.searchsorted(case.sizes, table["size"]) + 0.12 * (place - (len(tables) - 1) / 2)
            bars = [table["ratio"] - table["low"], table["high"] - table["ratio"]]
            look = _line(under if under == "refit" else over)
            look.update(ls="none", ms=4, elinewidth=0.9, label=labels[over, under])
            axes.errorbar(x, table["ratio"], bars, **look)
        axes.axhline(1, color=style.GREY, lw=0.8)
        axes.set_ylabel("Ratio of test MSE")
        style.log_scale(axes)
        if tables:
            shown = [1, *(ratio for table in tables.values() for ratio in table["ratio"])]
            low, high = axes.get_ylim()
            axes.set_ylim(max(low, min(shown) / _REACH), min(high, max(shown) * _REACH))
        else:
            note(axes, "No pair of fits to compare")
    style.shared_legend(figure, columns=3)
    return figure


def _panels(
    cases: Sequence[Comparison], *, height: float
) -> tuple[Figure, Iterator[tuple[Axes, Comparison]]]:
    figure, grid = wrapped_panels(len(cases), height=height)
    for axes, case in zip(grid, cases, strict=True):
        axes.set_title(f"{case.title}, {case.failed} failed" if case.failed else case.title)
        axes.set_xticks(range(len(case.sizes)), [f"{size:g}" for size in case.sizes])
        axes.set(xlabel=f"Target data [{case.size_unit}]", xlim=(-0.3, len(case.sizes) - 0.7))
    return figure, zip(grid, cases, strict=True)


def _line(method: str) -> dict[str, Any]:
    """The paper's methods keep their colours from the study's figures, and are drawn lighter."""
    if method in _NEW_COLOURS:
        return {
            "color": _NEW_COLOURS[method],
            "marker": _NEW_MARKERS[method],
            "lw": 1.6,
            "zorder": 3,
        }
    kind, _, optimizer = method.rpartition("_")
    look = {"color": COLOURS[optimizer], "marker": MARKERS[optimizer], "lw": 0.7, "ms": 3}
    return look | {"ls": ":", "mfc": "white"} if kind == "retrain" else look
