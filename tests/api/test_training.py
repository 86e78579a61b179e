from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from sekf_transfer import InputError, adapt, add_prior, evaluate, load_model, predict, train
from sekf_transfer.api.training import DEFAULT_PLAN

SMALL = {
    "horizon": 20,
    "hidden": (8,),
    "plan": replace(DEFAULT_PLAN, configurations=1, max_epochs=8),
}


def lag(samples=1500, gain=1.0, seed=0):
    """x[k + 1] = 0.9 x[k] + 0.1 gain u[k], under steps in u."""
    u = np.repeat(np.random.default_rng(seed).uniform(-1, 1, samples // 25), 25)
    return pd.DataFrame({"t": range(samples), "x": lfilter([0, 0.1 * gain], [1, -0.9], u), "u": u})


@pytest.fixture(scope="module")
def source():
    return train(lag(), ["x"], ["u"], **SMALL)


def test_a_trained_model_simulates_a_new_run(source, tmp_path):
    source.save(tmp_path / "lag.safetensors")
    assert evaluate(tmp_path / "lag.safetensors", lag(seed=1), horizon="full").r2["x"] > 0.99
    assert source.validation.windows == 151 - 20
    assert load_model(tmp_path / "lag.safetensors").provenance["training"]["samples"] == 1500


def test_the_scale_of_a_column_does_not_matter(source):
    log = lag()
    scaled = train(log.assign(x=5 + 1e-4 * log.x, u=1e3 * log.u), ["x"], ["u"], **SMALL)
    assert scaled.validation.rmse == pytest.approx(1e-4 * source.validation.rmse, rel=0.1)


def test_an_input_that_never_moved_has_no_effect():
    log = lag().assign(ambient=23.1)
    result = train(log, ["x"], ["u", "ambient"], period=3, **SMALL)
    usual, warmer = (predict(result, log[:60].assign(ambient=a)).x for a in (23.1, 24))
    assert usual.tolist() == pytest.approx(warmer.tolist(), abs=1e-5)
    assert "ambient never changes, so the model ignores it" in result.notes


def test_a_system_without_inputs_is_learnt():
    decays = [pd.DataFrame({"t": range(40), "x": x0 * 0.9 ** np.arange(40)}) for x0 in range(1, 9)]
    result = train(decays[::-1], "x", **SMALL)
    assert result.validation.rmse < 0.25 * result.validation.persistence_rmse


def test_several_units_give_a_prior_that_follows_their_differences(source):
    units = [lag(500, gain, seed) for seed, gain in enumerate([0.8, 1.0, 1.2])]
    assert train(units, ["x"], ["u"], several_units=True, **SMALL).model.prior is not None

    informed = add_prior(source, units)
    assert np.array_equal(informed.weights, source.model.weights)
    new, later = lag(25, 1.25, seed=5), lag(500, 1.25, seed=6)
    assert evaluate(adapt(informed, new), later).rmse < evaluate(adapt(source, new), later).rmse


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"states": []}, "at least one state"),
        ({"horizon": 10**6}, "horizon must be"),
        ({"hidden": (10**5, 10**5)}, "smaller --hidden"),
        ({"several_units": True}, "at least two units"),
        ({"stop": 20}, "training needs 50"),
    ],
)
def test_a_request_that_cannot_work_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        train(lag(), **{"states": ["x"], "inputs": ["u"], **options})
