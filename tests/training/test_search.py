from dataclasses import replace

import numpy as np
import pytest

from sekf_transfer.data import Pairs
from sekf_transfer.models import MLP
from sekf_transfer.models.loss import mean_squared_error
from sekf_transfer.training import loop
from sekf_transfer.training.loop import Problem, Training
from sekf_transfer.training.search import search
from sekf_transfer.training.spaces import Search, default_search


def fit(plan, seed=0):
    rng = np.random.default_rng(0)
    x = rng.uniform(-2, 2, (120, 1)).astype("f4")
    examples, network = Pairs(x, np.sin(2 * x)), MLP(1, 1, (12,))
    arguments = network, network.initial_weights(rng), examples[:100], examples[100:]
    result = search(*arguments, plan, rng=np.random.default_rng(seed))
    return result, lambda weights: mean_squared_error(network, weights, examples[100:])


@pytest.mark.parametrize("optimizer", ["adam", "lbfgs", "sekf"])
def test_each_optimizer_learns_and_repeats_itself(optimizer):
    plan = replace(default_search(optimizer, from_scratch=True), max_epochs=40)
    result, validate = fit(plan)
    assert result.validation_loss == validate(result.weights) < 0.1  # The variance is 0.5.
    assert 0 < result.converge_seconds < result.search_seconds
    np.testing.assert_array_equal(fit(plan)[0].weights, result.weights)
    assert not np.array_equal(fit(plan, seed=1)[0].weights, result.weights)


def test_diverged_configurations_are_dropped():
    plan = Search(optimizer="adam", space={"learning_rate": 1e6, "batch_size": 4}, max_epochs=5)
    result, _ = fit(plan)
    assert (result.status, result.weights) == ("every configuration diverged", None)
    result, _ = fit(replace(plan, first={"learning_rate": 0.01}))
    assert (result.status, result.diverged) == ("ok", 15)
    assert result.configuration["learning_rate"] == 0.01


class Scripted:
    """Sets the bias of a one-weight network so that each epoch's loss is `loss(epoch)`."""

    def __init__(self, network, loss):
        self.loss, self.epochs, self.slowed = loss, 0, []

    def step(self, weights, batch):
        self.epochs += 1
        weights[:] = 0, self.loss(self.epochs) ** 0.5
        return 0.0

    def slow_down(self, factor):
        self.slowed.append((self.epochs, factor))


ZEROS = Pairs(np.zeros((2, 1), "f4"), np.zeros((2, 1), "f4"))


def test_plateaus_slow_then_stop_training_and_the_best_weights_are_kept(monkeypatch):
    losses = [9, 4, 5, 5, 1, 2, 2, 2, 2, 2, 0]
    script = Scripted(None, lambda epoch: losses[epoch - 1])
    monkeypatch.setitem(loop.OPTIMIZERS, "scripted", lambda network: script)
    training = Training(
        Problem(MLP(1, 1, ()), np.zeros(2, "f4"), ZEROS, ZEROS, 100),
        Search(optimizer="scripted", space={}, batches_per_epoch=1, patience=5),
        {"batch_size": 1, "lr_patience": 2, "lr_factor": 0.5},
        np.random.default_rng(0),
    )
    while not training.finished:
        training.run_epoch()
    assert script.slowed == [(4, 0.5), (7, 0.5), (9, 0.5)]
    assert (training.epochs, training.best.epoch, training.best.weights[1]) == (10, 5, 1)


def test_the_best_quarter_is_promoted_and_the_leader_trains_to_the_end(monkeypatch):
    scripts = []

    def build(network):
        rank = len(scripts)
        scripts.append(Scripted(network, lambda epoch: rank + 1 / epoch))
        return scripts[-1]

    monkeypatch.setitem(loop.OPTIMIZERS, "scripted", build)
    monkeypatch.setattr("sekf_transfer.training.search.warm_up", lambda *arguments: None)
    plan = Search(optimizer="scripted", space={"batch_size": 1}, batches_per_epoch=1)
    result = search(
        MLP(1, 1, ()), np.zeros(2, "f4"), ZEROS, ZEROS, plan, rng=np.random.default_rng(0)
    )
    assert [script.epochs for script in scripts] == [100, 4, 4, 4] + [1] * 12
    assert result.steps == 100


def test_draws_cover_their_ranges_and_batches_fit_the_data():
    space = {"batch_size": {"low": 1, "high": 8000, "log": True}, "q": [1, 2], "r": 3}
    plan, rng = Search(optimizer="sekf", space=space), np.random.default_rng(0)
    draws = [plan.draw(rng, 900, first=False) for _ in range(2000)]
    sizes = [draw["batch_size"] for draw in draws]
    assert (min(sizes), max(sizes)) == (1, 900)
    assert np.median(sizes) == pytest.approx(8000**0.5, rel=0.25)
    assert {(draw["q"], draw["r"]) for draw in draws} == {(1, 3), (2, 3)}
