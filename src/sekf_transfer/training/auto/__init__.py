"""Adaptation without tuning: the posterior of the weights, with noise and prior from the data."""

from sekf_transfer.training.auto.fit import PosteriorFit, fit_posterior
from sekf_transfer.training.auto.units import prior_from_simulator, prior_from_units

__all__ = ["PosteriorFit", "fit_posterior", "prior_from_simulator", "prior_from_units"]
