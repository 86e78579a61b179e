"""From a system's entry in the config to its network: a built-in one or a PyTorch module."""

import pkgutil
from typing import Any

from sekf_transfer.files import StrPath
from sekf_transfer.models import Model, Network, load_model


def module_network(network: dict[str, Any]) -> Network:
    """The user's module. Its constants, such as frozen parameters, are the same in every job."""
    import torch

    from sekf_transfer.nn import ModuleNetwork

    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        return ModuleNetwork(pkgutil.resolve_name(network["module"])(**network["arguments"]))


def load_source(path: StrPath, network: dict[str, Any]) -> Model:
    """A source model, given the `network` of its system. Only a module imports PyTorch."""
    return load_model(path, network=module_network(network) if network["module"] else None)
