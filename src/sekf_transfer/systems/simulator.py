"""What the study needs from a simulated system."""

from abc import ABC, abstractmethod
from collections import namedtuple
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Self

import numpy as np

from sekf_transfer.data import Array, Column, Pairs, Run
from sekf_transfer.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Simulator(ABC):
    """A system with given physical parameters.

    Attributes:
        positive: the parameters that have no meaning at or below 0.
        states, inputs: what a model of the system predicts, and what from.
        period: seconds between samples.
        noise: the standard deviation of measurements: one for all states, or one for each.
    """

    parameters: Mapping[str, float]
    positive: tuple[str, ...] = ()
    states: tuple[Column, ...]
    inputs: tuple[Column, ...]
    period: float
    noise: float | tuple[float, ...] = 0.0

    def changed(self, /, **parameters: float) -> Self:
        """The same system with other values for some of its parameters."""
        for name in parameters:
            if name not in self.parameters:
                known = ", ".join(self.parameters) or "none"
                raise InputError(f"{name!r} is not a parameter of the system, which has: {known}")
        return replace(self, parameters={**self.parameters, **parameters})

    @property
    def constants(self) -> Any:
        """The parameters as a named tuple, which compiled code can read too."""
        return _tuple_type(tuple(self.parameters))(*map(float, self.parameters.values()))

    @abstractmethod
    def predict(self, *arguments: Array) -> Array:
        """The noise-free outputs, for the arguments that `Model.predict` takes."""

    @abstractmethod
    def sample(self, samples: int, rng: np.random.Generator) -> Pairs | list[Run]:
        """Excite the system at random and measure it."""


@cache  # numba compiles again for every new type
def _tuple_type(names: tuple[str, ...]) -> Any:
    return namedtuple("Parameters", names)
