from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from sekf_transfer.data import Column, Scaling, Windows, thin
from sekf_transfer.models import Model, load_model
from sekf_transfer.systems.tclab import emulate


class Leaky:
    """x ← a x + b u with the weights (a, b): a network whose every property is known."""

    n_weights = 2

    def predict(self, weights, inputs):
        x, states = inputs[0].astype(complex if np.iscomplexobj(weights) else float), []
        for u in inputs[1].swapaxes(0, 1):
            states.append(x := weights[0] * x + weights[1] * u)
        return np.stack(states, axis=1)

    def linearize(self, weights, inputs):
        columns = [self.predict(weights + 1e-20j * e, inputs).imag * 1e20 for e in np.eye(2)]
        jacobian = np.stack(columns, axis=-1).reshape(-1, 2).astype(np.float32)
        return SimpleNamespace(outputs=self.predict(weights, inputs), jacobian=lambda: jacobian)


@pytest.fixture(scope="session")
def unscaled():
    """Make a model whose standardised units are its physical ones."""

    def make(network, weights, n_states, n_inputs, horizon=20):
        states, inputs = (
            tuple(Column(f"{name}{i}") for i in range(n))
            for name, n in (("x", n_states), ("u", n_inputs))
        )
        scalings = (Scaling(*np.outer([0, 1, -3, 3], np.ones(n))) for n in (n_states, n_inputs))
        return Model(network, np.float32(weights), states, inputs, *scalings, 1.0, horizon)

    return make


@pytest.fixture(scope="session")
def leaky(unscaled):
    return lambda a, b: unscaled(Leaky(), [a, b], 1, 1)


@pytest.fixture(scope="session")
def tclab():
    return load_model("tclab")


@pytest.fixture(scope="session")
def plain(tclab):
    return replace(tclab, prior=None)


@pytest.fixture(scope="session")
def emulated():
    """Two hours to fit."""
    return emulate(720, np.random.default_rng(11))


@pytest.fixture(scope="session")
def unseen():
    """A batch of windows from six other hours of the emulator."""
    windows = Windows([emulate(2160, np.random.default_rng(12))], 60)
    return thin(windows, 60).batch(np.arange(60))


@pytest.fixture(scope="session")
def rmse(unseen):
    return lambda model: np.sqrt(np.mean((model.predict(*unseen.inputs) - unseen.targets) ** 2))
