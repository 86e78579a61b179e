"""Record a target from its emulator, or read its measured log."""

import pkgutil
import sys
from pathlib import Path

from sekf_transfer.data import Run
from sekf_transfer.steps.command import Settings, run
from sekf_transfer.study.datasets import count, fit_scalings, load_data, save_data
from sekf_transfer.study.seeds import generator


def main(logs: list[Path], source: list[Path], out: Path, settings: Settings) -> None:
    """With logs comes the source's training data, whose range they must share."""
    runs = _read(logs, source[0], settings) if logs else _emulate(settings)
    save_data(runs, out)
    print(f"{out}: {count(runs)} samples in {len(runs)} runs")


def _emulate(settings: Settings) -> list[Run]:
    emulate = pkgutil.resolve_name(settings["function"])
    rng = generator(settings["seed"], "recording", *settings["identity"])
    return [emulate(settings["samples"], rng, settings["period"])]


def _read(logs: list[Path], source: Path, settings: Settings) -> list[Run]:
    from sekf_transfer.logs import check_range
    from sekf_transfer.study.recordings import read_system_log

    log = read_system_log(logs, settings["plant"], settings["options"])
    scalings = fit_scalings(load_data(source))
    for warning in check_range(log, *scalings, allow_outside_range=settings["allow_outside_range"]):
        print(warning, file=sys.stderr)
    return log.runs


if __name__ == "__main__":
    run(main)
