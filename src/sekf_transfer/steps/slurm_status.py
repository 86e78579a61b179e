"""Tell Snakemake whether a Slurm job is running, has succeeded or has failed."""

import subprocess
import sys

_FAILED = {
    "BOOT_FAIL",
    "CANCELLED",
    "DEADLINE",
    "FAILED",
    "NODE_FAIL",
    "OUT_OF_MEMORY",
    "PREEMPTED",
    "TIMEOUT",
}


def status(submitted: str) -> str:
    """`submitted` is what `sbatch --parsable` printed: the job's id, and perhaps ";cluster"."""
    which = "--noheader", f"--jobs={submitted.partition(';')[0]}"
    queue = _ask("squeue", *which, "--states=all", "--format=%T")
    if queue.returncode and "Invalid job id" not in queue.stderr:
        return "running"  # The controller is busy or restarting, and its jobs carry on.
    # The controller forgets a job minutes after its end. Accounting, if there is any, does not.
    answer = queue.stdout or _ask("sacct", *which, "--allocations", "--format=State%30").stdout
    words = set(answer.split())
    if "COMPLETED" in words:
        return "success"
    return "failed" if not words or words & _FAILED else "running"


def _ask(*command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False)


if __name__ == "__main__":
    print(status(sys.argv[1]))
