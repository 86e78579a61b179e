"""Two tanks, one draining into the other, with a pump that fills the first."""

from math import sqrt


def levels(x, u, p):
    """d(upper, lower)/dt in cm/s, for levels x in cm and the pump's voltage u."""
    first = p.upper_outlet * sqrt(max(x[0], 0.0))
    second = p.lower_outlet * sqrt(max(x[1], 0.0))
    return p.pump_gain * u[0] - first, first - second
