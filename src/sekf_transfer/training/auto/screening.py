"""Look a log over before fitting it: sensor spikes, and inputs that never moved."""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sekf_transfer.data import Array, Examples, Run, Windows
from sekf_transfer.errors import InputError
from sekf_transfer.models.model import Model
from sekf_transfer.training.auto.sample import Sample

LONGEST_SPIKE = 3  # samples
SPIKE_HEIGHT = 8  # in ordinary changes between samples
LEAST_EXCITATION = 0.05  # of the input's spread in the source's data

_NOTHING_TO_FIT = "nothing to fit: the data needs a fully measured state and a measurement after it"


def screen(model: Model, examples: Examples) -> tuple[Sample, list[str]]:
    """The sample to fit, from examples in physical units, and notes on what was found in them."""
    if not len(examples):
        raise InputError(_NOTHING_TO_FIT)
    notes, inputs = [], examples.inputs
    if isinstance(examples, Windows):
        logged = covered_runs(examples)
        inputs = np.concatenate([run.inputs[:-1] for run in logged])
        cleaned = [without_spikes(model, run) for run in logged]
        examples = windows_to_the_end(cleaned, examples.horizon)
        spikes = _missing(cleaned) - _missing(logged)
        notes += [
            f"{state.name}: ignored {count} of its readings as sensor spikes"
            for state, count in zip(model.states, spikes, strict=True)
            if count
        ]
    notes += [
        f"{name} was never excited: it hardly varies in this data, so its effect is not measured"
        for name in unexcited_inputs(model, inputs)
    ]
    if len(examples):
        sample = Sample(model.network, model.standardise(examples), len(model.states))
        if len(sample):
            if not np.isfinite(sample.residuals(model.weights)).all():
                raise InputError("the model's predictions for this data are not finite")
            return sample, notes
    raise InputError(_NOTHING_TO_FIT)


def covered_runs(windows: Windows) -> list[Run]:
    """The unbroken stretches of samples that the windows cover."""
    order = np.argsort(windows.starts)
    starts = windows.starts[order]
    ends = np.maximum.accumulate(starts + windows.lengths[order])
    breaks = np.flatnonzero(starts[1:] > ends[:-1])
    whole = Run(windows.time, windows.states, windows.inputs)
    firsts, lasts = starts[np.r_[0, breaks + 1]], ends[np.r_[breaks, -1]]
    return [whole[first : last + 1] for first, last in zip(firsts, lasts, strict=True)]


def windows_to_the_end(runs: list[Run], horizon: int) -> Windows:
    """A window from every measured state, cut short where its run ends.

    A log little longer than the horizon has few full windows, and all start at its beginning.
    """
    windows = Windows(runs, 1)
    ends = np.cumsum([len(run) for run in runs]) - 1
    remaining = ends[np.searchsorted(ends, windows.starts)] - windows.starts
    windows.lengths = np.minimum(remaining, horizon)
    windows.horizon = int(windows.lengths.max(initial=0))
    return windows


def without_spikes(model: Model, run: Run) -> Run:
    """The run with NaN for each reading that neither its neighbours nor the inputs explain.

    A robust loss alone would not do: a spike is also the start of a window, and spoils all of it.
    """
    level = np.tile(model.state_scaling.mean, (len(run), 1))
    limit = np.full(run.states.shape, np.inf)
    for column, readings in enumerate(run.states.T):
        measured = np.flatnonzero(np.isfinite(readings))
        if len(measured) > 2 * LONGEST_SPIKE:
            median = _running_median(readings[measured], LONGEST_SPIKE)
            level[:, column] = np.interp(np.arange(len(run)), measured, median)
            limit[measured, column] = SPIKE_HEIGHT * _ordinary_change(readings[measured])
    sample, state = np.nonzero(np.abs(run.states - level) > limit)
    if not len(sample):
        return run
    # Forecast each suspect from before the longest spike that it could be part of.
    start = np.maximum(sample - LONGEST_SPIKE, 0)
    forecasts = model.predict(level[start], run.inputs[start[:, None] + np.arange(LONGEST_SPIKE)])
    expected = forecasts[np.arange(len(sample)), np.maximum(sample - start - 1, 0), state]
    reading = run.states[sample, state]
    is_spike = np.abs(reading - expected) > np.abs(reading - level[sample, state]) / 2
    states = run.states.copy()
    states[sample[is_spike], state[is_spike]] = np.nan
    return replace(run, states=states)


def unexcited_inputs(model: Model, inputs: Array) -> list[str]:
    """The names of those among inputs[samples, n_inputs] that stayed all but constant."""
    spread = np.ptp(inputs, axis=0) / model.input_scaling.scale
    varied_in_source = model.input_scaling.high > model.input_scaling.low
    still = np.flatnonzero((spread < LEAST_EXCITATION) & varied_in_source)
    return [model.inputs[index].name for index in still]


def _missing(runs: list[Run]) -> Array:
    return np.sum([np.isnan(run.states).sum(axis=0) for run in runs], axis=0)


def _running_median(values: Array, reach: int) -> Array:
    padded = np.pad(values, reach, mode="reflect")
    return np.median(sliding_window_view(padded, 2 * reach + 1), axis=1)


def _ordinary_change(readings: Array) -> Array:
    """The size of the changes around each reading, at least that of the run's typical change."""
    changes = np.abs(np.diff(readings, append=readings[-2]))
    # A coarse sensor mostly repeats itself; its typical change is one step of its resolution.
    typical = np.median(changes[changes > 0]) if changes.any() else np.inf
    return np.maximum(_running_median(changes, 2 * LONGEST_SPIKE), typical)
