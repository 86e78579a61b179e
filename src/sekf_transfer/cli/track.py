"""Keep a model current on a running unit, from a log or from standard input.

Each forecast is scored before its data is learnt from. Prints the error of the tracked model
beside that of MODEL left as it was. With --checkpoint, the same command goes on where it stopped.

Examples:
  sekf-transfer track tclab week.csv --out now.safetensors --score-after 24h
  tail -n +1 -f live.csv | sekf-transfer track tclab - --out now.safetensors \\
      --forecasts forecasts.csv --checkpoint state.safetensors
"""

import argparse

from sekf_transfer.cli import console, guards, options

_VARIANCES = {
    "p0": "a tracked weight's first and largest variance",
    "q": "what it gains per update",
    "drift": "what the output biases gain besides; more follows a disturbance sooner",
    "r": "of a measurement",
}


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_model(parser)
    add = parser.add_argument
    add("log", metavar="LOG", help="a log, or - for standard input")
    options.add_model_out(parser)
    add("--forecasts", metavar="FILE.csv", help="gains a row with each completed forecast")
    add("--checkpoint", metavar="FILE", help="kept current, and resumed from if it exists")
    add(
        "--score-after",
        metavar="DURATION",
        type=options.duration,
        default=0.0,
        help="score only forecasts issued this long after the start, as in 24h",
    )
    options.add_input_timing(parser)
    options.add_range_override(parser)
    options.add_json(parser)
    add = parser.add_argument_group("tuning (variances in standardised units)").add_argument
    add("--every", metavar="N", type=options.count, help="samples between updates")
    for name, meaning in _VARIANCES.items():
        add(f"--{name}", metavar="VARIANCE", type=float, help=meaning)
    options.add_log_options(parser)


def run(args: argparse.Namespace) -> None:
    outputs = {"--out": args.out, "--forecasts": args.forecasts, "--checkpoint": args.checkpoint}
    guards.check_outputs(outputs, inputs=[args.model, args.log])
    guards.check_replaceable("--out", args.out, guards.MODEL_SUFFIX)
    from sekf_transfer import track

    tuning = {name: getattr(args, name) for name in ("every", *_VARIANCES)}
    tuning["allow_outside_range"] = args.allow_outside_range or None
    with console.progress_bar("tracking") as progress:
        result = track(
            args.model,
            args.log,
            out=args.out,
            forecasts=args.forecasts,
            checkpoint=args.checkpoint,
            score_after=args.score_after,
            tuning={name: value for name, value in tuning.items() if value is not None},
            inputs_act=args.inputs_act,
            notify=console.note,
            progress=progress,
            **options.log_options(args),
        )
    console.show(
        result, as_json=args.json, written=outputs.values() if result.tracker.has_started else ()
    )
    if result.stopped_by:
        raise SystemExit(128 + result.stopped_by)
