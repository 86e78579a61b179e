"""Bayesian linear regression, in the coordinates that make every question about it cheap."""

from dataclasses import dataclass

import numpy as np

from sekf_transfer.data import Array

NEGLIGIBLE_GAIN = 0.01


@dataclass(frozen=True, eq=False)
class Regression:
    """The cost δᵀ H δ/2 − hᵀ δ + δᵀ C⁻¹ δ/2, written in z, where δ = F z.

    F is chosen so that the prior of z is N(0, I) and the data's curvature is diagonal.

    Attributes:
        frame: F[k, k].
        gains: [k], the diagonal of Fᵀ H F: the data's precision over the prior's.
        mean: [k], the z with the least cost.
    """

    frame: Array
    gains: Array
    mean: Array

    @classmethod
    def solve(cls, covariance: Array, curvature: Array, information: Array) -> "Regression":
        """For C = covariance[k, k], H = curvature[k, k] and h = information[k]."""
        variances, axes = np.linalg.eigh(covariance)
        root = axes * np.sqrt(np.maximum(variances, 1e-14 * variances[-1]))
        gains, axes = np.linalg.eigh(root.T @ curvature @ root)
        frame, gains = root @ axes, np.maximum(gains, 0)
        return cls(frame, gains, frame.T @ information / (1 + gains))

    def trusted(self, factor: float) -> "Regression":
        """The same problem with the data's precision, and so H and h, multiplied by `factor`."""
        gains = factor * self.gains
        return Regression(self.frame, gains, factor * self.mean * (1 + self.gains) / (1 + gains))

    @property
    def solution(self) -> Array:
        """The δ[k] with the least cost."""
        return self.frame @ self.mean

    @property
    def determined(self) -> float:
        """The effective number of parameters: directions that the data settles, not the prior."""
        return float((self.gains / (1 + self.gains)).sum())

    @property
    def spread(self) -> Array:
        """S[k, k], such that the posterior covariance of δ is S Sᵀ."""
        return self.frame / np.sqrt(1 + self.gains)

    def held_out(self, design: Array, residuals: Array, blocks: list[Array]) -> Array:
        """What residuals[m] would be had the fit not seen their block: (I − Xᵦ S Sᵀ Xᵦᵀ)⁻¹ rᵦ.

        The rows X = design[m, k] and the residuals are weighted, so that H = Xᵀ X.
        """
        leverage = design @ self.spread[:, self.gains > NEGLIGIBLE_GAIN]
        held_out = residuals.copy()
        for block in blocks:
            rows = leverage[block]
            others = (1 + 1e-9) * np.eye(rows.shape[1]) - rows.T @ rows
            held_out[block] += rows @ np.linalg.solve(others, rows.T @ residuals[block])
        return held_out
