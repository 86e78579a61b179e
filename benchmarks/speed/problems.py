"""The networks and batches that are timed."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sekf_transfer.data import Array, Batch
from sekf_transfer.models import MLP, NeuralODE


class Problem(NamedTuple):
    """A network, and the horizon if it is an ODE."""

    name: str
    network: MLP | NeuralODE
    horizon: int = 0

    def draw(self, size: int) -> tuple[Array, Batch]:
        """Random weights, and a batch whose targets lie near their predictions."""
        rng = np.random.default_rng(0)
        weights = self.network.initial_weights(rng)
        first, *_, last = self.network.widths
        shapes = [(last,), (self.horizon, first - last)] if self.horizon else [(first,)]
        inputs = tuple(rng.standard_normal((size, *shape), np.float32) for shape in shapes)
        targets = self.network.predict(weights, inputs)
        targets += 0.1 * rng.standard_normal(targets.shape, np.float32)
        return weights, Batch(inputs, targets, np.ones_like(targets))

    def operations(self, work: str) -> int:
        """Multiplications and additions in the matrix products that one example needs."""
        products = [n_in * n_out for n_in, n_out in pairwise(self.network.widths)]
        first, *_, last = products
        total, outputs = sum(products), self.network.widths[-1]
        # A Jacobian's row starts from a unit vector, for which the last layer costs nothing.
        # Only the ODE needs derivatives by the network's input.
        if not self.horizon:
            row = 2 * (total - first - last) + (total - last)
            return 6 * total - 2 * first if work == "gradient" else 2 * total + outputs * row
        if work == "gradient":
            return self.horizon * 4 * 6 * total
        stage = 2 * total + outputs * 4 * (total - last)
        return self.horizon * (4 * stage + 2 * outputs**2 * self.network.n_weights)


SPRING = Problem("MLP", MLP(2, 20))
TCLAB = Problem("ODE", NeuralODE(2, 2, dt=0.02), horizon=60)
ODD_MLP = Problem("odd MLP", MLP(7, 13, hidden=(50, 50, 50)))
ODD_ODE = Problem("odd ODE", NeuralODE(5, 3, hidden=(50, 50, 50), dt=0.02), horizon=200)
