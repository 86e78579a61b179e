"""The PyTorch face: the built-in networks as modules, and the filter as an optimizer."""

from sekf_transfer.nn.convert import from_torch, to_torch
from sekf_transfer.nn.modules import MLP, NeuralODE
from sekf_transfer.nn.network import ModuleNetwork

__all__ = ["MLP", "ModuleNetwork", "NeuralODE", "from_torch", "to_torch"]
