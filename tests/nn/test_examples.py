import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("name", ["gru", "large_network"])
def test_the_example_adapts(name):
    before, after = runpy.run_path(str(ROOT / "examples" / "pytorch" / f"{name}.py"))["main"]()
    assert after < before / 3
