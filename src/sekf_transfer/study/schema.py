"""The config's building blocks: strict sections, value types and search settings."""

import difflib
from collections.abc import Iterable
from typing import Annotated, Any, Generic, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    model_validator,
)

T = TypeVar("T")


def unknown(name: object, known: Iterable[str], what: str = "key") -> ValueError:
    """The error for a name that is not among `known`, with the nearest one that is."""
    names = list(known)
    nearest = difflib.get_close_matches(str(name), names, n=1)
    hint = f"did you mean {nearest[0]!r}?" if nearest else f"choose from: {', '.join(names)}"
    return ValueError(f"unknown {what} {name!r}; {hint if names else 'there are none'}")


class Section(BaseModel):
    """A mapping that refuses keys it does not know."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict | cls):
            raise ValueError(f"needs keys such as {next(iter(cls.model_fields))!r}, not {given!r}")
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise unknown(key, cls.model_fields)
        return given


def _no_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"needs a number, not {str(value).lower()}")
    return value


def _distinct(levels: list[Any]) -> list[Any]:
    for level in levels:
        if levels.count(level) > 1:
            raise ValueError(f"lists {level!r} twice")
    return levels


def _ordered(bounds: tuple[float, float]) -> tuple[float, float]:
    if bounds[0] > bounds[1]:
        raise ValueError(f"needs [lowest, highest], not {list(bounds)}")
    return bounds


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float) else value


Whole = Annotated[int, BeforeValidator(_no_boolean), Field(ge=0)]
Count = Annotated[Whole, Field(ge=1)]
Number = Annotated[float, BeforeValidator(_no_boolean)]
Positive = Annotated[Number, Field(gt=0)]
NotNegative = Annotated[Number, Field(ge=0)]
Fraction = Annotated[Number, Field(gt=0, le=1)]
Bounds = Annotated[tuple[Number, Number], AfterValidator(_ordered)]
Levels = Annotated[
    list[T], BeforeValidator(_listed), Field(min_length=1), AfterValidator(_distinct)
]


class Range(Section, Generic[T]):
    low: T
    high: T
    log: bool = False

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        low, _ = _ordered((self.low, self.high))  # type: ignore[arg-type]
        if self.log and low <= 0:
            raise ValueError("a logarithmic range must start above 0")
        return self


def _form(value: Any) -> str:
    if isinstance(value, dict | Range):
        return "<range>"
    return "<choices>" if isinstance(value, list) else "<constant>"


Dimension = Annotated[
    Annotated[T, Tag("<constant>")]
    | Annotated[list[T], Field(min_length=1), Tag("<choices>")]
    | Annotated[Range[T], Tag("<range>")],
    Discriminator(_form),
]


class Layer(Section):
    """Settings over others. An empty value would erase the one below it when overlays merge."""

    @model_validator(mode="after")
    def _check_values(self) -> Self:
        for key in self.model_fields_set:
            if getattr(self, key) is None:
                raise ValueError(f"{key}: has no value")
        return self


class Space(Layer):
    """What a search draws from. `subset` is always a fraction of the weights, so 1 means all."""

    batch_size: Dimension[Count] | None = None
    learning_rate: Dimension[Positive] | None = None
    lr_patience: Dimension[Count] | None = None
    lr_factor: Dimension[Fraction] | None = None
    subset: Dimension[Fraction] | None = None
    p0: Dimension[Positive] | None = None
    q: Dimension[NotNegative] | None = None
    r: Dimension[Positive] | None = None


class Configuration(Section):
    """One point of a space."""

    batch_size: Count | None = None
    learning_rate: Positive | None = None
    lr_patience: Count | None = None
    lr_factor: Fraction | None = None
    subset: Fraction | None = None
    p0: Positive | None = None
    q: NotNegative | None = None
    r: Positive | None = None


class SearchLayer(Layer):
    """Settings of a search. What is left out comes from the layers below."""

    configurations: Count | None = None
    reduction: Annotated[Count, Field(ge=2)] | None = None
    max_epochs: Count | None = None
    batches_per_epoch: Count | None = None
    patience: Count | None = None
    space: Space = Space()
    first: Configuration = Configuration()


class OptimizerSearch(SearchLayer):
    finetune: SearchLayer = SearchLayer()
    retrain: SearchLayer = SearchLayer()


class Searches(Section):
    all: SearchLayer = SearchLayer()
    adam: OptimizerSearch = OptimizerSearch()
    lbfgs: OptimizerSearch = OptimizerSearch()
    sekf: OptimizerSearch = OptimizerSearch()

    def layers(self, optimizer: str, init: str) -> list[SearchLayer]:
        """The layers that apply, from the most general to the most particular."""
        own = getattr(self, optimizer)
        return [self.all, own, getattr(own, init)]


_SCHEDULE = ("learning_rate", "lr_patience", "lr_factor")
HYPERPARAMETERS = {
    "adam": ("batch_size", *_SCHEDULE, "subset"),
    "lbfgs": ("batch_size", *_SCHEDULE),
    "sekf": ("batch_size", "subset", "p0", "q", "r"),
}


def merge_layers(optimizer: str, layers: Iterable[SearchLayer]) -> dict[str, Any]:
    """The arguments of `training.spaces.Search`. A later layer wins, key by key."""
    merged: dict[str, Any] = {"optimizer": optimizer, "space": {}, "first": {}}
    for layer in layers:
        given = layer.model_dump(exclude_none=True, include=set(SearchLayer.model_fields))
        # A safe value is safe within its own layer's space, and must not outlive that space.
        for name in given["space"]:
            merged["first"].pop(name, None)
        for key, value in given.items():
            merged[key] = merged[key] | value if isinstance(value, dict) else value
    for name in merged["space"] | merged["first"]:
        if name not in HYPERPARAMETERS[optimizer]:
            raise unknown(name, HYPERPARAMETERS[optimizer], f"hyperparameter of {optimizer}")
    # An overlay may also narrow a space beneath, or beside, the safe value that was meant for it.
    merged["first"] = {
        name: value
        for name, value in merged["first"].items()
        if _can_draw(merged["space"].get(name, value), value)
    }
    return merged


def _can_draw(dimension: Any, value: float) -> bool:
    if isinstance(dimension, dict):
        return dimension["low"] <= value <= dimension["high"]
    return value in _listed(dimension)
