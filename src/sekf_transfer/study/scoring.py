"""A trial's metrics. Errors come from the PyTorch modules, so a kernel's fault cannot hide."""

import math

import numpy as np
import torch

from sekf_transfer.data import Array, Examples, batches
from sekf_transfer.models import Model, layers
from sekf_transfer.models.dense import Dense
from sekf_transfer.nn import to_torch


def physical_mse(model: Model, examples: Examples) -> float:
    """The mean squared error over every measured value, for examples in physical units."""
    module = to_torch(model) if isinstance(model.network, Dense) else None
    squares = total = 0.0
    for batch in batches(model.standardise(examples), 2048):
        if module is None:
            outputs = model.network.predict(model.weights, batch.inputs)
        else:
            with torch.inference_mode():
                outputs = module(*map(torch.from_numpy, batch.inputs)).numpy()
        errors = np.where(batch.importance > 0, outputs - batch.targets, 0)
        errors = errors * model.state_scaling.scale
        squares += float(np.vdot(errors, errors))
        total += np.count_nonzero(batch.importance)
    return squares / total if total else math.nan


def cosine(first: Array, second: Array) -> float:
    first, second = first.astype(np.float64), second.astype(np.float64)
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second)))


def weight_changes(source: Model, weights: Array) -> dict[str, float]:
    """How the change d from the source's n weights is spread.

    `largest_change` is max |d|. `change_density`, (Σd²)² / (n Σd⁴), runs from 1/n when one weight
    moved to 1 when all moved alike. `output_layer_share` is the last layer's part of Σd².
    """
    change = weights.astype(np.float64) - source.weights
    energy = np.square(change)
    metrics = {"largest_change": float(np.abs(change).max())}
    if energy.any():
        metrics["change_density"] = float(energy.sum() ** 2 / (len(energy) * energy @ energy))
        if isinstance(source.network, Dense):
            matrix, bias = layers(source.network.widths, energy)[-1]
            metrics["output_layer_share"] = float((matrix.sum() + bias.sum()) / energy.sum())
    return metrics
