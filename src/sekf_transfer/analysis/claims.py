"""The table of claims: the paper's findings and its Table 5, judged on one experiment."""

import itertools
from typing import Any

import pandas as pd

from sekf_transfer.analysis.experiment import Experiment
from sekf_transfer.analysis.findings import FINDINGS
from sekf_transfer.analysis.measures import between_levels
from sekf_transfer.analysis.outcomes import NOUNS, OUTCOMES
from sekf_transfer.analysis.published import published
from sekf_transfer.analysis.verdicts import (
    ALPHA,
    EQUIVALENT,
    FEWEST_BLOCKS,
    NOT_REPRODUCED,
    REPRODUCED,
    TOO_LITTLE_DATA,
    Claim,
    Row,
    judge,
    untried,
)

_COLUMNS = [
    *("claim", "where", "statement", "quantity", "paper", "value", "low", "high"),
    *("case", "p", "blocks", "verdict", "rule", "note"),
]
_FACTOR_NAMES = {"size": "Size", "init": "The initialization", "optimizer": "The optimizer"}
_EFFECT_RULE = (
    f"An effect is shown by a split-plot p below {ALPHA}, and its absence by every ratio's "
    f"interval lying within a factor of {EQUIVALENT.high}."
)


def claims_table(experiment: Experiment, anova: pd.DataFrame) -> pd.DataFrame:
    """A row for each claim that concerns this system. `anova` is the experiment's own table."""
    general = (
        judge(claim, experiment)
        for claim in FINDINGS
        if not claim.only_for or experiment.name in claim.only_for
    )
    tests = anova.set_index(["outcome", "term"]).to_dict("index")
    effects = (
        _judge_effect(experiment, paper, tests.get((paper["outcome"], paper["term"]), {}))
        for paper in published("anova").to_dict("records")
        if paper["system"] == experiment.name
    )
    return pd.DataFrame(itertools.chain(general, effects), columns=_COLUMNS)


def _judge_effect(experiment: Experiment, paper: dict[Any, Any], test: dict[Any, Any]) -> Row:
    """A main effect of Table 5, which the paper either found or did not."""
    factor, column = paper["term"], OUTCOMES[paper["outcome"]]
    found = paper["paper_p"] < ALPHA
    absence = Claim(
        f"{factor}_on_{paper['outcome']}",
        "Table 5",
        f"{_FACTOR_NAMES[factor]} {'affects' if found else 'does not affect'} {NOUNS[column]}.",
        "Ratio between two levels",
        between_levels(column, factor),
        EQUIVALENT,
        paper={experiment.name: f"F = {paper['paper_F']:g}, p = {paper['paper_p']:g}"},
    )
    row: Row = judge(absence, experiment) | {"rule": _EFFECT_RULE, "p": test.get("sound_p")}
    absent, row["verdict"] = row["verdict"] == REPRODUCED, TOO_LITTLE_DATA
    if "value" not in row:
        return row
    row["note"] = ""
    if pd.isna(row["p"]) or test["blocks"] < FEWEST_BLOCKS:
        row["note"] = f"needs {FEWEST_BLOCKS} or more complete blocks"
    elif test["smallest_p"] >= ALPHA:
        row["note"] = f"{test['blocks']:g} blocks cannot give a p below {test['smallest_p']:.3g}"
    elif row["p"] < ALPHA:
        row["verdict"] = REPRODUCED if found else NOT_REPRODUCED
    elif lack := untried(experiment, [factor]):
        row["note"] = lack
    elif absent:
        row["verdict"] = NOT_REPRODUCED if found else REPRODUCED
    return row
