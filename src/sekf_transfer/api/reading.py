"""From what a user hands over to models and logs, and what a model records of its logs."""

import hashlib
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

import numpy as np

from sekf_transfer import __version__
from sekf_transfer.data import Run
from sekf_transfer.errors import InputError
from sekf_transfer.files import StrPath
from sekf_transfer.models import MLP, Model, load_model

if TYPE_CHECKING:
    from sekf_transfer.logs import Log


class HasModel(Protocol):
    """The result of `train` or `adapt`, or a `Tracker`."""

    @property
    def model(self) -> Model: ...


ModelLike: TypeAlias = Model | HasModel | StrPath
Progress: TypeAlias = Callable[[int, int], None]


def any_model(given: ModelLike) -> Model:
    """A model from itself, from whatever holds one, from its file or from its built-in name."""
    model: Any = getattr(given, "model", given)
    if isinstance(model, str | os.PathLike):
        return load_model(model)
    if not isinstance(model, Model):
        raise InputError(f"the model comes first, and a {type(given).__name__} is not one")
    return model


def as_model(given: ModelLike) -> Model:
    """Like `any_model`, for work on logs: the model must step through time."""
    model = any_model(given)
    if isinstance(model.network, MLP):
        raise InputError(
            "this model maps fixed inputs to fixed outputs and cannot follow a log; "
            "use one made by `train`, or a built-in one"
        )
    return model


def short_name(log: "Log") -> str:
    """Without its folders, which models and reports should not carry to other people."""
    return Path(log.name).name


def record(log: "Log", **details: Any) -> dict[str, Any]:
    """The entry in a model's provenance for one fit to this log."""
    return {
        "log": short_name(log),
        "samples": log.n_samples,
        "fingerprint": fingerprint(log.runs),
        "version": __version__,
        **details,
    }


def was_fitted_to(model: Model, log: "Log") -> bool:
    """Whether `train` or `adapt` has used exactly these measurements."""
    fits = [model.provenance.get("training", {}), *model.provenance.get("adaptations", [])]
    candidates = [fit for fit in fits if fit.get("samples") == log.n_samples]
    return any(fit.get("fingerprint") == fingerprint(log.runs) for fit in candidates)


def fingerprint(runs: Sequence[Run]) -> str:
    """Of the measurements alone, which do not depend on how the inputs were read."""
    digest = hashlib.blake2b(digest_size=8)
    for run in runs:
        digest.update(np.ascontiguousarray(run.states).data)
    return digest.hexdigest()


def stage(progress: Progress | None, start: float, stop: float) -> Progress:
    """The progress of a part of the work, which spans these fractions of the whole."""

    def report(done: int, total: int) -> None:
        if progress:
            progress(round(1000 * (start + (stop - start) * done / total)), 1000)

    return report
