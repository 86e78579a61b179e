import numpy as np
import pytest
from scipy import stats

from sekf_transfer.analysis.claims import claims_table
from sekf_transfer.analysis.estimates import Cells, Estimate, log_ratio_of_means
from sekf_transfer.analysis.experiment import Experiment
from sekf_transfer.analysis.findings import FINDINGS
from sekf_transfer.analysis.published import published
from sekf_transfer.analysis.statistics import anova_table
from sekf_transfer.analysis.verdicts import EQUIVALENT, GREATER, Rule, judge

CLAIMS = {claim.name: claim for claim in FINDINGS}
ADVANTAGE = {10: 8, 50: 2, 100: 1.5, 500: 1.2, 1000: 1.02}
LEVEL = {10: 3, 50: 1.4, 100: 1.2, 500: 1.05, 1000: 1.01}


def planted(trials):
    """Known effects on every outcome, and 1 % of noise."""
    retrained, optimizer, size = trials["init"] == "retrain", trials["optimizer"], trials["size"]
    noise = np.random.default_rng(0).lognormal(0, 0.01, (4, len(trials)))
    loss = size.map(LEVEL) * np.where(retrained, size.map(ADVANTAGE), 1) * noise[0]
    slowness = optimizer.map({"adam": 1, "lbfgs": 2, "sekf": 6})
    return trials.assign(
        normalized_mse=loss,
        test_mse=loss,
        unadapted_mse=5.05,
        train_mse=np.where(optimizer == "sekf", 1, 0.5),
        normalized_time=slowness
        * np.where(retrained, np.where(optimizer == "sekf", 12, 3), 1)
        * noise[1],
        cosine_to_source=np.where(retrained, 0.1, 1 - slowness * 0.004),
        output_layer_share=slowness / 10,
        change_density=noise[2] / slowness,
        largest_change=noise[3] * slowness,
    )


@pytest.fixture(scope="module")
def verdicts(make_trials):
    experiment = Experiment(planted(make_trials(targets=["a", "b"])))
    return claims_table(experiment, anova_table(experiment)).set_index("claim")


@pytest.mark.parametrize(
    ("claim", "value", "verdict"),
    [
        ("one_percent", 1.01, "reproduced"),
        ("captures_target", 5, "reproduced"),
        ("small_changes", 0.988, "not reproduced"),
        ("lower_loss", stats.gmean(list(ADVANTAGE.values())), "reproduced"),
        ("less_computation", (3 * 3 * 12) ** (1 / 3), "reproduced"),
        ("sekf_overfits_less", 2, "reproduced"),
        ("lower_loss_at_every_size", 1.02, "reproduced"),
        ("equal_with_enough_data", 1.02, "reproduced"),
        ("every_optimizer_stays_close", 0.976, "not reproduced"),
        ("retraining_lands_elsewhere", 0.888, "reproduced"),
        ("retrained_cosine", 0.1, "not comparable"),
        ("changes_span_layers", 0.6, "not reproduced"),
        ("adam_spreads_changes", 2, "reproduced"),
        ("lbfgs_changes_are_larger", 2, "reproduced"),
        ("sekf_changes_are_sparse", 6 / 2**0.5, "not comparable"),
        ("threefold_from_data", 3 / 1.01, "reproduced"),
        ("size_dominates", 1 / 6 / 2, "not reproduced"),
        ("size_of_init_effect", 8, "not comparable"),
        ("advantage_shrinks", 8 / 1.02, "reproduced"),
        ("sekf_is_slowest", 6, "not comparable"),
        ("sekf_is_slowest_from_scratch", 4, "not comparable"),
        ("beats_retraining_with_more_data", 1.4 * 2 / 3, "not reproduced"),
        ("one_percent_of_retraining", 1.01 * 1.02 / 3, "not reproduced"),
        ("size_on_normalized_mse", (3 / 1.01) * (8 / 1.02) ** 0.5, "reproduced"),
        ("optimizer_on_normalized_mse", 1, "reproduced"),  # the paper finds none either
        ("optimizer_on_train_test_gap", 2, "not reproduced"),  # the paper finds none
        ("size_on_normalized_time", 1, "not reproduced"),  # the paper finds one
    ],
)
def test_planted_effects_get_their_value_and_verdict(verdicts, claim, value, verdict):
    assert verdicts.loc[claim, "value"] == pytest.approx(value, rel=0.01)
    assert verdicts.loc[claim, "verdict"] == verdict


@pytest.mark.parametrize(
    ("rule", "interval", "verdict"),
    [
        (GREATER, (1.001, 1.002), "reproduced"),
        (GREATER, (0.99, 1.04), "not reproduced"),
        (GREATER, (0.99, 1.5), "too little data"),
        (EQUIVALENT, (0.95, 1.05), "reproduced"),
        (EQUIVALENT, (1.0, 1.2), "too little data"),
        (EQUIVALENT, (1.2, 1.3), "not reproduced"),
        (EQUIVALENT, (0.5, 0.9), "not reproduced"),
        (Rule(low=0.99), (np.nan, np.nan), "too little data"),
    ],
)
def test_rules(rule, interval, verdict):
    assert rule.verdict(*interval) == verdict


@pytest.mark.parametrize(
    ("claim", "system", "outcome", "terms"),
    [
        ("one_percent", "spring", "normalized_mse", ["Intercept", "1000 examples"]),
        ("one_percent", "tclab", "normalized_mse", ["Intercept", "24 h"]),
        ("lower_loss", "spring", "normalized_mse", ["Retrain"]),
        ("lower_loss", "tclab", "normalized_mse", ["Retrain"]),
        (
            "lower_loss_everywhere",
            "spring",
            "normalized_mse",
            ["Retrain", "Retrain × 1000 examples"],
        ),
        ("less_overfitting", "spring", "train_test_gap", ["Retrain"]),
        ("less_computation", "spring", "normalized_time", ["Retrain"]),
        ("sekf_is_slowest", "tclab", "normalized_time", ["SEKF"]),
    ],
)
def test_a_quoted_value_follows_from_the_published_coefficients(claim, system, outcome, terms):
    coefficients = published("glm").set_index(["system", "outcome", "term"])["paper_coefficient"]
    effect = np.exp(sum(coefficients[system, outcome, term] for term in terms))
    assert CLAIMS[claim].paper[system].startswith(f"{effect:.2f}")


def test_the_interval_is_students():
    values = np.array([0.3, 0.1, np.nan, 0.7, 0.2])
    expected = stats.ttest_1samp(values, 0, nan_policy="omit").confidence_interval(0.99)
    assert Estimate(values).interval(0.01) == pytest.approx(np.exp(expected))


def test_a_ratio_of_means_has_the_bootstraps_error(make_experiment):
    cells = Cells(make_experiment())
    over, under = cells.only(init="retrain"), cells.only(init="finetune")
    means = np.array([group.mean("test_mse") for group in (over, under)])
    draws = np.random.default_rng(0).integers(80, size=(4000, 80))
    resampled = np.subtract(*np.log(means[:, draws].mean(axis=2)))

    values = log_ratio_of_means("test_mse", over, under)

    assert np.exp(values.mean()) == pytest.approx(means[0].mean() / means[1].mean())
    assert stats.sem(values) == pytest.approx(resampled.std(), rel=0.1)


def test_five_blocks_leave_table_5s_init_effect_open(make_trials):
    experiment = Experiment(planted(make_trials("tclab", targets=["unit"], replicates=5)))
    table = claims_table(experiment, anova_table(experiment)).set_index("claim")
    assert table.loc["init_on_normalized_time", "verdict"] == "too little data"
    assert table.loc["init_on_normalized_time", "note"] == "5 blocks cannot give a p below 0.0625"
    assert table.loc["optimizer_on_normalized_time", "verdict"] == "reproduced"


@pytest.mark.parametrize(
    ("design", "claim", "verdict", "reason"),
    [
        ({"inits": ["finetune"]}, "lower_loss", "too little data", "needs trials with Retrain"),
        ({"targets": ["t"], "replicates": 2}, "lower_loss", "too little data", "3 or more blocks"),
        ({"sizes": [10]}, "advantage_shrinks", "too little data", "2 or more levels of size"),
        ({"source_samples": 500}, "one_percent", "too little data", "within 1 %"),
        ({"sizes": [10, 100]}, "equal_with_enough_data", "not comparable", "has 100 examples"),
    ],
)
def test_a_reduced_design_neither_confirms_nor_refutes(
    make_experiment, design, claim, verdict, reason
):
    row = judge(CLAIMS[claim], make_experiment(**design))
    assert row["verdict"] == verdict
    assert reason in row.get("note", "") + row["rule"]


@pytest.mark.parametrize(
    ("design", "claim", "verdict"),
    [
        ({"sizes": [10, 100]}, "lower_loss_at_every_size", "too little data"),
        ({"sizes": [500, 1000]}, "size_on_normalized_time", "too little data"),
        ({"optimizers": ["adam"]}, "every_optimizer_stays_close", "too little data"),
        ({"optimizers": ["adam", "lbfgs"]}, "optimizer_on_train_test_gap", "too little data"),
        ({"optimizers": ["sekf"]}, "every_optimizer_stays_close", "not reproduced"),
    ],
)
def test_some_levels_can_refute_but_not_confirm_what_is_said_of_all(
    make_trials, design, claim, verdict
):
    experiment = Experiment(planted(make_trials(targets=["a"], **design)))
    row = claims_table(experiment, anova_table(experiment)).set_index("claim").loc[claim]
    assert row["verdict"] == verdict
    assert str(row["note"]).startswith("needs trials with") == (verdict == "too little data")
