"""Arguments that several commands share."""

import argparse
import math
from functools import partial
from typing import TYPE_CHECKING, Any

from sekf_transfer.errors import InputError

if TYPE_CHECKING:
    from sekf_transfer.logs import LogOptions


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model file, or a built-in name (tclab)")


def add_logs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("logs", metavar="LOG", nargs="+", help="delimited text, .xlsx or .parquet")


def add_model_out(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", metavar="FILE", required=True, help="the model file to write (.safetensors)"
    )


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")


def add_plot(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--plot",
        metavar="FILE",
        help="draw forecasts against measurements, and error by horizon (.png, .pdf or .svg)",
    )


def add_seed(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--seed", metavar="N", type=partial(count, least=0), default=0, help="of the random numbers"
    )


def add_range_override(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--allow-outside-range",
        action="store_true",
        help="accept a log that lies mostly outside the range that the model was trained on",
    )


def add_input_timing(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--inputs-act",
        choices=["after", "before"],
        help="whether a row's inputs act after its states were measured, or led up to them "
        "(default: as the log or the model shows)",
    )


def add_log_options(parser: argparse.ArgumentParser) -> None:
    """The options of every command that reads a log. `log_options` collects their values."""
    add = parser.add_argument_group("reading a log").add_argument
    add(
        "--column",
        dest="columns",
        metavar="NAME=HEADER",
        type=assignment,
        action=Collect,
        help='where a state or input is, as in T1="Temperature 1"; repeatable',
    )
    add(
        "--constant",
        dest="constants",
        metavar="NAME=VALUE",
        type=numeric_assignment,
        action=Collect,
        help="an input that was not logged, as in Q2=0; repeatable",
    )
    add("--names", metavar="A,B,...", type=names, help="the columns of a file without a header")
    add("--time", metavar="NAME", help="the clock column; 'none' ignores every clock")
    add("--time-unit", metavar="UNIT", help="of a numeric clock: ms, s, min, h or d")
    add("--period", metavar="DURATION", help="the time between rows of a file without a clock")
    add("--start", metavar="DURATION", help="leave out what precedes this, as in 30min")
    add("--stop", metavar="DURATION", help="leave out what follows this, as in 24h")
    add("--run-column", metavar="NAME", help="a column whose value changes with each run")
    add("--decimal", metavar="MARK", choices=[".", ","], help="the decimal mark, if in doubt")
    add("--date-order", choices=["dmy", "mdy"], help="how to read 03/04/2025, if in doubt")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--encoding", metavar="NAME", help="of a text file that is not UTF-8, as in cp1252")


def log_options(args: argparse.Namespace) -> "LogOptions":
    """The keyword arguments for `read_log` and its relatives."""
    from sekf_transfer.logs import LogOptions

    given: Any = {name: getattr(args, name) for name in LogOptions.__annotations__}
    return given


class Collect(argparse.Action):
    """Gather a repeated NAME=VALUE option into a dict, and refuse a name given twice."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: Any,
        option_string: str | None = None,
    ) -> None:
        name, value = values
        gathered = getattr(namespace, self.dest) or {}
        if name in gathered:
            raise argparse.ArgumentError(self, f"{name} is given twice")
        setattr(namespace, self.dest, {**gathered, name: value})


def assignment(text: str) -> tuple[str, str]:
    name, _, value = (part.strip() for part in text.partition("="))
    if not name or not value:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, not {text!r}")
    return name, value


def numeric_assignment(text: str) -> tuple[str, float]:
    name, value = assignment(text)
    try:
        number = float(value)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise argparse.ArgumentTypeError(f"expected NAME=NUMBER, one per option, not {text!r}")
    return name, number


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")] if text.strip() else []


def count(text: str, least: int = 1) -> int:
    if not text.strip().isdecimal() or int(text) < least:
        raise argparse.ArgumentTypeError(f"expected a whole number from {least} up, not {text!r}")
    return int(text)


def duration(text: str) -> float:
    """Seconds, from text such as 90, 30min or 1h30min."""
    from sekf_transfer.logs import parse_duration

    try:
        return parse_duration(text)
    except InputError as error:
        raise argparse.ArgumentTypeError(str(error)) from error
