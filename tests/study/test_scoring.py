from dataclasses import replace

import numpy as np
import pytest

from sekf_transfer.data import Windows
from sekf_transfer.models import load_model
from sekf_transfer.study.scoring import physical_mse, weight_changes
from sekf_transfer.systems.tclab import TCLAB, emulate


def test_torch_scores_equal_the_kernels_in_physical_units():
    model, run = load_model("tclab"), emulate(150, np.random.default_rng(0))
    run.states[100, 1] = np.nan
    windows = Windows([run, run[:9]], 60)
    batch = windows.batch(np.arange(len(windows)))
    errors = (model.predict(*batch.inputs) - batch.targets)[batch.importance > 0]
    assert physical_mse(model, windows) == pytest.approx(np.mean(errors**2), 1e-4)


def test_the_built_in_model_follows_the_simulator():
    runs = replace(TCLAB, compiled=False).sample(1000, np.random.default_rng(0))
    assert physical_mse(load_model("tclab"), Windows(runs, 60)) < 0.2**2


def test_weight_changes():
    model = load_model("tclab")
    weights = model.weights.copy()
    assert weight_changes(model, weights) == {"largest_change": 0}
    weights[0] += 3
    weights[-1] -= 4
    assert weight_changes(model, weights) == pytest.approx(
        {
            "largest_change": 4,
            "change_density": 25**2 / (1282 * (81 + 256)),
            "output_layer_share": 16 / 25,
        }
    )
