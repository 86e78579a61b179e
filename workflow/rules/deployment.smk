# Where jobs run and what they ask for: conda environments, a cluster's resources, the console.

from importlib.resources import files

from snakemake.settings.types import DeploymentMethod

from sekf_transfer.study import costs, progress

if DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method:
    # Every environment runs the copy of the package that Snakemake has. A link keeps whatever is
    # installed beside that copy out of their sight.
    link = Path(".snakemake", "package", "sekf_transfer")
    package = Path(files("sekf_transfer")).resolve()
    if link.resolve() != package:
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(package)
    shell.prefix(
        "set -euo pipefail; "
        'export PYTHONPATH="$PWD/.snakemake/package" PATH="$CONDA_PREFIX/bin:$PATH"; '
    )


onstart:
    # Under a rate limit, every finished job leaves Snakemake 9.27 one more timer that wakes the
    # scheduler each second for good, until it takes a whole core. Its default limit of 100 jobs a
    # second is never reached here, so that one is dropped.
    limiter = workflow.scheduler.job_rate_limiter
    if limiter and limiter.max_jobs / limiter.timespan >= 100:
        workflow.scheduler.job_rate_limiter = None
    output_settings = workflow.output_settings
    if not (output_settings.verbose or output_settings.printshellcmds):
        progress.condense(logger, OUT.root)


onerror:
    progress.warn_of_full_disk(OUT.root)


def needs_torch(wildcards):
    return bool(STUDY.system[wildcards.system].network.module)


def network_environment(wildcards):
    return f"../../envs/{'torch' if needs_torch(wildcards) else 'training'}.yaml"


def memory(*, peak_mb):
    """A `mem_mb` resource, from what was measured under the default config."""
    return lambda wildcards, attempt: costs.megabytes(peak_mb, attempt)


def network_memory(*, peak_mb):
    """The same, with room for PyTorch if the system's network is a module."""
    return lambda wildcards, attempt: costs.megabytes(
        peak_mb + 500 * needs_torch(wildcards), attempt
    )


def time_limit(*, cpu_seconds):
    """A `runtime` resource, from what was measured under the default config."""
    return lambda wildcards, attempt: costs.minutes(cpu_seconds, attempt)


def source_time_limit(wildcards, attempt):
    return costs.minutes(costs.source_seconds(STUDY, wildcards.system), attempt)


@cache
def cell_cost(cost, system, optimizer, init):
    return cost(STUDY, system, optimizer, init)


def trial_cost(cost, wildcards):
    return cell_cost(cost, wildcards.system, wildcards.optimizer, wildcards.init)


def trial_memory(wildcards, attempt):
    peak_mb = trial_cost(costs.trial_peak_mb, wildcards)
    return network_memory(peak_mb=peak_mb)(wildcards, attempt)


def trial_time_limit(wildcards, attempt):
    return costs.minutes(trial_cost(costs.trial_seconds, wildcards), attempt)


def trial_group(wildcards):
    if not workflow.group_settings.group_components:
        return None  # A local dry run would list every trial as a group of one.
    return costs.trial_group(trial_cost(costs.trial_seconds, wildcards))
