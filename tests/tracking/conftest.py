import numpy as np
import pytest

from sekf_transfer.models import load_model
from sekf_transfer.systems.tclab import emulate


@pytest.fixture(scope="package")
def source():
    return load_model("tclab")


@pytest.fixture(scope="package")
def run():
    return emulate(2400, np.random.default_rng(11))
