"""From the config to the cases, and to each job's slice of it."""

from itertools import product
from typing import Any

from sekf_transfer.study.config import Study
from sekf_transfer.study.layout import Trial


class Case:
    """Some targets of one system, on which methods are compared.

    Attributes:
        methods: those that the paper lacks, as far as the system allows them.
    """

    def __init__(self, study: Study, name: str) -> None:
        entry = study.extensions.entry(name)
        self.name, self.system = name, entry.system or name
        self._study, self._entry = study, study.system[self.system]
        self.label = entry.label or self._entry.label or name
        self.targets = entry.targets or self._entry.targets
        self.inits = entry.inits or study.inits
        self.sizes = [f"{size:.12g}" for size in sorted(self._entry.sizes)][: entry.smallest_sizes]
        self.replicates = range(1, self._entry.replicates + 1)[: entry.first_replicates]
        self.ranges = study.extensions.ranges_of(self.system)
        self.methods = ["auto", "informed", "refit"] if self.ranges else ["auto"]
        if "finetune" in self.inits and not self._entry.network.module:
            paired = [name for name in study.optimizers if name in study.extensions.last_layer]
            self.methods += [f"last_layer_{name}" for name in paired]

    def trials(self, target: str) -> list[Trial]:
        """The paper's methods. Where the study has these trials, they are the same files."""
        levels = product(self.inits, self._study.optimizers, self.sizes, self.replicates)
        return [Trial(self.system, target, *cell) for cell in levels]

    def fit_settings(self, target: str, method: str) -> dict[str, Any]:
        settings: dict[str, Any] = {
            "method": method,
            "network": self._entry.network.model_dump(),
            "samples": {size: self._entry.samples(size) for size in self.sizes},
        }
        if method == "refit":
            settings |= {"plant": self._entry.plant(), "ranges": self.ranges}
        if method.startswith("last_layer_"):
            optimizer = method.removeprefix("last_layer_")
            settings |= {
                "search": self._study.plan(self.system, optimizer, "finetune"),
                "validation_fraction": self._study.validation_fraction,
                "seed": self._study.seed,
                "identity": [self.system, target, method],
            }
        return settings

    def score_settings(self, target: str) -> dict[str, Any]:
        return {
            "network": self._entry.network.model_dump(),
            "plant": self._entry.plant() if self.ranges else None,
            "columns": {
                "case": self.name,
                "target": target,
                "label": self.label,
                "origin": self._entry.origin(target),
                "size_unit": self._entry.size_unit,
            },
        }


def cases(study: Study) -> dict[str, Case]:
    return {name: Case(study, name) for name in [*study.systems, *study.extensions.further]}


def prior_settings(study: Study, system: str) -> dict[str, Any]:
    entry = study.system[system]
    return {
        "system": system,
        "seed": study.seed,
        "plant": entry.plant(),
        "network": entry.network.model_dump(),
        "ranges": study.extensions.ranges_of(system),
    }
