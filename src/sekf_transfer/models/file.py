"""The model file: arrays in a safetensors container, and their description as JSON in its header.

Opening one runs no code, whoever made it.
"""

import json
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from sekf_transfer.data import Array, Column, Scaling
from sekf_transfer.errors import InputError
from sekf_transfer.files import StrPath, atomic_path
from sekf_transfer.models.belief import pack_beliefs, unpack_beliefs
from sekf_transfer.models.mlp import MLP
from sekf_transfer.models.model import Model
from sekf_transfer.models.network import Network
from sekf_transfer.models.ode import NeuralODE

FORMAT_VERSION = 1
BUILTIN = Path(__file__).parent / "builtin"

_HEADER_KEY = "sekf-transfer"
_NETWORKS: dict[str, Any] = {"mlp": MLP, "neural_ode": NeuralODE}
_SCALINGS = ("state_scaling", "input_scaling")


def write_arrays(
    path: StrPath, kind: str, version: int, arrays: dict[str, Array], description: dict[str, Any]
) -> None:
    """Atomically write a file of the given kind, such as "model", in the given format version."""
    header = json.dumps({"kind": kind, "format": version, **description})
    contiguous = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    with atomic_path(path) as scratch:
        scratch.write_bytes(safetensors.numpy.save(contiguous, {_HEADER_KEY: header}))


def read_arrays(path: StrPath, kind: str, version: int) -> tuple[dict[str, Array], dict[str, Any]]:
    """The arrays and description that `write_arrays` stored, in `version` or an earlier one."""
    try:
        with safetensors.safe_open(path, "numpy") as file:
            description = json.loads(file.metadata()[_HEADER_KEY])
            found_kind, found_version = description["kind"], int(description["format"])
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except safetensors.SafetensorError as error:
        raise InputError(f"{path}: not a {kind} file, or a truncated one ({error})") from error
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: a safetensors file that sekf-transfer did not write") from error
    if found_kind != kind:
        raise InputError(f"{path}: a {found_kind} file, where a {kind} file is needed")
    if found_version > version:
        raise InputError(
            f"{path}: has format {found_version}, and this release reads up to {version}; "
            "upgrade sekf-transfer"
        )
    return arrays, description


def pack(model: Model) -> tuple[dict[str, Array], dict[str, Any]]:
    """A model as named arrays and JSON values."""
    arrays = {"weights": model.weights, **pack_beliefs(model.prior, model.posterior)}
    for name in _SCALINGS:
        arrays |= {f"{name}.{key}": value for key, value in asdict(getattr(model, name)).items()}
    description = {
        "architecture": model.network.architecture,
        "states": [asdict(column) for column in model.states],
        "inputs": [asdict(column) for column in model.inputs],
        "period": float(model.period),
        "horizon": int(model.horizon),
        "inputs_act": model.inputs_act,
        "provenance": model.provenance,
    }
    return arrays, description


def unpack(
    arrays: dict[str, Array], description: dict[str, Any], network: Network | None = None
) -> Model:
    """The inverse of `pack`."""
    if network and network.architecture != description["architecture"]:
        raise InputError("it was saved with another network than the one given")
    network = network or _build(**description["architecture"])
    weights = arrays["weights"]
    if weights.shape != (network.n_weights,) or not np.isfinite(weights).all():
        raise InputError(f"its network needs {network.n_weights} finite weights")
    states, inputs = (
        tuple(Column(c["name"], c["unit"], tuple(c["aliases"])) for c in description[role])
        for role in ("states", "inputs")
    )
    state_scaling, input_scaling = (
        Scaling(*(arrays[f"{name}.{field.name}"] for field in fields(Scaling)))
        for name in _SCALINGS
    )
    prior, posterior = unpack_beliefs(arrays, network.n_weights, len(states))
    return Model(
        network=network,
        weights=weights,
        states=states,
        inputs=inputs,
        state_scaling=state_scaling,
        input_scaling=input_scaling,
        period=float(description["period"]),
        horizon=int(description["horizon"]),
        provenance=description["provenance"],
        prior=prior,
        posterior=posterior,
        inputs_act=description.get("inputs_act", "after"),
    )


def _build(kind: str, **arguments: Any) -> Network:
    if kind not in _NETWORKS:
        raise InputError(f"its network ({kind}) is not built in; pass load_model a `network`")
    return _NETWORKS[kind](**arguments)


def save_model(model: Model, path: StrPath) -> None:
    """Write a model file. If that fails, an earlier file of the same name is left as it was."""
    write_arrays(path, "model", FORMAT_VERSION, *pack(model))


def load_model(source: StrPath, *, network: Network | None = None) -> Model:
    """Open a model file, or a built-in model by its name.

    Args:
        network: the network to use, for a model of a PyTorch module of your own.
    """
    builtin = {path.stem: path for path in sorted(BUILTIN.glob("*.safetensors"))}
    path = Path(source) if Path(source).is_file() else builtin.get(str(source).lower())
    if path is None:
        raise InputError(f"{source}: no such model file; built-in models: {', '.join(builtin)}")
    arrays, description = read_arrays(path, "model", FORMAT_VERSION)
    try:
        return unpack(arrays, description, network)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{source}: cannot use this model: {error}") from error
