import numpy as np
import pytest

from sekf_transfer.analysis.drift import drift_errors, drift_figure
from sekf_transfer.systems.drift import emulate_drift


def test_the_models_are_compared_on_the_same_windows(source):
    errors = drift_errors(source, [emulate_drift(600, np.random.default_rng(0))])
    assert errors.index.tolist() == [10.0 * k for k in range(540)]
    assert errors["frozen"].dropna().index[0] == 2990  # the last sample that it was fitted to
    # Until the first window has ended, the tracked model is the source.
    assert errors["tracked"].iloc[:60].tolist() == pytest.approx(
        errors["source"].iloc[:60].tolist(), rel=1e-4
    )
    rmse = errors.dropna().mean() ** 0.5
    assert max(rmse["tracked"], rmse["frozen"]) < rmse["source"] / 2
    (axes,) = drift_figure(errors, title="emulated", unit="°C").axes
    assert len(axes.patches) == 3
