"""Tell a fault from a change in the unit. Everything here is in standardised units."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sekf_transfer.data import Array
from sekf_transfer.training.tracking.filter import ORDINARY_ERROR, mean_squares

# A spike is this far from the median of its neighbourhood, plus so many ordinary steps.
SPIKE_REACH, SPIKE_FLOOR, SPIKE_STEPS = 2, 0.1, 5.0
# A stuck sensor repeats one value this often, while the forecast moves by this much.
STUCK_SAMPLES, STUCK_MOVEMENT = 10, 0.25
# That forecast must move by this many usual errors too, or else an input by this much.
STUCK_ERRORS, STUCK_INPUT_STEP = 3.0, 1.0
# The usual squared error moves by this factor per window.
HABITUATION = 1.05


def without_spikes(states: Array) -> Array:
    """states[T, n_states] with NaN for excursions of up to `SPIKE_REACH` samples."""
    mirrored = np.pad(states, ((SPIKE_REACH, SPIKE_REACH), (0, 0)), "reflect")
    median = _quantile(sliding_window_view(mirrored, 2 * SPIKE_REACH + 1, axis=0), 0.5)
    ordinary_step = _quantile(np.abs(np.diff(states, axis=0)).T, 0.75)
    spike = np.abs(states - median) > SPIKE_FLOOR + SPIKE_STEPS * ordinary_step
    return np.where(spike, np.nan, states)


def _quantile(values: Array, fraction: float) -> Array:
    """Along the last axis and ignoring NaN, many times faster than `np.nanquantile`."""
    last = np.maximum(np.isfinite(values).sum(axis=-1, keepdims=True) - 1, 0)
    return np.take_along_axis(np.sort(values), (fraction * last).astype(np.intp), -1)[..., 0]


def _rests(values: Array) -> list[slice]:
    """Where one value is repeated `STUCK_SAMPLES` times or more."""
    edges = np.flatnonzero(np.r_[True, values[1:] != values[:-1], True])
    return [slice(*edges[at : at + 2]) for at in np.flatnonzero(np.diff(edges) >= STUCK_SAMPLES)]


class Screen:
    """What earlier windows say about the next one.

    Attributes:
        usual: [n_states], a running median of the windows' mean squared errors.
        stuck_at: [n_states], the value that a sensor was found stuck at, or NaN.
    """

    def __init__(self, n_states: int) -> None:
        self.usual = np.ones(n_states)  # a model new to its unit may be far off
        self.stuck_at = np.full(n_states, np.nan)

    def stuck(self, inputs: Array, measured: Array, predicted: Array) -> Array:
        """[n_states] bool, for a window of inputs[N, n_inputs] and states[N, n_states].

        A reading may rest because the unit does, whatever a poor model says. So a sensor is
        convicted only by a forecast that is usually right or that follows a step in an input.
        It stays convicted while its value reaches into the window from either end.
        """
        for state, known in enumerate(np.isfinite(measured).T):
            values, forecast = measured[known, state], predicted[known, state]
            if self.stuck_at[state] in (values[0], values[-1]):
                continue
            self.stuck_at[state] = np.nan
            for rest in _rests(values):
                movement = np.ptp(forecast[rest])
                trusted = movement > STUCK_ERRORS * np.sqrt(self.usual[state])
                pushed = (np.ptp(inputs[known][rest], axis=0) > STUCK_INPUT_STEP).any()
                if movement > STUCK_MOVEMENT and (trusted or pushed):
                    self.stuck_at[state] = values[rest.start]
        return np.isfinite(self.stuck_at)

    def surprise(self, measured: Array, predicted: Array) -> Array:
        """[n_states], the squared error over the usual one. What lasts becomes usual."""
        errors = mean_squares(measured - predicted, np.isfinite(measured))
        surprise = errors / self.usual
        self.usual *= np.where(errors < self.usual, 1 / HABITUATION, HABITUATION)
        np.clip(self.usual, ORDINARY_ERROR, 1e6, out=self.usual)
        return surprise
