import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml

from sekf_transfer.study.layout import Trial

ROOT = Path(__file__).parents[2]
TIMINGS = ["converge_seconds", "normalized_time", "search_seconds", "source_seconds"]


class Workspace:
    """A working directory in which the repository's workflow runs the study "tiny"."""

    def __init__(self, folder):
        self.folder, self.results = folder, folder / "results/tiny"
        self.overlays = [ROOT / "tests/workflow/tiny.yaml"]
        self.python_path = [ROOT]
        self.snakemake = [sys.executable, "-m", "snakemake", "--snakefile", ROOT / "Snakefile"]
        folder.mkdir(exist_ok=True)

    def start(self, *arguments, overlay=None, cores=2, detached=False):
        extra = self.folder / "overlay.yaml"
        extra.write_text(yaml.safe_dump(overlay or {}), encoding="utf-8")
        command = [*self.snakemake, *arguments, *(["--cores", str(cores)] if cores else [])]
        return subprocess.Popen(
            [*command, "--configfile", *self.overlays, extra],
            cwd=self.folder,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, self.python_path))},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            start_new_session=detached,
        )

    def run(self, *arguments, succeeds=True, **options):
        process = self.start(*arguments, **options)
        listing, _ = process.communicate()
        assert (process.returncode == 0) == succeeds, listing
        return listing

    def outcomes(self):
        """trials.csv by trial, without the timings, which no two runs share."""
        table = pd.read_csv(self.results / "trials.csv", dtype={"size": str})
        return table.drop(columns=TIMINGS).set_index(list(Trial._fields))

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
