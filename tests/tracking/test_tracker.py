import copy
import tracemalloc
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from sekf_transfer import InputError, Tracker
from sekf_transfer.data import Windows
from sekf_transfer.models import MLP, load_model
from sekf_transfer.systems.tclab import emulate, emulate_inputs
from sekf_transfer.training.tracking.filter import DriftFilter, Tuning

SETTLED = 1500  # samples


def feed(tracker, states, inputs):
    return [tracker.update(x, u) for x, u in zip(states, inputs, strict=True)]


def error(model, run):
    windows = Windows([run], model.horizon)
    batch = windows.batch(np.arange(0, len(windows), 7))
    return np.sqrt(np.mean((model.predict(*batch.inputs) - batch.targets) ** 2))


@pytest.fixture(scope="module")
def unseen():
    return emulate(1500, np.random.default_rng(12))


@pytest.fixture(scope="module")
def settled(source, run):
    tracker = Tracker(source)
    feed(tracker, run.states[:SETTLED], run.inputs[:SETTLED])
    return tracker


@pytest.fixture
def tracker(settled):
    return Tracker.unpack(*copy.deepcopy(settled.pack()))


def test_on_a_linear_network_the_filter_is_the_kalman_filter():
    def linearize(weights, inputs):
        features = inputs[1][0]
        outputs = (features @ weights)[None, :, None]
        return SimpleNamespace(outputs=outputs, jacobian=lambda columns: features[:, columns])

    rng, tracked = np.random.default_rng(0), [0, 2, 3]
    tuning = Tuning(p0=1.0, q=1e-3, r=0.5, subset=tracked)
    ours = DriftFilter(SimpleNamespace(n_weights=5, linearize=linearize), np.zeros(5), tuning)
    mean, covariance = np.zeros(3), np.eye(3)
    for _ in range(10):
        features, measured = rng.normal(size=(8, 5)), rng.normal(0, 0.02, (8, 1))
        measured[3] = np.nan
        assert ours.learn(np.zeros(1), features, measured)
        ours.wait()
        h, y = np.delete(features[:, tracked], 3, 0), np.delete(measured, 3)
        information = np.linalg.inv(covariance)
        covariance = np.linalg.inv(information + h.T @ h / 0.5)
        mean = covariance @ (information @ mean + h.T @ y / 0.5)
        covariance += 1e-3 * np.eye(3)
    np.testing.assert_allclose(ours.weights[tracked], mean, rtol=1e-8)
    np.testing.assert_allclose(ours.covariance, covariance, rtol=1e-8)
    assert not ours.weights[[1, 4]].any()


def test_it_learns_a_unit_and_rejects_none_of_its_clean_windows(source, settled, unseen):
    assert error(settled.model, unseen) < 1.0 < 3.0 < error(source, unseen)
    assert not settled.rejections


def test_later_measurements_change_no_earlier_forecast(source, run):
    altered = run.states[:300].copy()
    altered[200:] += 3.0
    first, second = (
        feed(Tracker(source), x, run.inputs[:300]) for x in (run.states[:300], altered)
    )
    same = [
        np.array_equal(a.forecast.predicted, b.forecast.predicted)
        for a, b in zip(first[60:], second[60:], strict=True)
    ]
    assert same == [True] * 200 + [False] * 40  # indexed by the sample that they start from


def test_a_scored_forecast_is_the_one_on_offer_at_the_time(source, run):
    tracker, offered = Tracker(source), []
    for k in range(200):
        step = tracker.update(run.states[k], run.inputs[k])
        offered.append(tracker.forecast(run.inputs[k : k + 60]))
        assert tracker.updates == max(0, (k - 60) // 5 + 1)
        if k >= 60:
            np.testing.assert_array_equal(step.forecast.predicted, offered[k - 60])
            np.testing.assert_array_equal(step.forecast.measured, run.states[k - 59 : k + 1])


def test_rows_names_and_held_inputs_are_equivalent(source, run):
    by_row, by_name = Tracker(source), Tracker(source)
    feed(by_row, run.states[:90], run.inputs[:90])
    for k, (t1, t2) in enumerate(run.states[:90]):
        by_name.update({"T2": t2, "T1": t1}, held=run.inputs[k - 1] if k else None)
    assert by_row.updates
    np.testing.assert_array_equal(by_name.model.weights, by_row.model.weights)


def test_no_window_crosses_a_restart(tracker, run):
    steps = [tracker.update(run.states[k], run.inputs[k], restart=k == 0) for k in range(61)]
    assert [step.forecast is not None for step in steps] == [False] * 60 + [True]


def test_a_forecast_bridges_missing_samples(tracker, run):
    plan = run.inputs[SETTLED - 1 :][:13]
    tracker.every = 10**6
    expected = tracker.forecast(plan)[3:]
    feed(tracker, [[np.nan, 30.0], None, [None, None]], plan[1:4])
    np.testing.assert_allclose(tracker.forecast(plan[3:]), expected, atol=1e-4)


def missing(states, rng):
    states[rng.random(states.shape) < 0.2] = np.nan
    states[200:300] = np.nan


def spikes(states, rng):
    states[::17, 0] += rng.choice([-30, 20, 1e6, np.inf], len(states[::17]))


def stuck(states, rng):
    states[30:, 0] = states[30, 0]


def error_code(states, rng):
    states[30:, 1] = rng.normal(-127, 1, len(states) - 30)


def burst(states, rng):
    states[400:430] += 25


@pytest.mark.parametrize(
    ("fault", "report"),
    [
        (missing, "missing"),
        (spikes, None),
        (stuck, "T1 seems stuck"),
        (error_code, "far out of range"),
        (burst, "far from its forecast"),
    ],
)
def test_a_fault_is_reported_and_leaves_the_model_sound(tracker, run, unseen, fault, report):
    before, states = error(tracker.model, unseen), run.states[SETTLED:].copy()
    fault(states, np.random.default_rng(0))
    reasons = [
        step.rejected for step in feed(tracker, states, run.inputs[SETTLED:]) if step.rejected
    ]
    assert error(tracker.model, unseen) < 1.2 * before
    assert len(reasons) == tracker.rejections.total()
    assert any(report in reason for reason in reasons) if report else not reasons


def test_hours_of_idle_heaters_cost_neither_accuracy_nor_memory(tracker, unseen):
    before, off = error(tracker.model, unseen), np.zeros((4320, 2))
    states = emulate_inputs(off, np.random.default_rng(1))
    tracker.update(states[0], off[0], restart=True)
    feed(tracker, states[:-200], off[:-200])
    tracemalloc.start()
    for x, u in zip(states[-200:], off[-200:], strict=True):
        tracker.update(x, u)
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert kept < tracker.filter.covariance.nbytes + 50_000
    assert error(tracker.model, unseen) < 1.2 * before
    assert np.linalg.eigvalsh(tracker.filter.covariance).min() > 0


def test_a_unit_held_steady_is_not_taken_for_stuck_by_a_poor_model(source):
    tracker, steady, heaters = Tracker(source), [40.0, 32.0], [70.0, 40.0]
    feed(tracker, [steady] * 300, [heaters] * 300)
    assert not tracker.rejections
    assert tracker.forecast([heaters] * 60)[-1] == pytest.approx(steady, abs=0.1)


def test_a_sensor_stuck_from_the_start_is_not_learnt(source, run):
    tracker, states = Tracker(source), run.states[:600].copy()
    states[:, 0] = 21.0
    feed(tracker, states, run.inputs[:600])
    assert tracker.rejections["T1 seems stuck"] > 10 * tracker.updates


def test_variances_stop_at_p0(source):
    tracker = Tracker(source, q=0.03, every=1)
    feed(tracker, np.full((100, 2), np.nan), np.zeros((100, 2)))
    assert tracker.filter.covariance.max() == tracker.tuning.p0


def test_a_lasting_change_is_learnt_although_it_looks_like_a_fault(tracker, run, unseen):
    def weakened(part):
        return replace(part, states=emulate_inputs(0.5 * part.inputs, np.random.default_rng(2)))

    changed, test = weakened(run[:1200]), weakened(unseen)
    before = error(tracker.model, test)
    tracker.update(changed.states[0], changed.inputs[0], restart=True)
    feed(tracker, changed.states[1:], changed.inputs[1:])
    assert tracker.rejections
    assert error(tracker.model, test) < before / 5


def test_a_saved_tracker_goes_on_exactly(source, run, tmp_path):
    states = run.states[:400].copy()
    states[150:330, 0] = states[150, 0]
    unbroken = Tracker(source)
    feed(unbroken, states[:253], run.inputs[:253])
    unbroken.save(tmp_path / "state")
    resumed = Tracker.load(tmp_path / "state")
    for tracker in (unbroken, resumed):
        feed(tracker, states[253:], run.inputs[253:400])
    np.testing.assert_equal(resumed.pack(), unbroken.pack())


def test_the_model_is_an_ordinary_snapshot_without_a_stale_posterior(source, run, tmp_path):
    tracker = Tracker(replace(source, posterior="of the first weights"))
    feed(tracker, run.states[:70], run.inputs[:70])
    snapshot = tracker.model
    snapshot.save(tmp_path / "model")
    feed(tracker, run.states[70:90], run.inputs[70:90])
    loaded = load_model(tmp_path / "model")
    assert loaded.posterior is None
    assert snapshot.prior is source.prior
    np.testing.assert_array_equal(snapshot.weights, loaded.weights)
    assert not np.array_equal(tracker.model.weights, loaded.weights)


@pytest.mark.parametrize(
    "mistake",
    [
        lambda t: t.update([20, 21, 22], [0, 0]),
        lambda t: t.update({"T1": 20}, [0, 0]),
        lambda t: t.update([20, 21]),
        lambda t: t.forecast([0, 0]),
        lambda t: Tracker(t.source).forecast([[0, 0]]),
        lambda t: Tracker(t.source, r=0),
        lambda t: Tracker(t.source, q=float("nan")),
        lambda t: Tracker(t.source, subset=[5000]),
        lambda t: Tracker(replace(t.source, network=MLP(2, 2))),
    ],
)
def test_mistakes_are_refused_and_change_nothing(tracker, settled, mistake):
    with pytest.raises(InputError):
        mistake(tracker)
    np.testing.assert_equal(tracker.pack(), settled.pack())


@pytest.mark.parametrize("failed", [-127.0, pd.NA, "Bad"])
def test_a_forecast_does_not_start_from_a_failed_reading(source, failed):
    tracker = Tracker(SimpleNamespace(model=source))
    tracker.update([30, 25], [50, 0])
    tracker.update(pd.Series({"T1": failed, "T2": 25.1}), [20, 0])
    expected = source.predict(np.array([[30, 25]]), np.array([[[50, 0], [20, 0]]]))[0, 1:]
    np.testing.assert_allclose(tracker.forecast([[20, 0]]), expected)
