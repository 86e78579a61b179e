from dataclasses import replace

import numpy as np
import pytest
import torch

from sekf_transfer import models, nn
from sekf_transfer.data import Column, Scaling
from sekf_transfer.errors import InputError


def model_of(network, n_states, n_inputs):
    rng = np.random.default_rng(0)
    counts = (n_states, n_inputs)
    columns = (tuple(Column(f"{count}{i}") for i in range(count)) for count in counts)
    scalings = (Scaling.fit(rng.normal(3, 2, (9, count))) for count in counts)
    return models.Model(network, network.initial_weights(rng), *columns, *scalings, 10.0, 4)


@pytest.fixture
def ode():
    return model_of(models.NeuralODE(2, 1, (5, 3), dt=0.3), 2, 1)


@pytest.mark.parametrize(
    ("network", "n_inputs", "shapes"),
    [
        (models.MLP(3, 2, (5,)), 3, [(6, 3)]),
        (models.NeuralODE(2, 1, (5, 3), dt=0.3), 1, [(6, 2), (6, 4, 1)]),
        (models.NeuralODE(2, 0, ()), 0, [(6, 2), (6, 4, 0)]),
    ],
)
def test_there_and_back(network, n_inputs, shapes):
    model, inputs = model_of(network, 2, n_inputs), [torch.randn(shape) for shape in shapes]
    random_state = torch.get_rng_state()
    module = nn.to_torch(model)
    assert torch.equal(torch.get_rng_state(), random_state)
    expected = network.predict(model.weights, tuple(values.numpy() for values in inputs))
    assert module(*inputs).detach().numpy() == pytest.approx(expected, rel=1e-4, abs=1e-5)

    back = nn.from_torch(module.requires_grad_(False), like=model)
    next(module.parameters()).zero_()  # neither model shares memory with the module
    assert back.network.architecture == network.architecture
    assert (back.weights == model.weights).all()
    assert model.weights.all()


def test_a_changed_step_is_kept(ode):
    module = nn.to_torch(ode)
    module.dt = 0.1
    assert nn.from_torch(module, like=ode).network.dt == 0.1


def test_the_posterior_is_dropped_and_the_prior_needs_the_same_architecture(ode):
    like = replace(ode, prior=object(), posterior=object())
    same, other = (nn.from_torch(m, like=like) for m in (nn.to_torch(ode), nn.NeuralODE(2, 1)))
    assert same.prior is like.prior
    assert same.posterior is other.posterior is other.prior is None


class Doubled(nn.NeuralODE):
    def forward(self, x0, u):
        return 2 * super().forward(x0, u)


def test_a_module_of_ones_own_survives_a_file(ode, tmp_path):
    module, inputs = Doubled(2, 1, (4,)), (torch.randn(3, 2), torch.randn(3, 4, 1))
    nn.from_torch(module, like=ode).save(tmp_path / "own.safetensors")
    network = nn.ModuleNetwork(Doubled(2, 1, (4,)))
    restored = nn.to_torch(models.load_model(tmp_path / "own.safetensors", network=network))
    assert torch.equal(restored(*inputs), module(*inputs))


def test_a_file_is_refused_for_a_module_with_other_constants(ode, tmp_path):
    saved, other = Doubled(2, 1, (4,)), Doubled(2, 1, (4,))
    for module in (saved, other):
        module.rate.layers[0].requires_grad_(False)
    nn.from_torch(saved, like=ode).save(tmp_path / "own.safetensors")
    with pytest.raises(InputError):
        models.load_model(tmp_path / "own.safetensors", network=nn.ModuleNetwork(other))


@pytest.mark.parametrize("module", [nn.NeuralODE(3, 1), nn.NeuralODE(2, 2), Doubled(3, 1)])
def test_a_module_of_other_columns_is_refused(ode, module):
    with pytest.raises(InputError, match="2 states of `like` from its 1 inputs"):
        nn.from_torch(module, like=ode)


def test_random_start_is_he_normal():
    layer = nn.MLP(200, 1, (500,)).layers[0]
    assert layer.weight.std().item() == pytest.approx(0.1, rel=0.02)
    assert layer.weight.abs().max() > 0.3  # beyond a uniform distribution of that variance
    assert (layer.bias == 0.01).all()
