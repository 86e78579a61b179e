"""A part of the report, as a file that any rule can write."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from sekf_transfer.files import StrPath, atomic_path


@dataclass(frozen=True)
class Section:
    """Plain text throughout: the page escapes it.

    Attributes:
        figures: the caption of each figure, by its NAME in the study's `figures/NAME.png`.
        tables: the caption of each table, by its NAME in the study's `tables/NAME.csv`.
    """

    title: str
    paragraphs: list[str] = field(default_factory=list)
    figures: dict[str, str] = field(default_factory=dict)
    tables: dict[str, str] = field(default_factory=dict)

    def save(self, path: StrPath) -> None:
        with atomic_path(path) as scratch:
            scratch.write_text(json.dumps(asdict(self), indent=1), encoding="utf-8")

    @classmethod
    def load(cls, path: StrPath) -> "Section":
        return cls(**json.loads(Path(path).read_bytes()))
