"""Adapt a model to a log from another unit.

Prints the error before and after on the log's last quarter, from a fit that did not see it,
beside the forecast that nothing changes. The saved model is fitted to the whole log.

Examples:
  sekf-transfer adapt tclab mylog.csv --out mine.safetensors
  sekf-transfer adapt tclab mylog.csv --out mine.safetensors --report mine.html
  sekf-transfer adapt tclab raw.txt --names t,Q1,Q2,T1,T2 --stop 1h --out mine.safetensors
"""

import argparse

from sekf_transfer.cli import console, guards, options


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_model(parser)
    options.add_logs(parser)
    options.add_model_out(parser)
    parser.add_argument(
        "--method",
        choices=["auto", "sekf", "adam", "lbfgs"],
        default="auto",
        help="auto (default) needs no tuning and gives intervals; the others search for settings",
    )
    parser.add_argument("--report", metavar="FILE.html", help="write the evidence as one page")
    options.add_plot(parser)
    options.add_seed(parser)
    options.add_range_override(parser)
    options.add_json(parser)
    options.add_input_timing(parser)
    options.add_log_options(parser)


def run(args: argparse.Namespace) -> None:
    outputs = {"--out": args.out, "--report": args.report, "--plot": args.plot}
    guards.check_outputs(outputs, inputs=[args.model, *args.logs])
    guards.check_replaceable("--out", args.out, guards.MODEL_SUFFIX)
    guards.check_replaceable("--report", args.report, ".html", ".htm")
    guards.check_plot(args.plot)
    from sekf_transfer import adapt

    with console.progress_bar("adapting") as progress:
        result = adapt(
            args.model,
            args.logs,
            method=args.method,
            seed=args.seed,
            allow_outside_range=args.allow_outside_range,
            progress=progress,
            inputs_act=args.inputs_act,
            **options.log_options(args),
        )
    if args.report:
        result.report(args.report)
    if args.plot:
        result.plot(args.plot)
    result.save(args.out)
    console.show(result, as_json=args.json, written=outputs.values())
