import runpy
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("casadi")


def test_one_solver_follows_the_tracker_to_the_set_point(source):
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples/control/mpc.py"))
    control, set_points = example["build_controller"](source), np.tile([45, 35], (120, 1))
    x, u = example["closed_loop"](control, source, set_points, seed=1, track=True)
    before_learning, after = (np.abs(x[k] - [45, 35]).max() for k in (59, -1))
    assert after < before_learning / 2
    assert 0 < u[-1].min() < u[-1].max() < 100
