"""Keep a model current while its unit runs."""

from sekf_transfer.training.tracking.filter import Tuning
from sekf_transfer.training.tracking.tracker import Forecast, Step, Tracker

__all__ = ["Forecast", "Step", "Tracker", "Tuning"]
