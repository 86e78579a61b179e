"""From a system's entry in the config to its simulator."""

import pkgutil
from typing import Any

from sekf_transfer.data import Column
from sekf_transfer.systems.excitation import RandomSteps
from sekf_transfer.systems.ode import Ode
from sekf_transfer.systems.simulator import Simulator


def columns(plant: dict[str, Any], role: str) -> tuple[Column, ...]:
    """The "states" or the "inputs" of `System.plant()`."""
    return tuple(Column(c["name"], c["unit"], tuple(c["aliases"])) for c in plant[role])


def build_simulator(plant: dict[str, Any]) -> Simulator:
    """The simulator that `System.plant()` describes."""
    if plant["simulator"]:
        return pkgutil.resolve_name(plant["simulator"]).changed(**plant["parameters"])
    ode = plant["ode"]
    states, inputs = columns(plant, "states"), columns(plant, "inputs")
    return Ode(
        rhs=pkgutil.resolve_name(ode["rhs"]),
        parameters=plant["parameters"],
        states=states,
        inputs=inputs,
        period=plant["period"],
        noise=tuple(ode["noise"].get(state.name, 0.0) for state in states),
        initial=tuple(ode["initial"][state.name] for state in states),
        excitation=RandomSteps(
            ranges=tuple(ode["steps"][column.name] for column in inputs),
            hold=ode["hold"] or (plant["period"], plant["period"]),
            rest=ode["rest"],
        ),
        run_samples=ode["run_samples"],
        substeps=ode["substeps"],
        compiled=ode["compiled"],
    )
