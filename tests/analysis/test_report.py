import re

import pandas as pd
import pytest

from sekf_transfer.analysis.figures import OF_TRIALS
from sekf_transfer.analysis.report import write_sections
from sekf_transfer.analysis.section import Section
from sekf_transfer.steps import redraw


@pytest.fixture(scope="module")
def redrawn(make_trials, tmp_path_factory):
    folder = tmp_path_factory.mktemp("redrawn")
    design = {"targets": ["t"], "sizes": [10, 100], "optimizers": ["adam"], "replicates": 4}
    trials = make_trials("007", **design, system_label="<script>", origin="emulated", seed=4711)
    trials.to_csv(folder / "trials.csv.gz", index=False)
    redraw.main(folder / "trials.csv.gz", folder)
    return folder


def test_the_page_needs_no_other_file_and_starts_with_the_claims(redrawn):
    page = (redrawn / "report.html").read_text(encoding="utf-8")
    links = re.findall(r'(?:src|href)="(#|data:image/png|[^"]*)', page)
    assert set(links) == {"#", "data:image/png"}
    assert links.count("data:image/png") == len(OF_TRIALS)
    assert re.findall('<h2 id="(.*?)"', page) == ["claims", "figures", "tables", "provenance"]
    assert "&lt;script&gt; (emulated)" in page
    assert "<script>" not in page
    assert "seed 4711" in page
    assert "There is one optimizer" in page
    assert not re.search(r"[> \[]nan\b", page)


def test_the_page_shows_every_computed_verdict(redrawn):
    page = (redrawn / "report.html").read_text(encoding="utf-8")
    verdicts = pd.read_csv(redrawn / "tables/claims.csv")["verdict"]
    assert verdicts.nunique() > 1
    assert re.findall('<span class="verdict .*?">(.*?)<', page) == list(verdicts)


def test_a_section_brings_its_figures_and_tables(redrawn):
    section = Section("More", ["1 < 2"], {"test_loss": "A figure."}, {"failures": "A table."})
    section.save(redrawn / "more.json")
    write_sections(redrawn / "more.html", [Section.load(redrawn / "more.json")])
    page = (redrawn / "more.html").read_text(encoding="utf-8")
    for part in ("<h2>More</h2>", "1 &lt; 2", "data:image/png", "A figure.", "<td>emulated</td>"):
        assert part in page
