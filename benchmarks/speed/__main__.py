"""Print the speed tables as Markdown: all of them, or those named."""

import argparse
import os
import platform
from importlib.metadata import version

import llvmlite.binding

from benchmarks.speed.measure import figure, peak_flops, print_table

TABLES = ("authors", "jax", "startup")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=", ".join(TABLES))
    tables = parser.parse_args().tables or TABLES
    if not set(tables) <= set(TABLES):
        parser.error(f"the tables are {', '.join(TABLES)}")
    # No setting keeps all of JAX's thread pools to one thread, but one core does.
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

    peak = peak_flops()
    packages = ", ".join(f"{p} {version(p)}" for p in ("numpy", "numba", "torch", "jax", "sekf"))
    print(f"Python {platform.python_version()}, {packages}.")
    core = llvmlite.binding.get_host_cpu_name()
    print(f"One {core} core, which peaks at {figure(peak / 1e9)} GFLOP/s in float32.")
    if "authors" in tables:
        from benchmarks.speed.filter_steps import compare_with_authors

        print_table("One step of the filter, 10 % subset", compare_with_authors())
    if "jax" in tables:
        from benchmarks.speed.derivatives import compare_with_jax

        print_table("Gradients and Jacobians", compare_with_jax(peak))
    if "startup" in tables:
        from benchmarks.speed.startup import compare_with_torch_import

        print_table("Fixed cost of a trial job", compare_with_torch_import())


main()
