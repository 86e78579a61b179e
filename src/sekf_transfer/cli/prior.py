"""Teach a source model how units differ, from one log of each.

The differences are stored with the model as its prior, so that `adapt` needs less data from the
next unit. The model's forecasts do not change.

Examples:
  sekf-transfer prior source.safetensors unit1.csv unit2.csv unit3.csv --out informed.safetensors
"""

import argparse

from sekf_transfer.cli import console, guards, options


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_model(parser)
    options.add_logs(parser)
    options.add_model_out(parser)
    options.add_range_override(parser)
    options.add_input_timing(parser)
    options.add_log_options(parser)


def run(args: argparse.Namespace) -> None:
    guards.check_outputs({"--out": args.out}, inputs=[args.model, *args.logs])
    guards.check_replaceable("--out", args.out, guards.MODEL_SUFFIX)
    from sekf_transfer import add_prior

    model = add_prior(
        args.model,
        args.logs,
        allow_outside_range=args.allow_outside_range,
        notify=console.note,
        inputs_act=args.inputs_act,
        **options.log_options(args),
    )
    model.save(args.out)
    print(f"Wrote {args.out}, with a prior from {len(args.logs)} units")
