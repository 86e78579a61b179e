"""The quantities behind the paper's findings, each a function of an experiment's cells."""

from typing import Any

from sekf_transfer.analysis.estimates import (
    Cells,
    Estimate,
    UnsupportedError,
    log_ratio,
    log_ratio_of_means,
    pairwise_log_ratios,
)
from sekf_transfer.analysis.outcomes import NOUNS
from sekf_transfer.analysis.verdicts import LARGEST, SMALLEST, Measure
from sekf_transfer.data import Array

LOSS, OVERFIT, TIME = "normalized_mse", "test_train_ratio", "normalized_time"


def _advantage(column: str, cells: Cells) -> Array:
    return log_ratio(column, cells.only(init="retrain"), cells.only(init="finetune"))


def _at_size(cells: Cells, position: int, *, sizes: int = 1) -> tuple[Cells, str]:
    size = cells.levels("size", at_least=sizes)[position]
    return cells.only(size=size), cells.experiment.label(size)


def retrained_over_finetuned(column: str) -> Measure:
    return lambda cells: Estimate(_advantage(column, cells))


def finetuned(column: str) -> Measure:
    return lambda cells: Estimate(cells.only(init="finetune").mean(column), log=False)


def between_optimizers(column: str, over: Any, under: Any, **fixed: str) -> Measure:
    def measure(cells: Cells) -> Estimate:
        top, bottom = (cells.only(optimizer=optimizer, **fixed) for optimizer in (over, under))
        return Estimate(log_ratio(column, top, bottom))

    return measure


def gradient_over_sekf(column: str, **fixed: str) -> Measure:
    return between_optimizers(column, ("adam", "lbfgs"), "sekf", **fixed)


def loss_at_one_percent(cells: Cells) -> Estimate:
    trials = cells.experiment.trials
    size = trials.loc[100 * trials["samples"] <= trials["source_samples"], "size"].max()
    if size not in cells.levels("size"):
        raise UnsupportedError("needs a size within 1 % of the source's data")
    loss = cells.only(init="finetune", size=size).log_mean(LOSS)
    return Estimate(loss, label=cells.experiment.label(size))


def gain_from_adapting(cells: Cells) -> Estimate:
    largest, label = _at_size(cells.only(init="finetune"), LARGEST)
    return Estimate(largest.log_mean("unadapted_mse") - largest.log_mean("test_mse"), label=label)


def advantage_at_largest(cells: Cells) -> Estimate:
    largest, label = _at_size(cells, LARGEST)
    return Estimate(_advantage(LOSS, largest), label=label)


def shrinking_advantage(cells: Cells) -> Estimate:
    (smallest, first), (largest, last) = (
        _at_size(cells, end, sizes=2) for end in (SMALLEST, LARGEST)
    )
    change = _advantage(LOSS, smallest) - _advantage(LOSS, largest)
    return Estimate(change, label=f"{first} over {last}")


def gain_from_data(cells: Cells) -> Estimate:
    adam = cells.only(init="finetune", optimizer="adam")
    (smallest, first), (largest, last) = (
        _at_size(adam, end, sizes=2) for end in (SMALLEST, LARGEST)
    )
    return Estimate(log_ratio_of_means(LOSS, smallest, largest), label=f"{first} over {last}")


def cost_of_retraining(cells: Cells) -> Estimate:
    adam, label = _at_size(cells.only(optimizer="adam"), SMALLEST)
    ratio = log_ratio_of_means(LOSS, adam.only(init="retrain"), adam.only(init="finetune"))
    return Estimate(ratio, label=label)


def retraining_with_more_data(times: int) -> Measure:
    def measure(cells: Cells) -> Estimate:
        least, *others = cells.levels("size")
        more = next((size for size in others if size >= times * least), None)
        if more is None:
            raise UnsupportedError(f"needs a size {times} or more times the smallest")
        scratch, adapted = (
            cells.only(init="retrain", size=more),
            cells.only(init="finetune", size=least),
        )
        label = " over ".join(map(cells.experiment.label, (more, least)))
        return Estimate(log_ratio(LOSS, scratch, adapted), label=label)

    return measure


def retrained_cosine(cells: Cells) -> Estimate:
    return Estimate(cells.only(init="retrain").mean("cosine_to_source"), log=False)


def cosine_difference(cells: Cells) -> Estimate:
    near, far = (cells.only(init=init).mean("cosine_to_source") for init in ("finetune", "retrain"))
    return Estimate(near - far, log=False)


def sekf_overhead_from_scratch(cells: Cells) -> Estimate:
    sekf, adam = (_advantage(TIME, cells.only(optimizer=name)) for name in ("sekf", "adam"))
    return Estimate(sekf - adam)


def dominance_of_size(cells: Cells) -> list[Estimate]:
    def widest(column: str, factor: str) -> Array:
        return next(iter(pairwise_log_ratios(column, cells, factor).values()))

    return [
        Estimate(widest(column, "size") - widest(column, rival), label=f"{noun}, against {rival}")
        for column, noun in NOUNS.items()
        for rival in ("init", "optimizer")
    ]


def between_levels(column: str, factor: str) -> Measure:
    return lambda cells: [
        Estimate(ratio, label=pair)
        for pair, ratio in pairwise_log_ratios(column, cells, factor).items()
    ]
