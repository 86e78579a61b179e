# What the rules of analysis.smk read: their files and their slices of the config.

import re
from importlib.resources import files

from sekf_transfer.analysis.figures import OF_MODELS, OF_TRIALS, figure_paths

FIGURES, TABLES = OUT.root / "figures", OUT.root / "tables"
STATISTICS = ["claims", "anova", "glm", "cosine", "losses", "failures", "limits"]
SECTIONS = []  # Rules that write a section of the report add its file here.


def figure_files(name):
    return [str(path) for path in figure_paths(FIGURES, name)]


def reported_figure(name):
    """The figure's files, of which `snakemake --report` shows the PNG."""
    shown = {
        "caption": "../report/caption.rst",
        "category": "Figures",
        "labels": {"figure": name},
    }
    return [report(f, **shown) if f.endswith(".png") else f for f in figure_files(name)]


def reported_table(name):
    shown = {
        "caption": "../report/table.rst",
        "category": "Tables",
        "labels": {"table": name},
    }
    return [report(str(TABLES / f"{name}.csv"), **shown), str(TABLES / f"{name}.tex")]


def package_data(folder, suffixes):
    found = (files("sekf_transfer.analysis") / folder).iterdir()
    return sorted(str(file) for file in found if file.name.endswith(suffixes))


def figure_code(step, entry):
    drawing = entry.drawn_by.partition(":")[0]
    return code(f"steps.{step}") + code(f"analysis.figures.{drawing}")


def showcase(system, figure):
    """The target and trials that a figure shows, as in the paper; None if there are none."""
    entry = STUDY.system[system]
    target = "c-10" if "c-10" in entry.targets else entry.targets[0]
    trials = [t for t in STUDY.trials(system=system, target=target) if t.replicate == 1]
    sizes = sorted({trial.size for trial in trials}, key=float)
    if figure == "example":
        is_spring = entry.simulator == "sekf_transfer.systems.spring:SPRING"
        return (target, []) if is_spring else None
    if figure == "weight_changes":
        chosen = [t for t in trials if t.init == "finetune" and t.size == sizes[-1]]
    else:
        optimizer = "sekf" if "sekf" in STUDY.optimizers else STUDY.optimizers[0]
        middle = sizes[len(sizes) // 2]
        chosen = [t for t in trials if t.optimizer == optimizer and t.size == middle]
    return (target, chosen) if chosen else None


# (figure, system) by file name
MODEL_FIGURES = {
    f"{figure}_{system}": (figure, system)
    for figure in OF_MODELS
    for system in STUDY.systems
    if showcase(system, figure)
}
CAPTIONS = {name: entry.caption for name, entry in OF_TRIALS.items()} | {
    name: OF_MODELS[figure].caption for name, (figure, _) in MODEL_FIGURES.items()
}


def one_of(names):
    return "|".join(map(re.escape, names))


def model_figure_inputs(wildcards):
    figure, system = MODEL_FIGURES[wildcards.name]
    target, trials = showcase(system, figure)
    return {
        "source": OUT.source(system),
        "test": OUT.test(system, target, 1),
        "trials": [OUT.trial(trial) for trial in trials],
        "code": figure_code("model_figure", OF_MODELS[figure]),
    }


def model_figure_settings(wildcards):
    figure, system = MODEL_FIGURES[wildcards.name]
    entry, (target, trials) = STUDY.system[system], showcase(system, figure)
    title = f"{entry.label or system} ({entry.origin(target)}), target {target}"
    if trials:
        title += f", from {trials[0].size} {entry.size_unit}"
    return as_json(
        {
            "figure": figure,
            "name": wildcards.name,
            "title": title,
            "network": entry.network.model_dump(),
            "plants": [] if trials else [entry.plant(), entry.plant(target)],
        }
    )


def similarity_inputs(wildcards):
    for system in STUDY.systems:
        yield OUT.source(system)
        yield OUT.source_data(system, "test")
        yield from plant_code(system)
        for target in STUDY.system[system].targets:
            yield OUT.test(system, target, 1)


def similarity_settings(wildcards):
    def described(entry):
        origins = {target: entry.origin(target) for target in entry.targets}
        return {
            "network": entry.network.model_dump(),
            "plant": entry.simulated and entry.plant(),
            "targets": {
                target: {
                    "origin": origin,
                    "plant": origin == "simulated" and entry.plant(target),
                }
                for target, origin in origins.items()
            },
        }

    systems = {system: described(STUDY.system[system]) for system in STUDY.systems}
    return as_json({"seed": STUDY.seed, "systems": systems})


def sections_at_hand(wildcards):
    """The sections that exist or are asked for, so that `all` starts none of their experiments."""
    asked = "extensions" in workflow.dag_settings.targets
    return [path for path in SECTIONS if asked or Path(path).exists()]
