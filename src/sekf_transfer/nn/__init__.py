"""The PyTorch face: the built-in networks as modules, and the filter as an optimizer."""

from sekf_transfer.nn.convert import from_torch, to_torch
from sekf_transfer.nn.modules import MLP, NeuralODE
from sekf_transfer.nn.network import ModuleNetwork
from sekf_transfer.nn.optimizer import SEKF

__all__ = ["MLP", "SEKF", "ModuleNetwork", "NeuralODE", "from_torch", "to_torch"]
