"""Score a model's forecasts against a log.

Forecasts from every measured state, and prints the RMSE in physical units and R², beside the
forecast that nothing changes. An adapted model also gets the coverage of its 95 % intervals.

Examples:
  sekf-transfer evaluate mine.safetensors otherlog.csv --plot check.png
  sekf-transfer evaluate mine.safetensors mylog.csv --start 24h --json
  sekf-transfer evaluate mine.safetensors otherlog.csv --horizon full
"""

import argparse
from typing import Literal

from sekf_transfer.cli import console, guards, options


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_model(parser)
    options.add_logs(parser)
    parser.add_argument(
        "--horizon",
        metavar="N|full",
        type=_horizon,
        help="steps per forecast (default: the model's); full simulates each run from its start",
    )
    options.add_plot(parser)
    options.add_json(parser)
    options.add_input_timing(parser)
    options.add_log_options(parser)


def run(args: argparse.Namespace) -> None:
    guards.check_outputs({"--plot": args.plot}, inputs=[args.model, *args.logs])
    guards.check_plot(args.plot)
    from sekf_transfer import evaluate

    with console.progress_bar("evaluating") as progress:
        result = evaluate(
            args.model,
            args.logs,
            horizon=args.horizon,
            progress=progress,
            inputs_act=args.inputs_act,
            **options.log_options(args),
        )
    if args.plot:
        result.plot(args.plot)
    console.show(result, as_json=args.json, written=[args.plot])


def _horizon(text: str) -> int | Literal["full"]:
    return "full" if text.lower() == "full" else options.count(text)
