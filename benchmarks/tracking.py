"""The figures of docs/tracking.md: python -m benchmarks.tracking DATA [accuracy|timing|month]...

DATA is a folder with tclab/hammond_48h.csv and tclab/hammond_restarts.csv, which Joshua Hammond
published under the MIT licence in github.com/joshuaeh/Subset-Extended-Kalman-Filter.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from sekf_transfer import Tracker, load_model, read_log, track
from sekf_transfer.analysis.drift import drift_errors, drift_figure, tracked_errors
from sekf_transfer.analysis.style import save_figure
from sekf_transfer.data import Windows
from sekf_transfer.optim import SEKF
from sekf_transfer.systems.drift import emulate_drift

DAY = 8640  # samples
SOURCE = load_model("tclab")


def accuracy(args):
    two_days, restarts = (args.data / f"tclab/hammond_{n}.csv" for n in ("48h", "restarts"))
    for name, result in {
        "day 1, from hour 6": track(SOURCE, two_days, stop="24h", score_after="6h"),
        "day 2": track(SOURCE, two_days, score_after="24h"),
        "restarts": track(SOURCE, restarts),
    }.items():
        print(f"{name}: tracked {result.scores.rmse:.3f} °C, source {result.frozen.rmse:.3f} °C,")
        print(f"  {result.tracker.updates} updates, rejected {dict(result.tracker.rejections)}")
    runs = read_log(restarts, model=SOURCE).runs
    squares = tracked_errors(SOURCE, runs)
    by_run = squares.groupby(np.searchsorted([run.time[0] for run in runs], squares.index, "right"))
    print(f"restarts, median window: {squares.median() ** 0.5:.2f} °C")
    print(pd.DataFrame({"windows": by_run.size(), "RMSE": by_run.mean() ** 0.5}).round(2))
    (run,) = read_log(two_days, model=SOURCE).runs
    print(f"day 1, from hour 6, subset chosen anew at each update: {reselecting(run[:DAY]):.3f} °C")
    errors = drift_errors(SOURCE, [run])
    print(f"day 2, fitted to day 1 and frozen: {errors['frozen'].mean() ** 0.5:.3f} °C")
    if args.figure:
        title = "TCLab, measured (data: Joshua Hammond)"
        save_figure(drift_figure(errors, title=title, unit="°C"), args.figure)


def reselecting(run, every=10):
    """RMSE from hour 6 on with the study's SEKF in the tracker's place."""
    windows, weights = SOURCE.standardise(Windows([run], 60)), SOURCE.weights.copy()
    sekf, errors = SEKF(SOURCE.network, subset=0.1, p0=0.01, q=1e-6, r=0.1), []
    for now in range(60, len(windows) - every, every):
        sekf.step(weights, windows.batch(np.array([now - 60])))
        if now >= DAY // 4:
            ahead = windows.batch(np.arange(now, now + every))
            errors.append(SOURCE.network.predict(weights, ahead.inputs) - ahead.targets)
    return np.sqrt(np.mean(np.square(np.concatenate(errors) * SOURCE.state_scaling.scale)))


def timing(args):
    run, tracker = emulate_drift(DAY, np.random.default_rng(0)), Tracker(SOURCE)
    seconds = {True: [], False: []}
    for sample in zip(run.states, run.inputs, strict=True):
        start = time.process_time()
        updated = tracker.update(*sample).updated
        seconds[updated].append(time.process_time() - start)
    for updated, name in ((True, "with an update"), (False, "without")):
        median, tail = 1e3 * np.quantile(seconds[updated], [0.5, 0.99])
        print(f"CPU ms per sample {name}: median {median:.2f}, 99th percentile {tail:.2f}")


def troubled_month():
    """A drifting emulated unit with faults all along, a stuck day 10 and idle days 16 to 20."""
    rng = np.random.default_rng(0)
    run = emulate_drift(30 * DAY, rng, idle=slice(15 * DAY, 20 * DAY))
    states = run.states
    states[9 * DAY : 10 * DAY, 0] = states[9 * DAY, 0]
    states[rng.random(states.shape) < 0.01] = np.nan
    spikes = rng.random(states.shape) < 0.001
    states[spikes] += rng.choice([-15, 15], spikes.sum())
    return np.column_stack([run.time, states, run.inputs])


def month(args):
    """Pipe the month into the command a day at a time, and watch the process."""
    rows, days = troubled_month(), []
    with tempfile.TemporaryDirectory() as folder:
        files = [
            "--out",
            "now.safetensors",
            "--forecasts",
            "forecasts.csv",
            "--checkpoint",
            "state",
        ]
        command = [sys.executable, "-m", "sekf_transfer", "track", "tclab", "-", *files]
        with psutil.Popen(command, cwd=folder, stdin=subprocess.PIPE) as process:
            process.stdin.write(b"time,T1,T2,Q1,Q2\n")
            for day in np.split(rows, 30):
                pd.DataFrame(day).round(3).to_csv(process.stdin, header=False, index=False)
                process.stdin.flush()
                cpu = _when_idle(process)
                variances = Tracker.load(Path(folder, "state")).filter.covariance.diagonal()
                days.append([cpu, process.memory_info().rss / 1e6, variances.max()])
        forecasts = pd.read_csv(Path(folder, "forecasts.csv"))
    table = pd.DataFrame(days, range(1, 31), ["CPU ms per sample", "MB", "largest variance"])
    table["CPU ms per sample"] = table["CPU ms per sample"].diff() * 1e3 / DAY
    table["median window RMSE"] = forecasts.rmse.groupby(forecasts.issued // 86400 + 1).median()
    print(table.rename_axis("day").round(3).to_string())


def _when_idle(process):
    """The process's CPU seconds, once it is waiting for more rows."""
    before, now = None, 0.0
    while now != before:
        time.sleep(0.5)
        before, now = now, sum(process.cpu_times()[:2])
    return now


if __name__ == "__main__":
    parts = {part.__name__: part for part in (accuracy, timing, month)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--figure", help="where to draw the measured unit's errors over time")
    arguments = parser.parse_args()
    for name in arguments.parts:
        parts[name](arguments)
