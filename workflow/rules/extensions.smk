# Beyond the paper: adapting without tuning, the physical refit, and the last layer alone.


include: "extensions_inputs.smk"


rule informed_prior:
    """The source model with a prior from its simulator. The paper's trials do not read it."""
    input:
        source=OUT.source(),
        kernels=OUT.kernels,
        code=lambda wildcards: network_code("steps.prior", wildcards.system)
        + plant_code(wildcards.system),
    output:
        PRIOR,
    log:
        OUT.log("informed_prior/{system}"),
    conda:
        "../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=network_memory(peak_mb=400),
        runtime=time_limit(cpu_seconds=30),
    params:
        settings=settings(prior_settings),
    shell:
        "python -m sekf_transfer.steps.prior --source {input.source:q} --out {output:q}"
        " --settings {params.settings:q} > {log:q} 2>&1"


rule fit_case:
    """One method that the paper lacks, on each training set of one target."""
    input:
        unpack(fit_case_inputs),
        kernels=OUT.kernels,
    output:
        FITS,
    log:
        OUT.log("fit_case/{case}/{target}/{method}"),
    wildcard_constraints:
        case=one_of(CASES),
    conda:
        "../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=memory(peak_mb=500),
        runtime=time_limit(cpu_seconds=60),
    params:
        settings=fit_case_settings,
    shell:
        "python -m sekf_transfer.steps.fit_case --source {input.source:q} --pools {input.pools:q}"
        " --out {output:q} --settings {params.settings:q} > {log:q} 2>&1"


rule score_case:
    """Every method's error on one target's test sets."""
    input:
        unpack(score_case_inputs),
    output:
        CASE_SCORES,
    log:
        OUT.log("score_case/{case}/{target}"),
    wildcard_constraints:
        case=one_of(CASES),
    conda:
        "../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=memory(peak_mb=500),
        runtime=time_limit(cpu_seconds=60),
    params:
        settings=score_case_settings,
    shell:
        "python -m sekf_transfer.steps.score_case --source {input.source:q}"
        " --source-test {input.source_test:q} --tests {input.tests:q} --trials {input.trials:q}"
        " --fits {input.fits:q} --out {output:q} --settings {params.settings:q} > {log:q} 2>&1"


rule compare_cases:
    """extensions.csv, and the tables, figures and report sections that are made from it."""
    input:
        scores=[
            CASE_SCORES.format(case=name, target=target)
            for name, case in CASES.items()
            for target in case.targets
        ],
        code=code("steps.compare_cases"),
    output:
        fits=OUT.root / "extensions.csv",
        tables=expand(TABLES / "{name}.{kind}", name=CASE_TABLES, kind=["csv", "tex"]),
        figures=[file for name in CASE_FIGURES for file in figure_files(name)],
        sections=CASE_SECTIONS,
    log:
        OUT.log("compare_cases"),
    conda:
        "../../envs/report.yaml"
    threads: 1
    resources:
        mem_mb=memory(peak_mb=300),
        runtime=time_limit(cpu_seconds=10),
    shell:
        "python -m sekf_transfer.steps.compare_cases --scores {input.scores:q}"
        " --out {output.fits:q} > {log:q} 2>&1"
