"""Turn a step's `main` into a command."""

import argparse
import inspect
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

from sekf_transfer.errors import InputError

Settings: TypeAlias = dict[str, Any]

_FORMS: dict[Any, dict[str, Any]] = {
    Settings: {"type": json.loads},
    list[Path]: {"type": Path, "nargs": "*"},
}


def run(main: Callable[..., None]) -> None:
    """Call `main` with one option for each of its arguments, read as its annotation says."""
    parser = argparse.ArgumentParser(description=main.__doc__)
    for name, argument in inspect.signature(main).parameters.items():
        parser.add_argument(
            f"--{name.replace('_', '-')}",
            required=argument.default is argument.empty,
            default=argument.default,
            **_FORMS.get(argument.annotation, {"type": argument.annotation}),
        )
    try:
        main(**vars(parser.parse_args()))
    except (InputError, OSError) as error:
        sys.exit(f"error: {error}")
