import copy
import json

import numpy as np
import pytest
import torch
from torch import nn

from sekf_transfer.errors import InputError
from sekf_transfer.nn import ModuleNetwork, NeuralODE, linearization


class Recurrent(nn.Module):
    def __init__(self, cell):
        super().__init__()
        self.cell, self.head = cell(3, 4, batch_first=True), nn.Linear(4, 2)

    def forward(self, u):
        return self.head(self.cell(u)[0])


class NumpySine(torch.autograd.Function):
    """Cannot be vectorised, and its backward pass is invisible to autograd."""

    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(x)
        return x.sin()

    @staticmethod
    def backward(ctx, seed):
        x = ctx.saved_tensors[0].detach().numpy()
        return torch.from_numpy(seed.detach().numpy() * np.cos(x))


class Unusual(nn.Module):
    """A custom operator beside a skip connection, an unused layer, and a buffer it writes to."""

    def __init__(self):
        super().__init__()
        self.first, self.unused = nn.Linear(3, 3), nn.Linear(1, 1)
        self.register_buffer("calls", torch.zeros(()))

    def forward(self, x):
        self.calls += 1
        hidden = self.first(x.mul_(2))
        return NumpySine.apply(hidden) + hidden


def tied():
    first, last = nn.Linear(3, 3), nn.Linear(3, 3)
    last.weight = first.weight
    return nn.Sequential(first, nn.Tanh(), last)


def repeated():
    layer = nn.Linear(3, 3)
    return nn.Sequential(layer, nn.Tanh(), layer)


def frozen():
    return nn.Sequential(nn.Linear(3, 4).requires_grad_(False), nn.Tanh(), nn.Linear(4, 2))


def stochastic():
    norm = nn.BatchNorm1d(5)
    norm.running_mean.normal_()
    return nn.Sequential(nn.Linear(3, 4), norm, nn.Dropout(0.5), nn.Linear(4, 2))


MODULES = {
    "gru": lambda: Recurrent(nn.GRU),
    "lstm": lambda: Recurrent(nn.LSTM),
    "attention": lambda: nn.TransformerEncoderLayer(3, 1, 2, batch_first=True),
    "weight norm": lambda: nn.utils.parametrizations.weight_norm(nn.Linear(3, 2)),
    "tied": tied,
    "repeated": repeated,
    "frozen": frozen,
    "stochastic": stochastic,
    "unusual": Unusual,
}


def central_differences(module, x):
    """The outputs and Jacobian of a float64 copy in evaluation mode, without autograd."""
    module = copy.deepcopy(module).double().eval()
    columns = []
    with torch.no_grad():
        for parameter in (p for p in module.parameters() if p.requires_grad):
            for value in parameter.view(-1):
                value += 1e-6
                above = module(torch.tensor(x))
                value -= 2e-6
                columns.append((above - module(torch.tensor(x))).ravel() / 2e-6)
                value += 1e-6
        return module(torch.tensor(x)).numpy(), torch.stack(columns, dim=1).numpy()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-4), (torch.float64, 1e-7)])
@pytest.mark.parametrize("name", MODULES)
def test_derivatives_match_finite_differences_and_leave_the_module_alone(name, dtype, tolerance):
    rng = np.random.default_rng(0)
    module, x = MODULES[name]().to(dtype), rng.normal(size=(2, 5, 3))
    outputs, jacobian = central_differences(module, x)
    network = ModuleNetwork(module)
    weights = network.read_weights(dtype)
    network.write_weights(weights + 1)  # the weights given count, not the module's
    before, parameters = copy.deepcopy(module.state_dict()), list(module.parameters())
    cotangent = rng.normal(size=outputs.shape)

    def close(expected):
        return pytest.approx(expected, abs=tolerance, rel=tolerance)

    linear = network.linearize(weights, (x,))
    assert linear.outputs.dtype == linear.jacobian().dtype == weights.dtype
    assert linear.outputs == close(outputs)
    assert network.predict(weights, (x,)) == close(outputs)
    assert linear.pullback(cotangent) == close(cotangent.ravel() @ jacobian)
    assert linear.jacobian() == close(jacobian)
    for count in (1, 3, 9):  # few columns are taken one by one, many are taken by rows
        columns = rng.permutation(network.n_weights)[:count]
        assert linear.jacobian(columns) == close(jacobian[:, columns])

    torch.testing.assert_close(module.state_dict(), before, rtol=0, atol=0)
    assert list(map(id, module.parameters())) == list(map(id, parameters))
    assert all(layer.training for layer in module.modules())
    assert all(parameter.grad is None for parameter in parameters)


@pytest.mark.parametrize("values", [1, 3000])
def test_chunks_do_not_change_the_jacobian(monkeypatch, values):
    network = ModuleNetwork(NeuralODE(2, 1, hidden=(3,)))
    linear = network.linearize(network.read_weights(), (torch.randn(2, 2), torch.randn(2, 7, 1)))
    whole = linear.jacobian()
    monkeypatch.setattr(linearization, "VALUES_PER_CHUNK", values)
    assert linear.jacobian() == pytest.approx(whole, abs=1e-4)
    assert linear.jacobian(np.arange(5)) == pytest.approx(whole[:, :5], abs=1e-4)


def test_indices_stay_integers():
    network = ModuleNetwork(nn.Embedding(3, 2))
    weights = np.arange(6, dtype=np.float32)
    assert network.predict(weights, (np.array([2, 0]),)).tolist() == [[4, 5], [0, 1]]


def test_initial_weights_come_from_the_generator_alone():
    network = ModuleNetwork(Recurrent(nn.GRU))
    before, state = network.read_weights(), torch.get_rng_state()
    first, again, other = (network.initial_weights(np.random.default_rng(s)) for s in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).all()
    assert (network.read_weights() == before).all()
    assert torch.equal(torch.get_rng_state(), state)


def test_architecture_tells_constants_apart_but_not_weights():
    network = ModuleNetwork(frozen())
    recorded = json.loads(json.dumps(network.architecture))
    network.write_weights(np.zeros(network.n_weights))
    assert network.architecture == recorded
    assert ModuleNetwork(frozen()).architecture != recorded


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (nn.Tanh, "no trainable parameters"),
        (lambda: nn.LazyLinear(2), "call the module once"),
        (lambda: nn.Linear(3, 2, dtype=torch.complex64), "complex"),
        (lambda: nn.GRU(3, 2), "returns a tuple"),
    ],
)
def test_unusable_modules_are_refused(make, message):
    def predict():
        network = ModuleNetwork(make())
        network.predict(network.read_weights(), (torch.zeros(1, 3),))

    with pytest.raises(InputError, match=message):
        predict()
