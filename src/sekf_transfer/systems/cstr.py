"""A stirred-tank reactor with the reactions A → B and 3 B ⇌ C, driven by its feed of A."""

from typing import Any

from sekf_transfer.data import Array, Column
from sekf_transfer.systems.excitation import RandomSteps
from sekf_transfer.systems.ode import Ode


def mass_balances(x: Array, u: Array, p: Any) -> tuple[float, float, float]:
    """d(Ca, Cb, Cc)/dt for the feed concentration u = (Caf,), flow F and volume V."""
    a, b, c = x
    dilution = p.F / p.V
    first, second = p.k1 * a, p.k2 * b**3 - p.k3 * c
    return (
        dilution * (u[0] - a) - first,
        first - 3 * second - dilution * b,
        second - dilution * c,
    )


CSTR = Ode(
    rhs=mass_balances,
    parameters={"F": 0.6, "V": 15.0, "k1": 0.2, "k2": 0.5, "k3": 0.1},
    positive=("V",),
    states=(Column("Ca"), Column("Cb"), Column("Cc")),
    inputs=(Column("Caf"),),
    period=1.0,
    noise=0.01,
    initial=((0.33, 0.33), (0.48, 0.48), (0.4, 0.4)),  # at rest under the mean feed
    excitation=RandomSteps(ranges=((1.0, 3.0),), hold=(90.0, 90.0)),
    compiled=True,
)
