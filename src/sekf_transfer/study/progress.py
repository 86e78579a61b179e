"""Condense Snakemake's console output, a dozen lines a job, to progress and failures.

Its own `--quiet rules` hides failures too, and still prints three lines a job.
"""

import logging
import shutil
import sys
import time
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path

SECONDS_BETWEEN_LINES = 30
_ROUTINE_EVENTS = {"job_info", "group_info", "job_started", "job_finished"}
_ROUTINE_MESSAGES = ("Select jobs", "Job rate limit", "Activating conda", "Touching output")
_FULL_DISK = 5_000_000  # bytes free


class Condensed(logging.Filter):
    """Snakemake's log file has a handler of its own, and still gets every record."""

    def __init__(self, root: Path, clock: Callable[[], float] = time.monotonic) -> None:
        super().__init__()
        self._root, self._clock = root, clock
        self._started = clock()
        self._due = self._started

    def filter(self, record: logging.LogRecord) -> bool:
        fields = vars(record)
        event = fields.get("event")
        if event == "progress":
            return self._show_progress(fields["done"], fields["total"])
        if event == "group_error":
            # Snakemake lists every job of the batch as failed, twice. The batch's log knows which.
            job = str(fields["job_error_info"][0]["aux"].get("external_jobid", ""))
            log = self._root / f"logs/slurm/{job.partition(';')[0]}.log"
            _say(
                f"A batch of {fields['groupid']} "
                + (f"failed; see {log}" if job else "was refused")
            )
            return False
        if event == "job_error":
            return not fields.get("indent")
        return not (event in _ROUTINE_EVENTS or str(record.msg).startswith(_ROUTINE_MESSAGES))

    def _show_progress(self, done: int, total: int) -> bool:
        now = self._clock()
        if now >= self._due or done == total:
            self._due = now + SECONDS_BETWEEN_LINES
            elapsed = timedelta(seconds=round(now - self._started))
            _say(f"{elapsed}  {done} of {total} jobs done ({100 * done // total} %)")
        return False


def condense(logger: logging.Logger, root: Path) -> None:
    """`root` is the study's folder."""
    for handler in logger.handlers:
        if handler.name == "DefaultStreamHandler":
            handler.addFilter(Condensed(root))


def warn_of_full_disk(folder: Path) -> None:
    """A job cannot say so itself, since its log is on the same disk."""
    if shutil.disk_usage(folder).free < _FULL_DISK:
        _say(f"error: the disk of {folder} is full; free some space and run the same command again")


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
