"""Train a source model on a simulation or a long history.

Fits a neural ODE that forecasts the states from the inputs, and prints its error on the last
tenth of the data, which only decides when to stop. `adapt` then carries it to other units.

Examples:
  sekf-transfer train history.csv --states T1,T2 --inputs Q1,Q2 --out source.safetensors
  sekf-transfer train runs.csv --states CA,CR --inputs u1,u2 --run-column run --out cstr.safetensors
  sekf-transfer train a.csv b.csv --several-units --states T --inputs Q --out fleet.safetensors
"""

import argparse

from sekf_transfer.cli import console, guards, options


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    options.add_logs(parser)
    add("--states", metavar="A,B", type=options.names, required=True, help="what to forecast")
    add("--inputs", metavar="U,V", type=options.names, default=[], help="what drives the states")
    options.add_model_out(parser)
    add("--horizon", metavar="N", type=options.count, default=60, help="steps to fit (default: 60)")
    add("--hidden", metavar="32,32", type=_widths, default=(32, 32), help="hidden layers' widths")
    add(
        "--several-units",
        action="store_true",
        help="each LOG is another unit: store how units differ, so that `adapt` needs less data",
    )
    options.add_plot(parser)
    options.add_seed(parser)
    options.add_json(parser)
    options.add_input_timing(parser)
    options.add_log_options(parser)


def run(args: argparse.Namespace) -> None:
    outputs = {"--out": args.out, "--plot": args.plot}
    guards.check_outputs(outputs, inputs=args.logs)
    guards.check_replaceable("--out", args.out, guards.MODEL_SUFFIX)
    guards.check_plot(args.plot)
    from sekf_transfer import train

    with console.progress_bar("training") as progress:
        result = train(
            args.logs,
            args.states,
            args.inputs,
            horizon=args.horizon,
            hidden=args.hidden,
            several_units=args.several_units,
            seed=args.seed,
            progress=progress,
            inputs_act=args.inputs_act,
            **options.log_options(args),
        )
    result.save(args.out)
    if args.plot:
        result.plot(args.plot)
    console.show(result, as_json=args.json, written=outputs.values())


def _widths(text: str) -> tuple[int, ...]:
    return tuple(map(options.count, text.split(",")))
