"""What an engineer tries first: fit the simulator's physical parameters by least squares."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.optimize import least_squares

from sekf_transfer.data import Array, Batch, Examples, Windows, batches, thin
from sekf_transfer.errors import InputError
from sekf_transfer.systems.simulator import Simulator

# Windows that start a few samples apart say nearly the same, and each costs a simulation.
WINDOWS_PER_HORIZON, LEAST_WINDOWS = 4, 30
TOLERANCE = 1e-4  # the relative fall in the squared error at which a fit has converged


def refit(
    simulator: Simulator, examples: Examples, ranges: Mapping[str, Sequence[float]], scale: Array
) -> dict[str, float]:
    """The parameters that minimise Σ ((predicted - measured) / scale)², from the simulator's own.

    Args:
        examples: in physical units. Each prediction starts from a measured state, as a network's.
        ranges: the parameters to fit. Each may leave its range by half of the range's width, but
            stays positive if the range is.
        scale: [n_states], each state's spread.
    """
    if isinstance(examples, Windows) and len(examples):
        enough = WINDOWS_PER_HORIZON * len(examples) // examples.horizon
        examples = thin(examples, max(enough, LEAST_WINDOWS))
    batch = examples.batch(np.arange(len(examples)))
    if not batch.importance.any():
        raise InputError("there is no measurement to fit")
    nominal = np.array([simulator.parameters[name] for name in ranges])
    low, high = np.array(list(ranges.values()), float).T
    width = high - low

    def parameters(shift: Array) -> dict[str, float]:
        return dict(zip(ranges, (nominal + shift * width).tolist(), strict=True))

    def residuals(shift: Array) -> Array:
        errors = _errors(simulator.changed(**parameters(shift)), batch) / scale
        return errors[batch.importance > 0]

    start = np.zeros(len(nominal))
    if not np.isfinite(residuals(start)).all():
        raise InputError("the simulator's predictions for this data are not finite")
    floor = np.maximum(low - width / 2, np.where(low > 0, 0, -np.inf))
    lowest, highest = (np.array([floor, high + width / 2]) - nominal) / width
    bounds = np.minimum(lowest, start), np.maximum(highest, start)
    return parameters(least_squares(residuals, start, bounds=bounds, ftol=TOLERANCE).x)


def simulator_mse(simulator: Simulator, examples: Examples) -> float:
    """The mean squared error over every measured value, in physical units."""
    squares = total = 0.0
    for batch in batches(examples, 16_384):
        errors = _errors(simulator, batch)[batch.importance > 0]
        squares, total = squares + float(errors @ errors), total + len(errors)
    return squares / total if total else np.nan


def _errors(simulator: Simulator, batch: Batch) -> Array:
    with np.errstate(all="ignore"):  # The solver steps back from parameters that diverge.
        return simulator.predict(*batch.inputs) - batch.targets
