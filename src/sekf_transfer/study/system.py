"""A system's entry in the config: its equations or logs, its source, its targets and sizes."""

import math
import pkgutil
from dataclasses import asdict
from functools import cached_property
from itertools import combinations
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from sekf_transfer.study.entries import (
    ImportPath,
    Name,
    NamedColumn,
    NetworkEntry,
    OdeEntry,
    Parameters,
    Source,
    Target,
)
from sekf_transfer.study.schema import (
    Count,
    Levels,
    Positive,
    Searches,
    Section,
    unknown,
)
from sekf_transfer.systems.ode import Ode
from sekf_transfer.systems.simulator import Simulator

SECONDS = {"s": 1, "min": 60, "h": 3600, "d": 86400}


class System(Section):
    """`pool` and `test` count samples, or examples for a system of pairs."""

    label: str | None = None
    simulator: ImportPath | None = None
    ode: OdeEntry | None = None
    parameters: Parameters = {}
    states: list[NamedColumn] = []
    inputs: list[NamedColumn] = []
    period: Positive | None = None
    horizon: Count
    network: NetworkEntry = NetworkEntry()
    noise_variance: Positive | None = None
    source: Source
    targets: Levels[Name]
    target: dict[Name, Target]
    sizes: Levels[Positive]
    size_unit: Literal["examples", "samples", "s", "min", "h", "d"] = "samples"
    replicates: Count
    pool: Count
    test: Annotated[Count, Field(ge=2)]
    search: Searches = Searches()

    @property
    def simulated(self) -> bool:
        return bool(self.simulator or self.ode)

    @property
    def of_pairs(self) -> bool:
        """Whether its data are independent examples, and not runs."""
        return bool(self.simulator) and not isinstance(self._ready_made, Ode)

    def origin(self, target: str) -> str:
        return self.target[target].origin

    def samples(self, size: float | str) -> int:
        """A size in examples or samples."""
        per_unit = SECONDS.get(self.size_unit)
        exact = float(size) * (per_unit / self.signals["period"] if per_unit else 1)
        if not math.isclose(exact, round(exact)):
            raise ValueError(
                f"sizes: {size} {self.size_unit} is {exact:g} samples, not a whole number"
            )
        return round(exact)

    @cached_property
    def signals(self) -> dict[str, Any]:
        """The states, inputs and period, as JSON values."""
        if not self.simulator:
            return self.model_dump(include={"states", "inputs", "period"})
        return {
            "states": [asdict(column) for column in self._ready_made.states],
            "inputs": [asdict(column) for column in self._ready_made.inputs],
            "period": self._ready_made.period,
        }

    def plant(self, target: str | None = None) -> dict[str, Any]:
        """What `plants.build_simulator` needs for the source, or for a simulated target."""
        changes = self.target[target].parameters if target else {}
        equations = self.model_dump(include={"simulator", "ode"})
        return self.signals | equations | {"parameters": self.parameters | changes}

    @cached_property
    def _ready_made(self) -> Simulator:
        simulator = _resolve("simulator", str(self.simulator))
        if not isinstance(simulator, Simulator):
            raise ValueError(f"simulator: {self.simulator} is no Simulator; a function goes in ode")
        return simulator

    @model_validator(mode="after")
    def _check_plant(self) -> Self:
        if self.simulator:
            for key in ("ode", "states", "inputs", "period"):
                if getattr(self, key):
                    raise ValueError(f"{key}: cannot be given beside a simulator, which fixes it")
            self.check_parameters("parameters", self.parameters)
            self._check_pairs()
            return self
        if not (self.states and self.period):
            raise ValueError("needs a simulator, or else states and a period")
        states, inputs = ([column.name for column in role] for role in (self.states, self.inputs))
        if len({*states, *inputs}) < len(states + inputs):
            raise ValueError("states and inputs need different names")
        if self.ode:
            _resolve("ode.rhs", self.ode.rhs)
            _check_names("ode.initial", self.ode.initial, states, complete=True)
            _check_names("ode.steps", self.ode.steps, inputs, complete=True)
            _check_names("ode.noise", self.ode.noise, states)
            if inputs and not self.ode.hold:
                raise ValueError("ode.hold: give the shortest and longest step, in seconds")
        elif not self.source.log:
            raise ValueError("source: needs a log, since there is no simulator or ode")
        return self

    def check_parameters(self, key: str, given: dict[str, float]) -> None:
        _check_names(key, given, self._ready_made.parameters if self.simulator else self.parameters)
        for name in self._ready_made.positive if self.simulator else ():
            if given.get(name, 1) <= 0:
                raise ValueError(f"{key}: {name} must be positive, not {given[name]:g}")

    def _check_pairs(self) -> None:
        if not self.of_pairs:
            return
        if self.horizon != (outputs := len(self._ready_made.states)):
            raise ValueError(f"horizon: the simulator gives {outputs} outputs, so it must be that")
        if self.size_unit in SECONDS:
            raise ValueError("size_unit: independent examples have no duration; use examples")
        if self.source.log or any(self.origin(name) != "simulated" for name in self.target):
            raise ValueError("a system of independent examples cannot use a log or an emulator")

    @model_validator(mode="after")
    def _check_design(self) -> Self:
        for size in self.sizes:
            if not 3 <= self.samples(size) <= self.pool:
                raise ValueError(
                    f"sizes: {size:g} {self.size_unit} is {self.samples(size)} samples; "
                    f"a trial needs at least 3, and pool allows {self.pool}"
                )
        _check_names("targets", self.targets, self.target)
        if "source" in self.target:
            raise ValueError("target.source: that name is taken by the source")
        for name, target in self.target.items():
            self.check_parameters(f"target.{name}.parameters", target.parameters)
            if target.origin == "simulated" and not self.simulated:
                raise ValueError(f"target.{name}: needs a log, since there is no simulator or ode")
            if target.origin != "simulated" and name in self.targets:
                self.check_spans(name)
        return self

    def spans(self, target: str) -> dict[str, tuple[int, int]]:
        """Where the test set and each replicate's pool lie in a recording, in samples."""
        entry = self.target[target]
        test_start = entry.test_start or 0
        pools = {
            f"replicate {number}": (start, start + self.pool)
            for number, start in enumerate(entry.starts[: self.replicates], 1)
        }
        return {**pools, "the test set": (test_start, test_start + self.test)}

    def check_spans(self, name: str) -> None:
        target, spans = self.target[name], self.spans(name)
        if len(target.starts) < self.replicates:
            raise ValueError(
                f"target.{name}.starts: lists {len(target.starts)} for {self.replicates} replicates"
            )
        for (one, (a, b)), (other, (c, d)) in combinations(spans.items(), 2):
            if a < d and c < b:
                raise ValueError(
                    f"target.{name}: {one} (samples {a} to {b}) overlaps {other} ({c} to {d})"
                )
        needed = max(stop for _, stop in spans.values())
        if target.emulator and target.emulator.samples < needed:
            raise ValueError(
                f"target.{name}.emulator.samples: is {target.emulator.samples}, "
                f"and the design needs {needed}"
            )


def _resolve(key: str, import_path: str) -> Any:
    try:
        return pkgutil.resolve_name(import_path)
    except (AttributeError, ImportError) as error:
        raise ValueError(f"{key}: {error}") from error


def _check_names(key: str, given: Any, known: Any, *, complete: bool = False) -> None:
    for name in given:
        if name not in known:
            raise ValueError(f"{key}: {unknown(name, known, 'name')}")
    for name in known if complete else ():
        if name not in given:
            raise ValueError(f"{key}: lacks {name!r}")
