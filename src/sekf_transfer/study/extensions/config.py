"""The config's `extensions` block."""

from collections.abc import Mapping
from typing import Literal

from sekf_transfer.study.entries import Name
from sekf_transfer.study.schema import Bounds, Count, Levels, Section, unknown
from sekf_transfer.study.system import System


class CaseEntry(Section):
    """A part of one system's design. What is left out is as in the study.

    Attributes:
        system: by default, the one that has the case's name.
        smallest_sizes, first_replicates: at most this many of the system's.
    """

    label: str | None = None
    system: Name | None = None
    targets: Levels[Name] | None = None
    inits: Levels[Literal["finetune", "retrain"]] | None = None
    smallest_sizes: Count | None = None
    first_replicates: Count | None = None


class Extensions(Section):
    """Each of the study's systems is a case, and so is each name in `further`.

    Attributes:
        ranges: by system, a low and a high value of each parameter in which units may differ.
        last_layer: the optimizers that also finetune the last layer alone.
    """

    further: list[Name] = []
    case: dict[Name, CaseEntry] = {}
    ranges: dict[Name, dict[str, Bounds | None] | None] = {}
    last_layer: list[Literal["adam", "lbfgs"]] = []

    def entry(self, name: str) -> CaseEntry:
        return self.case.get(name, CaseEntry())

    def ranges_of(self, system: str) -> dict[str, tuple[float, float]]:
        """Without those that an overlay has set to null."""
        return {name: ends for name, ends in (self.ranges.get(system) or {}).items() if ends}

    def check(self, systems: Mapping[str, System]) -> None:
        """Raise ValueError, with the key, for a name or a range that the systems do not allow."""
        for name in self.further:
            if name not in self.case and name not in systems:
                known = self.case.keys() | systems.keys()
                raise ValueError(f"extensions.further: {unknown(name, sorted(known), 'case')}")
        for name, entry in self.case.items():
            system = _system(f"extensions.case.{name}", entry.system or name, systems)
            for target in entry.targets or ():
                if target not in system.target:
                    problem = unknown(target, system.target, "target")
                    raise ValueError(f"extensions.case.{name}.targets: {problem}")
                if system.origin(target) != "simulated":
                    system.check_spans(target)
        for name in self.ranges:
            key = f"extensions.ranges.{name}"
            system, ranges = _system(key, name, systems), self.ranges_of(name)
            if ranges and not system.simulated:
                raise ValueError(f"{key}: the system has no simulator or ode")
            system.check_parameters(key, {name: low for name, (low, _) in ranges.items()})
            for parameter, (low, high) in ranges.items():
                if low == high:
                    raise ValueError(f"{key}.{parameter}: needs two different values")


def _system(key: str, name: str, systems: Mapping[str, System]) -> System:
    if name not in systems:
        raise ValueError(f"{key}: {unknown(name, systems, 'system')}")
    return systems[name]
