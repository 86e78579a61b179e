# The validated study, and what each job gets from it: its files, its code and its settings.
#
# A job is given only the settings and source files that it uses, since Snakemake repeats a job
# when either changes.

import json
import os
import sys
from functools import cache
from pathlib import Path

from sekf_transfer.errors import InputError
from sekf_transfer.study import jobs
from sekf_transfer.study.config import load_study, refuse_repeated_keys
from sekf_transfer.study.imports import source_files
from sekf_transfer.study.layout import Layout, Trial

# Steps import a user's modules from the working directory, so the config must find them there.
sys.path.append(os.getcwd())
try:
    for path in workflow.configfiles:
        refuse_repeated_keys(path)
    STUDY = load_study(config)
except InputError as error:
    sys.exit(f"error: {error}")
OUT = Layout(Path("results", STUDY.study))
LOG_READER = ("logs", "study.recordings")

# `python` is Snakemake's own, activated or not, unless a rule's conda environment comes first.
os.environ.update(
    PATH=os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
)


wildcard_constraints:
    system="[^/]+",
    target="[^/]+",
    init="[^/]+",
    optimizer="[^/]+",
    size="[^/]+",
    replicate=r"\d+",


def as_json(settings):
    return json.dumps(settings, separators=(",", ":"))


@cache
def code(module, without=()):
    """The files of a module of the package and of all that it imports, less those of `without`."""
    unused = [f"sekf_transfer.{name}" for name in without]
    return source_files(f"sekf_transfer.{module}", without=unused)


@cache
def imported_code(*import_paths):
    """The files behind import paths such as package.module:name; None is skipped."""
    modules = [path.partition(":")[0] for path in import_paths if path]
    return [file for module in modules for file in source_files(module)]


def plant_code(system):
    """The files of a system's simulator."""
    entry = STUDY.system[system]
    return imported_code(entry.simulator, entry.ode and entry.ode.rhs)


def network_code(step, system, optimizer=None):
    """The files of a step that runs a system's network, without other networks or optimizers."""
    unused = jobs.unused_modules(STUDY, system, optimizer)
    return code(step, unused) + imported_code(STUDY.system[system].network.module)


def settings(job):
    """A params function for a job's slice of the config."""
    return lambda wildcards: as_json(job(STUDY, **wildcards))


def log_files(log):
    """The files of a log's entry: the user's own, or else the download."""
    return log.path or [OUT.download(log.sha256, log.file_name)]


def download_url(wildcards):
    logs = (log for system in STUDY.system for log in STUDY.logs(system))
    return next(log.url for log in logs if log.sha256 == wildcards.sha256)


def source_data_inputs(wildcards):
    log = STUDY.system[wildcards.system].source.log
    if log:
        return {"logs": log_files(log), "code": code("steps.source_data")}
    own = code("steps.source_data", without=LOG_READER)
    return {"logs": [], "code": own + plant_code(wildcards.system)}


def record_target_inputs(wildcards):
    target = STUDY.system[wildcards.system].target[wildcards.target]
    if target.log:
        return {
            "logs": log_files(target.log),
            "source": OUT.source_data(wildcards.system, "train"),
            "code": code("steps.record_target"),
        }
    own = code("steps.record_target", without=LOG_READER)
    return {
        "logs": [],
        "source": [],
        "code": own + imported_code(target.emulator.function),
    }


def replicate_data_inputs(wildcards):
    system, target = wildcards.system, wildcards.target
    if STUDY.system[system].origin(target) == "simulated":
        return {
            "recording": [],
            "code": code("steps.replicate_data") + plant_code(system),
        }
    own = code("steps.replicate_data", without=("study.plants",))
    return {"recording": OUT.recording(system, target), "code": own}


def score_inputs(wildcards):
    system, target = wildcards.system, wildcards.target
    replicates = range(1, STUDY.system[system].replicates + 1)
    return {
        "pools": [OUT.pool(system, target, replicate) for replicate in replicates],
        "tests": [OUT.test(system, target, replicate) for replicate in replicates],
        "trials": [
            OUT.trial(trial) for trial in STUDY.trials(system=system, target=target)
        ],
        "code": network_code("steps.score", system),
    }
