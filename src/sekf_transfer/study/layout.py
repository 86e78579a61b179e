"""Where a study keeps its files. Arguments that are left out stay Snakemake wildcards."""

from pathlib import Path
from typing import NamedTuple

from sekf_transfer.files import StrPath


class Trial(NamedTuple):
    """One cell of the design. `size` is as it prints, such as "0.5"; replicates count from 1."""

    system: str
    target: str
    init: str
    optimizer: str
    size: str
    replicate: int


class Layout:
    """The folder results/<study>."""

    def __init__(self, root: StrPath) -> None:
        self.root = Path(root)
        self.config = self._path("config.json")
        self.table = self._path("trials.csv")
        self.kernels = self._path("kernels.compiled")

    def _path(self, relative: str) -> str:
        return f"{self.root.as_posix()}/{relative}"

    def log(self, name: str) -> str:
        return self._path(f"logs/{name}.log")

    def download(self, sha256: str = "{sha256}", name: str = "{name}") -> str:
        return self._path(f"downloads/{sha256}/{name}")

    def source_data(self, system: str = "{system}", part: str = "{part}") -> str:
        """`part` is train, validation or test."""
        return self._path(f"data/{system}/source/{part}.npz")

    def source(self, system: str = "{system}") -> str:
        return self._path(f"sources/{system}.safetensors")

    def recording(self, system: str = "{system}", target: str = "{target}") -> str:
        """All that was emulated or measured of a target; replicates are cut from it."""
        return self._path(f"data/{system}/{target}/recording.npz")

    def pool(
        self,
        system: str = "{system}",
        target: str = "{target}",
        replicate: int | str = "{replicate}",
    ) -> str:
        """The data whose beginning a trial trains and validates on."""
        return self._path(f"data/{system}/{target}/{replicate}/pool.npz")

    def test(
        self,
        system: str = "{system}",
        target: str = "{target}",
        replicate: int | str = "{replicate}",
    ) -> str:
        return self._path(f"data/{system}/{target}/{replicate}/test.npz")

    def trial(self, trial: Trial | None = None) -> str:
        parts = trial or (f"{{{field}}}" for field in Trial._fields)
        return self._path(f"trials/{'/'.join(map(str, parts))}.safetensors")

    def scores(self, system: str = "{system}", target: str = "{target}") -> str:
        return self._path(f"scores/{system}/{target}.csv")
