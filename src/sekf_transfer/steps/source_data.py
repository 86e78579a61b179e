"""Simulate or read a source's data, and split it in order: 80 % to train, 10 % and 10 %."""

from pathlib import Path

from sekf_transfer.steps.command import Settings, run
from sekf_transfer.study.datasets import (
    SOURCE_TRAINING_FRACTION,
    Data,
    count,
    cut,
    save_data,
    split,
)
from sekf_transfer.study.plants import build_simulator
from sekf_transfer.study.seeds import generator


def main(logs: list[Path], train: Path, validation: Path, test: Path, settings: Settings) -> None:
    data = _read(logs, settings) if logs else _simulate(settings)
    fitted, held_out = split(data, SOURCE_TRAINING_FRACTION)
    for part, path in zip((fitted, *split(held_out, 0.5)), (train, validation, test), strict=True):
        save_data(part, path)
        print(f"{path}: {count(part)} samples")


def _simulate(settings: Settings) -> Data:
    rng = generator(settings["seed"], "source data", settings["system"])
    return build_simulator(settings["plant"]).sample(settings["samples"], rng)


def _read(logs: list[Path], settings: Settings) -> Data:
    from sekf_transfer.study.recordings import read_system_log

    runs = read_system_log(logs, settings["plant"], settings["options"]).runs
    return cut(runs, 0, settings["samples"] or count(runs))


if __name__ == "__main__":
    run(main)
