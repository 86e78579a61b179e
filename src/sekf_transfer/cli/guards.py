"""Refuse an output path before the work that would fill it."""

import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from sekf_transfer.errors import InputError

MODEL_SUFFIX = ".safetensors"


def check_outputs(outputs: Mapping[str, str | None], *, inputs: Iterable[str]) -> None:
    """Each output must be writable, and be neither an input nor another output.

    Args:
        outputs: paths by the option that gave them; None where it was not given.
        inputs: the paths that the command reads. Names that are no file are ignored.
    """
    taken = {Path(path): "an input" for path in inputs if Path(path).exists()}
    for option, given in outputs.items():
        if given is None:
            continue
        path = Path(given)
        for other, role in taken.items():
            if _same_file(path, other):
                raise InputError(f"{option} {given} is also {role}; choose another name")
        _check_writable(option, given)
        taken[path] = f"the file of {option}"


def check_replaceable(option: str, given: str | None, *suffixes: str) -> None:
    """Replace only a file of the same kind: `--out *.csv` must not turn a log into a model."""
    if given is not None and Path(given).is_file() and Path(given).suffix.lower() not in suffixes:
        raise InputError(
            f"{option} {given} would replace a file of another kind; "
            f"choose a new name, or one that ends in {suffixes[0]}"
        )


def check_plot(given: str | None) -> None:
    if given is not None:
        from sekf_transfer.api.plots import check_plot_name

        check_plot_name(given)


def _same_file(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.samefile(second)
    return first.resolve() == second.resolve()


def _check_writable(option: str, given: str) -> None:
    path = Path(given).resolve()
    if given.endswith(("/", "\\")) or (path.exists() and not path.is_file()):
        raise InputError(f"{option} {given} is not a regular file; give a file name")
    folder = next(parent for parent in path.parents if parent.exists())
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(
            f"{option} {given} cannot be written ({error.strerror}); choose another folder"
        ) from error
