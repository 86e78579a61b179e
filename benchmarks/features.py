"""Time each command at a usual size, at ten times that, and on a shape that nothing was tuned for.

Run as `python -m benchmarks.features` on Linux. The logs are emulated or simulated.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import sekf_transfer
from benchmarks.speed.measure import figure, print_table
from sekf_transfer.systems.excitation import RandomSteps
from sekf_transfer.systems.tclab import emulate
from sekf_transfer.training.warmup import compile_kernels

HOUR, DAY = 360, 8640  # TCLab samples
TCLAB_COLUMNS = "--states T1,T2 --inputs Q1,Q2"
ODD_SHAPE = "--states x1,x2,x3,x4,x5 --inputs u1,u2,u3 --hidden 50,50,50 --horizon 200"
# The kernel's own count of a child's peak memory would include this process's.
COMMAND = """
import atexit, pathlib, sys
from sekf_transfer.cli import main
status = pathlib.Path("/proc/self/status")
atexit.register(lambda: print(status.read_text().split("VmHWM:")[1].split()[0]))
sys.exit(main())
"""


class Case(NamedTuple):
    feature: str
    size: str
    arguments: str
    function: Callable[[], object] | None = None


def write_tclab(name: str, samples: int, seed: int) -> None:
    run = emulate(samples, np.random.default_rng(seed))
    rows = np.column_stack([run.time, run.states, run.inputs])
    pd.DataFrame(rows, columns=["time", "T1", "T2", "Q1", "Q2"]).to_csv(name, index=False)


def write_tanks(name: str, samples: int, seed: int, drain: float) -> None:
    """Five tanks in a row with three feeds, and noisy level sensors."""
    rng = np.random.default_rng(seed)
    feeds = RandomSteps(ranges=((0.2, 1.0),) * 3, hold=(20, 100))(samples, rng, 1.0)
    levels = np.ones((samples, 5))
    for k in range(samples - 1):
        outflow = drain * np.sqrt(levels[k])
        inflow = np.r_[0, 0.6 * outflow[:-1]]
        inflow[::2] += feeds[k]
        levels[k + 1] = levels[k] + 0.05 * (inflow - outflow)
    rows = np.column_stack([range(samples), rng.normal(levels, 0.01), feeds])
    names = ["time", "x1", "x2", "x3", "x4", "x5", "u1", "u2", "u3"]
    pd.DataFrame(rows, columns=names).to_csv(name, index=False, float_format="%.6g")


def write_logs() -> None:
    for seed, (name, samples) in enumerate(
        {"1h": HOUR, "10h": 10 * HOUR, "1d": DAY, "10d": 10 * DAY}.items()
    ):
        write_tclab(f"{name}.csv", samples, seed)
    write_tanks("tanks.csv", 3000, 0, drain=1.0)
    write_tanks("changed.csv", 600, 1, drain=0.9)


def cases() -> Iterator[Case]:
    """In an order in which each finds the models that it needs."""
    adapt, evaluate, predict = sekf_transfer.adapt, sekf_transfer.evaluate, sekf_transfer.predict
    yield Case("--help", "", "adapt --help")
    model = "1h.safetensors"
    yield Case(
        "adapt", "1h", f"adapt tclab 1h.csv --out {model}", partial(adapt, "tclab", "1h.csv")
    )
    yield Case("adapt", "10h", "adapt tclab 10h.csv --out x.safetensors")
    yield Case("adapt --report", "1h", "adapt tclab 1h.csv --out x.safetensors --report x.html")
    yield Case("adapt --method adam", "1h", "adapt tclab 1h.csv --out x.safetensors --method adam")
    for size in ("1h", "10h"):
        log = f"{size}.csv"
        yield Case(
            "predict", size, f"predict {model} {log} --out x.csv", partial(predict, model, log)
        )
    for size in ("1d", "10d"):
        log = f"{size}.csv"
        scored, full = partial(evaluate, model, log), partial(evaluate, model, log, horizon="full")
        yield Case("inspect", size, f"inspect {log}", partial(sekf_transfer.inspect, log))
        yield Case("evaluate", size, f"evaluate {model} {log}", scored)
        yield Case("evaluate --horizon full", size, f"evaluate {model} {log} --horizon full", full)
        yield Case("train", size, f"train {log} {TCLAB_COLUMNS} --out x.safetensors")
    yield Case("train", "odd, 3,000", f"train tanks.csv {ODD_SHAPE} --out tanks.safetensors")
    yield Case("adapt", "odd, 600", "adapt tanks.safetensors changed.csv --out odd.safetensors")
    odd = "odd.safetensors", "changed.csv"
    yield Case("evaluate", "odd, 600", f"evaluate {' '.join(odd)}", partial(evaluate, *odd))
    yield Case(
        "predict", "odd, 600", f"predict {' '.join(odd)} --out x.csv", partial(predict, *odd)
    )


def measure(case: Case) -> dict[str, str]:
    one_thread = {**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    cpu, wall = sum(os.times()[2:4]), time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", COMMAND, *case.arguments.split()],
        env=one_thread,
        capture_output=True,
        text=True,
    )
    cpu, wall = sum(os.times()[2:4]) - cpu, time.perf_counter() - wall
    if done.returncode:
        raise SystemExit(f"{case.arguments}: {done.stderr}")
    in_python = "–"
    if case.function:
        started = time.perf_counter()
        case.function()
        in_python = figure(time.perf_counter() - started)
    return {
        "Feature": f"`{case.feature}`",
        "Log": case.size,
        "Command, s": figure(wall),
        "CPU, s": figure(cpu),
        "Peak, MB": figure(int(done.stdout.split()[-1]) / 1024),
        "From Python, s": in_python,
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, chdir(Path(folder)):
        write_logs()
        compile_kernels()
        sekf_transfer.adapt("tclab", "1h.csv")  # Python's times are without its imports.
        print_table("Commands", map(measure, cases()))


if __name__ == "__main__":
    main()
