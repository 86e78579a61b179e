"""Optimizers. Each moves a flat weight vector, one batch at a time, for any `Network`."""

from sekf_transfer.optim.adam import Adam
from sekf_transfer.optim.lbfgs import LBFGS
from sekf_transfer.optim.optimizer import Optimizer
from sekf_transfer.optim.sekf import SEKF

__all__ = ["LBFGS", "SEKF", "Adam", "Optimizer"]
