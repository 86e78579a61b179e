from dataclasses import replace

import numpy as np
import pytest
import torch

from sekf_transfer.data import Run, Windows
from sekf_transfer.errors import InputError
from sekf_transfer.models import MLP, Model, layers, load_model
from sekf_transfer.nn import to_torch
from sekf_transfer.steps import fit_case
from sekf_transfer.study.datasets import as_examples, fit_scalings, save_data
from sekf_transfer.study.extensions.fits import load_fits
from sekf_transfer.study.extensions.last_layer import LastLayer
from sekf_transfer.study.extensions.refit import refit, simulator_mse
from sekf_transfer.study.scoring import physical_mse
from sekf_transfer.systems.spring import SPRING
from sekf_transfer.systems.tclab import TCLAB

SPRING_RANGES = {"c": (0.4, 0.6), "k": (0.8, 1.2), "u": (-1, 1)}
TCLAB_RANGES = {"U": (4, 15), "alpha1": (0.006, 0.014), "ambient": (292, 300)}


def examples_of(simulator, samples, noise=0.0, **changes):
    data = replace(simulator, noise=noise).changed(**changes).sample(samples, rng())
    return as_examples(data, 20)


def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize(
    ("simulator", "ranges", "planted"),
    [
        (SPRING, SPRING_RANGES, {"c": 0.43, "k": 1.3, "u": -0.7}),  # k lies outside its range
        (TCLAB, TCLAB_RANGES, {"U": 6.0, "alpha1": 0.008, "ambient": 293.0}),
    ],
)
def test_the_refit_recovers_planted_parameters(simulator, ranges, planted):
    examples = examples_of(simulator, 200, **planted)
    assert refit(simulator, examples, ranges, np.ones(1)) == pytest.approx(planted, rel=1e-4)


def test_the_refit_is_the_closed_form_least_squares_of_a_linear_parameter():
    examples = examples_of(SPRING, 30, noise=0.1, u=0.5)
    free = SPRING.predict(examples.inputs)
    slope = SPRING.changed(u=1.0).predict(examples.inputs) - free
    scale = np.linspace(1, 5, 20)
    expected = np.sum(slope * (examples.targets - free) / scale**2) / np.sum(slope**2 / scale**2)
    assert refit(SPRING, examples, {"u": (-1, 1)}, scale)["u"] == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(
    ("planted", "ends", "limit"), [(-0.05, (0.1, 0.6), 0), (0.9, (0.4, 0.6), 0.7)]
)
def test_the_refit_stops_at_implausible_values(planted, ends, limit):
    found = refit(SPRING, examples_of(SPRING, 10, c=planted), {"c": ends}, np.ones(1))
    assert found["c"] == pytest.approx(limit, abs=1e-3)


def test_missing_readings_count_in_neither_the_refit_nor_its_error():
    (run,) = TCLAB.changed(U=6.0).sample(200, rng())
    run.states[5::7, 0] = np.nan
    windows = Windows([run], 20)
    assert refit(TCLAB, windows, {"U": (4, 15)}, np.ones(2))["U"] == pytest.approx(6, rel=1e-4)
    assert simulator_mse(TCLAB.changed(U=6.0), windows) < 1e-20
    blank = Run(run.time, np.full_like(run.states, np.nan), run.inputs)
    with pytest.raises(InputError, match="no measurement"):
        refit(TCLAB, Windows([blank], 20), {"U": (4, 15)}, np.ones(2))


def test_a_simulator_s_error_is_the_mean_square_over_all_values():
    examples = examples_of(SPRING, 5)
    examples.targets[:, :5] += 2
    assert simulator_mse(SPRING, examples) == pytest.approx(4 * 5 / 20)


def spring_model():
    network, scalings = MLP(2, 20, (8, 6)), fit_scalings(examples_of(SPRING, 50))
    weights = network.initial_weights(rng())
    return Model(network, weights, SPRING.states, SPRING.inputs, *scalings, 1.0, 20)


@pytest.mark.parametrize("simulator", [SPRING, TCLAB], ids=["mlp", "ode"])
def test_the_last_layer_s_derivatives_are_those_of_autograd(simulator):
    model = spring_model() if simulator is SPRING else load_model("tclab")
    inputs = model.standardise(examples_of(simulator, 30)).batch(np.arange(2)).inputs
    module, network = to_torch(model), LastLayer(model)
    last = list(module.parameters())[-2:]
    outputs = module(*map(torch.from_numpy, inputs)).ravel()
    rows = (torch.autograd.grad(value, last, retain_graph=True) for value in outputs)
    expected = np.array([torch.cat([part.ravel() for part in row]).numpy() for row in rows])
    linear, close = network.linearize(network.start, inputs), {"rtol": 1e-3, "atol": 1e-4}
    cotangent = rng().normal(size=linear.outputs.shape).astype(np.float32)
    np.testing.assert_allclose(linear.jacobian(), expected, **close)
    np.testing.assert_allclose(linear.jacobian(np.array([1, 7])), expected[:, [1, 7]], **close)
    np.testing.assert_allclose(linear.pullback(cotangent), cotangent.ravel() @ expected, **close)


def fitted(folder, model, pool, **settings):
    paths = [folder / name for name in ("source.safetensors", "pool.npz", "fits.safetensors")]
    model.save(paths[0])
    save_data(pool, paths[1])
    fit_case.main(paths[0], [paths[1]], paths[2], {"network": {"module": None}, **settings})
    return load_fits(paths[2])


@pytest.mark.parametrize(
    ("optimizer", "space"),
    [("adam", {"learning_rate": 0.03, "subset": 0.01}), ("lbfgs", {"learning_rate": 1.0})],
)
def test_a_last_layer_fit_moves_all_of_that_layer_and_nothing_else(tmp_path, optimizer, space):
    model, pool = spring_model(), examples_of(SPRING, 60)
    plan = {"optimizer": optimizer, "configurations": 1, "max_epochs": 1, "batches_per_epoch": 20}
    ((record, weights),) = fitted(
        tmp_path,
        model,
        pool,
        method=f"last_layer_{optimizer}",
        samples={"60": 60},
        search=plan | {"space": space | {"batch_size": 64}},
        validation_fraction=0.1,
        seed=0,
        identity=[],
    )
    assert record["status"] == "ok"
    *frozen, last = layers(model.network.widths, weights != model.weights)
    assert not any(part.any() for layer in frozen for part in layer)
    assert all(part.all() for part in last)
    assert physical_mse(replace(model, weights=weights), pool) < physical_mse(model, pool)


def test_a_fit_sees_only_its_size_and_a_failure_is_a_result(tmp_path):
    (run,) = TCLAB.changed(U=6.0).sample(200, rng())
    run.states[1:10] = np.nan
    run.states[100:] += 30
    failed, fit = fitted(
        tmp_path,
        load_model("tclab"),
        [run],
        method="refit",
        samples={"10": 10, "100": 100},
        plant={"simulator": "sekf_transfer.systems.tclab:TCLAB", "parameters": {}},
        ranges={"U": (4, 15)},
    )
    assert failed.record["status"] == "there is no measurement to fit"
    assert fit.record["parameters"]["U"] == pytest.approx(6, rel=1e-4)
