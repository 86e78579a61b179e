"""From the cases' scores to their tables, figures and sections of the report."""

from pathlib import Path

import pandas as pd

from sekf_transfer.analysis.extensions import figures, sections
from sekf_transfer.analysis.extensions.comparison import (
    LAST_LAYER_RATIOS,
    PRIOR_RATIOS,
    comparisons,
    read_fits,
)
from sekf_transfer.analysis.figures import figure_paths
from sekf_transfer.analysis.style import save_figure
from sekf_transfer.analysis.tables import save_table
from sekf_transfer.files import atomic_path
from sekf_transfer.steps.command import run


def main(scores: list[Path], out: Path) -> None:
    """`out` joins the scores; the folders tables, figures and sections beside it get the rest."""
    fits, root = read_fits(scores), out.parent
    with atomic_path(out) as scratch:
        fits.to_csv(scratch, index=False, encoding="utf-8", lineterminator="\n")
    cases = comparisons(fits)
    for case in cases:
        save_table(case.table(), root / f"tables/extensions_case_{case.name}.csv")
    ratios = pd.concat(case.ratios([*PRIOR_RATIOS, *LAST_LAYER_RATIOS]) for case in cases)
    save_table(ratios, root / "tables/extensions_ratios.csv")

    drawn = {"errors": figures.errors(cases), "priors": figures.ratios(cases, PRIOR_RATIOS)}
    sections.methods_section(cases).save(root / "sections/methods.json")
    if paired := [case for case in cases if any("last_layer" in name for name in case.methods)]:
        drawn["last_layer"] = figures.ratios(paired, LAST_LAYER_RATIOS)
        sections.last_layer_section(paired).save(root / "sections/last_layer.json")
    for name, figure in drawn.items():
        save_figure(figure, *figure_paths(root / "figures", f"extensions_{name}"))


if __name__ == "__main__":
    run(main)
