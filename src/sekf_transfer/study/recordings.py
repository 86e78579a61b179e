"""A log that the config names, read as runs of its system."""

import sys
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from sekf_transfer.logs import Log, read_log
from sekf_transfer.study.plants import columns


def read_system_log(paths: Sequence[Path], plant: dict[str, Any], options: dict[str, Any]) -> Log:
    """Read in the system's columns, units and period, and say what was resampled or left out."""
    signals = SimpleNamespace(
        states=columns(plant, "states"), inputs=columns(plant, "inputs"), period=plant["period"]
    )
    log = read_log(list(paths), model=signals, **options)
    for note in log.notes:
        print(note, file=sys.stderr)
    return log
