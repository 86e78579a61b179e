"""The seam between networks and everything that fits them.

A network is a pure function of a flat weight vector and a batch of inputs. Optimizers, the
training loop and the search see nothing else, so each serves the compiled networks and any
PyTorch module alike.
"""

from typing import Any, Protocol

import numpy as np

from sekf_transfer.data import Array


class Linearization(Protocol):
    """A forward pass, kept so that its derivatives need no second one."""

    @property
    def outputs(self) -> Array:
        """The predictions y[B, ...]."""

    def pullback(self, cotangent: Array) -> Array:
        """cotangentᵀ ∂y/∂w, [n_weights], for a cotangent shaped like the outputs."""

    def jacobian(self, columns: Array | None = None) -> Array:
        """∂y/∂w[columns], [outputs.size, len(columns)]; every column by default."""


class Network(Protocol):
    """Weights are ordered as `torch.nn.utils.parameters_to_vector` orders them."""

    @property
    def n_weights(self) -> int: ...

    @property
    def architecture(self) -> dict[str, Any]:
        """What a model file records to build the network again: `kind` and its arguments."""

    def initial_weights(self, rng: np.random.Generator) -> Array:
        """A random start, [n_weights]."""

    def predict(self, weights: Array, inputs: tuple[Array, ...]) -> Array:
        """The outputs alone, without the memory that derivatives need."""

    def linearize(self, weights: Array, inputs: tuple[Array, ...]) -> Linearization:
        """The outputs and their derivatives, which hold until `weights` is changed."""
