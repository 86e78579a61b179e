"""The conda environments, and what else each rule declares for a cluster."""

import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml

ROOT = Path(__file__).parents[2]
ENVIRONMENTS = sorted((ROOT / "envs").glob("*.yaml"))
PIP_NAMES = {"pytorch-cpu": "torch"}


def pins(lines):
    pairs = (re.fullmatch(r"([\w-]+)==?([\w.]+)", line).groups() for line in lines)
    return {PIP_NAMES.get(name, name): version for name, version in pairs}


@pytest.mark.parametrize("path", ENVIRONMENTS, ids=lambda path: path.stem)
def test_an_environment_pins_the_versions_of_constraints_txt(path):
    lines = (ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines()
    constraints = pins(line for line in lines if line and not line.startswith("#"))
    environment = yaml.safe_load(path.read_text(encoding="utf-8"))
    assert environment["channels"] == ["conda-forge"]
    python, *from_conda, pip, from_pip = environment["dependencies"]
    assert (python, pip) == ("python=3.11", "pip")
    pinned = pins(from_conda + from_pip["pip"])
    assert pinned == {name: constraints.get(name) for name in pinned}


def test_every_rule_declares_its_environment_threads_memory_and_time():
    text = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("workflow/rules/*.smk"))
    rules = re.findall(r"^rule (\w+):\n((?: .*\n)+)", text, re.MULTILINE)
    commands = {name: body for name, body in rules if "shell:" in body}
    assert len(commands) == text.count("shell:")
    for name, body in commands.items():
        assert all(key in body for key in ("conda:", "threads:", "mem_mb=", "runtime=")), name
    assert set(re.findall(r"envs/(\w+)\.yaml", text)) == {path.stem for path in ENVIRONMENTS}


@pytest.mark.conda
def test_the_study_runs_in_its_environments(finished, workspace):
    assert shutil.which("conda"), "this check needs conda on the PATH"
    # Kept in the checkout, since they take minutes to build.
    prefix = ROOT / ".snakemake/conda"
    overlay = {"extensions": {"further": []}}
    workspace.run("all", "extensions", "--sdm", "conda", "--conda-prefix", prefix, overlay=overlay)
    log = max((workspace.folder / ".snakemake/log").iterdir()).read_text(encoding="utf-8")
    assert len(set(re.findall("Activating conda environment: (.*)", log))) == len(ENVIRONMENTS)
    # Conda's PyTorch, which scores the weights, rounds differently from pip's.
    pd.testing.assert_frame_equal(workspace.outcomes(), finished.outcomes(), rtol=1e-3, atol=1e-5)
