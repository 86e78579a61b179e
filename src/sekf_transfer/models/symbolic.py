"""A model's step as a CasADi function, for predictive control and estimation."""

import numpy as np

from sekf_transfer.errors import InputError
from sekf_transfer.models import Model, NeuralODE
from sekf_transfer.models.dense import layers

try:
    import casadi
except ModuleNotFoundError as error:
    raise ModuleNotFoundError('to_casadi needs CasADi: pip install "casadi>=3.6"') from error


def step_function(model: Model, *, weights_as_parameters: bool = False) -> casadi.Function:
    """x_next = step(x, u), or step(x, u, weights): one sample period, in physical units.

    x[n_states] and u[n_inputs] are ordered as the model's columns, and u is held over the period.
    """
    network = model.network
    if not isinstance(network, NeuralODE):
        kind = network.architecture["kind"]
        raise InputError(f"Only a neural ODE has a step to export; this model's kind is {kind}.")
    arguments = {
        "x": casadi.MX.sym("x", len(model.states)),
        "u": casadi.MX.sym("u", len(model.inputs)),
    }
    weights = casadi.MX(casadi.DM(model.weights.astype(np.float64)))
    if weights_as_parameters:
        weights = arguments["weights"] = casadi.MX.sym("weights", network.n_weights)

    states, inputs = model.state_scaling, model.input_scaling
    x = (arguments["x"] - states.mean) / states.scale
    u = (arguments["u"] - inputs.mean) / inputs.scale
    dense = _dense_layers(network.widths, weights)
    k1 = _slope(dense, x, u)
    k2 = _slope(dense, x + network.dt / 2 * k1, u)
    k3 = _slope(dense, x + network.dt / 2 * k2, u)
    k4 = _slope(dense, x + network.dt * k3, u)
    x_next = (x + network.dt / 6 * (k1 + 2 * k2 + 2 * k3 + k4)) * states.scale + states.mean
    return casadi.Function("step", [*arguments.values()], [x_next], [*arguments], ["x_next"])


Layer = tuple[casadi.MX, casadi.MX]


def _dense_layers(widths: tuple[int, ...], weights: casadi.MX) -> list[Layer]:
    """(W[out, in], b[out]) per layer. CasADi fills by column, hence the transpose."""
    return [
        (weights[matrix.ravel()].reshape(matrix.T.shape).T, weights[bias])
        for matrix, bias in layers(widths, np.arange(weights.numel()))
    ]


def _slope(dense: list[Layer], x: casadi.MX, u: casadi.MX) -> casadi.MX:
    """dx/dt in standardised units."""
    *hidden, (last_matrix, last_bias) = dense
    values = casadi.vertcat(x, u)
    for matrix, bias in hidden:
        # The sigmoid through tanh, whose derivative does not overflow at a solver's wild guess.
        values = 0.5 + 0.5 * casadi.tanh(0.5 * (matrix @ values + bias))
    return last_matrix @ values + last_bias
