# What the rules of extensions.smk read and write.

from sekf_transfer.study.extensions.cases import cases, prior_settings

CASES = cases(STUDY)
PRIOR = str(OUT.root / "priors/{system}.safetensors")
FITS = str(OUT.root / "extensions/{case}/{target}/{method}.safetensors")
CASE_SCORES = str(OUT.root / "extensions/{case}/{target}/scores.csv")

CASE_FIGURES = ["extensions_errors", "extensions_priors"]
CASE_SECTIONS = [str(OUT.root / "sections/methods.json")]
if any("last_layer" in method for case in CASES.values() for method in case.methods):
    CASE_FIGURES.append("extensions_last_layer")
    CASE_SECTIONS.append(str(OUT.root / "sections/last_layer.json"))
CASE_TABLES = ["extensions_ratios", *(f"extensions_case_{name}" for name in CASES)]
SECTIONS.extend(CASE_SECTIONS)

# The code that only some of fit_case's methods run
METHOD_CODE = {
    "auto": ["training.auto"],
    "refit": ["study.extensions.refit", "study.plants"],
    "last_layer": ["study.extensions.last_layer", "training.search"],
}


def fit_case_inputs(wildcards):
    case, method = CASES[wildcards.case], wildcards.method
    kind = {"auto": "auto", "informed": "auto", "refit": "refit"}.get(
        method, "last_layer"
    )
    unused = [
        name for other in METHOD_CODE.keys() - {kind} for name in METHOD_CODE[other]
    ]
    own = code("steps.fit_case", without=tuple(sorted(unused)))
    own = own + imported_code(STUDY.system[case.system].network.module)
    return {
        "source": (PRIOR if method == "informed" else OUT.source()).format(
            system=case.system
        ),
        "pools": [OUT.pool(case.system, wildcards.target, n) for n in case.replicates],
        "code": own + plant_code(case.system) if kind == "refit" else own,
    }


def fit_case_settings(wildcards):
    return as_json(
        CASES[wildcards.case].fit_settings(wildcards.target, wildcards.method)
    )


def score_case_inputs(wildcards):
    case, target = CASES[wildcards.case], wildcards.target
    return {
        "source": OUT.source(case.system),
        "source_test": OUT.source_data(case.system, "test"),
        "tests": [OUT.test(case.system, target, n) for n in case.replicates],
        "trials": [OUT.trial(trial) for trial in case.trials(target)],
        "fits": expand(FITS, case=case.name, target=target, method=case.methods),
        "code": network_code("steps.score_case", case.system) + plant_code(case.system),
    }


def score_case_settings(wildcards):
    return as_json(CASES[wildcards.case].score_settings(wildcards.target))
