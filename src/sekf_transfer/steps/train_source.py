"""Train a system's source model from a random start."""

from pathlib import Path

from sekf_transfer import __version__
from sekf_transfer.data import Examples, Pairs, thin
from sekf_transfer.errors import InputError
from sekf_transfer.models import MLP, Model, Network, NeuralODE, natural_step, save_model
from sekf_transfer.steps.command import Settings, run
from sekf_transfer.study.datasets import (
    SOURCE_TRAINING_FRACTION,
    as_examples,
    count,
    fit_scalings,
    load_data,
)
from sekf_transfer.study.networks import module_network
from sekf_transfer.study.plants import columns
from sekf_transfer.study.seeds import generator
from sekf_transfer.training.search import search
from sekf_transfer.training.spaces import Search

# Validation follows every epoch of a few thousand examples, and should not cost more than they do.
MOST_PAIRS, MOST_WINDOWS = 10_000, 512


def main(train: Path, validation: Path, out: Path, settings: Settings) -> None:
    data, plant = load_data(train), settings["plant"]
    scalings = fit_scalings(data)
    fitted, held_out = (
        as_examples(part, settings["horizon"]).standardised(*scalings)
        for part in (data, load_data(validation))
    )
    held_out = thin(held_out, MOST_PAIRS if isinstance(held_out, Pairs) else MOST_WINDOWS)
    network = _network(settings["network"], fitted)
    rng = generator(settings["seed"], "source", settings["system"])
    plan = Search(**settings["search"])
    result = search(network, network.initial_weights(rng), fitted, held_out, plan, rng=rng)
    if result.weights is None:
        raise InputError(f"the source of {settings['system']} did not train: {result.status}")
    outcome = {
        "configuration": result.configuration,
        "validation_loss": result.validation_loss,
        "converge_seconds": result.converge_seconds,
        "search_seconds": result.search_seconds,
        "steps": result.steps,
        "train_samples": count(data),
        "samples": settings["samples"] or round(count(data) / SOURCE_TRAINING_FRACTION),
    }
    model = Model(
        network=network,
        weights=result.weights,
        states=columns(plant, "states"),
        inputs=columns(plant, "inputs"),
        state_scaling=scalings[0],
        input_scaling=scalings[1],
        period=plant["period"],
        horizon=settings["horizon"],
        provenance={
            "made_by": f"sekf-transfer {__version__} workflow",
            "recipe": settings,
            **outcome,
        },
    )
    save_model(model, out)
    print(outcome)


def _network(entry: Settings, examples: Examples) -> Network:
    if entry["module"]:
        return module_network(entry)
    if isinstance(examples, Pairs):
        return MLP(examples.inputs.shape[1], examples.targets.shape[1], entry["hidden"])
    n_states, n_inputs = examples.states.shape[1], examples.inputs.shape[1]
    return NeuralODE(n_states, n_inputs, entry["hidden"], dt=natural_step(examples))


if __name__ == "__main__":
    run(main)
