# Tracking against a frozen model: on a measured TCLab if the study has one, else emulated.

if "tclab" in STUDY.systems:
    SECTIONS.append(str(OUT.root / "sections/drift.json"))


rule drift:
    """Forecast error over time of a tracked model, a frozen one and the source."""
    input:
        source=OUT.source("tclab"),
        recording=[
            OUT.recording("tclab", target)
            for target in STUDY.system["tclab"].targets
            if STUDY.system["tclab"].origin(target) == "measured"
        ][:1],
        kernels=OUT.kernels,
        code=code("steps.drift"),
    output:
        figures=figure_files("drift"),
        table=TABLES / "drift.csv",
        latex=TABLES / "drift.tex",
        section=OUT.root / "sections/drift.json",
    log:
        OUT.log("drift"),
    conda:
        "../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=memory(peak_mb=400),
        runtime=time_limit(cpu_seconds=30),
    params:
        settings=as_json(
            {"seed": STUDY.seed, "network": STUDY.system["tclab"].network.model_dump()}
        ),
    shell:
        "python -m sekf_transfer.steps.drift --source {input.source:q}"
        " --recording {input.recording:q} --figures {output.figures:q} --table {output.table:q}"
        " --section {output.section:q} --settings {params.settings:q} > {log:q} 2>&1"
