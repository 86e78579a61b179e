"""One step of `nn.SEKF` against one of the authors' package, on copies of the same module."""

import copy
import itertools
from collections.abc import Callable, Iterator

import sekf.optimizers
import torch
from torch import Tensor, nn

from benchmarks.speed.measure import against, fastest, figure, require_agreement
from benchmarks.speed.problems import ODD_MLP, ODD_ODE, SPRING, TCLAB, Problem
from sekf_transfer.nn import MLP, SEKF, ModuleNetwork, NeuralODE

SUBSET, P0, Q, R = 0.1, 1e-2, 1e-6, 1e-2
# Both solve an ill-conditioned system in float32, of up to 1,000 outputs.
TOLERANCE = 1e-2
BATCHES = 64


def _sequential() -> nn.Module:
    layers = nn.Linear(2, 32), nn.Sigmoid(), nn.Linear(32, 32), nn.Sigmoid(), nn.Linear(32, 20)
    return nn.Sequential(*layers)


# Name, module, data, batch size, and the target for the authors' time over ours.
CELLS = [
    ("MLP", MLP(2, 20), SPRING, 2, 100),
    ("ODE", NeuralODE(2, 2, dt=TCLAB.network.dt), TCLAB, 1, 200),
    ("own `nn.Sequential`", _sequential(), SPRING, 2, 10),
    ("odd MLP", MLP(7, 13, (50, 50, 50)), ODD_MLP, 3, None),
    ("odd ODE", NeuralODE(5, 3, (50, 50, 50), ODD_ODE.network.dt), ODD_ODE, 1, None),
]


def compare_with_authors() -> Iterator[dict[str, str]]:
    for name, module, problem, size, target in CELLS:
        seconds, difference = _time_cell(name, module, problem, size)
        ratio = seconds["authors"] / seconds["ours"]
        yield {
            "Module": name,
            "Batch": str(size),
            "Ours, µs": figure(seconds["ours"] * 1e6),
            "Authors', µs": figure(seconds["authors"] * 1e6),
            "Speed-up": f"{figure(ratio)}×",
            "Target": against(ratio, target),
            "Difference": f"{difference:.0e}",
        }


def _time_cell(
    name: str, module: nn.Module, problem: Problem, size: int
) -> tuple[dict[str, float], float]:
    """Seconds by implementation, and the difference between their first changes of the weights.

    The filters are the same for one step. After it they treat a change of subset differently.
    """
    start, data = problem.draw(size * BATCHES)
    inputs = zip(*(torch.tensor(values).split(size) for values in data.inputs), strict=True)
    batches = list(zip(inputs, torch.tensor(data.targets).split(size), strict=True))
    ModuleNetwork(module).write_weights(start)
    ours, theirs = copy.deepcopy(module), copy.deepcopy(module)
    # As many weights as lie above the authors' quantile, which rounds its own way.
    count = len(start) - 1 - int((1 - SUBSET) * (len(start) - 1))
    optimizer = SEKF(ours, subset=count, p0=P0, q=Q, r=R)
    steps = {"ours": optimizer.step, "authors": _authors_step(theirs)}
    calls = {key: _cycling(step, batches) for key, step in steps.items()}
    for call in calls.values():
        call()
    changes = (ModuleNetwork(changed).read_weights() - start for changed in (ours, theirs))
    difference = require_agreement(name, *changes, tolerance=TOLERANCE)
    seconds = fastest(calls)
    if optimizer.refused_steps:
        raise SystemExit(f"{name}: a refused step does less work, so the timing does not count")
    return seconds, difference


def _authors_step(module: nn.Module) -> Callable[[tuple[Tensor, ...], Tensor], None]:
    """Their `lr` is 1 / R, and their subset is what lies above a quantile of the gradient."""
    optimizer = sekf.optimizers.SEKF(
        module.parameters(), lr=1 / R, q=Q, p0=P0, mask_fn_quantile_thresh=1 - SUBSET
    )

    def step(inputs: tuple[Tensor, ...], target: Tensor) -> None:
        optimizer.zero_grad()
        optimizer.easy_step(module, inputs, target, nn.functional.mse_loss)

    return step


def _cycling(step: Callable[..., object], batches: list[tuple]) -> Callable[[], object]:
    """A different batch on each call, so that the subset keeps changing as it does in use."""
    stream = itertools.cycle(batches)
    return lambda: step(*next(stream))
