"""The paper's findings, each with the comparison that tests it.

Ratios are of geometric means, taken within blocks. Overfitting is the ratio of test to training
MSE, which, unlike their difference, has a logarithm.
"""

from sekf_transfer.analysis import measures
from sekf_transfer.analysis.measures import LOSS, OVERFIT, TIME
from sekf_transfer.analysis.verdicts import EQUIVALENT, LARGEST, SMALLEST, Claim, Rule

_PAPERS_SYSTEMS = ("spring", "tclab")
_OTHER_UNIT = "The paper's TCLab values come from another log, horizon and loss."
_TIMES = "Relative times describe an implementation, and this one is not the authors'."
_NOISE_FREE = (
    "The source's test data has no noise, so no model of a noisy unit can match its error."
)
_COST_OF_RETRAINING = {"spring": "6.60 for Adam at 10 examples", "tclab": "1.47 for Adam at 0.5 h"}
_COST_AT_LARGEST = {"spring": "1.01 for Adam at 1000 examples"}
_TIME_OF_RETRAINING = {
    "spring": "0.35 for Adam at 10 examples, from its Table 14",
    "tclab": "not significant for Adam at 0.5 h",
}


def _always(reason: str) -> dict[str, str]:
    return dict.fromkeys(_PAPERS_SYSTEMS, reason)


FINDINGS = (
    Claim(
        "one_percent",
        "Abstract",
        "Finetuning on 1 % of the source's data is about as accurate as the source model.",
        "Finetuned normalized MSE at the largest size within 1 % of the source's data",
        measures.loss_at_one_percent,
        Rule(high=1.1),
        paper={"spring": "1.01 for Adam", "tclab": "1.42 for Adam"},
        at_sizes=[LARGEST],
        incomparable={"tclab": _NOISE_FREE},
    ),
    Claim(
        "captures_target",
        "Abstract",
        "Finetuning captures the target's dynamics.",
        "Test MSE, unadapted source over finetuned, at the largest size",
        measures.gain_from_adapting,
    ),
    Claim(
        "small_changes",
        "Abstract",
        "Small changes to the source's weights suffice.",
        "Mean cosine of finetuned to source weights",
        measures.finetuned("cosine_to_source"),
        Rule(low=0.99),
        paper={"spring": "0.9973", "tclab": "0.9943"},
    ),
    Claim(
        "lower_loss",
        "Abstract",
        "Finetuning generalizes better than retraining.",
        "Test MSE, retrained over finetuned",
        measures.retrained_over_finetuned(LOSS),
        paper=_COST_OF_RETRAINING,
    ),
    Claim(
        "less_computation",
        "Abstract",
        "Finetuning takes less computation than retraining.",
        "Convergence time, retrained over finetuned",
        measures.retrained_over_finetuned(TIME),
        paper=_TIME_OF_RETRAINING,
    ),
    Claim(
        "sekf_overfits_less",
        "Introduction",
        "The SEKF overfits less than gradient methods.",
        "Test/train MSE when finetuning, gradient methods over SEKF",
        measures.gradient_over_sekf(OVERFIT, init="finetune"),
        paper=_always("its own section 4.2.4 finds no effect"),
    ),
    Claim(
        "lower_loss_at_every_size",
        "Section 4.1",
        "Finetuning has the lower test loss at every size.",
        "Test MSE, retrained over finetuned",
        measures.retrained_over_finetuned(LOSS),
        paper=_COST_AT_LARGEST,
        for_each=["size"],
    ),
    Claim(
        "equal_with_enough_data",
        "Section 4.1",
        "At the largest size, retraining is as good as finetuning.",
        "Test MSE at the largest size, retrained over finetuned",
        measures.advantage_at_largest,
        EQUIVALENT,
        paper=_COST_AT_LARGEST,
        at_sizes=[LARGEST],
    ),
    Claim(
        "less_overfitting_at_every_size",
        "Section 4.1",
        "Finetuning overfits less at every size.",
        "Test/train MSE, retrained over finetuned",
        measures.retrained_over_finetuned(OVERFIT),
        paper={"spring": "1.00 for Adam at 1000 examples, of a shifted gap"},
        for_each=["size"],
    ),
    Claim(
        "every_optimizer_stays_close",
        "Section 4.1",
        "Every optimizer finetunes to a cosine above 0.98.",
        "Mean cosine of finetuned to source weights",
        measures.finetuned("cosine_to_source"),
        Rule(low=0.98),
        paper={"spring": "0.9959 or more", "tclab": "0.9887 or more"},
        for_each=["optimizer"],
    ),
    Claim(
        "retraining_lands_elsewhere",
        "Section 4.1",
        "Retrained weights are less like the source's than finetuned ones.",
        "Mean cosine to source weights, finetuned minus retrained",
        measures.cosine_difference,
        Rule(low=0),
    ),
    Claim(
        "retrained_cosine",
        "Section 4.1",
        "Retrained weights have a cosine of 0.60 to 0.93 to the source's.",
        "Mean cosine of retrained to source weights",
        measures.retrained_cosine,
        paper={"spring": "0.60 to 0.68", "tclab": "0.75 to 0.93"},
        only_for=_PAPERS_SYSTEMS,
        incomparable=_always("The authors' code measures this against the trial's random start."),
    ),
    Claim(
        "changes_span_layers",
        "Section 4.1",
        "Finetuning changes all layers, and not mainly the last.",
        "Share of the squared weight change in the output layer",
        measures.finetuned("output_layer_share"),
        Rule(high=0.5),
        for_each=["optimizer"],
    ),
    Claim(
        "adam_spreads_changes",
        "Section 4.1",
        "Adam spreads its changes over more weights than L-BFGS.",
        "Effective share of weights changed by finetuning, Adam over L-BFGS",
        measures.between_optimizers("change_density", "adam", "lbfgs", init="finetune"),
    ),
    Claim(
        "lbfgs_changes_are_larger",
        "Section 4.1",
        "L-BFGS makes larger changes than Adam.",
        "Largest change of a weight by finetuning, L-BFGS over Adam",
        measures.between_optimizers("largest_change", "lbfgs", "adam", init="finetune"),
    ),
    Claim(
        "sekf_changes_are_sparse",
        "Section 4.1",
        "The SEKF changes the fewest weights.",
        "Effective share of weights changed by finetuning, gradient methods over SEKF",
        measures.gradient_over_sekf("change_density", init="finetune"),
        only_for=["spring"],
        incomparable=_always("The authors' spring script selects only a few weights a step."),
    ),
    Claim(
        "faster_with_every_optimizer",
        "Section 4.1",
        "Finetuning converges sooner with every optimizer.",
        "Convergence time, retrained over finetuned",
        measures.retrained_over_finetuned(TIME),
        paper=_TIME_OF_RETRAINING,
        for_each=["optimizer"],
    ),
    Claim(
        "threefold_from_data",
        "Section 4.2.1",
        "The largest data set gives about a third of the smallest one's error.",
        "Mean test MSE of Adam finetuning, smallest size over largest",
        measures.gain_from_data,
        Rule(low=2, high=4.5),
        paper={"spring": "3.03", "tclab": "3.34"},
        only_for=_PAPERS_SYSTEMS,
        at_sizes=[SMALLEST, LARGEST],
        incomparable={"tclab": _OTHER_UNIT},
    ),
    Claim(
        "size_dominates",
        "Section 4.2.1",
        "Size is the strongest factor for every outcome.",
        "Widest ratio between sizes, over the widest between levels of another factor",
        measures.dominance_of_size,
        paper={
            "spring": "for time, its Table 5 has F = 14.19 against the optimizer's 322.94",
            "tclab": "for time, its Table 5 has F = 2.87 against the optimizer's 9.62",
        },
    ),
    Claim(
        "size_of_init_effect",
        "Section 4.2.2",
        "At the smallest size, retraining multiplies the error by 6.6 (spring) or 1.5 (TCLab).",
        "Mean test MSE of Adam at the smallest size, retrained over finetuned",
        measures.cost_of_retraining,
        paper={"spring": "6.60", "tclab": "1.47"},
        only_for=_PAPERS_SYSTEMS,
        incomparable={
            "spring": "The authors' retraining runs a fifth of their finetuning's mini-batches.",
            "tclab": _OTHER_UNIT,
        },
    ),
    Claim(
        "less_overfitting",
        "Section 4.2.2",
        "Finetuning overfits less than retraining.",
        "Test/train MSE, retrained over finetuned",
        measures.retrained_over_finetuned(OVERFIT),
        paper={"spring": "2.94, of a shifted gap", "tclab": "1.33, of a shifted gap"},
    ),
    Claim(
        "advantage_shrinks",
        "Section 4.2.3",
        "Finetuning's advantage shrinks as data grows.",
        "Retrained over finetuned test MSE, at the smallest size over the same at the largest",
        measures.shrinking_advantage,
        paper={"spring": "6.55 for Adam", "tclab": "not significant"},
    ),
    Claim(
        "sekf_advantage",
        "Section 4.2.4",
        "On the TCLab, the SEKF has lower test loss than gradient methods.",
        "Test MSE, gradient methods over SEKF",
        measures.gradient_over_sekf(LOSS),
        paper={
            "tclab": "no number; in its Table 15, SEKF finetuning gains less from data than Adam"
        },
        only_for=["tclab"],
    ),
    Claim(
        "sekf_is_slowest",
        "Section 4.2.4",
        "The SEKF takes longer to converge than Adam.",
        "Convergence time when finetuning, SEKF over Adam",
        measures.between_optimizers(TIME, "sekf", "adam", init="finetune"),
        paper={"spring": "8.48 at 10 examples", "tclab": "0.17 at 0.5 h"},
        only_for=_PAPERS_SYSTEMS,
        incomparable=_always(_TIMES),
    ),
    Claim(
        "sekf_is_slowest_from_scratch",
        "Section 4.2.4",
        "The SEKF's extra time is greatest when retraining.",
        "SEKF over Adam convergence time, when retraining over the same when finetuning",
        measures.sekf_overhead_from_scratch,
        paper={"spring": "30.5 at 10 examples", "tclab": "7.58 at 0.5 h"},
        only_for=_PAPERS_SYSTEMS,
        incomparable=_always(_TIMES),
    ),
    Claim(
        "lower_loss_everywhere",
        "Conclusion",
        "Finetuning has the lower test loss under all conditions.",
        "Test MSE, retrained over finetuned",
        measures.retrained_over_finetuned(LOSS),
        paper=_COST_AT_LARGEST,
        for_each=["optimizer", "size"],
    ),
    Claim(
        "beats_retraining_with_more_data",
        "Conclusion",
        "Finetuning on the least data beats retraining on substantially more.",
        "Test MSE, retrained on 4 or more times the data over finetuned at the smallest size",
        measures.retraining_with_more_data(4),
        paper={"spring": "0.49 for Adam, from its Table 12"},
        at_sizes=[SMALLEST],
    ),
    Claim(
        "one_percent_of_retraining",
        "Conclusion",
        "Finetuning needs 1 % of the data that training from scratch needs.",
        "Test MSE, retrained on 100 or more times the data over finetuned at the smallest size",
        measures.retraining_with_more_data(100),
        Rule(low=1 / 1.1),
        paper={"spring": "0.33 for Adam, from its Table 12"},
    ),
)
