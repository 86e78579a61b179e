import numpy as np
import pytest


@pytest.fixture(scope="session")
def emulated_frame():
    """Make a log of an emulated TCLab, as a DataFrame with a row every 10 s."""
    import pandas as pd

    from sekf_transfer.systems.tclab import emulate

    def make(samples, seed=0):
        run = emulate(samples, np.random.default_rng(seed))
        values = np.column_stack([run.time, run.states, run.inputs])
        return pd.DataFrame(values, columns=["time", "T1", "T2", "Q1", "Q2"])

    return make
