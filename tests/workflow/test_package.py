"""`init`, and the package as users install it. `make check-package` runs the marked tests."""

import json
import os
import subprocess
import sys
import venv
from pathlib import Path

import pandas as pd
import pytest

from sekf_transfer.cli import main

ROOT = Path(__file__).parents[2]

# Permissions bind root only once it has given up the right to override them.
AS_USER = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []


def test_init_lays_out_a_workflow_and_replaces_nothing(workspace, capsys):
    folder = workspace.folder
    assert main(["init", str(folder)]) == 0
    workspace.snakemake = [sys.executable, "-m", "snakemake"]
    assert "Group job trials-1" in workspace.run("--profile", "slurm", "--dry-run", cores=None)

    (folder / "Snakefile").unlink()
    assert main(["init", str(folder)]) == 0
    (folder / "Snakefile").unlink()
    (folder / "slurm/config.yaml").write_text("mine", encoding="utf-8")
    assert main(["init", str(folder)]) == 1
    assert "config.yaml exists and differs" in capsys.readouterr().err
    assert (folder / "slurm/config.yaml").read_text(encoding="utf-8") == "mine"
    assert not (folder / "Snakefile").exists()


def call(*command, **options):
    return subprocess.check_output(command, encoding="utf-8", **options)


def wheel(folder):
    """Built from the source distribution, so that one is checked too."""
    call(sys.executable, "-m", "build", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl")).as_uri()


def repository(folder):
    """With a host, since older pips refuse `name @ URL` without one."""
    return ROOT.as_uri().replace("file://", "git+file://localhost")


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed") / "with spaces"
    venv.create(folder / "venv", with_pip=True)
    return folder


@pytest.fixture
def install(origin, home, tmp_path, monkeypatch):
    """Install the package with an extra, read-only, and return the folder of its commands."""
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / "cache"))
    url, commands = origin(tmp_path), home / "venv/bin"
    package = next(home.glob("venv/lib/*/site-packages")) / "sekf_transfer"

    def with_extra(extra):
        if package.exists():
            call("chmod", "-R", "u+w", package)
            call(commands / "pip", "uninstall", "--yes", "sekf-transfer")
        pins = "--constraint", ROOT / "constraints.txt"
        call(commands / "pip", "install", "--no-compile", *pins, f"sekf-transfer{extra} @ {url}")
        call("chmod", "-R", "a-w", package)
        assert subprocess.run([*AS_USER, "touch", package / "new"], capture_output=True).returncode
        return commands

    yield with_extra
    call("chmod", "-R", "u+w", package)


@pytest.mark.package
@pytest.mark.parametrize("origin", [wheel, repository])
def test_the_commands_work_without_the_extras(install, home, tmp_path):
    commands = install("")
    assert not list(home.glob("venv/lib/*/site-packages/torch"))

    def command(line):
        return call(*AS_USER, commands / "sekf-transfer", *line.split(), cwd=tmp_path)

    command("record --emulate --duration 1h --out log.csv")
    command("adapt tclab log.csv --out mine.safetensors --report mine.html")
    source, adapted = (
        json.loads(command(f"evaluate {model} log.csv --json"))["rmse"]
        for model in ("tclab", "mine.safetensors")
    )
    assert adapted < source / 2
    assert any((home / "cache/sekf-transfer").rglob("*.nbc"))


@pytest.mark.package
@pytest.mark.parametrize(("origin", "target"), [(wheel, "all"), (repository, "trials")])
def test_init_lays_out_a_study_that_runs(finished, install, workspace, target):
    commands = install("[study]")
    call(*AS_USER, commands / "sekf-transfer", "init", workspace.folder)
    workspace.snakemake, workspace.python_path = [*AS_USER, commands / "snakemake"], []
    workspace.run(target)
    pd.testing.assert_frame_equal(workspace.outcomes(), finished.outcomes(), check_exact=True)
    assert (workspace.results / "report.html").exists() == (target == "all")
