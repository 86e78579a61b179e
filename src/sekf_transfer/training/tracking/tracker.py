"""One sample at a time: score what was forecast, then learn."""

from collections import Counter
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np

from sekf_transfer.data import Array, Column, Scaling
from sekf_transfer.errors import InputError
from sekf_transfer.files import StrPath
from sekf_transfer.models import MLP, Model, Network, load_model
from sekf_transfer.models.file import pack, read_arrays, unpack, write_arrays
from sekf_transfer.training.tracking.filter import DriftFilter, Tuning
from sekf_transfer.training.tracking.screening import Screen, without_spikes

CHECKPOINT = ("checkpoint", 1)  # the file's kind and format version
# A value this many widths of the source's range outside of it is taken for a sensor's error code.
WILD_WIDTHS = 2.0
# Multiples of the usual squared error at which the unit may have changed, and a fault is likelier.
DOUBTFUL, INCREDIBLE = 4.0, 16.0


class Forecast(NamedTuple):
    """What the model of one horizon ago predicts for the inputs applied since. Physical units.

    Attributes:
        start: [n_states], the state then.
        inputs: [horizon, n_inputs].
        predicted, measured: [horizon, n_states]; NaN where nothing was measured.
    """

    start: Array
    inputs: Array
    predicted: Array
    measured: Array


class Step(NamedTuple):
    """What a sample led to: a forecast that it completed, and an update or why there was none."""

    forecast: Forecast | None = None
    updated: bool = False
    rejected: str | None = None


class Tracker:
    """Keeps a model of runs current, in constant memory and time per sample.

    Args:
        model: a Model, a result that holds one, a model file or a built-in name.
        tuning: the fields of `Tuning`.

    Attributes:
        source: the model that it started from.
        samples, updates: how many it has taken and made.
        rejections: how many updates it has rejected, by reason.
    """

    def __init__(self, model: Any, **tuning: Any) -> None:
        model = getattr(model, "model", model)
        self.source: Model = model if isinstance(model, Model) else load_model(model)
        model = self.source
        if isinstance(model.network, MLP):
            raise InputError("tracking needs a model of runs; this one maps inputs to outputs")
        self.tuning = Tuning(**tuning)
        self.every = self.tuning.every or max(1, model.horizon // 12)
        self.filter = DriftFilter(model.network, model.weights, self.tuning)
        self.samples, self.updates, self.rejections = 0, 0, Counter[str]()
        self._screen = Screen(len(model.states))
        self._run_length = 0
        # The latest window, oldest first, and the tracked weights as they were after each sample.
        self._states = np.full((model.horizon + 1, len(model.states)), np.nan)
        self._inputs = np.full((model.horizon + 1, len(model.inputs)), np.nan)
        self._history = np.tile(model.weights[self.filter.columns], (model.horizon + 1, 1))

    @property
    def model(self) -> Model:
        """The model as it is now. Later updates do not change it."""
        if not self.updates:
            return self.source
        entry = {
            "log": "a stream",
            "method": "tracking",
            "samples": self.samples,
            "updates": self.updates,
            "rejected": self.rejections.total(),
        }
        provenance = self.source.provenance
        provenance = {**provenance, "adaptations": [*provenance.get("adaptations", []), entry]}
        # The source's posterior describes other weights, and the filter's covariance is none.
        weights = self.filter.weights.copy()
        return replace(self.source, weights=weights, posterior=None, provenance=provenance)

    @property
    def has_started(self) -> bool:
        """Whether a whole window has arrived yet."""
        return bool(self.updates or self.rejections)

    def update(
        self, states: Any, inputs: Any = None, *, held: Any = None, restart: bool = False
    ) -> Step:
        """Take the sample that is one period after the last.

        Values are in physical units: sequences in the model's order, or mappings by name.

        Args:
            states: the measurements; NaN or None for one that is missing.
            inputs: as in a log's row: applied from now on, unless `model.inputs_act` is "before".
            held: what was applied since the last sample, whatever the rows say.
            restart: this sample does not follow on from the last.
        """
        model = self.source
        if inputs is None and held is None and model.inputs and self._run_length and not restart:
            raise InputError("give the inputs applied from now on, or those `held` until now")
        states, inputs = _vector(states, model.states), _vector(inputs, model.inputs)
        if held is not None:
            self._inputs[-1] = _vector(held, model.inputs)
        elif model.inputs_act == "before":
            self._inputs[-1] = inputs
        if restart:
            self._states[:], self._inputs[:], self._run_length = np.nan, np.nan, 0
        self._states[:-1], self._states[-1] = self._states[1:], states
        self._inputs[:-1], self._inputs[-1] = self._inputs[1:], inputs
        self.samples += 1
        self._run_length += 1

        step, slot = Step(), self.samples % len(self._history)
        if self._run_length > model.horizon:
            step = Step(self._completed_forecast(self._history[(slot + 1) % len(self._history)]))
            if (self._run_length - model.horizon - 1) % self.every == 0:
                rejected = self._learn()
                step = step._replace(updated=rejected is None, rejected=rejected)
                self.updates += step.updated
                self.rejections.update([rejected] if rejected else [])
        self._history[slot] = self.filter.weights[self.filter.columns]
        return step

    def forecast(self, plan: Any) -> Array:
        """States[N, n_states] at the next N samples, if plan[N, n_inputs] is applied from now on.

        If the latest sample lacks a credible state, it starts from the last one that had all.
        """
        if hasattr(plan, "keys"):
            plan = np.transpose(_by_name(plan, self.source.inputs))
        plan, n_inputs = np.asarray(plan, np.float64), len(self.source.inputs)
        if plan.ndim != 2 or plan.shape[1] != n_inputs or not np.isfinite(plan).all():
            raise InputError(f"a plan is finite and has the shape [steps, {n_inputs}]")
        credible = self._credible(self._states, self.source.state_scaling)
        complete = np.flatnonzero(np.isfinite(credible).all(axis=1))
        if not len(complete) or not np.isfinite(since := self._inputs[complete[-1] : -1]).all():
            raise InputError(
                "no recent sample has every state within range, so a forecast has no start"
            )
        inputs = np.concatenate([since, plan])
        return self.model.predict(self._states[None, complete[-1]], inputs[None])[0, len(since) :]

    def _completed_forecast(self, tracked_weights_then: Array) -> Forecast | None:
        start, inputs = self._states[0].copy(), self._inputs[:-1].copy()
        if not (np.isfinite(start).all() and np.isfinite(inputs).all()):
            return None
        then = replace(self.source, weights=self.source.weights.copy())
        then.weights[self.filter.columns] = tracked_weights_then
        predicted = then.predict(start[None], inputs[None])[0]
        return Forecast(start, inputs, predicted, self._states[1:].copy())

    def _learn(self) -> str | None:
        """Learn from the window that has just ended, or return the reason not to."""
        model = self.source
        self.filter.wait()
        states = without_spikes(self._credible(self._states, model.state_scaling))
        inputs = self._credible(self._inputs[:-1], model.input_scaling)
        if np.isnan(inputs).any():
            return "an input is missing or far out of range"
        complete = np.flatnonzero(np.isfinite(states).all(axis=1))
        if len(complete) < 2 or complete[0] > model.horizon // 2:
            return "too many measurements are missing or far out of range"
        first = complete[0]
        start, inputs, measured = states[first], inputs[first:], states[first + 1 :]
        predicted = model.network.predict(self.filter.weights, (start[None], inputs[None]))[0]
        if (stuck := self._screen.stuck(inputs, measured, predicted)).any():
            return f"{model.states[stuck.argmax()].name} seems stuck"
        surprise = self._screen.surprise(measured, predicted)
        if surprise.max() > DOUBTFUL:
            self.filter.doubt()
        if surprise.max() > INCREDIBLE:
            return f"{model.states[surprise.argmax()].name} is far from its forecast"
        return None if self.filter.learn(start, inputs, measured) else "the update is not finite"

    def _credible(self, values: Array, scaling: Scaling) -> Array:
        """Standardised, with NaN for wild values. A column that was constant has no range."""
        width = scaling.high - scaling.low
        bounded = (width > 0) & (not self.tuning.allow_outside_range)
        margin = np.where(bounded, WILD_WIDTHS * width, 1e12 * scaling.scale)
        inside = (scaling.low - margin <= values) & (values <= scaling.high + margin)
        return scaling.standardise(np.where(inside, values, np.nan))

    def _arrays(self) -> dict[str, Array]:
        return {
            "tracker.weights": self.filter.weights,
            "tracker.covariance": self.filter.covariance,
            "tracker.usual": self._screen.usual,
            "tracker.stuck_at": self._screen.stuck_at,
            "tracker.states": self._states,
            "tracker.inputs": self._inputs,
            "tracker.history": self._history,
        }

    def pack(self) -> tuple[dict[str, Array], dict[str, Any]]:
        """The whole state as named arrays and JSON values."""
        arrays, source = pack(replace(self.source, posterior=None) if self.updates else self.source)
        description = {
            "source": source,
            # Spelt out, so that a release with other defaults still resumes this one's work.
            "tuning": vars(self.tuning)
            | {"every": self.every, "subset": self.filter.columns.tolist()},
            "counts": [self.samples, self.updates, self._run_length],
            "rejections": self.rejections,
        }
        return arrays | self._arrays(), description

    @classmethod
    def unpack(
        cls, arrays: dict[str, Array], description: dict[str, Any], network: Network | None = None
    ) -> Self:
        """The inverse of `pack`."""
        tracker = cls(unpack(arrays, description["source"], network), **description["tuning"])
        for name, array in tracker._arrays().items():
            array[:] = arrays[name].reshape(array.shape)
        tracker.samples, tracker.updates, tracker._run_length = description["counts"]
        tracker.rejections.update(description["rejections"])
        return tracker

    def save(self, path: StrPath) -> None:
        """Atomically write a checkpoint, from which `load` goes on as if never stopped."""
        write_arrays(path, *CHECKPOINT, *self.pack())

    @classmethod
    def load(cls, path: StrPath, *, network: Network | None = None) -> Self:
        """Open a checkpoint of `save` or of the `track` command."""
        arrays, description = read_arrays(path, *CHECKPOINT)
        try:
            return cls.unpack(arrays, description, network)
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path}: cannot use this checkpoint: {error}") from error


def _by_name(values: Any, columns: tuple[Column, ...]) -> list[Any]:
    if missing := [column.name for column in columns if column.name not in values]:
        raise InputError(f"no value is named {', '.join(missing)}")
    return [values[column.name] for column in columns]


def _vector(values: Any, columns: tuple[Column, ...]) -> Array:
    """[len(columns)], with NaN for whatever is not a finite number."""
    if values is None:
        return np.full(len(columns), np.nan)
    cells = np.ravel(
        np.array(_by_name(values, columns) if hasattr(values, "keys") else values, object)
    )
    vector = np.array([_number(cell) for cell in cells])
    if vector.size != len(columns):
        names = ", ".join(column.name for column in columns)
        raise InputError(f"expected {len(columns)} values ({names}), not {vector.size}")
    return np.where(np.isfinite(vector), vector, np.nan)


def _number(cell: Any) -> float:
    """NaN for None, pandas' NA, and a historian's text such as "Bad"."""
    try:
        return float(cell)
    except (TypeError, ValueError):
        return np.nan
