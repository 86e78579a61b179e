"""The informed prior: the directions in which the weights move from one unit to another."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from sekf_transfer.data import Array, Examples
from sekf_transfer.errors import InputError
from sekf_transfer.models.belief import Prior
from sekf_transfer.models.model import Model
from sekf_transfer.training.auto.likelihood import LEAST_VARIANCE
from sekf_transfer.training.auto.mode import GaussNewton
from sekf_transfer.training.auto.screening import screen

MOST_DIRECTIONS = 32
CLOSENESS = 100


def prior_from_units(model: Model, units: Sequence[Examples]) -> Prior:
    """The scatter of the weights around the model's, given each unit's data in physical units."""
    if not units:
        raise InputError("an informed prior needs the data of at least one unit")
    return _principal(_change(model, unit) / np.sqrt(len(units)) for unit in units)


def prior_from_simulator(
    model: Model,
    simulate: Callable[[dict[str, float]], Examples],
    ranges: Mapping[str, Sequence[float]],
) -> Prior:
    """The scatter of the weights when a simulator's parameters vary independently.

    Args:
        simulate: given {name: value} for the one parameter that differs from the source's, data
            in physical units that covers the source's operating range, best without noise.
        ranges: for each parameter, a low and a high value that an ordinary unit might have: about
            one standard deviation either side of the source's.
    """
    if not ranges or not all(len(values) for values in ranges.values()):
        raise InputError("an informed prior needs at least one parameter, and values for each")
    return _principal(
        _change(model, simulate({name: value})) / np.sqrt(len(values))
        for name, values in ranges.items()
        for value in values
    )


def _change(model: Model, unit: Examples) -> Array:
    """The change of the weights that explains most of how the unit differs from the model.

    Fitting noise-free data to the last digit would take long, curved paths through weight space,
    whose end points do not add up. So each value counts as having a noise variance of at least
    1/CLOSENESS of the difference's mean square.
    """
    plain = replace(model, prior=None, posterior=None)
    sample, _ = screen(plain, unit)
    difference = max(np.mean(sample.residuals(model.weights) ** 2), LEAST_VARIANCE)
    solver = GaussNewton(plain, sample, most_precision=CLOSENESS / difference).converge()
    return solver.weights.astype(np.float64) - model.weights


def _principal(changes: Iterable[Array]) -> Prior:
    axes, sizes, _ = np.linalg.svd(np.column_stack(list(changes)), full_matrices=False)
    return Prior((axes * sizes)[:, :MOST_DIRECTIONS].astype(np.float32))
