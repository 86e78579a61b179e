"""A network of which only the last layer can be fitted."""

from typing import Any, NamedTuple

import numpy as np

from sekf_transfer.data import Array
from sekf_transfer.models import Model, layers
from sekf_transfer.models.dense import Dense
from sekf_transfer.models.network import Linearization


class LastLayer:
    """A `Network` whose weights are the last layer's W and b. The others are the model's."""

    def __init__(self, model: Model) -> None:
        assert isinstance(model.network, Dense), "only a built-in network's layers are known"
        matrix, bias = layers(model.network.widths, model.weights)[-1]
        self.n_weights = matrix.size + bias.size
        self._network = model.network
        self._frozen, self.start = np.split(model.weights.copy(), [-self.n_weights])

    @property
    def architecture(self) -> dict[str, Any]:
        return {"kind": "last layer", "of": self._network.architecture}

    def whole(self, weights: Array) -> Array:
        """The weights of the whole network, given the last layer's."""
        return np.concatenate([self._frozen, weights])

    def initial_weights(self, rng: np.random.Generator) -> Array:
        return self._network.initial_weights(rng)[len(self._frozen) :]

    def predict(self, weights: Array, inputs: tuple[Array, ...]) -> Array:
        return self._network.predict(self.whole(weights), inputs)

    def linearize(self, weights: Array, inputs: tuple[Array, ...]) -> Linearization:
        free = range(len(self._frozen), self._network.n_weights)
        return _Restricted(self._network.linearize(self.whole(weights), inputs), free)


class _Restricted(NamedTuple):
    whole: Linearization
    free: range

    @property
    def outputs(self) -> Array:
        return self.whole.outputs

    def pullback(self, cotangent: Array) -> Array:
        return self.whole.pullback(cotangent)[self.free.start :]

    def jacobian(self, columns: Array | None = None) -> Array:
        free = np.array(self.free)
        return self.whole.jacobian(free if columns is None else free[columns])
