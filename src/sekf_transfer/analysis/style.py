"""The one look of every figure, and how figures are saved. Needs matplotlib alone."""

import base64
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import Formatter, LogLocator, MaxNLocator, NullLocator

from sekf_transfer.files import StrPath, atomic_path

# Okabe and Ito's colours, which stay distinct under the common colour blindnesses.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, GREY, BLACK = "#CC79A7", "#56B4E9", "#777777", "#222222"
PALETTE = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY, GREY, BLACK)
PAGE_WIDTH = 7.0  # inches

_SETTINGS: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.linewidth": 0.6,
    "axes.prop_cycle": f"cycler(color={list(PALETTE)})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 8.5,
    "figure.labelsize": 8,
    "figure.titlesize": 9,
    "font.size": 8,
    "grid.color": "#E6E6E6",
    "grid.linewidth": 0.5,
    "legend.frameon": False,
    "lines.linewidth": 1.2,
    "lines.markersize": 4,
    "pdf.fonttype": 42,  # Publishers refuse the default Type 3 fonts.
    "savefig.dpi": 200,
    "svg.hashsalt": "sekf-transfer",  # The same figure gives the same bytes.
    "text.parse_math": False,  # A "$" in a user's column name is a dollar sign.
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
}
_NO_DATE: dict[str, Any] = {".pdf": {"CreationDate": None}, ".svg": {"Date": None}}
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@contextmanager
def styled() -> Iterator[None]:
    """Apply the style in a block or, as `@styled()`, in a function that draws."""
    with mpl.rc_context(_SETTINGS):
        yield


def panels(
    rows: int = 1, columns: int = 1, *, height: float = 2.6, **options: Any
) -> tuple[Figure, Any]:
    """A page-wide figure and its axes[rows, columns]. `height` is per row, in inches."""
    figure = Figure(figsize=(PAGE_WIDTH, rows * height), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **options)


def shared_legend(figure: Figure, *, columns: int = 6, sort: bool = False) -> None:
    """One legend under the panels, with each label once."""
    entries = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    if entries:
        labels = sorted(entries) if sort else list(entries)
        handles = [entries[label] for label in labels]
        figure.legend(handles, labels, loc="outside lower center", ncols=columns)


class PlainLogFormatter(Formatter):
    """Powers of ten without mathtext, which the style switches off."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        if x == 0 or 1e-3 <= abs(x) < 1e4:
            return self.fix_minus(f"{x:g}")
        mantissa, exponent = f"{x:e}".split("e")
        factor = {1.0: "", -1.0: "-"}.get(float(mantissa), f"{float(mantissa):g}×")
        return self.fix_minus(f"{factor}10{str(int(exponent)).translate(_SUPERSCRIPTS)}")


class _ReadableLogLocator(LogLocator):
    """Whole decades over a wide range, and 1, 2, 5 or finer over a narrow one."""

    def tick_values(self, vmin: float, vmax: float) -> Any:
        decades = abs(np.log10(vmax / vmin)) if min(vmin, vmax) > 0 else np.inf
        if decades < 0.5:
            return MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(vmin, vmax)
        steps = (1,) if decades > 2.5 else (1, 2, 5) if decades > 1 else (1, 1.5, 2, 3, 5, 7)
        return LogLocator(subs=steps, numticks=8).tick_values(vmin, vmax)


def log_scale(axes: Axes, which: Literal["x", "y"] = "y") -> None:
    """Make an axis logarithmic. Use this for `set_yscale("log")`, whose labels need mathtext."""
    axes.set(**{f"{which}scale": "log"})
    axis = axes.xaxis if which == "x" else axes.yaxis
    axis.set_major_locator(_ReadableLogLocator())
    axis.set_major_formatter(PlainLogFormatter())
    axis.set_minor_locator(NullLocator())


@styled()
def save_figure(figure: Figure, *paths: StrPath) -> None:
    """Write the figure to each path, in the format of its suffix."""
    if len(paths) > 1:
        # Laying out costs more than drawing, and once serves every format.
        figure.draw_without_rendering()
        figure.set_layout_engine(None)
    for path in paths:
        with atomic_path(path) as scratch:
            figure.savefig(scratch, metadata=_NO_DATE.get(Path(path).suffix.lower()))


@styled()
def data_uri(figure: Figure | StrPath) -> str:
    """A figure, or a PNG file, as the `src` of an image in a self-contained page."""
    if isinstance(figure, Figure):
        buffer = io.BytesIO()
        figure.savefig(buffer, format="png")
        png = buffer.getvalue()
    else:
        png = Path(figure).read_bytes()
    return "data:image/png;base64," + base64.b64encode(png).decode("ascii")
