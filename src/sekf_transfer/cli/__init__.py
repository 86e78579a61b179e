"""The `sekf-transfer` command.

A command is a module of this package that `COMMANDS` names. Its docstring is its help: a summary
line, details, and "Examples:". `configure(parser)` adds its arguments and `run(args)` does the
work. It imports the library inside `run`, so that `--help` loads no numerical package.
"""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from sekf_transfer import __version__
from sekf_transfer.errors import InputError

COMMANDS: tuple[str, ...] = (
    "train",
    "adapt",
    "evaluate",
    "predict",
    "track",
    "record",
    "inspect",
    "prior",
    "init",
)

_OVERVIEW = """\
examples:
  sekf-transfer inspect mylog.csv
  sekf-transfer adapt tclab mylog.csv --out mine.safetensors --report mine.html
  sekf-transfer evaluate mine.safetensors otherlog.csv --plot check.png

`sekf-transfer COMMAND --help` describes each command."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message}; see `{self.prog} --help`\n")


def build_parser() -> argparse.ArgumentParser:
    """The parser of every command."""
    parser = _Parser(
        prog="sekf-transfer",
        description="Adapt a neural model of a dynamical system to a new unit from a short log.",
        epilog=_OVERVIEW,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in COMMANDS:
        module = import_module(f"{__name__}.{name}")
        description, _, examples = (module.__doc__ or "").partition("Examples:")
        command = commands.add_parser(
            name,
            help=description.partition("\n")[0],
            description=description,
            epilog=f"examples:{examples}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        module.configure(command)
        command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command. A mistake ends in one line on standard error and a non-zero status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A column name that the console cannot show must not cost the user the result.
        sys.stdout.reconfigure(errors="backslashreplace")
    # Threads gain nothing on matrices this small, and on a busy machine they triple a fit's time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    args = build_parser().parse_args(argv)
    try:
        args.run(args)
        sys.stdout.flush()
    except InputError as error:
        return _fail(str(error))
    except BrokenPipeError:
        # The reader has left, as `head` does. Python would complain at its last flush.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except KeyboardInterrupt:
        return _fail("interrupted", status=130)
    return 0


def _fail(message: str, status: int = 1) -> int:
    print(f"error: {message}", file=sys.stderr)
    return status
