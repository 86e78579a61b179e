from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from sekf_transfer.data import Column


@pytest.fixture
def model():
    """One heater and one sensor, sampled every 10 s."""
    return SimpleNamespace(
        states=(Column("T1", "°C", ("Temperature 1", "TC1")),),
        inputs=(Column("Q1", "%", ("Heater 1",)),),
        period=10.0,
    )


@pytest.fixture
def save(tmp_path):
    def save(text, name="log.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(text.encode(encoding))
        return path

    return save


@pytest.fixture
def ramp():
    """A log at the given times, whose temperature is 20 + t / 10."""

    def ramp(times, heater=50.0):
        times = np.asarray(times, float)
        return pd.DataFrame({"t": times, "T1": 20 + times / 10, "Q1": heater})

    return ramp
