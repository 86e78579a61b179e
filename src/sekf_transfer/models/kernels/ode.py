"""Predictions and derivatives of the neural ODE, stepped by the classical Runge-Kutta rule.

    kₛ = f(x + dt cₛ kₛ₋₁, u)  for the stages s = 0…3,      x ← x + dt Σ bₛ kₛ

The tape is [steps, 4, B, sum(widths)]: one tape of `layers` for each stage of each step.
"""

from numpy import float32

from sekf_transfer.data import Array
from sekf_transfer.models.kernels.jit import inlined, kernel, routine
from sekf_transfer.models.kernels.layers import (
    backward,
    forward,
    gradient_entries,
    transpose_layers,
    weight_gradient,
)
from sekf_transfer.models.kernels.matrix import add_product, copy
from sekf_transfer.models.kernels.views import as_matrix

STAGES = 4
_C = (0.0, 0.5, 0.5, 1.0)
_B = (1 / 6, 1 / 3, 1 / 3, 1 / 6)


@routine
def _step(
    after: Array, x: Array, u: Array, transposed: Array, widths: Array, dt: float, tape: Array
) -> None:
    """after[B, n_x] = one step from x[B, n_x] under u[B, n_u], recorded on tape[4, B, ·]."""
    n_x = widths[-1]
    slopes = tape[:, :, -n_x:]
    copy(after, x)
    for s in range(STAGES):
        copy(tape[s], x)
        copy(tape[s, :, n_x:], u)
        if s > 0:
            _add_scaled(tape[s], dt * _C[s], slopes[s - 1])
        forward(transposed, widths, tape[s])
        _add_scaled(after, dt * _B[s], slopes[s])


@routine
def _step_back(
    adjoint: Array, weights: Array, widths: Array, dt: float, tape: Array, deltas: Array
) -> None:
    """Carry adjoint[rows, n_x] from a step's end to its start, filling deltas[4, rows, ·]."""
    n_x = widths[-1]
    for s in range(STAGES - 1, -1, -1):
        slope = deltas[s, :, -n_x:]
        for i in range(len(adjoint)):
            for j in range(n_x):
                slope[i, j] = float32(dt * _B[s]) * adjoint[i, j]
        if s < STAGES - 1:
            _add_scaled(slope, dt * _C[s + 1], deltas[s + 1, :, :n_x])
        backward(weights, widths, tape[s], deltas[s])
    for s in range(STAGES):
        _add_scaled(adjoint, 1.0, deltas[s, :, :n_x])


@inlined
def _add_scaled(total: Array, factor: float, term: Array) -> None:
    for i in range(term.shape[0]):
        for j in range(term.shape[1]):
            total[i, j] += float32(factor) * term[i, j]


@kernel
def predict(
    states: Array,
    weights: Array,
    widths: Array,
    dt: float,
    x0: Array,
    u: Array,
    tape: Array,
    transposed: Array,
) -> None:
    """states[B, N, n_x] from x0[B, n_x] and u[B, N, n_u]. A tape of one step is reused."""
    transpose_layers(transposed, weights, widths)
    for t in range(u.shape[1]):
        x = states[:, t - 1] if t else x0
        _step(states[:, t], x, u[:, t], transposed, widths, dt, tape[t % len(tape)])


@kernel
def pullback(
    gradient: Array,
    cotangent: Array,
    weights: Array,
    widths: Array,
    dt: float,
    tape: Array,
    deltas: Array,
    adjoint: Array,
) -> None:
    """gradient[n] += cotangent[B, N, n_x]ᵀ ∂x/∂w, backward in time from adjoint[B, n_x] = 0."""
    rows, columns = STAGES * len(adjoint), tape.shape[3]
    all_deltas = as_matrix(deltas, 0, rows, columns)
    for t in range(len(tape) - 1, -1, -1):
        _add_scaled(adjoint, 1.0, cotangent[:, t])
        _step_back(adjoint, weights, widths, dt, tape[t], deltas)
        weight_gradient(gradient, widths, as_matrix(tape[t], 0, rows, columns), all_deltas, True)


@kernel
def jacobian(
    entries: Array,
    columns: Array,
    weights: Array,
    widths: Array,
    dt: float,
    stages: Array,
    deltas: Array,
    transitions: Array,
    gradient: Array,
) -> None:
    """entries[N, n_x, m] = ∂x/∂w[columns] for one window, whose tape is stages[4, N, ·].

    The sensitivity moves forward as Sₜ = Aₜ Sₜ₋₁ + Bₜ. The single steps' derivatives, Aₜ by the
    state (transitions[N, n_x, n_x]) and Bₜ by the weights, come from all steps at once.
    """
    steps, n_x = entries.shape[:2]
    for state in range(n_x):
        for t in range(steps):
            for j in range(n_x):
                transitions[t, state, j] = j == state
        _step_back(transitions[:, state], weights, widths, dt, stages, deltas)
        for t in range(steps):
            gradient_entries(
                entries[t, state], columns, gradient, widths, stages[:, t], deltas[:, t]
            )
    for t in range(1, steps):
        add_product(entries[t], transitions[t], entries[t - 1], 1)
