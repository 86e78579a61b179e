"""Show what is in a log or a model file.

For a log: its clock, runs and columns, as the other commands will read them. For a model: its
columns, units, ranges, sample period and history.

Examples:
  sekf-transfer inspect mylog.csv
  sekf-transfer inspect tclab
  sekf-transfer inspect mine.safetensors --json
"""

import argparse

from sekf_transfer.cli import console, options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "subject", metavar="LOG|MODEL", help="a log, a model file or a built-in name"
    )
    options.add_json(parser)
    options.add_log_options(parser)


def run(args: argparse.Namespace) -> None:
    from sekf_transfer import inspect

    console.show(inspect(args.subject, **options.log_options(args)), as_json=args.json)
