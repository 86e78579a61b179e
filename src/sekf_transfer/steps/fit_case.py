"""Fit a method that the paper lacks to each training set of one target. It opens no test set."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from sekf_transfer.errors import InputError
from sekf_transfer.models import Model
from sekf_transfer.steps.command import Settings, run
from sekf_transfer.study.datasets import Data, as_examples, count, cut, load_data, training_split
from sekf_transfer.study.extensions.fits import Fit, save_fits
from sekf_transfer.study.extensions.last_layer import LastLayer
from sekf_transfer.study.networks import load_source
from sekf_transfer.study.plants import build_simulator
from sekf_transfer.study.seeds import generator
from sekf_transfer.training.auto import fit_posterior
from sekf_transfer.training.search import search
from sekf_transfer.training.spaces import Search


def main(source: Path, pools: list[Path], out: Path, settings: Settings) -> None:
    """`pools` are in the order of their replicates. A prior in `source` is used."""
    model = load_source(source, settings["network"])
    methods = {"auto": _auto, "informed": _auto, "refit": _refit}
    method = methods.get(settings["method"], _last_layer)
    if method is not _last_layer:  # A search keeps compilation out of its times by itself.
        least = cut(load_data(pools[0]), 0, min(settings["samples"].values()))
        _attempt(partial(method, model, least, settings))
    fits = []
    for replicate, pool in enumerate(map(load_data, pools), 1):
        for size, samples in settings["samples"].items():
            cell = {"method": settings["method"], "size": size, "replicate": replicate}
            fit = _attempt(partial(method, model, cut(pool, 0, samples), settings | cell))
            fits.append(Fit(cell | fit.record, fit.weights))
            print(fits[-1].record, flush=True)
    save_fits(fits, out)


def _attempt(method: Callable[[], Fit]) -> Fit:
    """Data that a method cannot fit is a result, as it is in the study."""
    started = time.process_time()
    try:
        record, weights = method()
    except InputError as error:
        return Fit({"status": str(error)})
    return Fit({"status": "ok", "seconds": time.process_time() - started} | record, weights)


def _auto(model: Model, data: Data, _: Settings) -> Fit:
    result = fit_posterior(model, as_examples(data, model.horizon))
    return Fit({"notes": result.notes}, result.model.weights)


def _refit(model: Model, data: Data, settings: Settings) -> Fit:
    from sekf_transfer.study.extensions.refit import refit  # scipy.optimize is slow to import.

    simulator, examples = build_simulator(settings["plant"]), as_examples(data, model.horizon)
    scale = model.state_scaling.scale
    return Fit({"parameters": refit(simulator, examples, settings["ranges"], scale)})


def _last_layer(model: Model, data: Data, settings: Settings) -> Fit:
    """A finetuning trial's split and search, but every weight of the last layer and no other."""
    parts = training_split(data, count(data), settings["validation_fraction"], model.horizon)
    train, validation = map(model.standardise, parts)
    plan = Search(**settings["search"])
    space, first = (
        {name: value for name, value in values.items() if name != "subset"}
        for values in (plan.space, plan.first)
    )
    plan, network = replace(plan, space=space, first=first), LastLayer(model)
    identity = *settings["identity"], settings["size"], settings["replicate"]
    rng = generator(settings["seed"], "search", *identity)
    result = search(network, network.start, train, validation, plan, rng=rng)
    weights = None if result.weights is None else network.whole(result.weights)
    return Fit({"status": result.status, "seconds": result.search_seconds}, weights)


if __name__ == "__main__":
    run(main)
