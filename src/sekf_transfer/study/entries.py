"""The parts of a system's entry in the config."""

import importlib.util
import keyword
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from sekf_transfer.study.schema import (
    Bounds,
    Count,
    Levels,
    NotNegative,
    Number,
    SearchLayer,
    Section,
    Whole,
)


def _check_name(name: str) -> str:
    if not (name[:1].isalnum() and all(c.isalnum() or c in "_+-." for c in name)):
        raise ValueError(f"{name!r} names a folder: use letters, digits and, after the first, _+-.")
    return name


def _check_path(path: str) -> str:
    if "{" in path:
        raise ValueError(f"Snakemake reads the braces in {path!r} as a wildcard; rename the file")
    return str(Path(path).expanduser())


def _check_import_path(path: str) -> str:
    module, _, name = path.partition(":")
    if not all(part.isidentifier() for part in f"{module}.{name}".split(".")):
        raise ValueError(f"needs an import path such as package.module:name, not {path!r}")
    try:
        found = importlib.util.find_spec(module)
    except ModuleNotFoundError:
        found = None
    if found is None:
        raise ValueError(f"no module {module!r} is installed or lies in the working directory")
    return path


def _check_identifier(name: str) -> str:
    if not name.isidentifier() or keyword.iskeyword(name) or name.startswith("_"):
        raise ValueError(f"{name!r} cannot be read as p.{name}; give it another name")
    return name


Parameters = dict[Annotated[str, AfterValidator(_check_identifier)], Number]
Name = Annotated[str, Field(coerce_numbers_to_str=True), AfterValidator(_check_name)]
ImportPath = Annotated[str, AfterValidator(_check_import_path)]


class ColumnEntry(Section):
    name: str
    unit: str = ""
    aliases: list[str] = []


NamedColumn = Annotated[
    ColumnEntry, BeforeValidator(lambda given: {"name": given} if isinstance(given, str) else given)
]


class LogOptions(Section):
    """Those of `read_log`."""

    columns: dict[str, str] = {}
    constants: dict[str, Number] = {}
    names: list[str] | None = None
    time: str | None = None
    time_unit: str | None = None
    run_column: str | None = None
    period: Number | str | None = None
    start: Number | str | None = None
    stop: Number | str | None = None
    decimal: Literal[",", "."] | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    sheet: str | None = None
    encoding: str | None = None


class LogEntry(LogOptions):
    """Files on this machine or, if there are none, a download."""

    path: Levels[Annotated[str, AfterValidator(_check_path)]] | None = None
    url: str | None = None
    sha256: Annotated[str, Field(pattern="^[0-9a-fA-F]{64}$")] | None = None
    allow_outside_range: bool = False

    @model_validator(mode="after")
    def _check_location(self) -> Self:
        if not (self.path or (self.url and self.sha256)):
            raise ValueError("needs a path, or a url and its sha256")
        return self

    @property
    def file_name(self) -> str:
        """Of the download. Its suffix tells the reader the format."""
        return PurePosixPath(urlsplit(self.url or "").path).name or "log.csv"

    @property
    def options(self) -> dict[str, Any]:
        return self.model_dump(include=set(LogOptions.model_fields), exclude_defaults=True)


class OdeEntry(Section):
    """A right-hand side and its excitation. See `systems.ode.Ode` and `RandomSteps`."""

    rhs: ImportPath
    initial: dict[str, Bounds]
    steps: dict[str, Bounds] = {}
    hold: Bounds | None = None
    rest: Annotated[NotNegative, Field(le=1)] = 0.0
    noise: dict[str, NotNegative] = {}
    run_samples: Annotated[Count, Field(ge=2)] | None = None
    substeps: Count = 4
    compiled: bool = False


class NetworkEntry(Section):
    hidden: list[Count] = [32, 32]
    module: ImportPath | None = None
    arguments: dict[str, Any] = {}


class Source(Section):
    samples: Annotated[Count, Field(ge=20)] | None = None
    log: LogEntry | None = None
    search: SearchLayer = SearchLayer()

    @model_validator(mode="after")
    def _check_data(self) -> Self:
        if not (self.samples or self.log):
            raise ValueError("needs a number of samples to simulate, or a log")
        return self


class EmulatorEntry(Section):
    """`function(samples, rng, period)` returns one `Run`."""

    function: ImportPath
    samples: Count


class Target(Section):
    """The simulator with other `parameters`, or a recording with the places to cut it."""

    parameters: Parameters = {}
    emulator: EmulatorEntry | None = None
    log: LogEntry | None = None
    starts: list[Whole] = []
    test_start: Whole | None = None

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        if sum(map(bool, (self.parameters, self.emulator, self.log))) > 1:
            raise ValueError("takes only one of parameters, emulator and log")
        places = bool(self.starts), self.test_start is not None
        if self.origin == "simulated" and any(places):
            raise ValueError("starts and test_start need an emulator or a log")
        if self.origin != "simulated" and not all(places):
            raise ValueError("needs starts and test_start, in samples")
        return self

    @property
    def origin(self) -> str:
        return "measured" if self.log else "emulated" if self.emulator else "simulated"
