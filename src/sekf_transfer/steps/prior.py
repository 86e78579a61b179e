"""Give a source model the informed prior, from its simulator with other parameters."""

from dataclasses import replace
from pathlib import Path

from sekf_transfer.data import Examples
from sekf_transfer.steps.command import Settings, run
from sekf_transfer.study.datasets import as_examples
from sekf_transfer.study.networks import load_source
from sekf_transfer.study.plants import build_simulator
from sekf_transfer.study.seeds import generator
from sekf_transfer.systems.ode import Ode
from sekf_transfer.training.auto import prior_from_simulator

# Simulated for each value of each parameter.
SAMPLES_OF_RUNS, PAIRS = 2000, 200


def main(source: Path, out: Path, settings: Settings) -> None:
    model = load_source(source, settings["network"])
    simulator = replace(build_simulator(settings["plant"]), noise=0.0)
    samples = SAMPLES_OF_RUNS if isinstance(simulator, Ode) else PAIRS

    def simulate(parameters: dict[str, float]) -> Examples:
        rng = generator(settings["seed"], "prior", settings["system"])
        return as_examples(simulator.changed(**parameters).sample(samples, rng), model.horizon)

    replace(model, prior=prior_from_simulator(model, simulate, settings["ranges"])).save(out)


if __name__ == "__main__":
    run(main)
