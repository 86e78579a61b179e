"""The figures of docs/choosing-a-method.md: python -m benchmarks.accuracy DATA [CASE]...

DATA is a folder with two public data sets, both under the MIT licence: tclab/hammond_48h.csv, by
Joshua Hammond (github.com/joshuaeh/Subset-Extended-Kalman-Filter), and cstr/source.csv,
transfer.csv and eval.csv, by Forgione, Muni, Piga and Gallieri (github.com/forgi86/RNN-adaptation).
The spring needs its source: snakemake --cores 2 results/full/priors/spring.safetensors
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from sekf_transfer import adapt, evaluate, load_model, train
from sekf_transfer.models.uncertainty import half_widths
from sekf_transfer.study.seeds import generator
from sekf_transfer.systems.spring import SPRING
from sekf_transfer.training.auto import fit_posterior

HOUR, DAY = 360, 8640  # samples
SLICE_STARTS = (0, 1700, 3400, 5100, 6800)
SPRING_TARGETS = {"m": (1.1, 0.9), "c": (0.55, 0.45), "k": (1.1, 0.9), "u": (1.0, -1.0)}
SEED = 2026


def row(case, measured, target=""):
    print(f"{case:<58}{measured:<24}{target}", flush=True)


def priors(model):
    return {"informed": model, "plain": replace(model, prior=None)}


def spring_mse(model, pairs):
    return np.mean((model.predict(pairs.inputs) - pairs.targets) ** 2)


def spring_trials(model, examples):
    """The test MSE and coverage of 8 targets × 10 replicates."""
    for name, values in SPRING_TARGETS.items():
        for value in values:
            target, rng = SPRING.changed(**{name: value}), generator(SEED, name, str(value))
            test = target.sample(9000, rng)
            for _ in range(10):
                adapted = fit_posterior(model, target.sample(examples, rng)).model
                errors = np.abs(adapted.predict(test.inputs[:300]) - test.targets[:300])
                covered = errors <= half_widths(adapted, test.inputs[:300])
                yield spring_mse(adapted, test), covered.mean()


def spring(args):
    source = load_model(args.spring)
    floor = spring_mse(source, SPRING.sample(10_000, generator(SEED, "source")))
    for prior, examples, target in (("plain", 10, 1.55), ("informed", 10, 1.1), ("informed", 2, 0)):
        mse, coverage = np.mean(list(spring_trials(priors(source)[prior], examples)), axis=0)
        case = f"spring, {examples} examples, {prior} prior"
        row(f"{case}: normalized MSE", f"{mse / floor:.3f}", f"<= {target:.2f}" if target else "")
        row(f"{case}: coverage", f"{coverage:.1%}", "93-97%" if target else "")


@cache
def tclab_days(data):
    log = pd.read_csv(data / "tclab/hammond_48h.csv", usecols=["t", "T1", "T2", "Q1", "Q2"])
    return log[:DAY], log[DAY:]


def on_day_two(args, model, starts, samples):
    """The RMSE and the coverage on day 2, for each slice of day 1."""
    first, second = tclab_days(args.data)
    scores = [evaluate(adapt(model, first[s : s + samples]).model, second) for s in starts]
    return np.array([(score.rmse, score.coverage_95) for score in scores]).T


def spread(coverage):
    return f"{coverage.mean():.1%} ({coverage.min():.0%}-{coverage.max():.0%})"


def slices(args):
    for prior, model in priors(load_model("tclab")).items():
        for hours, target in ((0.5, 1.8), (1, 1.3), (4, 1.2)):
            rmse, coverage = on_day_two(args, model, SLICE_STARTS, round(hours * HOUR))
            case = f"TCLab, {hours} h, {prior} prior"
            row(f"{case}: RMSE on day 2", f"{rmse.mean():.3f} degC", f"<= {target}")
            row(f"{case}: coverage", spread(coverage), "85-99%")


def halves(args):
    source = load_model("tclab")
    unadapted = evaluate(source, tclab_days(args.data)[1]).rmse
    row("TCLab, unadapted: RMSE on day 2", f"{unadapted:.3f} degC")
    for prior, model in priors(source).items():
        rmse, coverage = on_day_two(args, model, range(0, DAY, HOUR // 2), HOUR // 2)
        case = f"TCLab, 48 half hours, {prior} prior"
        row(f"{case}: worse than source", str((rmse > unadapted).sum()), "<= 2")
        row(f"{case}: mean, worst RMSE", f"{rmse.mean():.2f}, {rmse.max():.2f} degC")
        row(f"{case}: coverage", spread(coverage), "85-99%")


def cstr(args):
    folder, options = args.data / "cstr", {"run_column": "run"}
    source = train(folder / "source.csv", ["CA", "CR"], ["u1", "u2"], **options).model
    adapted = adapt(source, folder / "transfer.csv").model
    for name, model, target in (("unadapted", source, ""), ("auto", adapted, ">= 0.999 / 0.994")):
        r2 = evaluate(model, folder / "eval.csv", horizon="full").to_json()["r2"]
        row(f"reactor, {name}: free-run R2 of CA / CR", f"{r2['CA']:.4f} / {r2['CR']:.4f}", target)


def timing(args):
    hour, source = tclab_days(args.data)[0][:HOUR], load_model("tclab")
    with tempfile.TemporaryDirectory() as folder:
        hour.to_csv(log := Path(folder, "hour.csv"), index=False)
        command = ["-m", "sekf_transfer", "adapt", "tclab", log, "--out", f"{folder}/m.safetensors"]
        for _ in range(2):  # the first warms the caches
            wall, cpu = time.perf_counter(), sum(os.times()[2:4])
            subprocess.run([sys.executable, *command], check=True, capture_output=True)
            wall, cpu = time.perf_counter() - wall, sum(os.times()[2:4]) - cpu
    row("TCLab, 1 h: the whole command", f"{wall:.1f} s ({cpu:.1f} CPU s)", "<= 5 s")
    seconds = {}
    for method in ("auto", "auto", "adam", "lbfgs", "sekf"):
        start = time.process_time()
        adapt(source, hour, method=method)
        seconds[method] = time.process_time() - start
    for method, taken in seconds.items():
        measured = f"{taken:.2f} CPU s ({taken / seconds['auto']:.1f}x)"
        row(f"TCLab, 1 h: adapt by {method}", measured, "" if method == "auto" else ">= 10x")


def main():
    cases = {case.__name__: case for case in (spring, slices, halves, cstr, timing)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("cases", nargs="*", help=f"of {', '.join(cases)}; all by default")
    parser.add_argument("--spring", default="results/full/priors/spring.safetensors")
    args = parser.parse_args()
    if unknown := set(args.cases) - set(cases):
        parser.error(f"no such case: {', '.join(unknown)}")
    row("Case", "Measured", "Target")
    for name in args.cases or cases:
        cases[name](args)


if __name__ == "__main__":
    main()
