"""Both networks in JAX, each derivative in the several ways that a JAX programmer would try.

Every formulation takes (layers, inputs, targets), and returns a tree shaped like `layers` whose
leaves have the outputs' axes in front for a Jacobian.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp

Layers = list[tuple[jax.Array, jax.Array]]
Inputs = tuple[jax.Array, ...]
Formulations = dict[str, Callable[[Layers, Inputs, jax.Array], Any]]


def mlp(layers: Layers, x: jax.Array) -> jax.Array:
    for matrix, bias in layers[:-1]:
        x = jax.nn.sigmoid(x @ matrix.T + bias)
    matrix, bias = layers[-1]
    return x @ matrix.T + bias


def advance(dt: float, layers: Layers, x: jax.Array, u: jax.Array) -> jax.Array:
    def slope(at: jax.Array) -> jax.Array:
        return mlp(layers, jnp.concatenate([at, u], axis=-1))

    k1 = slope(x)
    k2 = slope(x + dt / 2 * k1)
    k3 = slope(x + dt / 2 * k2)
    k4 = slope(x + dt * k3)
    return x + dt / 6 * (k1 + 2 * (k2 + k3) + k4)


def rollout(dt: float, layers: Layers, x0: jax.Array, u: jax.Array) -> jax.Array:
    """One window: x0[n_states], u[N, n_inputs] -> [N, n_states]."""
    return jax.lax.scan(lambda x, held: (advance(dt, layers, x, held),) * 2, x0, u)[1]


def _starts(dt: float, layers: Layers, x0: jax.Array, u: jax.Array) -> tuple[jax.Array, jax.Array]:
    """The state before each step of a window, and after it."""
    states = rollout(dt, layers, x0, u)
    return jnp.concatenate([x0[None], states[:-1]]), states


def sensitivities(dt: float, layers: Layers, x0: jax.Array, u: jax.Array, *, inside: bool) -> Any:
    """One window's Jacobian by S ← A·S + B, with A and B found inside the loop or all at once."""
    before, _ = _starts(dt, layers, x0, u)
    local = partial(jax.jacrev(partial(advance, dt), argnums=(0, 1)), layers)

    def carry(previous: Any, step: Any) -> tuple[Any, Any]:
        direct, transition = local(*step) if inside else step
        present = jax.tree.map(lambda s, b: jnp.tensordot(transition, s, 1) + b, previous, direct)
        return present, present

    zero = jax.tree.map(lambda leaf: jnp.zeros((len(x0), *leaf.shape)), layers)
    return jax.lax.scan(carry, zero, (before, u) if inside else jax.vmap(local)(before, u))[1]


def adjoint_gradient(dt: float, layers: Layers, inputs: Inputs, targets: jax.Array) -> Any:
    """Only the adjoint recursion is sequential; the weights' gradient is one large product."""
    x0, u = inputs
    before, states = jax.vmap(partial(_starts, dt, layers))(x0, u)
    step = partial(advance, dt)
    transitions = jax.vmap(jax.vmap(jax.jacrev(partial(step, layers))))(before, u)

    def recede(later: jax.Array, terms: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array]:
        slope, transition = terms
        return (later + slope) @ transition, later + slope

    def adjoints(slopes: jax.Array, transitions: jax.Array) -> jax.Array:
        return jax.lax.scan(recede, jnp.zeros_like(x0[0]), (slopes, transitions), reverse=True)[1]

    seeds = jax.vmap(adjoints)(2 * (states - targets) / targets.size, transitions)
    return jax.vjp(lambda layers: step(layers, before, u), layers)[1](seeds)[0]


def outer_products(layers: Layers, x: jax.Array) -> Any:
    """One example's Jacobian: that of each bias, and its outer product with the layer's input."""
    activations = [x]
    for matrix, bias in layers[:-1]:
        activations.append(jax.nn.sigmoid(matrix @ activations[-1] + bias))
    matrices, biases = zip(*layers, strict=True)
    deltas = jax.jacrev(lambda biases: mlp(list(zip(matrices, biases, strict=True)), x))(biases)
    return [(delta[..., None] * a, delta) for delta, a in zip(deltas, activations, strict=True)]


def _gradient(predict: Callable[..., jax.Array]) -> Callable[..., Any]:
    return jax.grad(lambda layers, inputs, y: jnp.mean((predict(layers, *inputs) - y) ** 2))


def _each_example(derivative: Callable[..., Any]) -> Callable[..., Any]:
    return lambda layers, inputs, _: jax.vmap(partial(derivative, layers))(*inputs)


def mlp_formulations(work: str) -> Formulations:
    if work == "gradient":
        return {"grad": _gradient(mlp)}
    return {
        "vmap(jacrev)": _each_example(jax.jacrev(mlp)),
        "outer products": _each_example(outer_products),
    }


def ode_formulations(work: str, dt: float) -> Formulations:
    if work == "gradient":
        batched = jax.vmap(partial(rollout, dt), in_axes=(None, 0, 0))
        return {"grad(scan)": _gradient(batched), "adjoint": partial(adjoint_gradient, dt)}
    return {
        "vmap(jacrev)": _each_example(jax.jacrev(partial(rollout, dt))),
        "sensitivities": _each_example(partial(sensitivities, dt, inside=False)),
        "sensitivities in loop": _each_example(partial(sensitivities, dt, inside=True)),
    }
