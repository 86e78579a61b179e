"""The changes that any unit may need, whatever its physics: offsets and gains."""

import numpy as np

from sekf_transfer.data import Array
from sekf_transfer.models.model import Model

POINTS = 256
MOST_DIRECTIONS = 256


def affine_directions(model: Model, *, of_runs: bool) -> list[Array]:
    """Offsets[n_weights, n_states] and gains[n_weights, n_states × n_arguments].

    Each is the shortest change of the weights that adds 1, or one of the network's arguments, to
    one output (for runs: of one step), in the least-squares sense over the source's range. That
    range, and not the new data's, is what lets a gain learnt in one corner hold in the others.
    A group with more than MOST_DIRECTIONS is left out.
    """
    n_states, n_weights = len(model.states), len(model.weights)
    scalings = [model.state_scaling, model.input_scaling] if of_runs else [model.input_scaling]
    low, high = np.hstack([s.standardise(np.stack([s.low, s.high])) for s in scalings])
    points = np.random.default_rng(0).standard_normal((POINTS, len(low)), np.float32)
    points = points.clip(low, high)
    regression = np.linalg.pinv(np.column_stack([np.ones(POINTS, np.float32), points]))
    if len(regression) * n_states > MOST_DIRECTIONS:
        regression = regression[: int(n_states <= MOST_DIRECTIONS)]
    if not len(regression):
        return []
    coefficients = np.zeros((len(regression), n_states * n_weights))
    for part in np.array_split(np.arange(POINTS), 16):
        x = points[part]
        arguments = (x[:, :n_states].copy(), x[:, None, n_states:].copy()) if of_runs else (x,)
        jacobian = model.network.linearize(model.weights, arguments).jacobian()
        coefficients += regression[:, part] @ jacobian.reshape(len(x), -1)
    directions = np.linalg.pinv(coefficients.reshape(-1, n_weights), rtol=1e-4)
    return [group for group in np.hsplit(directions, [n_states]) if group.size]
