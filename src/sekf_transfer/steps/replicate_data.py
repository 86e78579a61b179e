"""One replicate of a target: the pool that its trials draw on, and their test set."""

from pathlib import Path

from sekf_transfer.errors import InputError
from sekf_transfer.steps.command import Settings, run
from sekf_transfer.study.datasets import Data, count, cut, load_data, save_data
from sekf_transfer.study.plants import build_simulator
from sekf_transfer.study.seeds import generator


def main(recording: list[Path], pool: Path, test: Path, settings: Settings) -> None:
    """Without a recording to cut them from, both are simulated."""
    parts = _cut(load_data(recording[0]), settings) if recording else _simulate(settings)
    for part, path in zip(parts, (pool, test), strict=True):
        save_data(part, path)


def _simulate(settings: Settings) -> list[Data]:
    simulator, seed = build_simulator(settings["plant"]), settings["seed"]
    return [
        simulator.sample(settings[part], generator(seed, part, *settings["identity"]))
        for part in ("pool", "test")
    ]


def _cut(recording: Data, settings: Settings) -> list[Data]:
    length, hours = count(recording), settings["period"] / 3600
    for name, (start, stop) in settings["spans"].items():
        if stop > length:
            raise InputError(
                f"{settings['key']}: {name} needs samples {start} to {stop} "
                f"({start * hours:.4g} to {stop * hours:.4g} h), but the recording has "
                f"{length} ({length * hours:.4g} h); change starts, test_start, pool or test"
            )
    return [cut(recording, start, stop) for start, stop in settings["spans"].values()]


if __name__ == "__main__":
    run(main)
