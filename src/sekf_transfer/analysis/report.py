"""A study's tables and figures as one page that needs no other file."""

import platform
from collections.abc import Sequence
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from sekf_transfer.analysis.experiment import Experiment
from sekf_transfer.analysis.section import Section
from sekf_transfer.analysis.style import data_uri
from sekf_transfer.analysis.tables import readable
from sekf_transfer.analysis.verdicts import ALPHA, VERDICTS
from sekf_transfer.files import atomic_path

_PACKAGES = [
    *("sekf-transfer", "numpy", "scipy", "numba", "torch", "pandas"),
    *("statsmodels", "matplotlib", "seaborn", "snakemake", "tclab"),
]


def write_report(
    path: Path,
    experiments: Sequence[Experiment],
    figures: dict[str, str],
    *,
    sections: Sequence[Section] = (),
    config: str = "",
) -> None:
    """Write the page from the folders `tables` and `figures` beside it.

    Args:
        figures: each figure's caption, by its name.
        config: the study's config as text; none for a page that is redrawn from the trials alone.
    """
    installed = {package.name: package.version for package in distributions()}
    versions = {name: installed[name] for name in _PACKAGES if name in installed}
    _render(
        path,
        "report.html",
        experiments=experiments,
        figures=figures,
        sections=sections,
        config=config,
        versions={"Python": platform.python_version()} | versions,
        verdicts=VERDICTS,
        alpha=ALPHA,
    )


def write_sections(path: Path, sections: Sequence[Section]) -> None:
    """A page of the sections alone, which needs none of the paper's trials."""
    _render(path, "sections.html", sections=sections)


def _render(path: Path, template: str, **values: Any) -> None:
    def table(name: str) -> pd.DataFrame:
        file = path.parent / "tables" / f"{name}.csv"
        names = {"system": str, "target": str, "paper": str}
        return pd.read_csv(file, dtype=names, keep_default_na=False, na_values=[""])

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("sekf_transfer.analysis"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["readable"] = readable
    environment.globals |= {
        "table": table,
        "image": lambda name: data_uri(path.parent / "figures" / f"{name}.png"),
    }
    with atomic_path(path) as scratch:
        scratch.write_text(environment.get_template(template).render(values), encoding="utf-8")
