"""Hyperparameter search by asynchronous successive halving (ASHA), with one worker."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from sekf_transfer.data import Array, Examples
from sekf_transfer.errors import InputError
from sekf_transfer.models import Network
from sekf_transfer.models.loss import mean_squared_error
from sekf_transfer.training.loop import Problem, Training
from sekf_transfer.training.spaces import Configuration, Search
from sekf_transfer.training.warmup import warm_up

# Training has diverged at this many times the larger of its first loss and the data's variance.
_DIVERGED = 100.0


@dataclass(frozen=True, kw_only=True)
class Result:
    """The winner of a search.

    Attributes:
        status: "ok", or why there is no winner.
        validation_loss: in standardised units.
        converge_seconds, steps, epochs: what the winner took to reach its best validation loss.
            Seconds are CPU time, without compilation.
        search_seconds: the same for all configurations together, to their end.
        diverged: how many configurations were dropped.
    """

    status: str
    search_seconds: float
    diverged: int
    weights: Array | None = None
    validation_loss: float = math.nan
    configuration: Configuration = field(default_factory=dict)
    converge_seconds: float = math.nan
    steps: int = 0
    epochs: int = 0


def search(
    network: Network,
    weights: Array,
    train: Examples,
    validation: Examples,
    plan: Search,
    *,
    rng: np.random.Generator,
    progress: Callable[[int, int], None] | None = None,
) -> Result:
    """Find the configuration whose training from `weights` gives the lowest validation loss.

    Args:
        train, validation: standardised examples.
        progress: called with (done, total), in steps of one configuration or one final epoch.
    """
    if not (len(train) and len(validation)):
        raise InputError("a search needs at least one training and one validation example")
    report = progress or (lambda done, total: None)
    total = plan.configurations + plan.max_epochs
    warm_up(network, weights, train.batch(np.arange(1)), plan.optimizer)
    started = time.process_time()
    ceiling = _DIVERGED * max(1.0, mean_squared_error(network, weights, validation))
    problem = Problem(network, weights, train, validation, ceiling)

    ladder = _Ladder(plan)
    for index, stream in enumerate(rng.spawn(plan.configurations)):
        configuration = plan.draw(stream, len(train), first=index == 0)
        ladder.enter(Training(problem, plan, configuration, stream))
        report(index + 1, total)
    # A small search never fills its top rung, so its leader trains on. Should the leader
    # diverge, the next takes over.
    while not (leader := min(ladder.entrants, key=lambda training: training.loss)).finished:
        leader.run_epoch()
        report(plan.configurations + leader.epochs, total)
    report(total, total)

    seconds = time.process_time() - started
    diverged = sum(training.diverged for training in ladder.entrants)
    if leader.diverged:
        return Result(
            status="every configuration diverged", search_seconds=seconds, diverged=diverged
        )
    return Result(
        status="ok",
        search_seconds=seconds,
        diverged=diverged,
        weights=leader.best.weights,
        validation_loss=leader.best.loss,
        configuration=leader.configuration,
        converge_seconds=leader.best.seconds,
        steps=leader.best.epoch * plan.batches_per_epoch,
        epochs=leader.best.epoch,
    )


class _Ladder:
    """Rung k holds the losses after η^k epochs. The best 1/η of a rung move up to the next."""

    def __init__(self, plan: Search) -> None:
        self._reduction = plan.reduction
        self._rungs: list[dict[Training, float]] = [{}]
        while plan.reduction ** (len(self._rungs) - 1) < plan.max_epochs:
            self._rungs.append({})

    @property
    def entrants(self) -> list[Training]:
        return list(self._rungs[0])

    def enter(self, training: Training) -> None:
        """Run a new configuration to the first rung, and make every promotion that allows."""
        self._climb(training, 0)
        while promotion := next(self._promotions(), None):
            self._climb(*promotion)

    def _climb(self, training: Training, level: int) -> None:
        while training.epochs < self._reduction**level and not training.finished:
            training.run_epoch()
        self._rungs[level][training] = training.loss

    def _promotions(self) -> Iterator[tuple[Training, int]]:
        for level in range(len(self._rungs) - 1, 0, -1):
            below = self._rungs[level - 1]
            for training in sorted(below, key=below.__getitem__)[: len(below) // self._reduction]:
                if training not in self._rungs[level] and not training.diverged:
                    yield training, level
