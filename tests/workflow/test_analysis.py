import re
import shutil

import numpy as np
import pandas as pd
import pytest

from sekf_transfer.study.datasets import load_data
from sekf_transfer.systems.spring import SPRING


@pytest.mark.parametrize(
    ("figure", "trials"),
    [
        ("example_spring", []),
        ("predictions_tclab", ["tclab/emulated/finetune/sekf", "tclab/emulated/retrain/sekf"]),
    ],
)
def test_a_figure_needs_only_the_trials_that_it_shows(workspace, figure, trials):
    listing = workspace.run(f"results/tiny/figures/{figure}.pdf", "--dry-run")
    made = re.findall(r"output: results/tiny/trials/(.*)/0\.5/1\.|output: .*/trials[/.]", listing)
    assert sorted(made) == trials


def test_similarity_and_a_figure_come_from_the_studys_files(workspace, finished):
    shutil.copytree(finished.results, workspace.results)
    outputs = [
        "results/tiny/tables/similarity.csv",
        "results/tiny/figures/weight_changes_tclab.svg",
    ]

    workspace.run(*outputs, "--allowed-rules", "similarity", "model_figure")

    table = pd.read_csv(workspace.folder / outputs[0], index_col="system")
    starts = load_data(workspace.results / "data/spring/u+1/1/test.npz").inputs
    source, target = SPRING.predict(starts), SPRING.changed(u=1).predict(starts)
    cosines = [a @ b / np.sqrt((a @ a) * (b @ b)) for a, b in zip(source, target, strict=True)]
    assert table.loc["spring", "trajectory_cosine"] == pytest.approx(np.mean(cosines))
    assert table.loc["spring", "wasserstein"] > 2 * table.loc["spring", "wasserstein_floor"]
    assert table.loc["tclab", "origin"] == "emulated"
    assert "TCLab (emulated)" in (workspace.folder / outputs[1]).read_text(encoding="utf-8")
