"""What a claim is, and the rules that turn its estimates into a verdict."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sekf_transfer.analysis.estimates import Cells, Estimate, UnsupportedError
from sekf_transfer.analysis.experiment import Experiment

REPRODUCED, NOT_REPRODUCED = "reproduced", "not reproduced"
NOT_COMPARABLE, TOO_LITTLE_DATA = "not comparable", "too little data"
VERDICTS = (REPRODUCED, NOT_REPRODUCED, TOO_LITTLE_DATA, NOT_COMPARABLE)

ALPHA = 0.05
FEWEST_BLOCKS = 3
SMALLEST, LARGEST = 0, -1
_PAPERS_OPTIMIZERS = ["Adam", "L-BFGS", "SEKF"]
_PAPERS_SIZES = {
    "spring": [f"{size} examples" for size in (10, 50, 100, 500, 1000)],
    "tclab": [f"{size} h" for size in (0.5, 1, 4, 12, 24)],
}


@dataclass(frozen=True)
class Rule:
    """The claim holds between `low` and `high`.

    A claim of a difference also has a `negligible` ratio: an interval that holds 1 and stays under
    it refutes the claim, where a wider one would only show that data are lacking.
    """

    low: float = -np.inf
    high: float = np.inf
    negligible: float = -np.inf

    def verdict(self, low: float, high: float) -> str:
        if self.low < low and high < self.high:
            return REPRODUCED
        if high < max(self.low, self.negligible) or low > self.high:
            return NOT_REPRODUCED
        return TOO_LITTLE_DATA

    def margin(self, value: float) -> float:
        """How far inside the claimed range a value lies."""
        return min(value - self.low, self.high - value)

    def __str__(self) -> str:
        limits = {"above": self.low, "below": self.high}
        inside = " and ".join(
            f"{k} {limit:.3g}" for k, limit in limits.items() if np.isfinite(limit)
        )
        outside = "none of it is"
        if np.isfinite(self.negligible):
            outside = f"it is not, and stays below {self.negligible:g}"
        return f"Reproduced if the interval is {inside}; not reproduced if {outside}."


GREATER = Rule(low=1, negligible=1.05)
EQUIVALENT = Rule(low=1 / 1.1, high=1.1)

Measure = Callable[[Cells], Estimate | list[Estimate]]
Row = dict[str, Any]


@dataclass(frozen=True)
class Claim:
    """One of the paper's findings, and how the trials put it to the test.

    Attributes:
        where: the part of the paper that makes it.
        quantity: what `measure` estimates.
        paper: the paper's value, by system.
        for_each: factors at all of whose levels it must hold.
        only_for: the systems that the paper says it of; empty for a general finding.
        at_sizes: the ends of the range of sizes that must be the paper's, on its systems.
        incomparable: why our value cannot be held against the paper's, by system.
    """

    name: str
    where: str
    statement: str
    quantity: str
    measure: Measure
    rule: Rule = GREATER
    paper: Mapping[str, str] = field(default_factory=dict)
    for_each: Sequence[str] = ()
    only_for: Sequence[str] = ()
    at_sizes: Sequence[int] = ()
    incomparable: Mapping[str, str] = field(default_factory=dict)


def judge(claim: Claim, experiment: Experiment) -> Row:
    """The claim's row of `claims.csv`."""
    row: Row = {
        "claim": claim.name,
        "where": claim.where,
        "statement": claim.statement,
        "quantity": claim.quantity,
        "paper": claim.paper.get(experiment.name, ""),
        "rule": str(claim.rule),
    }
    try:
        row |= _weakest(_estimates(claim, Cells(experiment)), claim.rule)
    except UnsupportedError as lack:
        row |= {"verdict": TOO_LITTLE_DATA, "note": str(lack)}
    if row["verdict"] == REPRODUCED and (note := untried(experiment, claim.for_each)):
        row |= {"verdict": TOO_LITTLE_DATA, "note": note}
    if reason := claim.incomparable.get(experiment.name) or _other_sizes(claim, experiment):
        row |= {"verdict": NOT_COMPARABLE, "rule": reason}
    return row


def untried(experiment: Experiment, factors: Sequence[str]) -> str:
    """A note of the paper's levels that the design lacks, or "".

    One level can refute what is said of them all, but only all of them can confirm it.
    """
    papers = {"optimizer": _PAPERS_OPTIMIZERS, "size": _PAPERS_SIZES.get(experiment.name, [])}
    lacking = [
        level
        for factor in factors
        for level in papers.get(factor, [])
        if level not in map(experiment.label, experiment.levels[factor])
    ]
    return f"needs trials with {', '.join(lacking)} too" if lacking else ""


def _other_sizes(claim: Claim, experiment: Experiment) -> str:
    for end in claim.at_sizes if experiment.name in _PAPERS_SIZES else ():
        theirs = _PAPERS_SIZES[experiment.name][end]
        if (ours := experiment.label(experiment.levels["size"][end])) != theirs:
            return f"The paper says this of {theirs}, where this design has {ours}."
    return ""


def _estimates(claim: Claim, cells: Cells) -> list[Estimate]:
    estimates = []
    for levels in itertools.product(*map(cells.levels, claim.for_each)):
        measured = claim.measure(cells.only(**dict(zip(claim.for_each, levels, strict=True))))
        for estimate in measured if isinstance(measured, list) else [measured]:
            estimate.label = ", ".join(map(cells.experiment.label, levels)) or estimate.label
            estimates.append(estimate)
    return estimates


def _weakest(estimates: list[Estimate], rule: Rule) -> Row:
    """The case least favourable to the claim, with intervals that hold for all cases at once."""
    rows: list[Row] = []
    for estimate in estimates:
        low, high = estimate.interval(ALPHA / len(estimates))
        row: Row = {"value": estimate.value, "low": low, "high": high, "blocks": estimate.blocks}
        if estimate.blocks < FEWEST_BLOCKS:
            row |= {"verdict": TOO_LITTLE_DATA, "note": f"needs {FEWEST_BLOCKS} or more blocks"}
        rows.append({"verdict": rule.verdict(low, high), "case": estimate.label} | row)
    order = [NOT_REPRODUCED, TOO_LITTLE_DATA, REPRODUCED]
    weakest = min(rows, key=lambda row: (order.index(row["verdict"]), rule.margin(row["value"])))
    if len(rows) > 1:
        held = sum(row["verdict"] == REPRODUCED for row in rows)
        weakest.setdefault("note", f"the weakest of {len(rows)} cases, of which {held} hold")
    return weakest
