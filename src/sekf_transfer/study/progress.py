"""Condense Snakemake's console output, a dozen lines a job, to progress and failures.

Its own `--quiet rules` hides failures too, and still prints three lines a job.
"""

import logging
import shutil
import sys
import time
from collections import deque
from datetime import timedelta
from pathlib import Path
from typing import Any

_SECONDS_BETWEEN_LINES = 30
_LINES_OF_A_LOG = 30
_ROUTINE_EVENTS = {"job_info", "group_info", "job_started", "job_finished"}
_ROUTINE_MESSAGES = ("Select jobs", "Job rate limit", "Activating conda", "Touching output")
_FULL_DISK = 5_000_000  # bytes free


class Condensed(logging.Filter):
    """Snakemake's log file has a handler of its own, and still gets every record."""

    def __init__(self, root: Path) -> None:
        super().__init__()
        self._root = root
        self._started = self._due = time.monotonic()

    def filter(self, record: logging.LogRecord) -> bool:
        fields = vars(record)
        event = fields.get("event")
        if event == "progress":
            self._show_progress(fields["done"], fields["total"])
        elif event == "group_error":
            self._show_failure(f"a batch of {fields['groupid']}", fields["job_error_info"][0], [])
        elif event == "job_error":
            if not fields["indent"]:  # else its batch failed, perhaps through another job
                self._show_failure(f"rule {fields['rule_name']}", fields, fields["log"])
        else:
            return not (event in _ROUTINE_EVENTS or str(record.msg).startswith(_ROUTINE_MESSAGES))
        return False

    def _show_progress(self, done: int, total: int) -> None:
        now = time.monotonic()
        if now >= self._due or done == total:
            self._due = now + _SECONDS_BETWEEN_LINES
            elapsed = timedelta(seconds=round(now - self._started))
            _say(f"{elapsed}  {done} of {total} jobs done ({100 * done // total} %)")

    def _show_failure(self, what: str, job: dict[str, Any], logs: list[str]) -> None:
        paths = list(map(Path, logs))
        if submitted := job["aux"].get("external_jobid"):
            paths.append(self._root / f"logs/slurm/{submitted.partition(';')[0]}.log")
        _say(f"error: {what} failed")
        for path in filter(Path.is_file, paths):
            with path.open(encoding="utf-8", errors="replace") as file:
                lines = deque(file, _LINES_OF_A_LOG)
            _say(f"  {path} ends:" if lines else f"  {path} is empty")
            _say("".join(f"    {line}" for line in lines))


def condense(logger: logging.Logger, root: Path) -> None:
    """`root` is the study's folder."""
    for handler in logger.handlers:
        if handler.name == "DefaultStreamHandler":
            handler.addFilter(Condensed(root))


def warn_of_full_disk(folder: Path) -> None:
    """A job cannot say so itself, since its log is on the same disk."""
    if folder.is_dir() and shutil.disk_usage(folder).free < _FULL_DISK:
        _say(f"error: the disk of {folder} is full; free some space and run the same command again")


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
