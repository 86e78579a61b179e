import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.formula.api import glm
from statsmodels.genmod.families import Gamma, links

from sekf_transfer.analysis.figures.diagnostics import deviance_residuals, fitted_values
from sekf_transfer.analysis.glm import gamma_glm
from sekf_transfer.analysis.outcomes import made_positive

LEVELS = [["a0", "a1"], ["b0", "b1", "b2"]]
PLANTED = {"Intercept": 1.1, "a1": 1.9, "b1": -0.8, "b2": -1.1, "a1 × b1": 0, "a1 × b2": -1.8}


def planted(blocks, seed=0):
    log_means = np.array([[1.1, 0.3, 0.0], [3.0, 2.2, 0.1]])
    return np.random.default_rng(seed).gamma(4, np.exp(log_means) / 4, (blocks, 2, 3))


def formula_model(cube):
    index = pd.MultiIndex.from_product([range(len(cube)), *LEVELS], names=["block", "a", "b"])
    frame = pd.DataFrame({"y": cube.ravel()}, index).dropna().reset_index()
    return glm("y ~ a * b", frame, family=Gamma(links.Log())), frame


def test_recovers_planted_coefficients():
    table = gamma_glm(planted(2000), LEVELS).set_index("term")
    assert table["coefficient"].to_dict() == pytest.approx(PLANTED, abs=0.06)
    assert table.loc["Intercept", "se"] == pytest.approx(0.5 / np.sqrt(2000), rel=0.05)


def test_equals_the_formula_model_with_both_kinds_of_error():
    cube = planted(6) * np.arange(1, 7)[:, None, None]
    cube[2, 1, 1] = np.nan
    model, frame = formula_model(cube)
    plain, clustered = (
        model.fit(),
        model.fit(cov_type="cluster", cov_kwds={"groups": frame["block"]}),
    )

    table = gamma_glm(cube, LEVELS).set_index("term").loc[list(PLANTED)]

    expected = {
        "coefficient": plain.params,
        "se": plain.bse,
        "z": plain.tvalues,
        "p": plain.pvalues,
    }
    for column, values in (expected | {"clustered_se": clustered.bse}).items():
        np.testing.assert_allclose(table[column], values, rtol=1e-5)
    np.testing.assert_allclose(
        table[["effect_low", "effect_high"]], np.exp(plain.conf_int()), rtol=1e-5
    )
    student = stats.t(6 - 1)
    np.testing.assert_allclose(
        table["clustered_p"], 2 * student.sf(abs(clustered.tvalues)), rtol=1e-5
    )
    high = np.exp(clustered.params + student.ppf(0.975) * clustered.bse)
    np.testing.assert_allclose(table["clustered_high"], high, rtol=1e-5)


def test_an_empty_cell_blanks_only_the_coefficient_that_needs_it():
    cube = planted(10)
    whole = gamma_glm(cube, LEVELS).set_index("term")["coefficient"]
    cube[:, 1, 2] = np.nan
    holed = gamma_glm(cube, LEVELS).set_index("term")["coefficient"]
    assert holed.dropna().to_dict() == pytest.approx(whole.drop("a1 × b2").to_dict())


def test_survives_an_outlier_of_twelve_decades():
    cube = planted(80)
    cube[0, 0, 0] *= 1e12
    table = gamma_glm(cube, LEVELS)
    assert table["effect"][0] == pytest.approx(cube[:, 0, 0].mean())
    assert np.isfinite(table[["se", "clustered_se"]]).all(axis=None)


def test_the_diagnostics_show_this_models_residuals():
    cube = planted(5)
    expected = formula_model(cube)[0].fit().resid_deviance
    np.testing.assert_allclose(deviance_residuals(*fitted_values(cube)), expected, atol=1e-6)


def test_a_gap_is_shifted_only_if_it_must_be(make_experiment):
    design = {"targets": ["t"], "inits": ["finetune"], "optimizers": ["adam"], "sizes": [10]}
    for gaps, shift in [([-3.0, 1.0, 2.0], 5), ([3.0, 1.0, 2.0], 0)]:
        experiment = make_experiment(**design, replicates=3, train_test_gap=gaps)
        values, applied = made_positive(experiment, "train_test_gap")
        assert (applied, list(values.ravel() - shift)) == (shift, gaps)
