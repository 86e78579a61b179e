# Data for sources and targets: simulated, emulated or read from logs.


rule download:
    """Fetch a measured log and check its checksum, on the submit host of a cluster."""
    output:
        OUT.download(),
    log:
        OUT.log("download/{sha256}/{name}"),
    localrule: True
    conda:
        "../../envs/training.yaml"
    threads: 1
    resources:
        mem_mb=memory(peak_mb=30),
        runtime=time_limit(cpu_seconds=5),
    params:
        url=download_url,
    shell:
        "python -m sekf_transfer.steps.download --url {params.url:q} --sha256 {wildcards.sha256:q}"
        " --out {output:q} > {log:q} 2>&1"


rule source_data:
    """Simulate or read a source's data, and split it for training, validation and test."""
    input:
        unpack(source_data_inputs),
    output:
        train=OUT.source_data(part="train"),
        validation=OUT.source_data(part="validation"),
        test=OUT.source_data(part="test"),
    log:
        OUT.log("source_data/{system}"),
    priority: 2
    conda:
        "../../envs/data.yaml"
    threads: 1
    resources:
        mem_mb=memory(peak_mb=500),
        runtime=time_limit(cpu_seconds=6),
    params:
        settings=settings(jobs.source_data),
    shell:
        "python -m sekf_transfer.steps.source_data --logs {input.logs:q} --train {output.train:q}"
        " --validation {output.validation:q} --test {output.test:q} --settings {params.settings:q}"
        " > {log:q} 2>&1"


rule record_target:
    """Run a target's emulator, or read its measured log."""
    input:
        unpack(record_target_inputs),
    output:
        OUT.recording(),
    log:
        OUT.log("record_target/{system}/{target}"),
    priority: 2
    conda:
        "../../envs/data.yaml"
    threads: 1
    resources:
        mem_mb=memory(peak_mb=200),
        runtime=time_limit(cpu_seconds=3),
    params:
        settings=settings(jobs.record_target),
    shell:
        "python -m sekf_transfer.steps.record_target --logs {input.logs:q}"
        " --source {input.source:q} --out {output:q} --settings {params.settings:q} > {log:q} 2>&1"


rule replicate_data:
    """Simulate one replicate's pool and test set, or cut them from the target's recording."""
    input:
        unpack(replicate_data_inputs),
    output:
        pool=OUT.pool(),
        test=OUT.test(),
    log:
        OUT.log("replicate_data/{system}/{target}/{replicate}"),
    conda:
        "../../envs/data.yaml"
    threads: 1
    resources:
        mem_mb=memory(peak_mb=200),
        runtime=time_limit(cpu_seconds=1),
    params:
        settings=settings(jobs.replicate_data),
    shell:
        "python -m sekf_transfer.steps.replicate_data --recording {input.recording:q}"
        " --pool {output.pool:q} --test {output.test:q} --settings {params.settings:q}"
        " > {log:q} 2>&1"
