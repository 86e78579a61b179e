"""Comparisons within blocks, with intervals from the spread between blocks."""

import itertools
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import stdtrit

from sekf_transfer.analysis.experiment import Experiment
from sekf_transfer.data import Array


class UnsupportedError(Exception):
    """The design lacks what a comparison needs. The message says what."""


@dataclass(frozen=True)
class Cells:
    """Some levels of an experiment's factors; all of them, for a factor that is not named."""

    experiment: Experiment
    chosen: dict[str, list[Any]] = field(default_factory=dict)

    def levels(self, factor: str, *, at_least: int = 1) -> list[Any]:
        levels = self.chosen.get(factor, self.experiment.levels[factor])
        if len(levels) < at_least:
            raise UnsupportedError(f"needs {at_least} or more levels of {factor}")
        return levels

    def only(self, **wanted: Any) -> "Cells":
        """Narrow each factor to one level, or to those of a tuple that the design has."""
        chosen = dict(self.chosen)
        for factor, levels in wanted.items():
            options = levels if isinstance(levels, tuple) else (levels,)
            chosen[factor] = [level for level in self.levels(factor) if level in options]
            if not chosen[factor]:
                names = " or ".join(map(self.experiment.label, options))
                raise UnsupportedError(f"needs trials with {names}")
        return Cells(self.experiment, chosen)

    def mean(self, column: str) -> Array:
        """[block]: the mean over these cells, NaN where one of their trials failed."""
        return self._average(self.experiment.cube(column))

    def log_mean(self, column: str) -> Array:
        """[block]: the mean logarithm over these cells."""
        return self._average(self.experiment.log_cube(column))

    def _average(self, cube: Array) -> Array:
        for axis, (factor, levels) in enumerate(self.experiment.levels.items(), start=1):
            cube = cube.take([levels.index(level) for level in self.levels(factor)], axis=axis)
        return cube.mean(axis=(1, 2, 3))


class Estimate:
    """The mean of one value per block. With `log`, they are logarithms of what is reported."""

    def __init__(self, per_block: Array, *, log: bool = True, label: str = "") -> None:
        self._values = per_block[~np.isnan(per_block)]
        self._restore = np.exp if log else np.asarray
        self.blocks, self.label = len(self._values), label
        if not self.blocks:
            raise UnsupportedError("every block lacks a value that this needs")
        self.value = float(self._restore(self._values.mean()))

    def interval(self, alpha: float) -> tuple[float, float]:
        """Student's interval on blocks - 1 degrees of freedom; NaN for a single block."""
        if self.blocks < 2:
            return np.nan, np.nan
        error = self._values.std(ddof=1) / np.sqrt(self.blocks)
        half_width = stdtrit(self.blocks - 1, 1 - alpha / 2) * error
        with np.errstate(over="ignore"):
            low, high = self._restore(self._values.mean() + np.array([-half_width, half_width]))
        return float(low), float(high)


def log_ratio(column: str, over: Cells, under: Cells) -> Array:
    """[block]: the logarithm of one group's geometric mean over another's."""
    return over.log_mean(column) - under.log_mean(column)


def log_ratio_of_means(column: str, over: Cells, under: Cells) -> Array:
    """[block]: values whose mean is the log ratio of arithmetic means, as a Gamma GLM estimates it.

    They are the ratio's linearisation, so their spread gives its block-clustered error.
    """
    pairs = np.array([over.mean(column), under.mean(column)])
    top, bottom = pairs[:, (pairs > 0).all(axis=0)]
    if not len(top):
        return top
    return np.log(top.mean() / bottom.mean()) + top / top.mean() - bottom / bottom.mean()


def pairwise_log_ratios(column: str, cells: Cells, factor: str) -> dict[str, Array]:
    """Every pair of a factor's levels, larger over smaller, with the widest pair first."""
    levels = cells.levels(factor, at_least=2)
    means = {cells.experiment.label(v): cells.only(**{factor: v}).log_mean(column) for v in levels}
    ratios = {}
    for (over, top), (under, bottom) in itertools.permutations(means.items(), 2):
        if Estimate(top - bottom).value >= 1 and f"{under} over {over}" not in ratios:
            ratios[f"{over} over {under}"] = top - bottom
    return dict(sorted(ratios.items(), key=lambda pair: -Estimate(pair[1]).value))
