"""The validated config, and the design that it expands to."""

import difflib
import json
from collections.abc import Mapping
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import Field, ValidationError, model_validator

from sekf_transfer.errors import InputError
from sekf_transfer.files import StrPath
from sekf_transfer.study.entries import LogEntry, Name
from sekf_transfer.study.extensions.config import Extensions
from sekf_transfer.study.layout import Trial
from sekf_transfer.study.schema import (
    Fraction,
    Levels,
    Searches,
    SearchLayer,
    Section,
    Whole,
    merge_layers,
    unknown,
)
from sekf_transfer.study.system import System


class RunDefaults(Section):
    """Search settings for every system whose examples are windows of runs."""

    source_search: SearchLayer = SearchLayer()
    search: Searches = Searches()


class Study(Section):
    """docs/configuration.md describes every key."""

    study: Name
    seed: Whole
    systems: Levels[Name]
    inits: Levels[Literal["finetune", "retrain"]]
    optimizers: Levels[Literal["adam", "lbfgs", "sekf"]]
    validation_fraction: Annotated[Fraction, Field(lt=1)]
    source_search: SearchLayer
    search: Searches
    runs: RunDefaults
    system: dict[Name, System]
    extensions: Extensions = Extensions()

    @model_validator(mode="before")
    @classmethod
    def _check_system_names(cls, given: Any) -> Any:
        """An overlay's misspelt system would otherwise be reported as a new, incomplete one."""
        entries = given.get("system") if isinstance(given, dict) else None
        if isinstance(entries, dict):
            whole = [name for name, e in entries.items() if isinstance(e, dict) and "source" in e]
            for name in entries.keys() - whole:
                if difflib.get_close_matches(str(name), map(str, whole)):
                    raise ValueError(f"system: {unknown(name, map(str, whole), 'system')}")
        return given

    @model_validator(mode="after")
    def _check_levels(self) -> Self:
        for name in self.systems:
            if name not in self.system:
                raise ValueError(f"systems: {unknown(name, self.system, 'system')}")
        for name in self.system:
            try:
                self.source_plan(name)
                for optimizer, init in product(self.optimizers, self.inits):
                    self.plan(name, optimizer, init)
            except ValueError as error:
                raise ValueError(f"a search for {name}: {error}") from error
        self.extensions.check(self.system)
        return self

    def logs(self, system: str) -> list[LogEntry]:
        """Those of a system's source and of its selected targets."""
        entry = self.system[system]
        logs = entry.source.log, *(entry.target[name].log for name in entry.targets)
        return [log for log in logs if log]

    def trials(self, *, system: str | None = None, target: str | None = None) -> list[Trial]:
        """The design's trials in the config's order, or those of one system or target."""
        return [
            Trial(name, *levels)
            for name in ([system] if system else self.systems)
            for levels in product(
                [target] if target else self.system[name].targets,
                self.inits,
                self.optimizers,
                [f"{size:.12g}" for size in self.system[name].sizes],
                range(1, self.system[name].replicates + 1),
            )
        ]

    def plan(self, system: str, optimizer: str, init: str) -> dict[str, Any]:
        """A trial's search: the study's settings, then those for runs, then the system's."""
        entry = self.system[system]
        blocks = self.search, Searches() if entry.of_pairs else self.runs.search, entry.search
        layers = [layer for block in blocks for layer in block.layers(optimizer, init)]
        return merge_layers(optimizer, layers)

    def source_plan(self, system: str) -> dict[str, Any]:
        entry = self.system[system]
        for_runs = SearchLayer() if entry.of_pairs else self.runs.source_search
        return merge_layers("adam", [self.source_search, for_runs, entry.source.search])


def load_study(config: Mapping[str, Any] | StrPath) -> Study:
    """Validate Snakemake's `config`, or read a study's config.json."""
    if not isinstance(config, Mapping):
        config = json.loads(Path(config).read_text(encoding="utf-8"))
    try:
        return Study.model_validate(config)
    except ValidationError as error:
        raise InputError(_first_problem(error)) from None


def refuse_repeated_keys(path: StrPath) -> None:
    """YAML keeps only the last of two equal keys, which would drop part of an overlay unseen."""
    text = Path(path).read_text(encoding="utf-8")
    waiting = [yaml.compose(text.expandtabs())]  # an overlay in JSON may be indented with tabs
    while waiting:
        node, seen = waiting.pop(), set()
        for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
            if key.value in seen:
                line = key.start_mark.line + 1
                raise InputError(f"{path}, line {line}: {key.value!r} is given twice; join the two")
            seen.add(key.value)
            waiting.append(value)


def _first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    key = ".".join(str(part) for part in problem["loc"] if not str(part).startswith(("<", "[")))
    if problem["type"] == "value_error":
        reason = str(problem["ctx"]["error"])
    elif problem["type"] == "missing":
        reason = "is missing"
    elif problem["type"] == "too_short":
        reason = "needs at least one entry"
    else:
        reason = f"{problem['msg'].removeprefix('Input ')}, not {problem['input']!r}"
    return ": ".join(filter(None, ["config", key, reason]))
