"""One case's fits: each method's mean error, and ratios between methods on the same data."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sekf_transfer.analysis.estimates import Estimate
from sekf_transfer.analysis.experiment import BLOCK, LABELS
from sekf_transfer.analysis.verdicts import ALPHA

OPTIMIZERS = ("adam", "lbfgs", "sekf")
METHODS = {
    "auto": "auto, plain prior",
    "informed": "auto, informed prior",
    "refit": "Physical refit",
    **{
        f"{kind}_{optimizer}": f"{label}, {LABELS[optimizer]}"
        for kind, label in (LABELS | {"last_layer": "Last layer"}).items()
        if kind not in OPTIMIZERS
        for optimizer in OPTIMIZERS
    },
}
BEST = "best_of_paper"

# (numerator, denominator), with the name under which figures and tables show the ratio
PRIOR_RATIOS = {
    ("auto", BEST): "Plain prior / paper's best",
    ("informed", "auto"): "Informed prior / plain prior",
    ("informed", "refit"): "Informed prior / physical refit",
}
LAST_LAYER_RATIOS = {
    (f"last_layer_{name}", f"finetune_{name}"): f"Last layer / all layers, {LABELS[name]}"
    for name in OPTIMIZERS
}
RATIO_COLUMNS = ["case", "origin", "over", "under", "size", "ratio", "low", "high", "blocks"]
_TEXT = ["case", "target", "status", "label", "unit", "parameters", "notes"]


class Comparison:
    """The rows of one case. A block is a target and a replicate; a failed fit has no `test_mse`.

    Attributes:
        measure: what `error` and `unadapted` hold. A source's error on simulated data is the
            noise floor of a simulated target, but says nothing of any other unit's.
    """

    def __init__(self, fits: pd.DataFrame) -> None:
        self.name, label, unit, self.size_unit = fits.iloc[0][
            ["case", "label", "unit", "size_unit"]
        ]
        self.origin = " and ".join(fits["origin"].unique())
        self.title = f"{label} ({self.origin})"
        errors = fits[["test_mse", "unadapted_mse"]].to_numpy(float)
        if self.origin == "simulated":
            self.measure, errors = "Normalized test MSE", errors / fits[["source_test_mse"]].values
        else:
            self.measure = "Test RMSE" + (f" [{unit}]" if pd.notna(unit) else "")
            errors = np.sqrt(errors)
        self.fits = fits.assign(error=errors[:, 0], unadapted=errors[:, 1])
        self.sizes = sorted(fits["size"].unique())
        self.methods = [method for method in METHODS if method in fits["method"].values]
        self.blocks = fits.groupby(BLOCK).ngroups
        self.unadapted = float(self.fits.groupby(BLOCK)["unadapted"].first().mean())
        self.failed = int((fits["status"] != "ok").sum())
        self.means = self._by_size("error", "mean")

    def _by_size(self, column: str, statistic: str) -> pd.DataFrame:
        """[method, size]"""
        cells = self.fits.groupby(["method", "size"])[column].agg(statistic)
        return cells.unstack().loc[self.methods]

    def best_of_paper(self, size: float) -> str | None:
        """The paper's method with the lowest mean test error: hindsight, in the paper's favour."""
        return _lowest_of_paper(self.means[size])

    def table(self) -> pd.DataFrame:
        """A row per method, with its mean error at each size."""
        by_method = self.fits.groupby("method")
        table = self.means.rename(columns=lambda size: f"{size:g} {self.size_unit}").assign(
            failed=by_method.size() - by_method["test_mse"].count(),
            seconds=by_method["seconds"].median(),
        )
        source = [self.unadapted] * len(self.sizes) + [0, np.nan]
        table.loc["Source, not adapted"] = source
        table = table.rename(METHODS).reset_index().astype({"failed": int})
        return table.assign(measure=self.measure, origin=self.origin)

    def ratios(self, pairs: Sequence[tuple[str, str]]) -> pd.DataFrame:
        """Geometric means of test MSE over test MSE, in the blocks where neither fit failed."""
        return pd.DataFrame(self._ratios(pairs), columns=RATIO_COLUMNS)

    def _ratios(self, pairs: Sequence[tuple[str, str]]) -> Iterator[list[Any]]:
        errors = self.fits.pivot(index=["size", *BLOCK], columns="method", values="test_mse")
        logs = errors.transform(np.log)
        for over, under in pairs:
            for size in self.sizes:
                # Best by the geometric mean that is compared, or another would beat it here.
                chosen = _lowest_of_paper(logs.loc[[size]].mean()) if under == BEST else under
                if over not in logs or chosen not in logs:
                    continue
                differences = (logs[over] - logs[chosen]).loc[size].dropna()
                if len(differences):
                    ratio = Estimate(differences.to_numpy())
                    numbers = ratio.value, *ratio.interval(ALPHA), ratio.blocks
                    yield [self.name, self.origin, over, under, size, *numbers]


def _lowest_of_paper(by_method: "pd.Series[float]") -> str | None:
    papers = by_method.filter(regex="^(finetune|retrain)_").dropna()
    return str(papers.idxmin()) if len(papers) else None


def read_fits(paths: Sequence[Path]) -> pd.DataFrame:
    """Join score files. As text, a case called "None" or a target called "1" keeps its name."""
    options: dict[str, Any] = {"keep_default_na": False, "na_values": [""]}
    tables = [pd.read_csv(path, dtype=dict.fromkeys(_TEXT, str), **options) for path in paths]
    return pd.concat(tables, ignore_index=True)


def comparisons(fits: pd.DataFrame) -> list[Comparison]:
    return [Comparison(rows) for _, rows in fits.groupby("case", sort=False)]
