"""Gradients and whole Jacobians: the compiled kernels against the fastest formulation in JAX."""

from collections.abc import Callable, Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from benchmarks.speed.jax_networks import mlp_formulations, ode_formulations
from benchmarks.speed.measure import against, fastest, figure, require_agreement
from benchmarks.speed.problems import ODD_MLP, ODD_ODE, SPRING, TCLAB, Problem
from sekf_transfer.data import Array, Batch
from sekf_transfer.models import layers
from sekf_transfer.models.loss import batch_loss

# Network, batch sizes, and the target for JAX's time over ours.
CELLS = [
    (TCLAB, (1, 4, 32), 2),
    (SPRING, (1, 8, 64), 2),
    (ODD_ODE, (3,), None),
    (ODD_MLP, (37,), None),
]
# Reverse mode through a whole window is quadratic in the horizon. One cell shows that it loses.
MOST_ROWS_IN_REVERSE = 120


def compare_with_jax(peak: float) -> Iterator[dict[str, str]]:
    for problem, sizes, target in CELLS:
        for work in ("gradient", "Jacobian"):
            for size in sizes:
                seconds, difference = _time_cell(problem, work, size)
                ours = seconds.pop("ours")
                best = min(seconds, key=seconds.__getitem__)
                yield {
                    "Work": f"{problem.name} {work}",
                    "Batch": str(size),
                    "Ours, µs": figure(ours * 1e6),
                    "JAX, µs": figure(seconds[best] * 1e6),
                    "JAX's best": f"`{best}`",
                    "Speed-up": f"{figure(seconds[best] / ours)}×",
                    "Target": against(seconds[best] / ours, target),
                    "Share of peak": f"{size * problem.operations(work) / ours / peak:.0%}",
                    "Difference": f"{difference:.0e}",
                }


def _time_cell(problem: Problem, work: str, size: int) -> tuple[dict[str, float], float]:
    """Seconds by implementation, and the largest difference between a JAX result and ours."""
    weights, batch = problem.draw(size)

    def ours() -> Array:
        linear = problem.network.linearize(weights, batch.inputs)
        if work == "gradient":
            return linear.pullback(batch_loss(linear.outputs, batch)[1])
        return linear.jacobian()

    rows = 1 if work == "gradient" else batch.targets.size
    peers = dict(_jitted(problem, work, weights, batch, rows))
    difference = max(
        require_agreement(f"{problem.name} {work}, {name}", ours(), _as_matrix(call(), rows, np))
        for name, call in peers.items()
    )
    return fastest({"ours": ours, **peers}), difference


def _jitted(
    problem: Problem, work: str, weights: Array, batch: Batch, rows: int
) -> Iterator[tuple[str, Callable[[], Any]]]:
    """Each formulation, ready to call. JAX is spared all copying to and from NumPy."""
    widths = problem.network.widths

    def bind(function: Callable[..., Any], parameters: Any) -> Callable[[], Any]:
        compiled = jax.jit(function)
        arguments = jax.device_put((parameters, batch.inputs, batch.targets))
        return lambda: jax.block_until_ready(compiled(*arguments))

    def flat(function: Callable[..., Any]) -> Callable[..., Any]:
        return lambda w, *data: _as_matrix(function(layers(widths, w), *data), rows, jnp)

    if problem.horizon:
        for name, function in ode_formulations(work, problem.network.dt).items():
            if name != "vmap(jacrev)" or rows <= MOST_ROWS_IN_REVERSE:
                yield name, bind(function, layers(widths, weights))
    else:
        # Passing one array in and out, not a tree of them, matters at a few microseconds a call.
        for name, function in mlp_formulations(work).items():
            yield name, bind(function, layers(widths, weights))
            yield f"{name}, flat", bind(flat(function), weights)


def _as_matrix(tree: Any, rows: int, xp: Any) -> Any:
    return xp.concatenate([xp.reshape(leaf, (rows, -1)) for leaf in jax.tree.leaves(tree)], axis=1)
