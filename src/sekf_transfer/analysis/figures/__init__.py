"""The study's figures. The workflow reads this list, so it imports no plotting library."""

from pathlib import Path
from typing import NamedTuple

FORMATS = ("pdf", "png", "svg")


class Entry(NamedTuple):
    """A figure: the `module:function` of this package that draws it, and what it shows."""

    drawn_by: str
    paper: str
    description: str

    @property
    def caption(self) -> str:
        return f"{self.description} ({self.paper}.)" if self.paper else self.description


def figure_paths(folder: Path, name: str) -> list[Path]:
    return [folder / f"{name}.{suffix}" for suffix in FORMATS]


# Drawn from trials.csv alone, with every system in one figure.
OF_TRIALS = {
    "test_loss": Entry(
        "curves:test_loss",
        "The paper's Figure 2",
        "Test MSE on the target over the source model's on its own data, by the amount of target "
        "data: means with standard errors between blocks, and medians. The dashed line is the "
        "source model on its own data, drawn where it is within a factor of 10 of a mean.",
    ),
    "test_loss_by_optimizer": Entry(
        "curves:test_loss_by_optimizer",
        "",
        "Normalized test MSE of each optimizer: means with standard errors between blocks.",
    ),
    "train_test_gap": Entry(
        "curves:train_test_gap",
        "The paper's Figure 3",
        "Test minus training MSE: means with standard errors between blocks, and medians.",
    ),
    "weight_cosine": Entry(
        "distributions:weight_cosine",
        "The paper's Figure 4",
        "Cosine of each trial's final weights to the source's (top) and to its own starting "
        "weights (bottom). Dashed lines are means, and bars one standard deviation either way.",
    ),
    "convergence_time": Entry(
        "distributions:convergence_time",
        "The paper's Figure 6",
        "CPU time to the best validation epoch, over the source model's. Boxes span the "
        "quartiles, and whiskers all trials.",
    ),
    "test_loss_trials": Entry(
        "strips:test_loss",
        "The paper's Figure 10",
        "Normalized test MSE of every finished trial. Marks are spread sideways to part them.",
    ),
    "test_loss_by_target": Entry(
        "curves:test_loss_by_target",
        "The paper's Figure 11",
        "Normalized test MSE on each target: means with standard errors between replicates.",
    ),
    "train_test_gap_trials": Entry(
        "strips:train_test_gap",
        "The paper's Figure 12",
        "Test minus training MSE of every finished trial. An axis with negative values is linear "
        "near zero and logarithmic beyond.",
    ),
    "convergence_time_by_size": Entry(
        "curves:convergence_time_by_size",
        "The paper's Figure 13",
        "Normalized convergence time of each optimizer: means with standard errors between blocks.",
    ),
    "model_diagnostics": Entry(
        "diagnostics:model_diagnostics",
        "The paper's Appendix B.5",
        "For each system, above: quantiles of the standardised residuals of the pooled ANOVA, and "
        "of the logarithms that the split-plot ANOVA takes; normal residuals would lie on the "
        "line. Below: deviance residuals of the Gamma GLM, whose plain errors assume one spread.",
    ),
}

# Drawn from the models of one system, and saved as NAME_SYSTEM.
OF_MODELS = {
    "example": Entry(
        "example:example",
        "The paper's Figure 1",
        "A trajectory of the source, its noisy measurements, the source model's predictions, and "
        "a target's trajectory from the same start.",
    ),
    "weight_changes": Entry(
        "weights:weight_changes",
        "The paper's Figure 5",
        "The change of every weight by finetuning. A row of a layer is a unit, and its last column "
        "the bias. Each optimizer has its own colour scale. Titles give each layer's share of the "
        "squared change.",
    ),
    "predictions": Entry(
        "predictions:predictions",
        "The paper's Figures 8 and 9",
        "Predictions of the target's test examples at the 90th, 50th and 10th percentiles of the "
        "source model's error on them.",
    ),
}
