"""The one training loop, which a search can pause and resume."""

import math
import time
from collections.abc import Callable, Iterator
from itertools import islice, repeat
from typing import NamedTuple

import numpy as np

from sekf_transfer.data import Array, Batch, Examples
from sekf_transfer.models import Network
from sekf_transfer.models.loss import mean_squared_error
from sekf_transfer.optim import LBFGS, SEKF, Adam, Optimizer
from sekf_transfer.training.spaces import Configuration, Search

OPTIMIZERS: dict[str, Callable[..., Optimizer]] = {"adam": Adam, "lbfgs": LBFGS, "sekf": SEKF}

# A validation loss counts as a gain, for the patiences, once it has fallen by this share.
_GAIN = 1e-3


class Problem(NamedTuple):
    """What every configuration of a search starts from. Examples are standardised.

    Attributes:
        ceiling: the validation loss above which training has diverged.
    """

    network: Network
    weights: Array
    train: Examples
    validation: Examples
    ceiling: float


class Checkpoint(NamedTuple):
    """The weights after an epoch, their validation loss, and the epochs and CPU seconds so far."""

    weights: Array
    loss: float
    epoch: int
    seconds: float


class Training:
    """One configuration's training: epochs of mini-batches, each followed by validation.

    The learning rate falls on a plateau, training stops after `plan.patience` epochs without
    gain, and `best` holds the weights with the lowest validation loss after any epoch.
    """

    def __init__(
        self, problem: Problem, plan: Search, configuration: Configuration, rng: np.random.Generator
    ) -> None:
        self.problem, self.plan, self.configuration = problem, plan, configuration
        options = dict(configuration)
        self._batches = _shuffled(problem.train, options.pop("batch_size"), plan, rng)
        self._lr_patience = options.pop("lr_patience", 0)
        self._lr_factor = options.pop("lr_factor", 1.0)
        self._optimizer = OPTIMIZERS[plan.optimizer](problem.network, **options)
        self._weights = problem.weights.copy()
        self._last_gain, self._stale_epochs, self._seconds = math.inf, 0, 0.0
        self.best = Checkpoint(problem.weights, math.inf, 0, 0.0)
        self.epochs, self.diverged = 0, False

    @property
    def finished(self) -> bool:
        patient = self._stale_epochs < self.plan.patience
        return self.diverged or not patient or self.epochs >= self.plan.max_epochs

    @property
    def loss(self) -> float:
        """What a search ranks by."""
        return math.inf if self.diverged else self.best.loss

    def run_epoch(self) -> None:
        started = time.process_time()
        refused = [
            math.isnan(self._optimizer.step(self._weights, batch))
            for batch in islice(self._batches, self.plan.batches_per_epoch)
        ]
        loss = mean_squared_error(self.problem.network, self._weights, self.problem.validation)
        self._seconds += time.process_time() - started
        self.epochs += 1
        self.diverged = all(refused) or not loss < self.problem.ceiling
        if loss < self.best.loss:
            self.best = Checkpoint(self._weights.copy(), loss, self.epochs, self._seconds)
        if loss < (1 - _GAIN) * self._last_gain:
            self._last_gain, self._stale_epochs = loss, 0
        else:
            self._stale_epochs += 1
            if self._lr_patience and self._stale_epochs % self._lr_patience == 0:
                self._optimizer.slow_down(self._lr_factor)


def _shuffled(
    examples: Examples, size: int, plan: Search, rng: np.random.Generator
) -> Iterator[Batch]:
    """Endless mini-batches, drawn without replacement until the examples or an epoch run out."""
    if size == len(examples):
        yield from repeat(examples.batch(np.arange(size)))
    shape = min(len(examples) // size, plan.batches_per_epoch), size
    while True:
        yield from map(examples.batch, rng.choice(len(examples), shape, replace=False))
