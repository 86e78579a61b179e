import itertools

import numpy as np
import pandas as pd
import pytest

from sekf_transfer.analysis.experiment import Experiment

TARGETS = ["m+10", "m-10", "c+10", "c-10", "k+10", "k-10", "u+1", "u-1"]


def synthetic_trials(
    system="spring",
    *,
    targets=TARGETS,
    inits=("finetune", "retrain"),
    optimizers=("adam", "lbfgs", "sekf"),
    sizes=(10, 50, 100, 500, 1000),
    replicates=10,
    seed=0,
    **constants,
):
    """Made-up trials with heavy tails, in which finetuning wins and the SEKF is slow."""
    rng = np.random.default_rng(seed)
    levels = itertools.product(targets, inits, optimizers, sizes, range(1, replicates + 1))
    trials = pd.DataFrame(levels, columns=["target", "init", "optimizer", "size", "replicate"])
    n, retrained = len(trials), trials["init"] == "retrain"
    scarcity = min(sizes) / trials["size"]
    data_set = trials.groupby(["target", "replicate", "size"]).ngroup()
    luck = rng.lognormal(0, 0.6, n)[data_set] * rng.lognormal(0, 0.3 + 0.7 * scarcity)
    test = 0.011 * (1 + luck * scarcity**1.3 * np.where(retrained, 8, 1))
    train = 0.011 * rng.lognormal(-scarcity * np.where(retrained, 1.5, 0.3), 0.03 + 0.3 * scarcity)
    seconds = rng.lognormal(-4 + 1.5 * retrained + 2 * (trials["optimizer"] == "sekf"), 1)
    near_one = 1 - rng.lognormal(-8, 1.5, n).clip(max=0.5)
    return trials.assign(
        **{
            "system": system,
            "system_label": system.title(),
            "status": "ok",
            "train_mse": train,
            "test_mse": test,
            "normalized_mse": test / 0.011,
            "train_test_gap": test - train,
            "converge_seconds": seconds,
            "normalized_time": seconds / 20,
            "cosine_to_source": np.where(retrained, rng.normal(0, 0.03, n), near_one),
            "cosine_to_init": np.where(retrained, rng.beta(7, 2, n), near_one),
            "output_layer_share": rng.beta(3, 5, n),
            "change_density": rng.beta(2, np.where(trials["optimizer"] == "adam", 6, 30)),
            "largest_change": rng.lognormal(-3, 1, n),
            "unadapted_mse": 0.03,
            "source_test_mse": 0.011,
            "samples": trials["size"],
            "source_samples": 100_000,
            "unit": "m",
            "size_unit": "examples",
            "origin": "simulated",
            "cpu": "none",
            "seed": seed,
        }
        | constants
    )


@pytest.fixture(scope="session")
def make_trials():
    return synthetic_trials


@pytest.fixture(scope="session")
def make_experiment():
    return lambda *system, **design: Experiment(synthetic_trials(*system, **design))
