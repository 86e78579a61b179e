"""Does an optimizer stop too early? Run a sample of trials with its patience, and with twice that.

    snakemake --cores 2 sources
    python benchmarks/patience.py results/full/sources

The trials are drawn under a seed of their own, so the study's test sets are not looked at. Both
runs of a trial share its data and random streams.
"""

import argparse
import contextlib
import io
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import yaml
from snakemake.utils import update_config

from sekf_transfer.data import thin
from sekf_transfer.steps import adapt, record_target, replicate_data
from sekf_transfer.study import jobs
from sekf_transfer.study.config import Study, load_study
from sekf_transfer.study.datasets import as_examples, load_data
from sekf_transfer.study.layout import Layout, Trial
from sekf_transfer.study.networks import load_source
from sekf_transfer.study.results import load_result
from sekf_transfer.study.scoring import physical_mse

CONFIG = Path(__file__).parents[1] / "config/config.yaml"
MOST_TEST_EXAMPLES = 2000


def sample(study: Study, system: str, optimizer: str, init: str, n: int) -> Iterator[Trial]:
    """Go round the sizes and targets, so that each is met about equally often."""
    entry = study.system[system]
    for k in range(n):
        lap, place = divmod(k, len(entry.sizes))
        target, size = entry.targets[k % len(entry.targets)], f"{entry.sizes[place]:g}"
        yield Trial(system, target, init, optimizer, size, (lap + place) % entry.replicates + 1)


def make_data(study: Study, trial: Trial, out: Layout) -> tuple[Path, Path]:
    place = trial.system, trial.target, str(trial.replicate)
    pool, test = Path(out.pool(*place)), Path(out.test(*place))
    recordings = []
    if study.system[trial.system].origin(trial.target) == "emulated":
        recordings = [Path(out.recording(*place[:2]))]
        if not recordings[0].exists():
            record_target.main([], [], recordings[0], jobs.record_target(study, *place[:2]))
    if not pool.exists():
        replicate_data.main(recordings, pool, test, jobs.replicate_data(study, *place))
    return pool, test


def run_pair(study: Study, trial: Trial, source: Path, out: Layout) -> list[tuple[float, float]]:
    """The test MSE and the search's CPU seconds, at the patience and at twice the patience."""
    pool, test = make_data(study, trial, out)
    outcomes, path = [], Path(out.trial(trial))
    for factor in (1, 2):
        settings = jobs.adapt(study, **trial._asdict())
        settings["search"]["patience"] *= factor
        adapt.main(source, pool, path, settings)
        record, weights, _ = load_result(path)
        model = replace(load_source(source, settings["network"]), weights=weights)
        examples = thin(as_examples(load_data(test), model.horizon), MOST_TEST_EXAMPLES)
        error = np.nan if weights is None else physical_mse(model, examples)
        outcomes.append((error, record["search_seconds"]))
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sources", type=Path, help="the folder of the source models")
    parser.add_argument("--configfile", type=Path, nargs="*", default=[], help="overlays")
    parser.add_argument("--trials", type=int, default=10, help="for each optimizer and init")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    config: dict[str, object] = {}
    for path in (CONFIG, *args.configfile):
        update_config(config, yaml.safe_load(path.read_bytes()))
    study = load_study(config | {"seed": args.seed})

    print("| System | Optimizer | Init | Patience | Mean MSE | Doubled | Gain | CPU s | Doubled |")
    print("|---|---|---|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        for cell in product(study.systems, study.optimizers, study.inits):
            source = args.sources / f"{cell[0]}.safetensors"
            with contextlib.redirect_stdout(io.StringIO()):
                trials = sample(study, *cell, args.trials)
                pairs = [run_pair(study, trial, source, Layout(scratch)) for trial in trials]
            (error, seconds), (doubled, longer) = np.mean(pairs, axis=0)
            print(
                f"| {' | '.join(cell)} | {study.plan(*cell)['patience']} | {error:.4g} | "
                f"{doubled:.4g} | {1 - doubled / error:.1%} | {seconds:.2f} | {longer:.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
