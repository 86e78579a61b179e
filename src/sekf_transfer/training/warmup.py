"""Compile or load kernels ahead of work that is timed or run many times over."""

from typing import Any

import numpy as np

from sekf_transfer.data import Array, Batch
from sekf_transfer.models import MLP, Network, NeuralODE
from sekf_transfer.training.loop import OPTIMIZERS

_SETTINGS: dict[str, dict[str, Any]] = {
    "adam": {"learning_rate": 1e-3, "subset": 1},
    "lbfgs": {"learning_rate": 1.0},
    "sekf": {"subset": 1, "p0": 1e-2, "q": 0.0, "r": 1.0},
}


def warm_up(network: Network, weights: Array, batch: Batch, optimizer: str) -> None:
    """Take a few throwaway steps, which call every kernel that this optimizer uses."""
    stepper, scratch = OPTIMIZERS[optimizer](network, **_SETTINGS[optimizer]), weights.copy()
    for _ in range(3):
        stepper.step(scratch, batch)


def compile_kernels() -> None:
    """Fill the cache on disk with the kernels of both networks and of every optimizer."""
    one = np.ones((1, 1), np.float32)
    problems: list[tuple[Network, Batch]] = [
        (MLP(1, 1), Batch((one,), one, one)),
        (NeuralODE(1, 1), Batch((one, one[None]), one[None], one[None])),
    ]
    for network, batch in problems:
        for optimizer in OPTIMIZERS:
            warm_up(network, network.initial_weights(np.random.default_rng(0)), batch, optimizer)
