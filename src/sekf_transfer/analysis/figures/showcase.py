"""The models and data of the one replicate that stands for a system in the figures."""

from dataclasses import dataclass

from sekf_transfer.data import Examples
from sekf_transfer.models import Model
from sekf_transfer.systems.simulator import Simulator


@dataclass(frozen=True)
class Showcase:
    """Chosen by position in the config, never by result.

    Attributes:
        test: the target's test examples, in physical units.
        adapted: by (init, optimizer), the trial's model or the reason why it has none.
        simulators: the source's and the target's, for a figure that needs them.
    """

    title: str
    source: Model
    test: Examples
    adapted: dict[tuple[str, str], Model | str]
    simulators: list[Simulator]
