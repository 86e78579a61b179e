"""From people's files to runs: the one reader behind the commands, the API and the workflow.

    sources, text, workbook, header           a source becomes a table of cells
    columns, clocks, numbers, stamps, rows    the wanted cells become numbers
    timeline, resample, runs, reading         all rows become evenly sampled runs,
    stream, sampler                           or each row becomes a sample as it arrives

The readers need pandas, so they are imported on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sekf_transfer.logs.options import LogOptions
from sekf_transfer.logs.units import format_duration, parse_duration

if TYPE_CHECKING:
    from sekf_transfer.logs.describe import describe_log
    from sekf_transfer.logs.log import Log, LogSource
    from sekf_transfer.logs.ranges import check_range
    from sekf_transfer.logs.reading import read_log, read_plan
    from sekf_transfer.logs.sampler import Sample
    from sekf_transfer.logs.stream import stream_log

__all__ = [
    "Log",
    "LogOptions",
    "LogSource",
    "Sample",
    "check_range",
    "describe_log",
    "format_duration",
    "parse_duration",
    "read_log",
    "read_plan",
    "stream_log",
]

_HOMES = {
    "Log": "log",
    "LogSource": "log",
    "Sample": "sampler",
    "check_range": "ranges",
    "describe_log": "describe",
    "read_log": "reading",
    "read_plan": "reading",
    "stream_log": "stream",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
