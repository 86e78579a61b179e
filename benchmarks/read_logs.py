"""Time `read_log` beside `pandas.read_csv` on synthetic logs at 1 s, resampled to 10 s.

Run as `python -m benchmarks.read_logs [ROWS...]`.
"""

import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from sekf_transfer.logs import read_log


def write_log(path: Path, rows: int) -> None:
    rng, k = np.random.default_rng(0), np.arange(rows)
    columns = {"t": (k + rng.normal(0, 0.005, rows)).round(2)}
    for n, hold in ((1, 97), (2, 61)):
        columns[f"T{n}"] = (40 + 10 * np.sin(k / hold) + rng.normal(0, 0.1, rows)).round(3)
        columns[f"Q{n}"] = k // hold * 37 % 101
    pyarrow.csv.write_csv(pa.table(columns), path)


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def main() -> None:
    print("rows, read_log (s), read_csv (s), peak allocation (MB)")
    for rows in [int(float(size)) for size in sys.argv[1:]] or [10**5, 10**6, 4 * 10**6]:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "log.csv")
            write_log(path, rows)
            read = partial(read_log, path, ["T1", "T2"], ["Q1", "Q2"], period=10)
            tracemalloc.start()
            read()
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            ours, theirs = cpu_seconds(read), cpu_seconds(partial(pd.read_csv, path))
        print(f"{rows}, {ours:.3g}, {theirs:.3g}, {peak / 1e6:.0f}")


if __name__ == "__main__":
    main()
