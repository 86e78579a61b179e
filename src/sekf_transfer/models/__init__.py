"""Networks, the interface that they share, and the model file."""

from sekf_transfer.models.dense import layers
from sekf_transfer.models.file import load_model, save_model
from sekf_transfer.models.mlp import MLP
from sekf_transfer.models.model import Model
from sekf_transfer.models.network import Linearization, Network
from sekf_transfer.models.ode import NeuralODE, natural_step

__all__ = [
    "MLP",
    "Linearization",
    "Model",
    "Network",
    "NeuralODE",
    "layers",
    "load_model",
    "natural_step",
    "save_model",
]
