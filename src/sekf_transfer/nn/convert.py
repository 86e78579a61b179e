"""Between a `Model` and a PyTorch module. Modules work in the model's standardised units."""

from dataclasses import replace

import torch
from torch import nn

from sekf_transfer import models
from sekf_transfer.models.model import Model
from sekf_transfer.nn.modules import MLP, NeuralODE


def to_torch(model: Model) -> nn.Module:
    """A new module with a copy of the model's weights."""
    network = model.network
    first, *hidden, last = network.widths
    with torch.random.fork_rng(devices=[]):
        if isinstance(network, models.NeuralODE):
            module: nn.Module = NeuralODE(last, first - last, hidden, network.dt)
        else:
            module = MLP(first, last, hidden)
    nn.utils.vector_to_parameters(torch.tensor(model.weights), module.parameters())
    return module


def from_torch(module: nn.Module, *, like: Model) -> Model:
    """The model `like`, with a copy of the module's weights."""
    weights = nn.utils.parameters_to_vector(module.parameters())
    return replace(like, weights=weights.detach().to("cpu", torch.float32).numpy())
