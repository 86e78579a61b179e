# From the trials' weights to trials.csv.


rule score:
    """Extract the metrics of all trials of one target, and the unadapted source's error."""
    input:
        unpack(score_inputs),
        source=OUT.source(),
        source_test=OUT.source_data(part="test"),
    output:
        OUT.scores(),
    log:
        OUT.log("score/{system}/{target}"),
    priority: 1
    conda:
        "../../envs/torch.yaml"
    threads: 1
    resources:
        mem_mb=memory(peak_mb=500),
        runtime=time_limit(cpu_seconds=70),
    params:
        settings=settings(jobs.score),
    shell:
        "python -m sekf_transfer.steps.score --source {input.source:q}"
        " --source-test {input.source_test:q} --pools {input.pools:q} --tests {input.tests:q}"
        " --trials {input.trials:q} --out {output:q} --settings {params.settings:q} > {log:q} 2>&1"


rule collect:
    """Join the scores into one table with a row for every trial."""
    input:
        scores=[
            OUT.scores(system, target)
            for system in STUDY.systems
            for target in STUDY.system[system].targets
        ],
        code=code("steps.collect"),
    output:
        OUT.table,
    log:
        OUT.log("collect"),
    localrule: True
    conda:
        "../../envs/training.yaml"
    threads: 1
    resources:
        mem_mb=memory(peak_mb=30),
        runtime=time_limit(cpu_seconds=1),
    shell:
        "python -m sekf_transfer.steps.collect --scores {input.scores:q} --out {output:q}"
        " > {log:q} 2>&1"


rule save_config:
    """Keep the config, with its overlays applied, beside the results."""
    output:
        OUT.config,
    log:
        OUT.log("save_config"),
    localrule: True
    conda:
        "../../envs/training.yaml"
    threads: 1
    resources:
        mem_mb=memory(peak_mb=30),
        runtime=time_limit(cpu_seconds=1),
    params:
        settings=lambda wildcards: STUDY.model_dump_json(exclude_unset=True),
    shell:
        "python -m sekf_transfer.steps.save_config --out {output:q} --settings {params.settings:q}"
        " > {log:q} 2>&1"
