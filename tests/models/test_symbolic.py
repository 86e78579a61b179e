from dataclasses import replace

import numpy as np
import pytest

from sekf_transfer.data import Column, Scaling
from sekf_transfer.errors import InputError
from sekf_transfer.models import MLP, Model, NeuralODE

casadi = pytest.importorskip("casadi")


def random_model(n_states, n_inputs, hidden, rng):
    network = NeuralODE(n_states, n_inputs, hidden=hidden, dt=0.05)
    return Model(
        network,
        network.initial_weights(rng),
        tuple(Column(f"x{k}") for k in range(n_states)),
        tuple(Column(f"u{k}") for k in range(n_inputs)),
        Scaling.fit(rng.normal(300, 10.0 ** np.arange(n_states), (50, n_states))),
        Scaling.fit(rng.uniform(0, 100, (50, n_inputs))),
        period=10.0,
        horizon=60,
    )


@pytest.mark.parametrize("shape", [(2, 2, (32, 32)), (3, 1, (5, 7, 4)), (1, 0, (6,))])
@pytest.mark.parametrize("as_parameters", [False, True])
def test_repeated_steps_equal_the_prediction(shape, as_parameters):
    rng = np.random.default_rng(0)
    model = random_model(*shape, rng)
    step, parameters = model.to_casadi(weights_as_parameters=as_parameters), []
    if as_parameters:
        model = replace(model, weights=model.network.initial_weights(rng))
        parameters = [model.weights]
    x, inputs = model.state_scaling.high, rng.uniform(0, 100, (60, shape[1]))
    for u, expected in zip(inputs, model.predict(x[None], inputs[None])[0], strict=True):
        x = step(x, u, *parameters).full().ravel()
        assert np.abs((x - expected) / model.state_scaling.scale).max() < 1e-4


def test_derivatives_are_finite_far_from_the_data():
    step = random_model(2, 2, (8,), np.random.default_rng(1)).to_casadi().expand()
    sensitivity = step.factory("sensitivity", ["x", "u"], ["jac:x_next:u"])
    assert np.isfinite(sensitivity([-1e7, 1e7], [0, 0]).full()).all()


def test_a_model_of_pairs_has_no_step():
    model = replace(random_model(2, 2, (4,), np.random.default_rng(2)), network=MLP(2, 2))
    with pytest.raises(InputError, match="Only a neural ODE"):
        model.to_casadi()
