"""The evidence of an adaptation as figures, and as one self-contained page."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import jinja2
from matplotlib.figure import Figure

from sekf_transfer import __version__
from sekf_transfer.analysis.style import data_uri
from sekf_transfer.api import text
from sekf_transfer.api.evaluation import score
from sekf_transfer.api.holding_out import (
    usable_horizon,
)
from sekf_transfer.api.inspection import inspect
from sekf_transfer.api.plots import forecast_figure
from sekf_transfer.files import StrPath, atomic_path

if TYPE_CHECKING:
    from sekf_transfer.api.adaptation import Adaptation


class Exhibit(NamedTuple):
    heading: str
    caption: str
    rows: text.Rows
    figure: Figure


def exhibits(result: "Adaptation") -> Iterator[Exhibit]:
    """The held-out part if there is one, then the saved model on the whole log."""
    name = result.name
    if result.after:
        yield Exhibit(
            "On data that the fit did not see",
            "“Before” is the source model, and “after” a fit to the first three quarters of the "
            "log. Persistence forecasts that nothing changes. "
            + "".join(text.coverage(result.after)),
            text.error_rows(result.evidence),
            forecast_figure(result.evidence, title=f"{name}: the held-out part"),
        )
    runs = result.log.runs
    horizon = usable_horizon(runs, result.source.horizon)
    fitted = {
        label: score(model, runs, horizon, name=name, intervals=False)
        for label, model in (("before", result.source), ("saved", result.model))
    }
    yield Exhibit(
        "The saved model, on the data that it was fitted to",
        f"The saved model has seen all of this log, so these {fitted['saved'].extent} show how "
        "well it fits, and not how well it will forecast.",
        text.error_rows(fitted),
        forecast_figure(fitted, title=f"{name}: the fitted data"),
    )


def write_report(result: "Adaptation", path: StrPath) -> None:
    loaders = [jinja2.PackageLoader(f"sekf_transfer.{name}") for name in ("api", "analysis")]
    templates = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders), autoescape=True, undefined=jinja2.StrictUndefined
    )
    page = templates.get_template("adaptation.html").render(
        result=result,
        notes=list(map(_without_folders, result.notes)),
        exhibits=[(exhibit, data_uri(exhibit.figure)) for exhibit in exhibits(result)],
        model=inspect(result.model),
        version=__version__,
    )
    with atomic_path(path) as scratch:
        scratch.write_text(page, encoding="utf-8")


def _without_folders(note: str) -> str:
    """A report gets passed around, and its readers need not learn where the log is kept."""
    subject, colon, rest = note.partition(": ")
    return Path(subject).name + colon + rest if colon and Path(subject).is_file() else note
