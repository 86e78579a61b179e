# From trials.csv and the models to tables, figures and the report.


include: "analysis_inputs.smk"


report: "../report/workflow.rst"


rule statistics:
    """Both ANOVAs, the GLMs, the descriptive tables and the verdict on each claim."""
    input:
        table=OUT.table,
        code=code("steps.statistics") + package_data("published", ".csv"),
    output:
        [file for name in STATISTICS for file in reported_table(name)],
    log:
        OUT.log("statistics"),
    conda:
        "../../envs/report.yaml"
    threads: 1
    resources:
        mem_mb=memory(peak_mb=300),
        runtime=time_limit(cpu_seconds=20),
    params:
        folder=subpath(output[0], parent=True),
    shell:
        "python -m sekf_transfer.steps.statistics --table {input.table:q}"
        " --folder {params.folder:q} > {log:q} 2>&1"


rule similarity:
    """The distance between each target's data and its source's, and their trajectories' cosine."""
    input:
        data=similarity_inputs,
        kernels=OUT.kernels,
        code=code("steps.similarity"),
    output:
        csv=reported_table("similarity")[0],
        tex=reported_table("similarity")[1],
    log:
        OUT.log("similarity"),
    conda:
        "../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=memory(peak_mb=400),
        runtime=time_limit(cpu_seconds=10),
    params:
        root=subpath(output[0], ancestor=2),
        settings=similarity_settings,
    shell:
        "python -m sekf_transfer.steps.similarity --root {params.root:q} --out {output.csv:q}"
        " --settings {params.settings:q} > {log:q} 2>&1"


rule figure:
    """A figure that needs only trials.csv."""
    input:
        table=OUT.table,
        code=lambda wildcards: figure_code("figure", OF_TRIALS[wildcards.name]),
    output:
        reported_figure("{name}"),
    log:
        OUT.log("figure/{name}"),
    wildcard_constraints:
        name=one_of(OF_TRIALS),
    conda:
        "../../envs/report.yaml"
    threads: 1
    resources:
        mem_mb=memory(peak_mb=300),
        runtime=time_limit(cpu_seconds=5),
    params:
        folder=subpath(output[0], parent=True),
        caption=lambda wildcards: CAPTIONS[wildcards.name],
    shell:
        "python -m sekf_transfer.steps.figure --table {input.table:q} --name {wildcards.name:q}"
        " --folder {params.folder:q} > {log:q} 2>&1"


rule model_figure:
    """A figure of one system's models, which needs no trial but those that it shows."""
    input:
        unpack(model_figure_inputs),
        kernels=OUT.kernels,
    output:
        reported_figure("{name}"),
    log:
        OUT.log("figure/{name}"),
    wildcard_constraints:
        name=one_of(MODEL_FIGURES),
    conda:
        "../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=memory(peak_mb=400),
        runtime=time_limit(cpu_seconds=5),
    params:
        folder=subpath(output[0], parent=True),
        caption=lambda wildcards: CAPTIONS[wildcards.name],
        settings=model_figure_settings,
    shell:
        "python -m sekf_transfer.steps.model_figure --source {input.source:q} --test {input.test:q}"
        " --trials {input.trials:q} --folder {params.folder:q} --settings {params.settings:q}"
        " > {log:q} 2>&1"


rule report_page:
    """The whole study on one page."""
    input:
        table=OUT.table,
        config=OUT.config,
        tables=rules.statistics.output + rules.similarity.output,
        figures=[file for name in CAPTIONS for file in figure_files(name)],
        sections=sections_at_hand,
        code=code("steps.report") + package_data("templates", (".html", ".css")),
    output:
        report(
            str(OUT.root / "report.html"),
            category="Summary",
            labels={"page": "report"},
        ),
    log:
        OUT.log("report_page"),
    conda:
        "../../envs/report.yaml"
    threads: 1
    resources:
        mem_mb=memory(peak_mb=300),
        runtime=time_limit(cpu_seconds=5),
    params:
        captions=lambda wildcards: as_json(CAPTIONS),
    shell:
        "python -m sekf_transfer.steps.report --table {input.table:q} --config {input.config:q}"
        " --sections {input.sections:q} --out {output:q} --captions {params.captions:q}"
        " > {log:q} 2>&1"


rule extensions_page:
    """The report's further sections alone."""
    input:
        sections=lambda wildcards: SECTIONS,
        code=code("steps.sections_page") + package_data("templates", (".html", ".css")),
    output:
        OUT.root / "extensions.html",
    log:
        OUT.log("extensions_page"),
    conda:
        "../../envs/report.yaml"
    threads: 1
    resources:
        mem_mb=memory(peak_mb=300),
        runtime=time_limit(cpu_seconds=5),
    shell:
        "python -m sekf_transfer.steps.sections_page --sections {input.sections:q}"
        " --out {output:q} > {log:q} 2>&1"
