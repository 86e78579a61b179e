"""Every example in the pages on the commands and functions runs as written."""

import re
import shlex
from dataclasses import replace
from pathlib import Path

import pytest

from sekf_transfer.api import training
from sekf_transfer.cli import main

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("page", ["own-data", "command-line", "python-api"])
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    brief = replace(training.DEFAULT_PLAN, configurations=1, max_epochs=4)
    monkeypatch.setattr(training, "DEFAULT_PLAN", brief)
    text = (DOCS / f"{page}.md").read_text(encoding="utf-8")
    blocks = re.findall(r"^```(sh|python|csv) ?(\S*)\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    namespace = {}
    for language, name, code in blocks:
        if language == "csv":
            Path(name).write_text(code, encoding="utf-8")
        elif language == "python":
            exec(code, namespace)
        else:
            for program, *arguments in map(shlex.split, code.splitlines()):
                assert (program, main(arguments)) == ("sekf-transfer", 0)
    assert Path("mine.safetensors").is_file()
