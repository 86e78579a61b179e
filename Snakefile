# Transfer learning for dynamical systems: `snakemake --cores 2 all` runs the whole study.

from pathlib import Path

from snakemake.utils import min_version

min_version("9.0")


configfile: Path(workflow.basedir, "config/config.yaml")


include: "workflow/rules/common.smk"
include: "workflow/rules/deployment.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/training.smk"
include: "workflow/rules/scoring.smk"
include: "workflow/rules/analysis.smk"
include: "workflow/rules/extensions.smk"
include: "workflow/rules/drift.smk"


rule all:
    """Every trial, and all that is made from them."""
    default_target: True
    input:
        OUT.table,
        OUT.config,
        rules.report_page.output,


rule trials:
    """Every trial and trials.csv, without statistics or figures."""
    input:
        OUT.table,


rule sources:
    """The source models alone."""
    input:
        [OUT.source(system) for system in STUDY.systems],


rule extensions:
    """The experiments beyond the paper, on a page of their own."""
    input:
        rules.extensions_page.output,
