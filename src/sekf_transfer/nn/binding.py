"""The link between a live module's parameters and the flat weights that the filter updates."""

import operator
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from sekf_transfer.data import Array
from sekf_transfer.models import MLP, Linearization, Network, NeuralODE
from sekf_transfer.nn.compiled import compiled_network, registries
from sekf_transfer.nn.network import ModuleNetwork

# The name and shape of each trainable parameter, in the order of the flat weights.
Layout = dict[str, list[int]]


def bind(module: nn.Module) -> "Binding":
    """The fastest binding that is right for the module as it is now."""
    network = compiled_network(module)
    if network and all(p.is_cpu and p.dtype == torch.float32 for p in module.parameters()):
        return CompiledBinding(module, network)
    return Binding(module)


class Binding:
    """Serves any module, for one step. The module stays the only owner of its weights."""

    def __init__(self, module: nn.Module) -> None:
        self.general = ModuleNetwork(module)
        self.parameters = list(self.general.parameters.values())
        self.layout = {name: list(p.shape) for name, p in self.general.parameters.items()}
        double = any(parameter.dtype == torch.float64 for parameter in self.parameters)
        self.dtype = torch.float64 if double else torch.float32
        self.array_dtype = np.dtype(np.float64 if double else np.float32)

    def is_current(self) -> bool:
        """Whether another step may use this binding."""
        return False

    def matches(self, other: "Binding") -> bool:
        """Whether the two have the same weights, in the same order and precision."""
        return self.dtype == other.dtype and list(self.layout.items()) == list(other.layout.items())

    def prepare(self, inputs: tuple[Any, ...]) -> tuple[Any, tuple[Any, ...]]:
        """The network that is to take these inputs, and the inputs as it takes them."""
        return self.general, inputs

    def read(self) -> Array:
        return self.general.read_weights(self.dtype)

    def write(self, weights: Array) -> None:
        self.general.write_weights(weights)


class CompiledBinding(Binding):
    """Serves one of our own modules through its kernels, until someone changes the module.

    A step takes tens of microseconds, which leaves no time for PyTorch's dispatcher: weights move
    through NumPy views of the parameters, and changes are noticed by comparing addresses.
    """

    def __init__(self, module: nn.Module, network: MLP | NeuralODE) -> None:
        super().__init__(module)
        self._ranks = [2] if isinstance(network, MLP) else [2, 3]
        self._all = list(module.parameters())
        self._views = [parameter.detach().numpy() for parameter in self.parameters]
        self._weights = np.empty(self.general.n_weights, np.float32)
        pieces = np.split(self._weights, np.cumsum([view.size for view in self._views])[:-1])
        self._pairs = [(v, p.reshape(v.shape)) for v, p in zip(self._views, pieces, strict=True)]
        frozen = len(self.parameters) < len(self._all)
        self._network = _PartlyFrozen(network, self._all) if frozen else network
        self._live = [dict.values(registry) for registry in registries(module)]
        self._held, self._memory = self._observe()

    def is_current(self) -> bool:
        held, memory = self._observe()
        same_size = len(held) == len(self._held)
        return same_size and all(map(operator.is_, held, self._held)) and memory == self._memory

    def prepare(self, inputs: tuple[Any, ...]) -> tuple[Any, tuple[Any, ...]]:
        arrays = tuple(map(as_array, inputs))
        if [array.ndim for array in arrays] == self._ranks:
            return self._network, arrays
        return super().prepare(inputs)

    def read(self) -> Array:
        for view, piece in self._pairs:
            piece[...] = view
        return self._weights

    def write(self, weights: Array) -> None:
        """Write back the array that `read` returned."""
        for view, piece in self._pairs:
            view[...] = piece
        # As after any change in place, autograd must refuse a graph that predates it.
        torch.autograd.graph.increment_version(self.parameters)

    def _observe(self) -> tuple[list[Any], list[tuple[Any, ...]]]:
        """Every object that the module holds, and where and how its parameters are stored."""
        memory = [(p.data_ptr(), p.requires_grad, p.stride()) for p in self._all]
        return list(chain.from_iterable(self._live)), memory


def as_array(values: Any) -> Array:
    """A tensor's values as an array, without a copy where that is possible."""
    if not isinstance(values, Tensor):
        return np.asarray(values)
    try:
        return values.numpy()
    except (RuntimeError, TypeError):  # It has a gradient, another device, or a type NumPy lacks.
        return values.detach().to("cpu").double().numpy()


class _PartlyFrozen:
    """A compiled network as a function of its trainable weights alone."""

    def __init__(self, network: Network, parameters: list[nn.Parameter]) -> None:
        self._network, self._views = network, [p.detach().numpy() for p in parameters]
        trainable = [np.full(p.numel(), p.requires_grad) for p in parameters]
        self._free = np.flatnonzero(np.concatenate(trainable))

    def linearize(self, weights: Array, inputs: tuple[Array, ...]) -> Linearization:
        whole = np.concatenate(self._views, axis=None)
        whole[self._free] = weights
        return _FreeColumns(self._network.linearize(whole, inputs), self._free)


class _FreeColumns:
    def __init__(self, whole: Linearization, free: Array) -> None:
        self._whole, self._free, self.outputs = whole, free, whole.outputs

    def pullback(self, cotangent: Array) -> Array:
        return self._whole.pullback(cotangent)[self._free]

    def jacobian(self, columns: Array | None = None) -> Array:
        return self._whole.jacobian(self._free if columns is None else self._free[columns])
