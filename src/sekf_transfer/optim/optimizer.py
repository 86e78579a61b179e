"""What the training loop asks of an optimizer."""

from typing import Protocol

from sekf_transfer.data import Array, Batch


class Optimizer(Protocol):
    def step(self, weights: Array, batch: Batch) -> float:
        """Move `weights` in place, and return the batch's loss before the move.

        NaN means that the step was refused: neither the weights nor the optimizer changed.
        """

    def slow_down(self, factor: float) -> None:
        """Multiply the learning rate by `factor`."""
