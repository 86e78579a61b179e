"""Lay out the study's Snakemake workflow in a folder.

The folder gets the Snakefile, its rules, the configs, the conda environments and the Slurm
profile. They are yours to edit; the steps stay in the installed package. No file is replaced.

Examples:
  sekf-transfer init mystudy
  cd mystudy
  snakemake --cores 2 all --configfile config/quick.yaml
"""

import argparse
import importlib.util
import shutil
from pathlib import Path

from sekf_transfer.cli.console import note
from sekf_transfer.errors import InputError
from sekf_transfer.files import atomic_path

# pyproject.toml copies these into a wheel.
PARTS = ("Snakefile", "config", "envs", "profiles", "slurm", "workflow")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=Path, help="made if it does not exist")


def run(args: argparse.Namespace) -> None:
    copies = {args.folder / name: original for name, original in _workflow_files().items()}
    for copy, original in copies.items():
        if copy.exists() and not (copy.is_file() and copy.read_bytes() == original.read_bytes()):
            raise InputError(f"{copy} exists and differs from the workflow's; choose a new folder")
    for copy, original in copies.items():
        if not copy.exists():
            with atomic_path(copy) as scratch:
                shutil.copyfile(original, scratch)  # without a read-only package's permissions
    if importlib.util.find_spec("snakemake") is None:
        note("Snakemake is missing; install sekf-transfer again with its extra [study]")
    print(f"Wrote the workflow to {args.folder}. For a small study, run there:")
    print("  snakemake --cores 2 all --configfile config/quick.yaml")


def _workflow_files() -> dict[Path, Path]:
    """By their place in the workflow. An editable install finds them in its checkout."""
    package = Path(__file__).resolve().parents[1]
    root = package / "template" if (package / "template").is_dir() else package.parents[1]
    paths = (path for part in PARTS for path in (root / part, *sorted((root / part).rglob("*"))))
    return {path.relative_to(root): path for path in paths if path.is_file()}
