"""Every table that follows from `trials.csv` alone."""

import zlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from sekf_transfer.analysis import anova
from sekf_transfer.analysis.claims import claims_table
from sekf_transfer.analysis.experiment import FACTORS, Experiment
from sekf_transfer.analysis.glm import COEFFICIENT_COLUMNS, gamma_glm
from sekf_transfer.analysis.outcomes import GLM_OUTCOMES, OUTCOMES, made_positive
from sekf_transfer.analysis.published import beside_published
from sekf_transfer.analysis.verdicts import ALPHA

_ANOVA_COLUMNS = [
    *("outcome", "term", "F", "p", "df", "df_error", "partial_eta_squared", "sound_outcome"),
    *("sound_F", "sound_p", "sound_df_error", "sound_partial_eta_squared", "smallest_p", "blocks"),
]


def statistics_tables(experiments: Sequence[Experiment]) -> dict[str, pd.DataFrame]:
    """The tables by name, each with the rows of all systems."""
    parts: dict[str, list[pd.DataFrame]] = {}
    for experiment in experiments:
        tests, models = anova_table(experiment), glm_table(experiment)
        tables = {
            "anova": tests,
            "glm": models,
            "claims": claims_table(experiment, tests),
            "cosine": cosine_table(experiment),
            "losses": losses_table(experiment),
            "failures": failures_table(experiment),
            "limits": pd.DataFrame(
                _limits(experiment, tests, models), columns=["analysis", "limit"]
            ),
        }
        for name, table in tables.items():
            parts.setdefault(name, []).append(experiment.identified(table))
    joined = {name: pd.concat(tables, ignore_index=True) for name, tables in parts.items()}
    return joined | {
        name: beside_published(joined[name], name) for name in ("anova", "glm", "cosine")
    }


def anova_table(experiment: Experiment) -> pd.DataFrame:
    """The paper's test of each term and, in the columns `sound_...`, the split-plot one."""
    rows = []
    for outcome, sound_outcome in OUTCOMES.items():
        # Its own stream, so that a system's p-values do not depend on which others are present.
        rng = np.random.default_rng(zlib.crc32(f"{experiment.name} {outcome}".encode()))
        logarithms = experiment.log_cube(sound_outcome)
        pooled = anova.pooled_anova(experiment.cube(outcome), rng)
        sound = anova.split_plot_anova(logarithms, rng)
        for term in anova.terms(logarithms.shape[1:]):
            row: dict[str, Any] = pooled[term]._asdict() if term in pooled else {}
            row |= {"outcome": outcome, "term": ":".join(FACTORS[factor] for factor in term)}
            row |= {"sound_outcome": f"log {sound_outcome}", "smallest_p": np.nan}
            if term in sound:
                row |= {f"sound_{name}": value for name, value in sound[term]._asdict().items()}
                row["smallest_p"] = sound[term].smallest_p
            rows.append(row | {"blocks": len(anova.complete_blocks(logarithms))})
    return pd.DataFrame(rows, columns=_ANOVA_COLUMNS)


def glm_table(experiment: Experiment) -> pd.DataFrame:
    levels = [list(map(experiment.label, levels)) for levels in experiment.levels.values()]
    reference = ", ".join(names[0] for names in levels)
    models = []
    for outcome in GLM_OUTCOMES:
        values, shift = made_positive(experiment, outcome)
        models.append(
            gamma_glm(values, levels).assign(outcome=outcome, shift=shift, reference=reference)
        )
    return pd.concat(models)[["outcome", *COEFFICIENT_COLUMNS, "shift", "reference"]]


def cosine_table(experiment: Experiment) -> pd.DataFrame:
    """The paper's Table 4, against the source's weights and against each trial's own start."""
    return experiment.trials.groupby(["init", "optimizer"], as_index=False).agg(
        trials=("cosine_to_source", "count"),
        to_source_mean=("cosine_to_source", "mean"),
        to_source_sd=("cosine_to_source", "std"),
        to_init_mean=("cosine_to_init", "mean"),
        to_init_sd=("cosine_to_init", "std"),
    )


def losses_table(experiment: Experiment) -> pd.DataFrame:
    """Each cell's accuracy and cost, with errors in physical units beside the normalized ones."""
    trials = experiment.trials
    trials = trials.assign(rmse=trials["test_mse"] ** 0.5, unadapted=trials["unadapted_mse"] ** 0.5)
    cells = trials.groupby(list(FACTORS), as_index=False).agg(
        trials=("normalized_mse", "count"),
        normalized_mse=("normalized_mse", "mean"),
        median_normalized_mse=("normalized_mse", "median"),
        rmse=("rmse", "mean"),
        unadapted_rmse=("unadapted", "mean"),
        train_test_gap=("train_test_gap", "mean"),
        converge_seconds=("converge_seconds", "mean"),
    )
    return cells.assign(unit=experiment.unit, size_unit=experiment.size_unit)


def failures_table(experiment: Experiment) -> pd.DataFrame:
    statuses = experiment.trials.groupby(list(FACTORS), as_index=False)
    return statuses.agg(
        trials=("status", "size"),
        failed=("status", lambda status: (status != "ok").sum()),
        reasons=("status", lambda status: "; ".join(sorted(set(status) - {"ok"}))),
    )


def _limits(
    experiment: Experiment, tests: pd.DataFrame, models: pd.DataFrame
) -> Iterator[tuple[str, str]]:
    """What the design cannot support, and every trial that an analysis had to leave out."""
    for factor, levels in experiment.levels.items():
        if len(levels) == 1:
            yield "all", f"There is one {factor}, so its effects cannot be estimated."
    if failed := len(experiment.trials) - len(experiment.finished):
        yield "all", f"{failed} of {len(experiment.trials)} trials failed and have no outcome."
    for outcome in GLM_OUTCOMES:
        yield from _glm_limits(experiment, outcome, models[models["outcome"] == outcome])
    for outcome in tests["outcome"].unique():
        yield from _anova_limits(experiment, outcome, tests[tests["outcome"] == outcome])


def _glm_limits(
    experiment: Experiment, outcome: str, model: pd.DataFrame
) -> Iterator[tuple[str, str]]:
    if unusable := len(experiment.finished) - np.isfinite(experiment.cube(outcome)).sum():
        yield outcome, f"{unusable} finished trials have no finite value and are left out."
    if model.empty:
        yield f"GLM of {outcome}", "Not fitted: it needs replicates that differ within a cell."
    elif blank := model["coefficient"].isna().sum():
        yield f"GLM of {outcome}", f"{blank} coefficients need a cell in which no trial finished."


def _anova_limits(
    experiment: Experiment, outcome: str, tests: pd.DataFrame
) -> Iterator[tuple[str, str]]:
    pooled, sound = f"Pooled ANOVA of {outcome}", f"Split-plot ANOVA of {OUTCOMES[outcome]}"
    if terms := ", ".join(tests.loc[tests["F"].isna(), "term"]):
        yield pooled, f"No test of {terms}: that needs filled cells and replicates that differ."
    if terms := ", ".join(tests.loc[tests["sound_F"].isna(), "term"]):
        yield sound, f"No test of {terms}: that needs two or more complete blocks that differ."
    blocks, complete = len(experiment.cube(outcome)), tests["blocks"].iloc[0]
    if complete < blocks:
        yield sound, f"{blocks - complete} of {blocks} blocks lack a value and are left out."
    if terms := ", ".join(tests.loc[tests["smallest_p"] >= ALPHA, "term"]):
        yield sound, f"{complete} blocks are too few for a p below {ALPHA} for {terms}."
