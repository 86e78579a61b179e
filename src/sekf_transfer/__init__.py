"""Adapt a neural model of a dynamical system to a new unit from very little data.

Each export is imported on first use, so that `--help` and a study's trials start quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    from sekf_transfer.api.adaptation import adapt as adapt
    from sekf_transfer.api.evaluation import evaluate as evaluate
    from sekf_transfer.api.inspection import inspect as inspect
    from sekf_transfer.api.prediction import predict as predict
    from sekf_transfer.api.tracking import track as track
    from sekf_transfer.api.training import add_prior as add_prior
    from sekf_transfer.api.training import train as train
    from sekf_transfer.errors import InputError as InputError
    from sekf_transfer.logs import read_log as read_log
    from sekf_transfer.models import Model as Model
    from sekf_transfer.models import load_model as load_model
    from sekf_transfer.recording import record as record
    from sekf_transfer.training.auto import prior_from_simulator as prior_from_simulator
    from sekf_transfer.training.auto import prior_from_units as prior_from_units
    from sekf_transfer.training.tracking import Tracker as Tracker

_EXPORTS = {
    "InputError": "errors",
    "Model": "models",
    "Tracker": "training.tracking",
    "adapt": "api.adaptation",
    "add_prior": "api.training",
    "evaluate": "api.evaluation",
    "inspect": "api.inspection",
    "load_model": "models",
    "predict": "api.prediction",
    "prior_from_simulator": "training.auto",
    "prior_from_units": "training.auto",
    "read_log": "logs",
    "record": "recording",
    "track": "api.tracking",
    "train": "api.training",
}
__all__ = sorted(_EXPORTS)


def __getattr__(name: str) -> object:
    if name not in _EXPORTS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_EXPORTS[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
