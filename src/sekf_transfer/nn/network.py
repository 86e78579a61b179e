"""Any PyTorch module as a `Network`."""

import copy
import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from sekf_transfer.data import Array
from sekf_transfer.errors import InputError
from sekf_transfer.nn.linearization import GraphLinearization, to_array


class ModuleNetwork:
    """A module as a pure function of its trainable parameters; the module is never changed.

    Tied parameters count once. Frozen parameters and buffers are constants, read from the module.
    It runs as in `eval()` mode, on its own device and in its own precision.
    """

    def __init__(self, module: nn.Module) -> None:
        self.module = module
        self.parameters = {n: p for n, p in module.named_parameters() if p.requires_grad}
        if not self.parameters:
            raise InputError(f"{type(module).__name__} has no trainable parameters")
        for name, parameter in self.parameters.items():
            if nn.parameter.is_lazy(parameter):
                raise InputError(f"parameter {name} has no shape yet: call the module once first")
            if parameter.is_complex():
                raise InputError(f"parameter {name} is complex: store it as two real parts")
        self._sizes = [parameter.numel() for parameter in self.parameters.values()]
        self.n_weights = sum(self._sizes)
        self._slots = _slots(module, list(self.parameters.values()))

    @property
    def architecture(self) -> dict[str, Any]:
        """Enough to recognise the module. A model file does not hold its code or constants."""
        return {
            "kind": "module",
            "parameters": [[name, list(value.shape)] for name, value in self.parameters.items()],
            "constants": self._digest_of_constants(),
        }

    def read_weights(self, dtype: torch.dtype = torch.float32) -> Array:
        """A copy of the module's present trainable parameters, [n_weights]."""
        pieces = [value.detach().reshape(-1).to("cpu", dtype) for value in self.parameters.values()]
        return torch.cat(pieces).numpy()

    def write_weights(self, weights: Array) -> None:
        """Copy weights[n_weights] into the module's trainable parameters."""
        for parameter, piece in zip(self.parameters.values(), self._split(weights), strict=True):
            parameter.detach().copy_(piece)

    def initial_weights(self, rng: np.random.Generator) -> Array:
        """What each layer's `reset_parameters` draws; other parameters keep their values."""
        fresh = copy.deepcopy(self.module).cpu()
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(int(rng.integers(2**63)))
            fresh.apply(_reset)
        return ModuleNetwork(fresh).read_weights()

    def predict(self, weights: Array, inputs: tuple[Any, ...]) -> Array:
        with torch.no_grad():
            return to_array(self._call(self._split(weights), inputs), _torch_dtype(weights))

    def linearize(self, weights: Array, inputs: tuple[Any, ...]) -> GraphLinearization:
        leaves = [piece.requires_grad_() for piece in self._split(weights)]
        with torch.enable_grad():
            y = self._call(leaves, inputs)
        if not y.requires_grad:
            raise InputError("the module's output has no gradient to any trainable parameter")
        return GraphLinearization(y, leaves, _torch_dtype(weights))

    def _split(self, weights: Array) -> list[Tensor]:
        """The weights, each piece with the shape, precision and device of its parameter."""
        pieces = torch.from_numpy(np.require(weights, requirements=["C", "W"])).split(self._sizes)
        return [
            piece.view(parameter.shape).to(parameter)
            for piece, parameter in zip(pieces, self.parameters.values(), strict=True)
        ]

    def _call(self, values: Sequence[Tensor], inputs: tuple[Any, ...]) -> Tensor:
        # Copies of the buffers and inputs, since a forward pass may write to either.
        state = {name: buffer.clone() for name, buffer in self.module.named_buffers()}
        state.update((name, values[index]) for name, index in self._slots.items())
        arguments = tuple(_copy_like(values[0], argument) for argument in inputs)
        # cuDNN's recurrent layers have no backward pass in evaluation mode.
        backend = torch.backends.cudnn.flags(enabled=False) if values[0].is_cuda else nullcontext()
        with _evaluating(self.module), backend:
            y = torch.func.functional_call(self.module, state, arguments, tie_weights=False)
        if not isinstance(y, Tensor):
            raise InputError(
                f"{type(self.module).__name__} returns a {type(y).__name__}: "
                "wrap it in a module that returns the one tensor to be fitted"
            )
        return y

    def _digest_of_constants(self) -> str:
        trainable = {id(parameter) for parameter in self.parameters.values()}
        digest = hashlib.sha256()
        for value in self.module.state_dict(keep_vars=True).values():
            if isinstance(value, Tensor) and id(value) not in trainable:
                digest.update(to_array(value, torch.float32).tobytes())
        return digest.hexdigest()[:16]


def _slots(module: nn.Module, parameters: Sequence[Tensor]) -> dict[str, int]:
    """Each attribute that holds one of the parameters, once, with that parameter's index.

    Left to find ties itself, `functional_call` does not restore a layer that is used twice.
    """
    index = {id(parameter): position for position, parameter in enumerate(parameters)}
    return {
        name: index[id(value)]
        for prefix, layer in module.named_modules()
        for name, value in layer.named_parameters(prefix, recurse=False, remove_duplicate=False)
        if id(value) in index
    }


def _torch_dtype(weights: Array) -> torch.dtype:
    return torch.float64 if weights.dtype == np.float64 else torch.float32


def _copy_like(parameter: Tensor, argument: Any) -> Any:
    """An argument on the parameter's device and, unless it holds indices, in its precision."""
    if isinstance(argument, np.ndarray):
        argument = torch.from_numpy(argument.copy())
    if not isinstance(argument, Tensor):
        return argument
    dtype = parameter.dtype if argument.is_floating_point() else argument.dtype
    return argument.detach().to(parameter.device, dtype, copy=True)


def _reset(layer: nn.Module) -> None:
    # PyTorch's attention layers keep theirs private.
    reset = getattr(layer, "reset_parameters", None) or getattr(layer, "_reset_parameters", None)
    if reset is not None:
        reset()


@contextmanager
def _evaluating(module: nn.Module) -> Iterator[None]:
    """Evaluation mode, after which each layer has the mode that it had."""
    training = [layer for layer in module.modules() if layer.training]
    for layer in training:
        layer.training = False
    try:
        yield
    finally:
        for layer in training:
            layer.training = True
