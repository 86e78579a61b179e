"""Draw a figure of the list and save it in every format."""

import pkgutil
from pathlib import Path

from sekf_transfer.analysis.figures import Entry, figure_paths
from sekf_transfer.analysis.style import save_figure, styled


@styled()
def draw(entry: Entry, subject: object, folder: Path, name: str) -> None:
    """`subject` is the list of experiments, or a system's `Showcase`."""
    # Only this figure's module is imported: the others need seaborn or the compiled networks.
    function = pkgutil.resolve_name(f"{__package__}.{entry.drawn_by}")
    save_figure(function(subject), *figure_paths(folder, name))
