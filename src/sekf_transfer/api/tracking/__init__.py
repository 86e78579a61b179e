"""Track a log or a pipe: scores, a file of forecasts, and checkpoints around a `Tracker`."""

from sekf_transfer.api.tracking.session import Tracking, track

__all__ = ["Tracking", "track"]
