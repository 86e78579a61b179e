"""Simulate a model from a starting state under planned inputs."""

from collections.abc import Mapping
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd

from sekf_transfer.api.plausibility import check_plausible
from sekf_transfer.api.reading import ModelLike, as_model
from sekf_transfer.api.text import as_cell
from sekf_transfer.api.timing import advanced, checked_timing
from sekf_transfer.data import Array, Run
from sekf_transfer.errors import InputError
from sekf_transfer.files import StrPath, atomic_path
from sekf_transfer.logs import LogOptions, LogSource, read_plan
from sekf_transfer.models import Model
from sekf_transfer.models.model import InputTiming
from sekf_transfer.models.uncertainty import half_widths

_LAST_COLUMN = "steps_ahead"  # It also tells a table of predictions from a log of measurements.
_LONGEST_HEADER = 100_000


def predict(
    model: ModelLike,
    plan: LogSource,
    *,
    initial: Mapping[str, float] | None = None,
    allow_outside_range: bool = False,
    inputs_act: InputTiming | None = None,
    **options: Unpack[LogOptions],
) -> pd.DataFrame:
    """Simulate each run of a plan from its first state. Later measurements are not used.

    Args:
        plan: a log in which only the inputs and the first row's states need to be filled in.
        initial: the starting state by name, in place of the first row's.
        inputs_act: "after" or "before" their row's states; by default, as in the model's own logs.
        options: as for `read_log`.

    Returns:
        One row per sample: `run` if there are several, `time` in seconds, the inputs, and each
        state with, if the model has a posterior, its 95 % interval as NAME_low and NAME_high.
        Last is `steps_ahead`, 0 for a starting state. `attrs["notes"]` lists the reader's notes.
    """
    model = as_model(model)
    timing = checked_timing(inputs_act) or model.inputs_act
    log = read_plan(plan, model, initial=initial, **options)
    ranges = check_plausible(model, log, allow_outside_range=allow_outside_range)
    suffixes = ("",) if model.posterior is None else ("", "_low", "_high")
    names = ["time", *(column.name for column in model.inputs)]
    names += [state.name + suffix for state in model.states for suffix in suffixes]
    rows = np.concatenate([_simulate(model, run, timing) for run in log.runs])
    frame = pd.DataFrame(rows, columns=names, copy=False)
    steps = np.concatenate([np.arange(len(run)) for run in log.runs])
    frame.insert(len(names), _LAST_COLUMN, steps, allow_duplicates=True)
    if len(log.runs) > 1:
        numbers = np.repeat(np.arange(len(log.runs)) + 1, list(map(len, log.runs)))
        frame.insert(0, "run", numbers, allow_duplicates=True)
    frame.attrs["notes"] = [*log.notes, *ranges]
    if timing == "before":
        frame.attrs["notes"].append("each row's inputs act during the step that leads up to it")
    return frame


def forecast(model: Model, run: Run, *, intervals: bool = True) -> tuple[Array, Array | None]:
    """A free run from the first sample, and its 95 % half-widths, both [len(run), n_states]."""
    arguments = run.states[:1], run.inputs[None, :-1]
    states = np.concatenate([run.states[:1], model.predict(*arguments)[0]])
    if model.posterior is None or not intervals:
        return states, None
    return states, np.pad(half_widths(model, *arguments)[0], [(1, 0), (0, 0)])


def _simulate(model: Model, run: Run, timing: InputTiming) -> Array:
    states, widths = forecast(model, advanced(run) if timing == "before" else run)
    if widths is not None:
        states = np.stack([states, states - widths, states + widths], axis=-1)
    return np.column_stack([run.time, run.inputs, states.reshape(len(run), -1)])


def check_table_name(path: StrPath) -> None:
    """Predictions are written as CSV, and replace nothing but earlier predictions."""
    if Path(path).suffix.lower() != ".csv":
        raise InputError(f"{path}: predictions are written as CSV; choose a name that ends in .csv")
    if Path(path).is_file():
        with Path(path).open("rb") as file:
            header = file.readline(_LONGEST_HEADER)
        if header and not header.rstrip().endswith(f",{_LAST_COLUMN}".encode()):
            raise InputError(f"{path}: holds something other than predictions; choose another name")


def save_predictions(frame: pd.DataFrame, path: StrPath) -> None:
    """Write the result of `predict` as CSV."""
    check_table_name(path)
    header = [as_cell(name) for name in frame.columns]
    with atomic_path(path) as scratch:
        frame.to_csv(scratch, header=header, index=False, float_format="%.10g", encoding="utf-8")
