import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("name", ["gru", "large_network"])
def test_the_example_adapts(name):
    before, after = runpy.run_path(str(ROOT / "examples" / "pytorch" / f"{name}.py"))["main"]()
    assert after < before / 3


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_the_manual_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs" / "pytorch.md").read_text(encoding="utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
    assert (tmp_path / "mine.safetensors").is_file()
