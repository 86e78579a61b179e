"""When a compiled network computes exactly what a module does."""

from itertools import pairwise
from typing import Any

from torch import nn

from sekf_transfer import models
from sekf_transfer.nn.modules import MLP, NeuralODE

_HOOKS = ("_forward_pre_hooks", "_forward_hooks", "_backward_pre_hooks", "_backward_hooks")


def compiled_network(module: nn.Module) -> models.MLP | models.NeuralODE | None:
    """The kernels for one of our own modules, or None if anything could make them differ.

    A subclass, a hook, a patched method, a foreign layer or a tied weight all could.
    """
    stack = module.rate if type(module) is NeuralODE else module
    if type(stack) is not MLP or any(map(_is_altered, module.modules())) or any(global_hooks()):
        return None
    if any(type(layer) is not nn.Linear for layer in stack.layers):
        return None
    pairs: list[Any] = [(layer.weight, layer.bias) for layer in stack.layers]
    if list(map(id, module.parameters())) != [id(value) for pair in pairs for value in pair]:
        return None
    widths = [pairs[0][0].shape[-1], *(len(weight) for weight, _ in pairs)]
    shapes = [((n_out, n_in), (n_out,)) for n_in, n_out in pairwise(widths)]
    if shapes != [(weight.shape, bias.shape) for weight, bias in pairs]:
        return None
    first, *hidden, last = widths
    if stack is module:
        return models.MLP(first, last, hidden)
    if not isinstance(module.dt, int | float):
        return None
    return models.NeuralODE(last, first - last, hidden, module.dt)


def global_hooks() -> list[dict[int, Any]]:
    """PyTorch's live registries of the hooks that apply to every module."""
    return [getattr(nn.modules.module, f"_global{name}") for name in _HOOKS]


def registries(module: nn.Module) -> list[dict[Any, Any]]:
    """Every dictionary whose values `compiled_network` depends on."""
    names = ("__dict__", "_modules", "_parameters", *_HOOKS)
    return [getattr(layer, name) for layer in module.modules() for name in names] + global_hooks()


def _is_altered(layer: nn.Module) -> bool:
    patched = not vars(layer).keys().isdisjoint({"forward", "advance"})
    return patched or any(getattr(layer, name) for name in _HOOKS)
