"""What the report says of the comparisons. Every number and direction comes from the fits."""

from collections.abc import Sequence

from sekf_transfer.analysis.extensions.comparison import (
    LAST_LAYER_RATIOS,
    METHODS,
    Comparison,
)
from sekf_transfer.analysis.section import Section

_METHODS = (
    "The method auto takes the most probable weights under a prior around the source's, with no "
    "search. Its informed prior adds the directions in which the weights move when the "
    "simulator's parameters vary, and the physical refit fits those parameters by least squares "
    "and predicts with the simulator. Both are favoured by a target that is the same simulator "
    "with other values of these parameters. All methods see the same data and test sets; the "
    "paper's hold back part of the data to validate on."
)
_LAST_LAYER = (
    "The paper advises finetuning every layer, but does not try the alternative. Here the last "
    "layer alone is finetuned, on the same data and with the same search as a trial of the study."
)
_INTERVALS = (
    "geometric means over the training sets and, if there are several, 95 % intervals, of which "
    "the widest run off the axis."
)


def methods_section(cases: Sequence[Comparison]) -> Section:
    return Section(
        "Adapting without tuning",
        [_METHODS, *map(_scarce_data, cases)],
        figures={
            "extensions_errors": "Each method's mean error, by the amount of target data.",
            "extensions_priors": f"Test MSE of one method over another's on the same data: "
            f"{_INTERVALS} Below 1 the first is better. The paper's best method is picked for "
            "each size by its test error, which favours it.",
        },
        tables={
            f"extensions_case_{case.name}": f"{case.title}. {case.measure}: the mean over "
            f"{_blocks(case)}, without fits that failed. Seconds are a fit's median CPU time, "
            "its search included."
            for case in cases
        },
    )


def last_layer_section(cases: Sequence[Comparison]) -> Section:
    return Section(
        "Finetuning the last layer alone",
        [_LAST_LAYER, *map(_last_layer_finding, cases)],
        figures={
            "extensions_last_layer": "Test MSE after finetuning the last layer over that after "
            f"finetuning all layers: {_INTERVALS} Above 1 the paper's advice holds."
        },
    )


def _blocks(case: Comparison) -> str:
    return "one training set" if case.blocks == 1 else f"{case.blocks} training sets"


def _scarce_data(case: Comparison) -> str:
    size = case.sizes[0]
    means, best = case.means[size].dropna(), case.best_of_paper(size)
    phrases = {
        "auto": "for auto with the plain prior",
        "informed": "with the informed prior",
        "refit": "for the physical refit",
        best: f"for the paper's best method ({METHODS.get(str(best))})",
    }
    parts = [f"{means[name]:.3g} {phrase}" for name, phrase in phrases.items() if name in means]
    parts.append(f"{case.unadapted:.3g} without adapting")
    measure = case.measure[0].lower() + case.measure[1:]
    return f"{case.title}, from {size:g} {case.size_unit}: the {measure} is {', '.join(parts)}."


def _last_layer_finding(case: Comparison) -> str:
    ratios = case.ratios(list(LAST_LAYER_RATIOS))
    if ratios.empty:
        return f"{case.title}: no pair of fits finished."
    lowest, highest = (f"{value:.3g}" for value in ratios["ratio"].agg(["min", "max"]))
    extent = lowest if lowest == highest else f"{lowest} to {highest}"
    return (
        f"{case.title}: the last layer alone leaves {extent} times the test MSE of all layers. "
        f"By the intervals it is worse in {(ratios['low'] > 1).sum()} and better in "
        f"{(ratios['high'] < 1).sum()} of {len(ratios)} combinations of optimizer and size."
    )
