"""Between a `Model` and a PyTorch module. Modules work in the model's standardised units."""

import copy
from contextlib import suppress
from dataclasses import replace

import numpy as np
import torch
from torch import nn

from sekf_transfer.errors import InputError
from sekf_transfer.models import Model, Network
from sekf_transfer.nn.compiled import compiled_network
from sekf_transfer.nn.modules import MLP, NeuralODE
from sekf_transfer.nn.network import ModuleNetwork

_MODULES = {"mlp": MLP, "neural_ode": NeuralODE}


def to_torch(model: Model) -> nn.Module:
    """A new module with a copy of the model's weights, in evaluation mode."""
    if isinstance(model.network, ModuleNetwork):
        module = copy.deepcopy(model.network.module)
    else:
        arguments = dict(model.network.architecture)
        with torch.random.fork_rng(devices=[]):
            module = _MODULES[arguments.pop("kind")](**arguments)
    ModuleNetwork(module).write_weights(model.weights)
    return module.eval()


def from_torch(module: nn.Module, *, like: Model) -> Model:
    """A model of a copy of the module, with the columns, scaling and period of `like`.

    The posterior of `like` is dropped, and so is its prior unless the architecture is the same.
    """
    network: Network | None = compiled_network(module)
    if network is None:
        network = ModuleNetwork(copy.deepcopy(module))
        weights = network.read_weights()
    else:
        pieces = [value.detach().reshape(-1) for value in module.parameters()]
        weights = torch.cat(pieces).to("cpu", torch.float32).numpy()
    same = network.architecture == like.network.architecture
    prior = like.prior if same else None
    model = replace(like, network=network, weights=weights, prior=prior, posterior=None)
    if not same and not _fits_columns(model):
        raise InputError(
            f"the module does not predict the {len(like.states)} states of `like` "
            f"from its {len(like.inputs)} inputs"
        )
    return model


def _fits_columns(model: Model) -> bool:
    """Whether the network takes and gives the model's columns, as a model of runs or of pairs."""
    states = np.zeros((2, model.horizon, len(model.states)))
    inputs = np.zeros((2, model.horizon, len(model.inputs)))
    for arguments, outputs in (((states[:, 0], inputs), states), ((inputs[:, 0],), states[:, 0])):
        with suppress(RuntimeError, TypeError, ValueError):
            if model.network.predict(model.weights, arguments).shape == outputs.shape:
                return True
    return False
