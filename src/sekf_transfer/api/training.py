"""Train a source model, and teach it how units differ."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Unpack

import numpy as np

from sekf_transfer.api import text
from sekf_transfer.api.evaluation import Evaluation, score
from sekf_transfer.api.holding_out import (
    fully_measured,
    split_measured,
    usable_horizon,
    usable_windows,
)
from sekf_transfer.api.plausibility import check_plausible
from sekf_transfer.api.reading import ModelLike, Progress, as_model, record, short_name, stage
from sekf_transfer.api.timing import align
from sekf_transfer.data import Column, Run, Scaling, Windows, thin
from sekf_transfer.errors import InputError
from sekf_transfer.files import StrPath
from sekf_transfer.logs import Log, LogOptions, LogSource, read_log
from sekf_transfer.logs.options import listed
from sekf_transfer.models import Model, NeuralODE, layers, natural_step
from sekf_transfer.models.model import InputTiming
from sekf_transfer.training.auto import prior_from_units
from sekf_transfer.training.search import search
from sekf_transfer.training.spaces import Search

MOST_WEIGHTS = 1_000_000
LONGEST_HORIZON = 2000
FEWEST_SAMPLES = 50

_TRAINING_FRACTION = 0.9
_VALIDATION_STEPS = 24_000
_STEPS_PER_BATCH = 960
DEFAULT_PLAN = Search(
    optimizer="adam",
    space={
        "learning_rate": {"low": 3e-3, "high": 3e-2, "log": True},
        "lr_patience": 8,
        "lr_factor": 0.5,
    },
    first={"learning_rate": 1e-2},
    configurations=4,
    max_epochs=300,
    batches_per_epoch=200,
    patience=30,
)


@dataclass(frozen=True, eq=False)
class Source:
    """A newly trained model.

    Attributes:
        validation: its scores on the last tenth of the data, which chose among the weights but
            was not fitted.
        notes: what was resampled or left out, and other things that the user should know.
    """

    model: Model
    validation: Evaluation
    notes: list[str]

    def save(self, path: StrPath) -> None:
        """Write the model."""
        self.model.save(path)

    def plot(self, path: StrPath) -> None:
        """Draw the forecasts of the validation data, as PNG, PDF or SVG."""
        self.validation.plot(path)

    def to_json(self) -> dict[str, Any]:
        return {
            "samples": self.model.provenance["training"]["samples"],
            "weights": self.model.network.n_weights,
            "validation": self.validation.to_json(),
            "notes": self.notes,
        }

    def __str__(self) -> str:
        training = self.model.provenance["training"]
        return (
            f"Trained {self.model.network.n_weights:,} weights on {training['log']}: "
            f"{training['samples']:,} samples.\nChecked on {self.validation}"
        )


def train(
    log: LogSource,
    states: Sequence[str | Column],
    inputs: Sequence[str | Column] = (),
    *,
    horizon: int = 60,
    hidden: Sequence[int] = (32, 32),
    several_units: bool = False,
    seed: int = 0,
    plan: Search | None = None,
    inputs_act: InputTiming | None = None,
    progress: Progress | None = None,
    **options: Unpack[LogOptions],
) -> Source:
    """Fit a neural ODE to a simulation or a long history.

    Args:
        states, inputs: the columns to forecast, and those that drive them.
        horizon: the steps ahead that the model is fitted to forecast.
        hidden: the widths of the hidden layers.
        several_units: `log` is a list with one entry per unit; store their differences as the
            model's prior.
        plan: the optimizer and the search for its settings, in place of `DEFAULT_PLAN`.
        inputs_act: "after" or "before" their row's states were measured; by default, as the log
            shows. The model remembers it.
        options: as for `read_log`.
    """
    _check_request(states, inputs, horizon, hidden)
    whole, timing = align(read_log(log, states, inputs, **options), inputs_act, "after")
    if (measured := len(fully_measured(whole.runs))) < FEWEST_SAMPLES:
        raise InputError(
            f"{whole.name}: has {text.plural(measured, 'fully measured sample')}, and training "
            f"needs {FEWEST_SAMPLES}; for a short log, `adapt` a model that exists"
        )
    units = _read_units(log, whole, inputs_act, timing, options) if several_units else [whole]
    parts = [split_measured(unit.runs, _TRAINING_FRACTION) for unit in units]
    fitted, held_out = ([run for part in parts for run in part[side]] for side in (0, 1))

    rng = np.random.default_rng(seed)
    model = _untrained(whole, usable_horizon(fitted, horizon), hidden, rng)
    model, settings = _fit(
        model, fitted, held_out, plan or DEFAULT_PLAN, rng, stage(progress, 0, 0.95)
    )
    name = f"the last tenth of {short_name(whole)}"
    steps = usable_horizon(held_out, model.horizon)
    validation = score(model, held_out, steps, name=name, progress=stage(progress, 0.95, 1))
    entry = record(whole, seed=seed, settings=settings, validation_rmse=validation.rmse)
    model = replace(model, provenance={"training": entry}, inputs_act=timing)
    if several_units:
        model = _with_prior(model, units)
    return Source(model, validation, [*whole.notes, *_cautions(model, validation, horizon)])


def add_prior(
    model: ModelLike,
    units: Sequence[LogSource],
    *,
    allow_outside_range: bool = False,
    inputs_act: InputTiming | None = None,
    notify: Callable[[str], None] = lambda note: None,
    **options: Unpack[LogOptions],
) -> Model:
    """The same model with a prior that says how these units differ, for `adapt` to use.

    Args:
        units: one log for each of at least two units.
        notify: called with each of the reader's notes.
    """
    model = as_model(model)
    if model.posterior is not None:
        raise InputError("this model is already adapted to one unit; give the prior to its source")
    logs = _read_units(units, model, inputs_act, model.inputs_act, options)
    for log in logs:
        ranges = check_plausible(model, log, allow_outside_range=allow_outside_range)
        for note in (*log.notes, *ranges):
            notify(note)
    return _with_prior(model, logs)


def _read_units(
    units: Any,
    like: Model | Log,
    given: InputTiming | None,
    usual: InputTiming,
    options: LogOptions,
) -> list[Log]:
    if not isinstance(units, list | tuple) or len(units) < 2:
        raise InputError("to learn how units differ, give one log for each of at least two units")
    return [align(read_log(unit, model=like, **options), given, usual)[0] for unit in units]


def _with_prior(model: Model, units: Sequence[Log]) -> Model:
    examples = [usable_windows(unit.runs, model.horizon) for unit in units]
    provenance = {**model.provenance, "prior": {"units": [short_name(unit) for unit in units]}}
    return replace(model, prior=prior_from_units(model, examples), provenance=provenance)


def _check_request(
    states: Sequence[Any], inputs: Sequence[Any], horizon: int, hidden: Sequence[int]
) -> None:
    n_states, n_inputs = len(listed(states)), len(listed(inputs))
    if not n_states:
        raise InputError("name at least one state, as in --states T1,T2")
    if not (isinstance(horizon, Integral) and 1 <= horizon <= LONGEST_HORIZON):
        raise InputError(
            f"the horizon must be 1 to {LONGEST_HORIZON:,} steps, not {horizon!r}; "
            "to look further ahead, resample with a longer --period"
        )
    n_weights = NeuralODE(n_states, n_inputs, hidden).n_weights
    if n_weights > MOST_WEIGHTS:
        raise InputError(
            f"these layers have {n_weights:,} weights, and the limit is {MOST_WEIGHTS:,}; "
            "choose a smaller --hidden"
        )


def _untrained(log: Log, horizon: int, hidden: Sequence[int], rng: np.random.Generator) -> Model:
    windows = Windows(log.runs, 1)
    state_scaling, input_scaling = Scaling.fit(windows.states), Scaling.fit(windows.inputs)
    dt = natural_step(windows.standardised(state_scaling, input_scaling))
    network = NeuralODE(len(log.states), len(log.inputs), hidden, dt)
    weights = network.initial_weights(rng)
    # An input that never moves gets no gradient, and would keep its random effect for good.
    first_layer, _ = layers(network.widths, weights)[0]
    first_layer[:, len(log.states) :][:, input_scaling.low == input_scaling.high] = 0
    return Model(
        network, weights, log.states, log.inputs, state_scaling, input_scaling, log.period, horizon
    )


def _fit(
    model: Model,
    fitted: Sequence[Run],
    held_out: Sequence[Run],
    plan: Search,
    rng: np.random.Generator,
    progress: Progress,
) -> tuple[Model, dict[str, Any]]:
    train, validation = (
        model.standardise(usable_windows(runs, model.horizon)) for runs in (fitted, held_out)
    )
    validation = thin(validation, _VALIDATION_STEPS // max(validation.horizon, 1))
    # The same number of steps in a batch, so that a long horizon does not multiply the time.
    batch_size = int(np.clip(_STEPS_PER_BATCH // train.horizon, 4, 64))
    plan = replace(plan, space={"batch_size": batch_size, **plan.space})
    result = search(
        model.network, model.weights, train, validation, plan, rng=rng, progress=progress
    )
    if result.weights is None:
        raise InputError(f"training failed ({result.status}); try a shorter --horizon")
    return replace(model, weights=result.weights), {**result.configuration, "steps": result.steps}


def _cautions(model: Model, validation: Evaluation, horizon: int) -> list[str]:
    constant = model.input_scaling.low == model.input_scaling.high
    notes = [
        f"{column.name} never changes, so the model ignores it"
        for column, unmoved in zip(model.inputs, constant, strict=True)
        if unmoved
    ]
    if model.horizon < horizon:
        notes.append(f"the runs are short, so the horizon is {text.plural(model.horizon, 'step')}")
    if not validation.beats(validation.persistence_rmse_by_state):
        notes.append(
            "the model does no better than persistence on the last tenth; "
            "an input or a state may be missing, or the log too short"
        )
    return notes
