"""The filter's covariance apart from the filter: stored in a checkpoint, or moved to a new one."""

import math
from itertools import accumulate, zip_longest
from typing import Any

import numpy as np
import torch

from sekf_transfer.data import Array
from sekf_transfer.errors import InputError
from sekf_transfer.nn.binding import Layout
from sekf_transfer.optim.covariance import SubsetCovariance

FORMAT_VERSION = 1


def pack(layout: Layout, covariance: SubsetCovariance | None) -> dict[str, Any]:
    """Copies, of the types that `torch.load(weights_only=True)` accepts."""
    arrays = covariance._asdict() if covariance else {}
    return {
        "format": FORMAT_VERSION,
        "layout": {name: list(shape) for name, shape in layout.items()},
        "covariance": {name: torch.tensor(array) for name, array in arrays.items()},
    }


def unpack(layout: Layout, stored: dict[str, Any] | None) -> SubsetCovariance | None:
    """The inverse of `pack`, if the checkpoint is of a module with this layout."""
    if stored is None:
        raise InputError("this checkpoint is not of an SEKF optimizer")
    if stored["format"] > FORMAT_VERSION:
        raise InputError(f"this checkpoint has format {stored['format']}; upgrade sekf-transfer")
    if list(stored["layout"].items()) != list(layout.items()):
        pairs = zip_longest(stored["layout"].items(), layout.items(), fillvalue="nothing")
        saved, present = next(pair for pair in pairs if pair[0] != pair[1])
        raise InputError(
            f"this checkpoint is of other trainable parameters: it has {saved} "
            f"where the module has {present}"
        )
    if not stored["covariance"]:
        return None
    arrays = {name: value.numpy(force=True).copy() for name, value in stored["covariance"].items()}
    covariance = SubsetCovariance(**arrays)
    if not _is_sound(covariance, sum(map(math.prod, layout.values()))):
        raise InputError("this checkpoint's covariance is damaged")
    return covariance


def _is_sound(covariance: SubsetCovariance, n_weights: int) -> bool:
    variances, columns, block = covariance
    return bool(
        variances.shape == (n_weights,)
        and block.shape == (len(columns), len(columns))
        and columns.dtype.kind == "i"
        and len(np.unique(columns[(columns >= 0) & (columns < n_weights)])) == len(columns)
        and np.isfinite(block).all()
        and np.isfinite(variances).all()
        and (variances > 0).all()
    )


def carry_over(
    old: SubsetCovariance, old_layout: Layout, fresh: SubsetCovariance, layout: Layout
) -> SubsetCovariance:
    """What `old` knows, in a covariance with the weights, subset size and precision of `fresh`.

    Weights of parameters that both layouts have keep their variances and, as far as the subset
    has room, their covariances. Other weights start as in `fresh`, whose variances are reused.
    """
    m, variances = len(fresh.columns), fresh.variances
    same_layout = list(old_layout.items()) == list(layout.items())
    if same_layout and len(old.columns) == m and old.block.dtype == fresh.block.dtype:
        return old
    places = _new_places(old_layout, layout)
    variances[places[places >= 0]] = old.variances[places >= 0]
    slots = np.flatnonzero(places[old.columns] >= 0)[:m]
    stayers = places[old.columns[slots]]
    columns = np.concatenate([stayers, np.setdiff1d(fresh.columns, stayers)])[:m]
    block = np.diag(variances[columns])
    block[: len(slots), : len(slots)] = old.block[np.ix_(slots, slots)]
    return SubsetCovariance(variances, columns, block)


def _new_places(old: Layout, new: Layout) -> Array:
    """Each old weight's index among the new weights, or -1."""
    starts = dict(zip(new, accumulate(map(math.prod, new.values()), initial=0), strict=False))
    return np.concatenate(
        [
            starts[name] + np.arange(math.prod(shape))
            if new.get(name) == shape
            else np.full(math.prod(shape), -1)
            for name, shape in old.items()
        ]
    )
