import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[2]


class Workspace:
    """A working directory in which the repository's workflow runs the study "tiny"."""

    def __init__(self, folder):
        self.folder, self.results = folder, folder / "results/tiny"
        self.overlays = [ROOT / "tests/workflow/tiny.yaml"]
        self.python_path = [ROOT]
        folder.mkdir(exist_ok=True)

    def run(self, *arguments, overlay=None, cores=2, succeeds=True):
        extra = self.folder / "overlay.yaml"
        extra.write_text(yaml.safe_dump(overlay or {}), encoding="utf-8")
        command = [sys.executable, "-m", "snakemake", *arguments, "--cores", str(cores)]
        command += ["--snakefile", ROOT / "Snakefile", "--configfile", *self.overlays, extra]
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, self.python_path))},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        assert (done.returncode == 0) == succeeds, done.stdout
        return done.stdout

    def pending(self, overlay=None):
        """The data, sources and trials that would be made again, without their suffixes."""
        listing = self.run("trials", "--dry-run", "--quiet", "reason", overlay=overlay)
        outputs = ", ".join(re.findall(r"^\s+output: (.*)", listing, re.MULTILINE))
        return set(re.findall(r"results/tiny/((?:data|sources|trials)/[^,]+)\.\w+", outputs))


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "a folder's name")


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """The tiny study, run once. Tests leave its results as they are."""
    workspace = Workspace(tmp_path_factory.mktemp("study") / "with spaces")
    workspace.run("trials")
    return workspace
