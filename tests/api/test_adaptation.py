import html
from dataclasses import replace

import numpy as np
import pytest

from sekf_transfer import InputError, adapt, evaluate, inspect, load_model, predict
from sekf_transfer.api import adaptation
from sekf_transfer.data import Column
from sekf_transfer.training.spaces import default_search


@pytest.fixture(scope="module")
def hour(emulated_frame):
    return emulated_frame(360)


@pytest.fixture(scope="module")
def result(hour):
    return adapt("tclab", hour)


def test_the_adapted_model_forecasts_another_log_better(result, emulated_frame):
    later = emulated_frame(1000, seed=5)
    adapted, source = evaluate(result, later), evaluate("tclab", later)
    assert adapted.rmse < 0.7 * source.rmse
    assert 0.7 < adapted.coverage_95 <= 1


def test_coverage_counts_the_measurements_inside_the_predicted_intervals(result, emulated_frame):
    later = emulated_frame(300, seed=7)
    table = predict(result, later)
    inside = [later[s].between(table[f"{s}_low"], table[f"{s}_high"])[1:] for s in ("T1", "T2")]
    assert evaluate(result, later, horizon="full").coverage_95 == pytest.approx(np.mean(inside))


def test_the_evidence_is_of_a_fit_that_never_saw_the_held_out_part(result, hour):
    changed = hour.copy()
    changed.loc[270:, ["T1", "T2"]] += np.linspace(0, 3, 90)[:, None]
    other = adapt("tclab", changed)

    assert np.array_equal(other.after.model.weights, result.after.model.weights)
    assert other.after.rmse != result.after.rmse
    assert not np.allclose(other.model.weights, result.model.weights)  # The saved one uses it.


def test_before_and_after_are_scores_of_the_last_quarter(result, hour):
    tail = hour.iloc[269:]
    assert result.before.rmse == pytest.approx(evaluate("tclab", tail).rmse)
    assert result.after.rmse == pytest.approx(evaluate(result.after.model, tail).rmse)
    assert result.after.windows == result.before.windows == 31


def test_ten_minutes_are_scored_on_shorter_windows(hour):
    short = adapt("tclab", hour.iloc[:61])
    assert short.after.horizon == 10
    assert "forecasts of 10 steps" in str(short)


def test_a_log_too_short_to_split_is_fitted_and_called_unchecked(hour, tmp_path):
    short = adapt("tclab", hour.iloc[:25])
    assert short.to_json()["after"] is None
    assert "too short to hold a part out" in str(short)
    short.report(tmp_path / "report.html")
    assert "did not see" not in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_sensor_that_dies_leaves_a_part_to_check_on(hour):
    log = hour.iloc[:120].copy()
    log.loc[80:, "T2"] = np.nan
    (held_out,) = adapt("tclab", log).after.runs
    assert held_out.time[0] == 590


def test_a_copy_of_a_log_is_not_held_out_from_itself(hour):
    once, twice = adapt("tclab", hour[:61]), adapt("tclab", [hour[:61], hour[:61]])
    assert twice.after.rmse == once.after.rmse
    assert any("61 samples left out" in note for note in twice.notes)


def test_overlapping_exports_give_each_sample_once(hour):
    log = adapt("tclab", [hour[100:200], hour[:300]]).log
    assert [len(run) for run in log.runs] == [100, 100, 101]
    assert list(log.runs[2].states[:, 0]) == list(hour["T1"][199:300])


def test_a_few_samples_are_refused(hour):
    with pytest.raises(InputError, match="5 measured samples"):
        adapt("tclab", hour.iloc[:5])


def test_minutes_taken_for_seconds_are_refused(emulated_frame):
    log = emulated_frame(1000)
    with pytest.raises(InputError, match=r"times as fast.*--time-unit"):
        adapt("tclab", log.assign(time=log.time / 60))


def test_swapped_arguments_are_named(hour):
    with pytest.raises(InputError, match="the model comes first"):
        adapt(hour, "tclab")


def test_kelvin_is_refused_unless_allowed(hour):
    kelvin = hour.iloc[:40].assign(T1=hour.T1 + 273.15)
    with pytest.raises(InputError, match=r"T1.*--allow-outside-range"):
        adapt("tclab", kelvin)
    assert any("outside" in note for note in adapt("tclab", kelvin, allow_outside_range=True).notes)


@pytest.mark.parametrize("method", ["adam", "lbfgs", "sekf"])
def test_a_searched_method_fits_and_drops_the_posterior(result, hour, method, monkeypatch):
    short = replace(default_search(method), configurations=1, max_epochs=2, batches_per_epoch=20)
    monkeypatch.setattr(adaptation, "default_search", lambda _: short)
    source = replace(load_model("tclab"), posterior=result.model.posterior)
    searched = adapt(source, hour, method=method)
    assert evaluate(searched, hour).rmse < evaluate("tclab", hour).rmse
    assert searched.model.posterior is None


def test_the_file_keeps_its_history_and_knows_its_data(result, hour, emulated_frame, tmp_path):
    second = tmp_path / "second.csv"
    emulated_frame(60, seed=2).to_csv(second, index=False)
    adapt(result, second).save(tmp_path / "twice.safetensors")
    model = load_model(tmp_path / "twice.safetensors")

    assert [fit["samples"] for fit in model.provenance["adaptations"]] == [360, 60]
    assert "Adapted to second.csv (60 samples) by auto" in str(inspect(model))
    assert str(tmp_path) not in str(model.provenance)
    assert any("was fitted to this log" in note for note in evaluate(model, hour).notes)
    assert not any("was fitted" in note for note in evaluate(model, emulated_frame(360, 9)).notes)


def test_predictions_have_intervals_around_them(result, hour):
    table = predict(result, hour.iloc[:30])
    assert list(table) == [
        *("time", "Q1", "Q2"),
        *(f"{state}{end}" for state in ("T1", "T2") for end in ("", "_low", "_high")),
        "steps_ahead",
    ]
    later = table.iloc[1:]
    assert ((later.T2_low < later.T2) & (later.T2_high > later.T2)).all()


def test_names_stay_text_in_the_report_and_the_plot(hour, tmp_path):
    name = r"<script>$\frac$&"
    source = load_model("tclab")
    source = replace(source, states=(Column(name), source.states[1]))
    odd = adapt(source, hour.iloc[:61], columns={name: "T1"})
    odd.report(tmp_path / "report.html")
    odd.plot(tmp_path / "plot.svg")

    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<script>" not in page
    assert html.escape(name) in page
    assert page.count("data:image/png;base64,") == 2
    assert "<script>" not in (tmp_path / "plot.svg").read_text(encoding="utf-8")
