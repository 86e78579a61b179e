"""The prior of a fit, and the choice of its scales by marginal likelihood."""

from dataclasses import dataclass, replace

import numpy as np

from sekf_transfer.data import Array
from sekf_transfer.models.belief import Covariance
from sekf_transfer.models.model import Model
from sekf_transfer.training.auto.affine import affine_directions
from sekf_transfer.training.auto.sample import Sample

# How far each kind of change is expected to move the predictions, in standard deviations of the
# source's states. The data overrules these as soon as it determines a few directions.
ANY_CHANGE = 0.1
AFFINE_CHANGE = 0.3
# What is left of both once it is known how units differ, or how this one behaved before.
UNFORESEEN = 0.1
CONVICTION = 1.0  # the number of measured directions that an expectation is worth


@dataclass(frozen=True, eq=False)
class ScaledPrior:
    """The change of the weights is N(0, C), with C = Σ + s₀ I + Σⱼ sⱼ Dⱼ Dⱼᵀ.

    Attributes:
        earlier: Σ, the posterior of an earlier adaptation, or zero.
        groups: each Dⱼ[n_weights, any]: offsets, gains, and how units are known to differ.
        scales: s.
        expected: what s is taken to be until the data says otherwise.
    """

    earlier: Covariance
    groups: list[Array]
    scales: Array
    expected: Array

    @classmethod
    def of(cls, model: Model, sample: Sample) -> "ScaledPrior":
        """The prior before its scales are fitted to the sample."""
        groups = affine_directions(model, of_runs=sample.moments is not None)
        changes = np.array([ANY_CHANGE] + [AFFINE_CHANGE] * len(groups))
        scales = changes**2 / _sensitivities(sample, model.weights, groups)
        if model.prior:
            groups, scales = [*groups, model.prior.directions], np.r_[UNFORESEEN**2 * scales, 1]
        if model.posterior:
            return cls(model.posterior.covariance, groups, scales, UNFORESEEN**2 * scales)
        certain = Covariance(np.zeros((len(model.weights), 0)), np.zeros(0), 0.0)
        return cls(certain, groups, scales, scales)

    @property
    def directions(self) -> list[Array]:
        """Outside their span, C is `floor` times the identity."""
        return [*self.groups, self.earlier.directions]

    @property
    def floor(self) -> float:
        return self.earlier.floor + float(self.scales[0])

    def within(self, basis: Array) -> Array:
        """Bᵀ C B."""
        return self.earlier.within(basis) + np.tensordot(self.scales, self._terms(basis), 1)

    def rescaled(self, basis: Array, curvature: Array, information: Array) -> "ScaledPrior":
        """Move the scales toward those that make the data most probable (MacKay's iteration).

        The data's cost is δᵀ H δ/2 − hᵀ δ, for H = curvature[k, k] and h = information[k]. Each
        term of C takes the squared size of its part of the posterior mean, divided by the number
        of its directions that the data determines.
        """
        terms, fixed = self._terms(basis), self.earlier.within(basis)
        scales = self.scales
        for _ in range(3):
            system = np.eye(len(fixed)) + curvature @ (fixed + np.tensordot(scales, terms, 1))
            solved = np.linalg.solve(system, np.column_stack([information, curvature]))
            pull, resolution = solved[:, 0], solved[:, 1:]
            size = scales**2 * (terms @ pull @ pull)
            determined = np.maximum(scales * np.tensordot(terms, resolution), 0)
            scales = (size + CONVICTION * self.expected) / (determined + CONVICTION)
        return replace(self, scales=scales)

    def _terms(self, basis: Array) -> Array:
        parts = [basis.T @ group for group in self.groups]
        return np.stack([np.eye(basis.shape[1]), *(part @ part.T for part in parts)])


def _sensitivities(sample: Sample, weights: Array, groups: list[Array]) -> Array:
    """The mean squared change of a prediction under N(0, I), and under each N(0, D Dᵀ)."""
    singles = [group.astype(np.float32) for group in groups]
    total = np.zeros(1 + len(groups))
    for _, jacobian in sample.jacobians(weights):
        total += [
            np.vdot(change, change) for change in (jacobian, *(jacobian @ d for d in singles))
        ]
    return np.maximum(total / len(sample), 1e-12)
