import itertools

import numpy as np
import pandas as pd
import pytest
from statsmodels.formula.api import ols
from statsmodels.stats.anova import AnovaRM, anova_lm

from benchmarks.anova_level import (
    SHAPE,
    large_main_effects,
    noisy_cell,
    rejection_rates,
    shared_noise,
    skewed,
)
from sekf_transfer.analysis.anova import pooled_anova, split_plot_anova


def long_form(cube):
    index = pd.MultiIndex.from_product(map(range, cube.shape), names=["block", *"abc"])
    return pd.DataFrame({"y": cube.ravel()}, index).dropna().reset_index()


def name(term, form="{}"):
    return ":".join(form.format("abc"[factor]) for factor in term)


@pytest.mark.parametrize("missing", [0, 0.15])
def test_pooled_f_is_statsmodels_type_two(missing):
    rng = np.random.default_rng(0)
    cube = rng.lognormal(size=(6, *SHAPE)) + np.arange(5)
    cube[rng.random(cube.shape) < missing] = np.nan
    expected = anova_lm(ols("y ~ C(a) * C(b) * C(c)", long_form(cube)).fit(), typ=2)
    residual = expected.loc["Residual"]

    tests = pooled_anova(cube, rng, permutations=9)

    assert len(tests) == 7
    for term, test in tests.items():
        row = expected.loc[name(term, "C({})")]
        assert (test.F, test.df, test.df_error) == pytest.approx((row.F, row.df, residual.df))
        assert test.partial_eta_squared == pytest.approx(
            row.sum_sq / (row.sum_sq + residual.sum_sq)
        )


def test_pooled_p_is_the_f_distributions_on_normal_data():
    rng = np.random.default_rng(1)
    cube = rng.normal(size=(10, *SHAPE))
    expected = anova_lm(ols("y ~ C(a) * C(b) * C(c)", long_form(cube)).fit(), typ=2)["PR(>F)"]
    for term, test in pooled_anova(cube, rng).items():
        assert test.p == pytest.approx(expected[name(term, "C({})")], abs=0.03)


def test_an_empty_cell_costs_the_interaction_a_degree_of_freedom():
    rng = np.random.default_rng(2)
    cube = rng.normal(size=(4, *SHAPE))
    cube[:, 1, 2, 0] = np.nan
    tests = pooled_anova(cube, rng, permutations=9)
    assert (tests[0, 1, 2].df, tests[0, 1, 2].df_error) == (7, 29 * 3)


def test_split_plot_f_is_the_repeated_measures_f_of_the_complete_blocks():
    rng = np.random.default_rng(3)
    cube = rng.normal(size=(7, *SHAPE))
    cube[0, 1, 1, 1] = np.nan
    expected = AnovaRM(long_form(cube[1:]), "y", "block", within=[*"abc"]).fit().anova_table

    tests = split_plot_anova(cube, rng, permutations=9)

    assert len(tests) == 7
    for term, test in tests.items():
        assert [test.F, test.df, test.df_error] == pytest.approx(list(expected.loc[name(term)])[:3])


def test_split_plot_p_of_two_levels_is_the_exact_sign_flip_p():
    differences = np.array([1.0, 1.1, 0.9, 1.2, 0.8, 1.0, -0.1])
    flipped = np.abs(np.array(list(itertools.product([-1, 1], repeat=7))) @ differences)
    cube = np.column_stack([np.zeros(7), differences])
    (test,) = split_plot_anova(cube, np.random.default_rng(4)).values()
    assert test.p == pytest.approx(np.mean(flipped >= differences.sum() - 1e-12), abs=0.008)


@pytest.mark.parametrize("blocks", [5, 80])
@pytest.mark.parametrize("simulate", [skewed, shared_noise, noisy_cell, large_main_effects])
def test_split_plot_holds_its_level(simulate, blocks):
    rates = rejection_rates(simulate, blocks, studies=200)
    assert max(rates.values()) <= 0.1  # three standard errors above 5 %
    assert (0.02 if blocks == 80 else 0) < np.mean(list(rates.values())) < 0.07


def test_the_pooled_test_does_not_when_trials_share_their_data():
    assert rejection_rates(shared_noise, 10, studies=40, analysis=pooled_anova)[2,] > 0.4


def test_split_plot_finds_a_planted_interaction():
    def planted(rng, blocks):
        return shared_noise(rng, blocks) + 0.3 * np.outer([-1, 1], [-1, 0, 1])[..., None]

    assert rejection_rates(planted, 80, studies=20)[0, 1] == 1


def test_five_blocks_cannot_show_an_effect_of_two_levels():
    rng = np.random.default_rng(6)
    tests = split_plot_anova(large_main_effects(rng, 5), rng)
    assert tests[0,].smallest_p == pytest.approx(1 / 16)
    assert tests[0,].p >= tests[0,].smallest_p
    assert tests[2,].p == 1 / 5000


@pytest.mark.parametrize("analysis", [pooled_anova, split_plot_anova])
@pytest.mark.parametrize("cube", [np.arange(30.0).reshape(1, *SHAPE), np.full((4, *SHAPE), 0.1)])
def test_nothing_is_tested_without_variation_between_replicates(analysis, cube):
    assert analysis(cube, np.random.default_rng(0)) == {}
