"""The compiled networks against PyTorch's autograd, in float64."""

import numpy as np
import pytest
import torch
from scipy.special import expit

from sekf_transfer import models, nn
from sekf_transfer.errors import InputError

CASES = [
    ("MLP", (2, 20, (32, 32)), [(1, 2)]),
    ("MLP", (3, 5, (7,)), [(70, 3)]),
    ("MLP", (33, 1, (65, 1, 17)), [(5, 33)]),
    ("MLP", (4, 35, ()), [(3, 4)]),
    ("NeuralODE", (2, 2, (32, 32), 0.05), [(1, 2), (1, 30, 2)]),
    ("NeuralODE", (5, 3, (50, 9, 33), 0.2), [(3, 5), (3, 7, 3)]),
    ("NeuralODE", (1, 0, (3,), 1.0), [(37, 1), (37, 2, 0)]),
    ("NeuralODE", (3, 1, (), 0.1), [(6, 3), (6, 1, 1)]),
]


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=2e-5 * np.abs(expected).max())


@pytest.mark.parametrize(("kind", "arguments", "shapes"), CASES)
def test_outputs_and_derivatives_equal_autograd(kind, arguments, shapes):
    rng = np.random.default_rng(0)
    network = getattr(models, kind)(*arguments)
    module = getattr(nn, kind)(*arguments).double()
    weights = network.initial_weights(rng) + rng.normal(0, 0.1, network.n_weights).astype("f4")
    inputs = tuple(rng.normal(size=shape).astype("f4") for shape in shapes)
    torch.nn.utils.vector_to_parameters(torch.tensor(weights).double(), module.parameters())
    outputs = module(*(torch.tensor(values).double() for values in inputs))
    seeds = torch.eye(outputs.numel()).double().reshape(-1, *outputs.shape)
    blocks = torch.autograd.grad(outputs, list(module.parameters()), seeds, is_grads_batched=True)
    jacobian = torch.cat([block.flatten(1) for block in blocks], dim=1).numpy()
    cotangent = rng.normal(size=outputs.shape)
    columns = rng.permutation(network.n_weights)[:9]

    linear = network.linearize(weights, inputs)

    assert_close(linear.outputs, outputs.detach().numpy())
    np.testing.assert_array_equal(network.predict(weights, inputs), linear.outputs)
    assert_close(linear.pullback(cotangent), cotangent.ravel() @ jacobian)
    assert_close(linear.jacobian(), jacobian)
    np.testing.assert_array_equal(linear.jacobian(columns), linear.jacobian()[:, columns])


def test_sigmoid_is_accurate_everywhere_and_keeps_nan():
    x = np.concatenate([np.linspace(-40, 40, 8001), [-1e30, 1e30, np.nan]]).astype("f4")
    sigmoid = models.MLP(1, 1, (1,)).predict(np.array([1, 0, 1, 0]), (x[:, None],))
    np.testing.assert_allclose(sigmoid[:, 0], expit(x.astype("f8")), rtol=0, atol=2e-7)


def test_arrays_of_the_wrong_shape_never_reach_a_kernel():
    network = models.NeuralODE(2, 1)
    weights = network.initial_weights(np.random.default_rng(0))
    x0, u = np.zeros((3, 2)), np.zeros((3, 4, 1))
    for bad_weights, inputs in [(weights[1:], (x0, u)), (weights, (x0[1:], u)), (weights, (u, x0))]:
        with pytest.raises(InputError, match="shape"):
            network.predict(bad_weights, inputs)
    linear = network.linearize(weights, (x0, u))
    with pytest.raises(InputError, match="shape"):
        linear.pullback(u)
    for column in (-1, network.n_weights):
        with pytest.raises(IndexError):
            linear.jacobian(np.array([0, column]))


def test_random_start_is_he_normal():
    network = models.MLP(200, 300, (400,))
    weights = network.initial_weights(np.random.default_rng(0))
    for matrix, bias in models.layers(network.widths, weights):
        assert matrix.var() == pytest.approx(2 / matrix.shape[1], rel=0.02)
        assert bias == pytest.approx(0.01)
