"""The Subset Extended Kalman Filter as a PyTorch optimizer."""

import math
import warnings
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.optimizer import _global_optimizer_post_hooks, _global_optimizer_pre_hooks

from sekf_transfer import optim
from sekf_transfer.data import Array, Batch
from sekf_transfer.errors import InputError
from sekf_transfer.nn import checkpoint
from sekf_transfer.nn.binding import Binding, Layout, as_array, bind
from sekf_transfer.optim.covariance import SubsetCovariance

_SETTINGS = ("subset", "p0", "q", "r")


class SEKF(torch.optim.Optimizer):
    """Fits a module's trainable parameters to targets, with a Kalman update on a subset of them.

    The filter needs the outputs' Jacobian, so it takes the module and runs it itself, as in
    `eval()` mode. There is no `zero_grad` or `backward`, and `.grad` is never touched.

    Args:
        subset: the weights that each step moves, as a fraction (float) or a count (int).
        p0: each weight's initial variance; larger means bolder first steps.
        q: the variance that a step adds to each weight that it moves; larger forgets faster.
        r: the variance of a target value: one number, or any array that broadcasts to one
            example's outputs.

    Attributes:
        refused_steps: how many steps changed nothing, because they were not finite.
    """

    _binding: Binding
    _settings: dict[str, Any]

    def __init__(
        self,
        module: nn.Module,
        *,
        subset: float = 0.1,
        p0: float = 1e-2,
        q: float = 1e-6,
        r: float | Tensor | Array | list[Any] = 1e-2,
    ) -> None:
        if not isinstance(module, nn.Module):
            raise TypeError("SEKF takes the module itself: SEKF(model), not model.parameters()")
        self.module, self.refused_steps = module, 0
        binding, settings = bind(module), {"subset": subset, "p0": p0, "q": q, "r": r}
        self._rebuild(binding, _plain(settings), None, binding.layout)
        super().__init__(binding.parameters, _plain(settings))

    def step(  # type: ignore[override]
        self, inputs: Any, target: Tensor, *, importance: Tensor | None = None
    ) -> Tensor:
        """Update the parameters from one batch, and return its mean squared error before that.

        A step that is not finite changes nothing, warns, and returns NaN.

        Args:
            inputs: the module's argument, or a tuple of its arguments.
            target: shaped exactly like the module's output.
            importance: a weight for each target value, which divides its variance r. With 0, the
                value is ignored and may be NaN.
        """
        own_hooks = self._optimizer_step_pre_hooks or self._optimizer_step_post_hooks
        global_hooks = _global_optimizer_pre_hooks or _global_optimizer_post_hooks
        if own_hooks or global_hooks or torch.autograd._profiler_enabled():
            return self.profile_hook_step(SEKF._step)(self, inputs, target, importance=importance)
        return self._step(inputs, target, importance=importance)

    # PyTorch would wrap every step for hooks and the profiler, which adds a fifth to its time.
    step.hooked = True  # type: ignore[attr-defined]

    def _step(self, inputs: Any, target: Tensor, *, importance: Tensor | None) -> Tensor:
        if torch.is_inference_mode_enabled():
            with torch.inference_mode(False):
                return self._step(inputs, target, importance=importance)
        binding = self._synchronise()
        arguments = tuple(inputs) if isinstance(inputs, tuple | list) else (inputs,)
        self._filter.network, arguments = binding.prepare(arguments)
        batch = self._batch(arguments, target, importance)
        weights = binding.read()
        loss = self._filter.step(weights, batch)
        if math.isnan(loss):
            self.refused_steps += 1
            warnings.warn(_REFUSED, RuntimeWarning, stacklevel=3)
        else:
            binding.write(weights)
            self._started = True
        return torch.scalar_tensor(loss, dtype=binding.dtype)

    def state_dict(self) -> dict[str, Any]:
        """A snapshot of the settings and the covariance. The weights are the module's to save."""
        binding = self._synchronise()
        state = super().state_dict()
        state["param_groups"][0].update(_plain(self._settings))
        stored = checkpoint.pack(binding.layout, self._covariance())
        state["state"]["filter"] = stored | {"refused_steps": self.refused_steps}
        return state

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Resume from a snapshot. One of other parameters is refused, and changes nothing."""
        stored = state_dict.get("state", {}).get("filter")
        binding = bind(self.module)
        covariance = checkpoint.unpack(binding.layout, stored)
        self._rebuild(binding, _plain(state_dict["param_groups"][0]), covariance, binding.layout)
        self.param_groups[0]["params"] = binding.parameters
        self.refused_steps = stored["refused_steps"]
        super().load_state_dict(state_dict | {"state": {}})

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        if self.param_groups:
            raise InputError("SEKF has one group; choose parameters with `requires_grad`")
        super().add_param_group(param_group)

    def __reduce__(self) -> tuple[Any, ...]:
        """Copies are made through a snapshot, since a binding holds views of this very module."""
        return _restore, (type(self), self.module, self.state_dict())

    def _covariance(self) -> SubsetCovariance | None:
        """None before the first step, until when a new p0 takes effect."""
        return self._filter.covariance if self._started else None

    def _synchronise(self) -> Binding:
        """Follow whatever was done to the module or to `param_groups` since the last step."""
        old, group = self._binding, self.param_groups[0]
        binding = old if old.is_current() else bind(self.module)
        settings = _plain(group)
        if not (_same(settings, self._settings) and (binding is old or binding.matches(old))):
            self._rebuild(binding, settings, self._covariance(), old.layout)
        self._binding, group["params"] = binding, binding.parameters
        return binding

    def _rebuild(
        self,
        binding: Binding,
        settings: dict[str, Any],
        covariance: SubsetCovariance | None,
        layout: Layout,
    ) -> None:
        """A new filter that knows a covariance of `layout`. Bad settings change nothing."""
        new = optim.SEKF(binding.general, **settings, dtype=binding.array_dtype)
        if covariance is not None:
            new.covariance = checkpoint.carry_over(
                covariance, layout, new.covariance, binding.layout
            )
        self._filter, self._binding, self._settings = new, binding, settings
        self._started = covariance is not None

    def _batch(self, inputs: tuple[Any, ...], target: Tensor, importance: Tensor | None) -> Batch:
        dtype, noise = self._binding.array_dtype, self._filter.r
        targets = np.asarray(as_array(target), dtype, order="C")
        if noise.ndim and not _broadcasts(noise.shape, targets.shape):
            raise InputError(f"r has shape {noise.shape}, which does not fit {targets.shape}")
        weights = np.empty_like(targets)
        if importance is None:
            weights.fill(1)
            return Batch(inputs, targets, weights)
        given = as_array(importance)
        if given.shape != targets.shape or not (given >= 0).all():
            raise InputError(f"importance must have the shape {targets.shape}, and be at least 0")
        weights[...] = given
        return Batch(inputs, np.where(weights > 0, targets, 0), weights)


_REFUSED = (
    "SEKF refused a step that was not finite, and changed nothing. "
    "Look for NaN in the batch; otherwise lower p0 or q, or raise r."
)


def _plain(group: dict[str, Any]) -> dict[str, Any]:
    """Copies of the settings as Python numbers and lists, which compare and store simply."""
    return {
        name: value if type(value := group[name]) in (int, float) else as_array(value).tolist()
        for name in _SETTINGS
    }


def _same(settings: dict[str, Any], other: dict[str, Any]) -> bool:
    """A subset of 1 is one weight and 1.0 is all of them, though the two compare equal."""
    return settings == other and type(settings["subset"]) is type(other["subset"])


def _broadcasts(shape: tuple[int, ...], onto: tuple[int, ...]) -> bool:
    sizes = zip(reversed(shape), reversed(onto), strict=False)
    return len(shape) <= len(onto) and all(size in (1, full) for size, full in sizes)


def _restore(kind: type[SEKF], module: nn.Module, state: dict[str, Any]) -> SEKF:
    optimizer = kind(module, subset=1)
    optimizer.load_state_dict(state)
    return optimizer
