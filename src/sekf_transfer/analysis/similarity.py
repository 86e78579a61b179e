"""How alike a source and a target are: in their data, and in their response to the same inputs."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from sekf_transfer.data import Array, Examples, Pairs, thin

SUBSAMPLE = 1000

Predictor = Callable[..., Array]


def wasserstein(first: Array, second: Array) -> float:
    """The exact 1-Wasserstein distance between two clouds of [n, dimensions] (equation 3.9)."""
    distances = cdist(first, second)
    return float(distances[linear_sum_assignment(distances)].mean())


def data_distance(source: Examples, target: Examples, rng: np.random.Generator) -> dict[str, float]:
    """The distance between subsamples of two sets of standardised examples, and its floor.

    Two samples of one distribution are also apart: the floor is that of two from the source.
    """
    source_points, target_points = _points(source), _points(target)
    n = min(SUBSAMPLE, len(source_points) // 2, len(target_points))
    if not n:
        return {"points": 0}
    first, second = np.split(rng.choice(source_points, 2 * n, replace=False), 2)
    return {
        "wasserstein": wasserstein(first, rng.choice(target_points, n, replace=False)),
        "wasserstein_floor": wasserstein(first, second),
        "points": n,
    }


def _points(examples: Examples) -> Array:
    """A pair's inputs and outputs, or a fully measured sample's inputs and states."""
    outputs = examples.targets if isinstance(examples, Pairs) else examples.states
    points = np.hstack([examples.inputs, outputs])
    return points[np.isfinite(points).all(axis=1)]


def trajectory_similarity(
    source: Predictor, target: Predictor | None, examples: Examples, centre: Array
) -> dict[str, float]:
    """The mean cosine of two systems' trajectories from the examples' starts and inputs.

    Args:
        target: None compares with what the examples recorded.
        centre: [n_states]. Trajectories that are far from zero, as temperatures are, have a cosine
            near 1 whatever their shape; so it is also taken about this point.
    """
    examples = thin(examples, SUBSAMPLE)
    batch = examples.batch(np.arange(len(examples)))
    pair = np.array([source(*batch.inputs), target(*batch.inputs) if target else batch.targets])
    known = batch.importance > 0

    def cosine(trajectories: Array) -> float:
        first, second = np.where(known, trajectories, 0).reshape(2, len(known), -1)
        norms = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
        return float(np.mean(np.vecdot(first, second)[norms > 0] / norms[norms > 0]))

    return {
        "trajectory_cosine": cosine(pair),
        "centred_cosine": cosine(pair - centre),
        "trajectories": len(known),
    }
