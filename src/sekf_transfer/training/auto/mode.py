"""The posterior mode by damped Gauss-Newton steps, re-estimating noise and prior on the way."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from sekf_transfer.data import Array
from sekf_transfer.models.belief import Covariance
from sekf_transfer.models.model import Model
from sekf_transfer.training.auto.evidence import ScaledPrior
from sekf_transfer.training.auto.likelihood import Noise, RobustSquare
from sekf_transfer.training.auto.linear import NEGLIGIBLE_GAIN, Regression
from sekf_transfer.training.auto.sample import Sample
from sekf_transfer.training.auto.subspace import project, rank_for, sketch
from sekf_transfer.training.auto.validation import Validation

MOST_ITERATIONS = 30
# A step is too small to go on if it gains fewer nats than this, in all or per independent error.
TOLERANCE, RELATIVE_TOLERANCE = 0.1, 5e-4


class GaussNewton:
    """Minimises λ Σ ρ(r)/(2 τ σ²) + δᵀ C⁻¹ δ/2 over the change δ of a model's weights.

    Attributes:
        weights, residuals: the best so far.
        noise, prior: σ², τ and C as estimated at the last linearisation.
        trust: λ, which is 1 unless held-out errors call for more.
        regression: that linearised problem at λ = 1, in the orthonormal `basis`.
    """

    regression: Regression
    basis: Array

    def __init__(self, model: Model, sample: Sample, *, most_precision: float = np.inf) -> None:
        self._sample, self._origin, self._most_precision = sample, model.weights, most_precision
        self.weights, self.residuals = model.weights, sample.residuals(model.weights)
        self.prior = ScaledPrior.of(model, sample)
        # Start by trusting the data. Taken for noise, the source's errors would explain themselves.
        noise = Noise.fit(sample, self.residuals, 0)
        self.noise = replace(noise, redundancy=np.ones(sample.n_states))
        self.trust, self.iterations = 1.0, 0
        self._visible = sketch(sample, model.weights)
        self._damping = 0.0
        self._validation = None if sample.moments is None else Validation(sample, sample.moments)

    def converge(self, progress: Callable[[int, int], None] | None = None) -> "GaussNewton":
        while self.iterations < MOST_ITERATIONS:
            fall = self.iterate() / self.trust
            if fall < max(TOLERANCE, RELATIVE_TOLERANCE * self.independent.sum()):
                break
            if progress:
                progress(self.iterations, MOST_ITERATIONS)
        return self

    def iterate(self) -> float:
        """Linearise, update the noise and the prior, and step. Returns the fall in cost."""
        robust = RobustSquare.fit(self._sample, self.residuals)
        credence = robust.credence(self.residuals)
        change = self.weights.astype(np.float64) - self._origin
        span = [*self.prior.directions, change[:, None], self._visible]
        self.basis, jacobian, visible = project(
            self._sample, self.weights, credence * self._precision, span
        )
        position = self.basis.T @ change
        targets = self.residuals + jacobian @ position
        for _ in range(1 if self.iterations else 5):
            self._regress(jacobian, targets, credence)
            self._update_noise(jacobian, targets, credence)
        self._regress(jacobian, targets, credence)
        self._visible = visible[:, : rank_for(self.determined)]
        self.iterations += 1
        return self._step(robust, np.linalg.solve(self.regression.frame, position))

    @property
    def covariance(self) -> Covariance:
        """Laplace's approximation to the posterior, without the directions that it leaves alone."""
        axes, deviations, _ = np.linalg.svd(self.regression.spread)
        changed = np.abs(deviations**2 / self.prior.floor - 1) > NEGLIGIBLE_GAIN
        return Covariance(self.basis @ axes[:, changed], deviations[changed] ** 2, self.prior.floor)

    @property
    def determined(self) -> float:
        """The effective number of parameters."""
        return self.regression.trusted(self.trust).determined

    @property
    def independent(self) -> Array:
        """[n_states], how many independent errors the residuals are worth."""
        return self._sample.counts / self.noise.redundancy

    @property
    def _precision(self) -> Array:
        return np.minimum(self.noise.precision, self._most_precision)[self._sample.channels]

    def _regress(self, jacobian: Array, targets: Array, credence: Array) -> None:
        root = np.sqrt(credence * self._precision)
        design = jacobian * root[:, None]
        equations = design.T @ design, design.T @ (targets * root)
        self.prior = self.prior.rescaled(self.basis, *equations)
        self.regression = Regression.solve(self.prior.within(self.basis), *equations)

    def _update_noise(self, jacobian: Array, targets: Array, credence: Array) -> None:
        """Estimate the noise, and for a log the trust, from what the linearised fit leaves."""
        problem = self.regression, jacobian, targets, credence * self._precision
        if self._validation is None:
            left = targets - jacobian @ self.regression.solution
            self.noise = Noise.fit(self._sample, left, self.regression.determined)
        elif self.iterations and self._most_precision == np.inf:
            self.trust, self.noise = self._validation.best_trust(
                self.trust, *problem, self.independent
            )
        else:  # the first linearisation is too far from the mode to earn any trust
            self.noise = self._validation.noise(*problem)

    def _step(self, robust: RobustSquare, z: Array) -> float:
        """Move from z toward the regression's mean, as far as the linearisation holds (Levenberg).

        The damping is in the prior's metric, so the least determined directions give way first.
        """
        regression, precision = self.regression.trusted(self.trust), self.trust * self._precision
        curvature = 1 + regression.gains
        descent = curvature * (regression.mean - z)
        cost = (robust(self.residuals) @ precision + z @ z) / 2
        for _ in range(20):
            step = descent / (curvature + self._damping)
            change = self.basis @ (regression.frame @ (z + step))
            weights = (self._origin + change).astype(np.float32)
            residuals = self._sample.residuals(weights)
            with np.errstate(all="ignore"):  # a step that diverges is refused like any poor one
                fall = cost - (robust(residuals) @ precision + (z + step) @ (z + step)) / 2
            promised = step @ (descent - curvature * step / 2)
            if fall > promised / 4:
                self.weights, self.residuals = weights, residuals
                self._damping /= 4 if fall > promised / 2 else 1
                return float(fall)
            self._damping = 4 * self._damping + 1
        return 0.0
