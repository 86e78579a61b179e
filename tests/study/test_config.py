import re
from collections import Counter
from pathlib import Path

import pytest
import yaml
from snakemake.utils import update_config

from sekf_transfer.errors import InputError
from sekf_transfer.logs import LogOptions
from sekf_transfer.study import entries, jobs
from sekf_transfer.study.config import load_study, refuse_repeated_keys
from sekf_transfer.study.extensions.cases import cases

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def _from_the_root(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)


def study(*overlays):
    config = {}
    for overlay in ("config/config.yaml", *overlays):
        text = (ROOT / overlay).read_text("utf-8") if overlay.endswith(".yaml") else overlay
        update_config(config, yaml.safe_load(text))
    return load_study(config)


def trial_settings(design):
    return {trial: jobs.adapt(design, **trial._asdict()) for trial in design.trials()}


@pytest.mark.parametrize(
    ("overlay", "counts"),
    [
        ("config/config.yaml", {"spring": 2400, "tclab": 150}),
        ("config/paper.yaml", {"spring": 2400, "tclab": 150}),
        ("config/quick.yaml", {"spring": 48, "tclab": 24}),
        ("config/measured.yaml", {"tclab": 90}),
        ("config/measured-week.yaml", {"tclab": 150}),
        ("examples/own_study/tanks.yaml", {"tanks": 36}),
    ],
)
def test_shipped_configs_expand_to_their_designs(overlay, counts):
    design = study(overlay)
    assert Counter(trial.system for trial in set(design.trials())) == counts
    assert (
        load_study(design.model_dump(mode="json", exclude_unset=True)).trials() == design.trials()
    )


def test_sizes_print_plainly_and_convert_to_samples():
    design = study()
    sizes = {
        trial.size: design.system[trial.system].samples(trial.size) for trial in design.trials()
    }
    spring = {str(n): n for n in (10, 50, 100, 500, 1000)}
    assert sizes == spring | {"0.5": 180, "1": 360, "4": 1440, "12": 4320, "24": 8640}


def test_the_most_particular_search_setting_wins():
    design = study(
        "search: {all: {max_epochs: 7}, adam: {patience: 5, retrain: {patience: 6}}}",
        "system: {tclab: {search: {adam: {retrain: {space: {learning_rate: 1e-4, subset: 1}}}}}}",
    )
    assert design.plan("spring", "adam", "finetune")["patience"] == 5
    plan = design.plan("tclab", "adam", "retrain")
    assert (plan["max_epochs"], plan["patience"]) == (7, 6)
    assert plan["space"]["batch_size"]["high"] == 20
    assert plan["space"]["learning_rate"] == 1e-4  # YAML reads 1e-4 as text
    assert repr(plan["space"]["subset"]) == "1.0"  # all weights, not one
    assert "learning_rate" not in plan["first"]


@pytest.mark.parametrize(
    ("overlay", "cell", "name"),
    [
        ("config/paper.yaml", ("sekf", "retrain"), "subset"),
        ("search: {adam: {space: {learning_rate: 1.0e-5}}}", ("adam", "retrain"), "learning_rate"),
        ("search: {sekf: {space: {p0: [5, 6]}}}", ("sekf", "finetune"), "p0"),
        ("search: {lbfgs: {space: {batch_size: {high: 8}}}}", ("lbfgs", "retrain"), "batch_size"),
    ],
)
def test_the_first_configuration_stays_inside_a_narrowed_space(overlay, cell, name):
    usual, narrowed = (
        design.plan("spring", *cell)["first"] for design in (study(), study(overlay))
    )
    del usual[name]
    assert narrowed == usual


def test_adding_levels_changes_no_other_trials_settings():
    before = trial_settings(study())
    after = trial_settings(study("system: {spring: {replicates: 11, sizes: [5, 10, 50, 1000]}}"))
    shared = before.keys() & after.keys()
    assert len(shared) == 2550 - 960
    assert all(before[trial] == after[trial] for trial in shared)


def spring(text):
    return f"system: {{spring: {{{text}}}}}"


def tclab(text):
    return f"system: {{tclab: {{{text}}}}}"


@pytest.mark.parametrize(
    ("overlay", "message"),
    [
        ("sede: 1", "unknown key 'sede'; did you mean 'seed'?"),
        ("seed: -1", "seed: should be greater than or equal to 0, not -1"),
        ("study: ../full", "study: '../full' names a folder"),
        ("systems: [sprign]", "unknown system 'sprign'; did you mean 'spring'?"),
        ("system: {sprign: {replicates: 2}}", "unknown system 'sprign'; did you mean 'spring'?"),
        ("optimizers: [adam, sgd]", "optimizers.1: should be 'adam', 'lbfgs' or 'sekf', not 'sgd'"),
        ("optimizers: [adam, adam]", "optimizers: lists 'adam' twice"),
        ("inits: []", "inits: needs at least one entry"),
        ("validation_fraction: 1", "validation_fraction: should be less than 1"),
        ("search: {adam: 3}", "search.adam: needs keys"),
        ("search: {adam: {patience: yes}}", "search.adam.patience: needs a number, not true"),
        ("search: {adam: {patience: null}}", "search.adam: patience: has no value"),
        ("search: {adam: {space: {p0: 1}}}", "unknown hyperparameter of adam 'p0'"),
        ("search: {sekf: {space: {p0: [1, -1]}}}", "search.sekf.space.p0.1: should be greater"),
        ("search: {sekf: {space: {subset: 10}}}", "search.sekf.space.subset: should be less"),
        ("search: {sekf: {space: {q: {low: 0, high: 1, log: true}}}}", "q: a logarithmic range"),
        ("search: {adam: {space: {lr_factor: {low: 0.95}}}}", "lr_factor: needs [lowest, highest]"),
        (spring("replicate: 2"), "system.spring: unknown key 'replicate'; did you mean"),
        (spring("replicates: 0"), "system.spring.replicates: should be greater"),
        (spring("sizes: [2000]"), "sizes: 2000 examples is 2000 samples"),
        (spring("sizes: [10.5]"), "not a whole number"),
        (spring("sizes: [.nan]"), "sizes.0: should be a finite number"),
        (spring("size_unit: h"), "size_unit: independent examples have no duration"),
        (spring("horizon: 10"), "horizon: the simulator gives 20 outputs"),
        (spring("targets: [k+20]"), "targets: unknown name 'k+20'; did you mean 'k+10'?"),
        (spring("target: {k+10: {parameters: {kk: 1}}}"), "target.k+10.parameters: unknown name"),
        (
            spring("target: {k+10: {parameters: {m: 0}}}"),
            "k+10.parameters: m must be positive",
        ),
        (spring("simulator: nowhere:SPRING"), "simulator: no module 'nowhere'"),
        (spring("simulator: 'math:pi'"), "math:pi is no Simulator"),
        (tclab("replicates: 6"), "starts: lists 5 for 6 replicates"),
        (tclab("test: 20000"), "samples: is 60480, and the design needs 63200"),
        (tclab("pool: 9000"), "replicate 1 (samples 0 to 9000) overlaps replicate 2"),
        (tclab("target: {emulated: {test_start: 43199}}"), "overlaps the test set (43199 to"),
    ],
)
def test_a_mistake_gets_one_line_that_names_its_key(overlay, message):
    with pytest.raises(InputError, match=re.escape(message)) as caught:
        study(overlay)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("ode: {noise: {uper: 1}}", "ode.noise: unknown name 'uper'; did you mean 'upper'?"),
        ("inputs: [pump, valve]", "ode.steps: lacks 'valve'"),
        ("ode: {rhs: 'examples.own_study.tanks:level'}", "ode.rhs: module"),
        ("source: {log: {path: 'run {2}.csv'}}", "source.log.path.0: Snakemake reads the braces"),
        ("parameters: {lambda: 1}", "cannot be read as p.lambda"),
        ("ode: null", "source: needs a log"),
        ("source: {log: {url: 'file:///log.csv'}}", "needs a path, or a url and its sha256"),
    ],
)
def test_mistakes_in_a_system_of_ones_own(entry, message):
    with pytest.raises(InputError, match=re.escape(message)):
        study("examples/own_study/tanks.yaml", f"system: {{tanks: {{{entry}}}}}")


def test_a_key_that_is_given_twice_is_refused(tmp_path):
    overlay = tmp_path / "overlay.yaml"
    overlay.write_text("system:\n  spring: {pool: 9}\n  tclab: {pool: 9}\n  spring: {test: 9}\n")
    with pytest.raises(InputError, match="line 4: 'spring' is given twice"):
        refuse_repeated_keys(overlay)


def test_the_overlays_in_the_docs_are_valid():
    def blocks(page):
        return re.findall(r"```yaml\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S)

    wide, oven, mine, gru = blocks("your-study.md")
    assert study(wide).system["spring"].network.hidden == [64, 64]
    assert study(oven).system["oven"].samples(4) == 480
    assert study("config/measured.yaml", mine).logs("tclab")[0].path == ["my_48_hours.csv"]
    assert study("examples/own_study/tanks.yaml", gru).system["tanks"].network.module
    (search,) = blocks("configuration.md")
    assert study(search).plan("tclab", "sekf", "retrain")["space"]["q"] == [1e-8, 1e-6]


def test_a_log_takes_every_option_of_the_reader():
    assert set(entries.LogOptions.model_fields) == set(LogOptions.__annotations__)


@pytest.mark.parametrize(
    ("block", "message"),
    [
        ("further: [cubik]", "extensions.further: unknown case 'cubik'; did you mean 'cubic'"),
        ("case: {soft: {}}", "extensions.case.soft: unknown system 'soft'"),
        ("case: {cubic: {targets: [k+20]}}", "extensions.case.cubic.targets: unknown target"),
        ("ranges: {spring: {mass: [1, 2]}}", "extensions.ranges.spring: unknown name 'mass'"),
        ("ranges: {spring: {m: [0, 2]}}", "extensions.ranges.spring: m must be positive"),
        ("ranges: {spring: {m: [1, 1]}}", "extensions.ranges.spring.m: needs two different"),
    ],
)
def test_a_mistake_in_the_extensions_is_named(block, message):
    with pytest.raises(InputError, match=re.escape(message)):
        study(f"extensions: {{{block}}}")


def test_the_cases_follow_a_reduced_design_and_share_its_trials():
    design = study(
        "{systems: [spring], optimizers: [sekf, adam], system: {spring: {sizes: [50, 20]}}}",
        "extensions: {further: [cstr], ranges: {cstr: null, spring: {m: null}}}",
    )
    spring, cstr = cases(design).values()
    assert set(spring.trials("u+1")) < set(design.trials())
    assert (spring.sizes, list(spring.ranges)) == (["20", "50"], ["c", "k", "u"])
    assert spring.methods == ["auto", "informed", "refit", "last_layer_adam"]
    assert cstr.methods == ["auto", "last_layer_adam"]
