"""Simulate a model from a starting state under planned inputs.

LOG needs a clock, the inputs, and the states in its first row or in --initial. Later states are
not used. An adapted model adds 95 % intervals as NAME_low and NAME_high.

Examples:
  sekf-transfer predict mine.safetensors plan.csv --out forecast.csv
  sekf-transfer predict tclab plan.csv --initial T1=21 --initial T2=21 --out forecast.csv
"""

import argparse

from sekf_transfer.cli import console, guards, options


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_model(parser)
    parser.add_argument("log", metavar="LOG", help="the planned inputs, in any format of a log")
    parser.add_argument("--out", metavar="FILE.csv", required=True, help="the table to write")
    parser.add_argument(
        "--initial",
        metavar="NAME=VALUE",
        type=options.numeric_assignment,
        action=options.Collect,
        help="a starting state, in place of the first row's; repeatable",
    )
    options.add_range_override(parser)
    options.add_input_timing(parser)
    options.add_log_options(parser)


def run(args: argparse.Namespace) -> None:
    guards.check_outputs({"--out": args.out}, inputs=[args.model, args.log])
    from sekf_transfer.api.prediction import check_table_name, predict, save_predictions
    from sekf_transfer.cli.compiling import announce_compiling

    check_table_name(args.out)
    with announce_compiling():
        frame = predict(
            args.model,
            args.log,
            initial=args.initial,
            allow_outside_range=args.allow_outside_range,
            inputs_act=args.inputs_act,
            **options.log_options(args),
        )
    save_predictions(frame, args.out)
    console.notes(frame.attrs["notes"])
    print(f"Wrote {len(frame):,} rows to {args.out}")
