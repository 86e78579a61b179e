import numpy as np
import pandas as pd
import pytest
from scipy import stats

from sekf_transfer.analysis.extensions.comparison import BEST, Comparison
from sekf_transfer.analysis.section import Section
from sekf_transfer.steps import compare_cases


def fits(errors, **columns):
    """A case with one size, from each method's test MSE by replicate; NaN is a failure."""
    rows = [
        {"method": method, "replicate": replicate, "test_mse": value}
        for method, values in errors.items()
        for replicate, value in enumerate(values, 1)
    ]
    shared = {"case": "None", "target": "1", "size": 10, "label": "$a_b$", "origin": "simulated"}
    shared |= {"unit": "m", "size_unit": "examples", "seconds": 1.0}
    shared |= {"unadapted_mse": 16.0, "source_test_mse": 2.0}
    table = pd.DataFrame(rows).assign(**shared | columns)
    return table.assign(status=np.where(table["test_mse"].isna(), "diverged", "ok"))


@pytest.mark.parametrize(("origin", "means"), [("simulated", [2.5, 8]), ("measured", [2, 4])])
def test_errors_are_normalized_only_for_a_simulated_target(origin, means):
    table = Comparison(fits({"auto": [1, 9, np.nan]}, origin=origin)).table()
    assert table["10 examples"].tolist() == means
    assert table["failed"].tolist() == [1, 0]
    assert set(table["origin"]) == {origin}
    assert set(table["measure"]) == {
        "Test RMSE [m]" if origin == "measured" else "Normalized test MSE"
    }


def test_a_ratio_and_its_interval_are_a_paired_t_test_of_logarithms():
    auto, adam, sekf = np.random.default_rng(0).lognormal(size=(3, 6)) * [[1], [50], [2]]
    auto[2] = np.nan
    rows = fits({"auto": auto, "finetune_adam": adam, "retrain_sekf": sekf, "refit": auto / 100})
    ratio = Comparison(rows.sample(frac=1, random_state=0)).ratios([("auto", BEST)]).squeeze()
    paired = stats.ttest_rel(*np.log(np.delete([auto, sekf], 2, axis=1)))
    assert ratio["blocks"] == 5
    assert ratio["ratio"] == pytest.approx(stats.gmean(np.delete(auto / sekf, 2)))
    assert [ratio["low"], ratio["high"]] == pytest.approx(np.exp(paired.confidence_interval()))


def test_no_method_of_the_paper_has_a_better_ratio_than_its_best():
    # Adam has the lower mean, and the SEKF the lower geometric mean.
    case = Comparison(fits({"auto": [3, 3], "finetune_adam": [4, 4], "finetune_sekf": [0.25, 16]}))
    assert case.best_of_paper(10) == "finetune_adam"
    assert case.ratios([("auto", BEST)])["ratio"].item() == pytest.approx(1.5)


def compared(folder, table):
    table.to_csv(folder / "scores.csv", index=False)
    compare_cases.main([folder / "scores.csv"], folder / "extensions.csv")
    return [Section.load(folder / f"sections/{name}.json") for name in ("methods", "last_layer")]


def test_the_sections_say_what_the_fits_show_also_against_the_paper(tmp_path):
    errors = {"auto": [8, 8], "finetune_adam": [4, 4.1], "last_layer_adam": [2, 2.04]}
    methods, last_layer = compared(tmp_path, fits(errors))
    assert "4 for auto with the plain prior, 2.02 for the paper's best" in methods.paragraphs[-1]
    assert "0.499 times" in last_layer.paragraphs[-1]
    assert "worse in 0 and better in 1 of 1" in last_layer.paragraphs[-1]


def test_a_case_whose_every_fit_failed_is_still_reported(tmp_path):
    errors = dict.fromkeys(["auto", "finetune_adam", "last_layer_adam"], (np.nan,))
    _, last_layer = compared(tmp_path, fits(errors))
    assert "no pair of fits finished" in last_layer.paragraphs[-1]
    table = pd.read_csv(tmp_path / "tables/extensions_case_None.csv")
    assert table["failed"].tolist() == [1, 1, 1, 0]
