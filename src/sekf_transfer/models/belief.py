"""What a model knows about its own weights and errors, before and after adaptation."""

from dataclasses import asdict, dataclass

import numpy as np

from sekf_transfer.data import Array
from sekf_transfer.errors import InputError


@dataclass(frozen=True, eq=False)
class Prior:
    """How units differ from the source: w ~ N(w_source, D Dᵀ), D = directions[n_weights, k]."""

    directions: Array


@dataclass(frozen=True, eq=False)
class Covariance:
    """Σ = V diag(variances) Vᵀ + floor (I − V Vᵀ), for orthonormal V = directions[n_weights, k]."""

    directions: Array
    variances: Array
    floor: float

    def within(self, basis: Array) -> Array:
        """Bᵀ Σ B for an orthonormal basis B[n_weights, m]."""
        overlap = basis.T @ self.directions
        excess = (overlap * (self.variances - self.floor)) @ overlap.T
        return excess + self.floor * np.eye(len(overlap))

    def of_outputs(self, jacobian: Array) -> Array:
        """The diagonal[...] of J Σ Jᵀ for J[..., n_weights], in float64 since the terms cancel."""
        rows = jacobian.reshape(-1, jacobian.shape[-1]).astype(np.float64, copy=False)
        inside = (rows @ self.directions) ** 2
        outside = np.maximum(np.einsum("ij,ij->i", rows, rows) - inside.sum(axis=1), 0)
        return (inside @ self.variances + self.floor * outside).reshape(jacobian.shape[:-1])


@dataclass(frozen=True, eq=False)
class Errors:
    """The errors that remain at the best weights, as variances in standardised units.

    Attributes:
        noise: [n_states], of one measurement. It is 0 for a model of pairs, whose errors cannot
            be told apart and all count as misfit.
        misfit: of the model itself: [steps, n_states] for runs, [n_states] for pairs.
        activity: [n_states], the mean squared change per sample where that misfit was measured.
        degrees_of_freedom: how many independent errors these were estimated from.
    """

    noise: Array
    misfit: Array
    activity: Array
    degrees_of_freedom: float


@dataclass(frozen=True, eq=False)
class Posterior:
    """w ~ N(the model's weights, covariance), and the errors that no choice of w removes."""

    covariance: Covariance
    errors: Errors


def pack_beliefs(prior: Prior | None, posterior: Posterior | None) -> dict[str, Array]:
    """Both as the named arrays of a model file."""
    parts: dict[str, Prior | Covariance | Errors] = {"prior": prior} if prior else {}
    if posterior:
        parts |= {"covariance": posterior.covariance, "errors": posterior.errors}
    return {
        f"{name}.{key}": np.asarray(value)
        for name, part in parts.items()
        for key, value in asdict(part).items()
    }


def unpack_beliefs(
    arrays: dict[str, Array], n_weights: int, n_states: int
) -> tuple[Prior | None, Posterior | None]:
    """The inverse of `pack_beliefs`."""

    def read(name: str, *shapes: tuple[int, ...]) -> Array:
        """The array, if it has one of the shapes, in which -1 stands for any length."""
        array = arrays[name]
        fits = any(
            len(shape) == array.ndim and (np.equal(shape, array.shape) | np.less(shape, 0)).all()
            for shape in shapes
        )
        signed = name.endswith("directions")
        if not (fits and np.isfinite(array).all() and (signed or (array >= 0).all())):
            raise InputError(f"its array {name} is damaged")
        return array

    prior = posterior = None
    if "prior.directions" in arrays:
        prior = Prior(read("prior.directions", (n_weights, -1)))
    if "covariance.directions" in arrays:
        directions = read("covariance.directions", (n_weights, -1))
        variances = read("covariance.variances", directions.shape[1:])
        errors = Errors(
            read("errors.noise", (n_states,)),
            read("errors.misfit", (n_states,), (-1, n_states)),
            read("errors.activity", (n_states,)),
            float(read("errors.degrees_of_freedom", ())),
        )
        floor = float(read("covariance.floor", ()))
        posterior = Posterior(Covariance(directions, variances, floor), errors)
    return prior, posterior
