"""Derivatives of one recorded PyTorch forward pass."""

import contextlib
import warnings
from collections.abc import Callable, Sequence
from itertools import compress

import numpy as np
import torch
from torch import Tensor

from sekf_transfer.data import Array

# Backward passes run together in chunks, whose gradients hold about this many values in all.
VALUES_PER_CHUNK = 2**22
# A guess at the intermediate values of a backward pass, for each output.
VALUES_PER_OUTPUT = 32
# What a Jacobian's column costs, in rows: it differentiates a backward pass.
ROWS_PER_COLUMN = 4


def to_array(values: Tensor, dtype: torch.dtype) -> Array:
    return values.detach().to("cpu", dtype).contiguous().numpy()


class GraphLinearization:
    """The `Linearization` of outputs y that autograd has traced back to `leaves`.

    The weight vector is the leaves, flattened and end to end. Results are arrays of `dtype`.
    """

    def __init__(self, y: Tensor, leaves: Sequence[Tensor], dtype: torch.dtype) -> None:
        self._y, self._leaves, self._dtype = y, leaves, dtype
        self._sizes = np.array([leaf.numel() for leaf in leaves])
        self.outputs = to_array(y, dtype)

    def pullback(self, cotangent: Array) -> Array:
        seed = torch.from_numpy(np.array(cotangent)).to(self._y)
        return to_array(_pull_back(self._y, self._leaves, seed), self._dtype)

    def jacobian(self, columns: Array | None = None) -> Array:
        """∂y/∂w[columns], in memory that does not grow with outputs × n_weights."""
        leaves, positions = self._locate(columns)
        y = self._y
        if not (y.numel() and len(positions)):
            return to_array(y.new_zeros(y.numel(), len(positions)), self._dtype)
        chunk = VALUES_PER_CHUNK // (sum(map(torch.numel, leaves)) + VALUES_PER_OUTPUT * y.numel())

        def row(seed: Tensor, create_graph: bool = False) -> Tensor:
            return _pull_back(y, leaves, seed, create_graph).index_select(0, positions)

        if y.numel() > ROWS_PER_COLUMN * len(positions):
            # v ↦ Jᵀv is linear, so its own pullback is e ↦ Je: one pass a column, and time
            # linear in the batch. Not every operator has the second derivative that this needs.
            with contextlib.suppress(RuntimeError), torch.enable_grad():
                v = torch.zeros_like(y, requires_grad=True)
                transposed = row(v, create_graph=True)
                result = _map_basis(lambda e: _pull_back(transposed, [v], e), transposed, chunk)
                if self._agrees(result.T, row):
                    return to_array(result.T, self._dtype)
        return to_array(_map_basis(row, y, chunk), self._dtype)

    def _locate(self, columns: Array | None) -> tuple[Sequence[Tensor], Tensor]:
        """The leaves that hold the columns, and the columns' positions in those leaves alone."""
        if columns is None:
            return self._leaves, torch.arange(int(self._sizes.sum()), device=self._y.device)
        columns = np.asarray(columns, np.int64)
        owners = np.searchsorted(self._sizes.cumsum(), columns, side="right")
        used = np.bincount(owners, minlength=len(self._sizes)) > 0
        skipped = (self._sizes * ~used).cumsum()
        leaves = list(compress(self._leaves, used))
        return leaves, torch.from_numpy(columns - skipped[owners]).to(self._y.device)

    def _agrees(self, jacobian: Tensor, row: Callable[[Tensor], Tensor]) -> bool:
        """Check against one backward pass: a custom operator can lose terms without an error."""
        seed = torch.arange(self._y.numel(), device=self._y.device).cos().to(self._y)
        error = (seed @ jacobian - row(seed.view(self._y.shape))).abs()
        return bool((error <= 1e-4 * jacobian.abs().sum(0)).all())


def _pull_back(
    y: Tensor, leaves: Sequence[Tensor], seed: Tensor, create_graph: bool = False
) -> Tensor:
    """seedᵀ ∂y/∂leaves as one vector, with zeros for a leaf that y does not depend on."""
    gradients = torch.autograd.grad(
        y, leaves, seed, retain_graph=True, create_graph=create_graph, materialize_grads=True
    )
    return torch.cat([gradient.reshape(-1) for gradient in gradients])


def _map_basis(linear: Callable[[Tensor], Tensor], like: Tensor, chunk: int) -> Tensor:
    """Stack linear(e) over the unit tensors e shaped `like`, `chunk` of them at a time."""
    size, chunk, results = like.numel(), max(chunk, 1), []
    for start in range(0, size, chunk):
        basis = like.new_zeros(min(chunk, size - start), size)
        basis.diagonal(start).fill_(1)
        results.append(_map(linear, basis.view(-1, *like.shape)))
    return torch.cat(results)


def _map(function: Callable[[Tensor], Tensor], arguments: Tensor) -> Tensor:
    """Vectorised if every operator allows it; one that leaves PyTorch, say, does not."""
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "There is a performance drop")
            return torch.func.vmap(function)(arguments)
    except RuntimeError:
        return torch.stack([function(argument) for argument in arguments])
