"""95 % intervals for the measurements that a model with a posterior predicts."""

from collections.abc import Iterator

import numpy as np

from sekf_transfer.data import Array
from sekf_transfer.errors import InputError
from sekf_transfer.models.belief import Errors, Posterior
from sekf_transfer.models.model import Model
from sekf_transfer.models.network import Network

JACOBIAN_ENTRIES = 2**20  # formed at once, so that memory grows with neither batch nor horizon
NUDGE = 0.01  # standardised units: small beside a network's curvature, large beside float32's error


def half_widths(model: Model, *arguments: Array) -> Array:
    """The 95 % interval of a measurement is `model.predict(*arguments)` ± this, in physical units.

    Its variance adds up the weights' posterior, the sensor's noise, the same noise in the starting
    state carried forward, and the model's own misfit, which grows with the horizon.
    """
    from scipy.special import stdtrit

    if model.posterior is None:
        raise InputError("this model carries no uncertainty; adapt it with the method auto")
    scaled = model.standardise_arguments(*arguments)
    of_batch = _variances_of_runs if len(scaled) == 2 else _variances_of_pairs
    steps = scaled[1].shape[1] if len(scaled) == 2 else 1
    size = max(_steps_at_once(model) // max(steps, 1), 1)
    variances = [
        of_batch(model, model.posterior, *(values[first : first + size] for values in scaled))
        for first in range(0, len(scaled[0]), size)
    ]
    quantile = stdtrit(max(model.posterior.errors.degrees_of_freedom, 2), 0.975)
    return quantile * np.sqrt(np.concatenate(variances)) * model.state_scaling.scale


def start_sensitivity(network: Network, weights: Array, x0: Array, u: Array) -> Array:
    """∂x[B, N, n_states]/∂x0, [B, N, n_states, n_states], by central differences."""
    nudges = NUDGE * np.eye(x0.shape[1], dtype=x0.dtype)
    differences = [
        network.predict(weights, (x0 + nudge, u)) - network.predict(weights, (x0 - nudge, u))
        for nudge in nudges
    ]
    return np.stack(differences, axis=-1, dtype=np.float64) / (2 * NUDGE)


def _steps_at_once(model: Model) -> int:
    return max(JACOBIAN_ENTRIES // (len(model.states) * len(model.weights)), 1)


def _variances_of_pairs(model: Model, posterior: Posterior, x: Array) -> Array:
    linear = model.network.linearize(model.weights, (x,))
    of_weights = posterior.covariance.of_outputs(linear.jacobian()).reshape(linear.outputs.shape)
    return of_weights + posterior.errors.misfit


def _variances_of_runs(model: Model, posterior: Posterior, x0: Array, u: Array) -> Array:
    noise = posterior.errors.noise
    variances, memory = np.empty((2, *u.shape[:2], len(noise)))
    for steps, by_weights, by_start in _sensitivities(model, x0, u):
        variances[:, steps] = posterior.covariance.of_outputs(by_weights) + by_start**2 @ noise
        memory[:, steps] = (by_start**2).sum(axis=-1)
    changes = np.diff(model.network.predict(model.weights, (x0, u)), axis=1, prepend=x0[:, None])
    misfit = _misfit(posterior.errors, memory) * _liveliness(posterior.errors, changes)
    return variances + noise + misfit


def _sensitivities(model: Model, x0: Array, u: Array) -> Iterator[tuple[slice, Array, Array]]:
    """∂x/∂w[B, n, n_states, n_weights] and ∂x/∂x0[B, n, n_states, n_states], n steps at a time.

    Each stretch starts where the last one ended, and inherits its sensitivities by the chain rule.
    """
    length = _steps_at_once(model)
    last: tuple[Array, Array] | None = None
    for first in range(0, u.shape[1], length):
        steps = slice(first, first + length)
        inputs = np.ascontiguousarray(u[:, steps])
        linear = model.network.linearize(model.weights, (x0, inputs))
        by_weights = linear.jacobian().reshape(*linear.outputs.shape, -1).astype(np.float64)
        by_start = start_sensitivity(model.network, model.weights, x0, inputs)
        if last:
            by_weights += by_start @ last[0]
            by_start = by_start @ last[1]
        yield steps, by_weights, by_start
        x0, last = linear.outputs[:, -1].copy(), (by_weights[:, -1:], by_start[:, -1:])


def _misfit(errors: Errors, memory: Array) -> Array:
    """The model's own error variance[B, N, n_states], given |∂x/∂x0|² of the same shape.

    Up to the horizon of the fit it was measured. Later, errors pile up for as long as the system
    remembers its start: the variance levels off if it forgets, and grows if it integrates.
    """
    known = min(len(errors.misfit), memory.shape[1])
    piled = 1 + memory.cumsum(axis=1)
    measured = errors.misfit[np.minimum(np.arange(memory.shape[1]), known - 1)]
    return measured * np.maximum(piled / piled[:, known - 1 : known], 1)


def _liveliness(errors: Errors, changes: Array) -> Array:
    """How many times more the states have moved, by each step, than where the misfit was measured.

    Dynamics that the model lacks err in proportion to the movement, so a calm log understates them.
    """
    activity = np.square(changes).cumsum(axis=1) / np.arange(1, changes.shape[1] + 1)[:, None]
    return np.maximum(activity / np.maximum(errors.activity, errors.misfit[0]), 1)
