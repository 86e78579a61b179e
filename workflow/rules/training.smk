# Source models, and the trials that adapt them.


# This rule lists no code: its repetition would repeat every trial, and with `ancient` would hide
# the trials' own changes from Snakemake. The first job to need an edited kernel compiles it anew.
rule compile_kernels:
    """Compile the kernels once, before the first job that runs them."""
    output:
        touch(OUT.kernels),
    log:
        OUT.log("compile_kernels"),
    priority: 2
    conda:
        "../../envs/training.yaml"
    threads: 1
    resources:
        mem_mb=memory(peak_mb=300),
        runtime=time_limit(cpu_seconds=15),
    shell:
        "python -m sekf_transfer.steps.compile_kernels > {log:q} 2>&1"


rule train_source:
    """Train a source model with Adam, searching its hyperparameters."""
    input:
        train=OUT.source_data(part="train"),
        validation=OUT.source_data(part="validation"),
        kernels=OUT.kernels,
        code=lambda wildcards: network_code(
            "steps.train_source", wildcards.system, "adam"
        ),
    output:
        OUT.source(),
    log:
        OUT.log("train_source/{system}"),
    priority: 1
    conda:
        network_environment
    threads: 1
    resources:
        mem_mb=network_memory(peak_mb=500),
        runtime=source_time_limit,
    params:
        settings=settings(jobs.train_source),
    shell:
        "python -m sekf_transfer.steps.train_source --train {input.train:q}"
        " --validation {input.validation:q} --out {output:q} --settings {params.settings:q}"
        " > {log:q} 2>&1"


rule adapt:
    """One trial: finetune or retrain on the start of a replicate's pool, with its own search."""
    input:
        source=OUT.source(),
        pool=OUT.pool(),
        kernels=OUT.kernels,
        code=lambda wildcards: network_code(
            "steps.adapt", wildcards.system, wildcards.optimizer
        ),
    output:
        OUT.trial(),
    log:
        OUT.log("adapt/{system}/{target}/{init}/{optimizer}/{size}/{replicate}"),
    group:
        trial_group
    conda:
        network_environment
    threads: 1
    resources:
        mem_mb=trial_memory,
        runtime=trial_time_limit,
    params:
        settings=settings(jobs.adapt),
    shell:
        "python -m sekf_transfer.steps.adapt --source {input.source:q} --pool {input.pool:q}"
        " --out {output:q} --settings {params.settings:q} > {log:q} 2>&1"
