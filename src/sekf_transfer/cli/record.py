"""Run a heater experiment on a TCLab, or on its emulator, and log it.

Every 1 to 10 minutes each heater goes off or to a random level. Rows go to the file as they are
taken, and to standard output. The heaters are switched off however the command ends, unless the
process is killed outright or the cable is pulled: do not leave a unit unattended.

Examples:
  sekf-transfer record --port /dev/ttyACM0 --duration 1h --out unit.csv
  sekf-transfer record --emulate --duration 24h --out emulated.csv
  sekf-transfer record --port COM3 --duration 8h --out unit.csv | \\
      sekf-transfer track tclab - --out unit.safetensors
"""

import argparse
import sys

from sekf_transfer.cli import options
from sekf_transfer.cli.console import note


def configure(parser: argparse.ArgumentParser) -> None:
    unit = parser.add_mutually_exclusive_group(required=True)
    unit.add_argument("--port", help="the unit's serial port, as in /dev/ttyACM0 or COM3")
    unit.add_argument("--emulate", action="store_true", help="use the emulator, at full speed")
    add = parser.add_argument
    add("--duration", required=True, type=options.duration, help="as in 30min or 1h")
    add("--out", metavar="FILE.csv", required=True, help="the log to write; it must not exist")
    add(
        "--period", type=options.duration, default=10.0, help="between rows (default and most: 10s)"
    )
    add("--limit", metavar="CELSIUS", type=float, default=80.0, help="cut heaters above this (80)")
    add("--seed", type=int, help="repeat a scheme; by default each recording has a new one")


def run(args: argparse.Namespace) -> None:
    from sekf_transfer.recording import record

    def echo(line: str) -> None:
        print(line, end="", flush=True)

    floods_the_screen = args.emulate and sys.stdout.isatty()
    recording = record(
        args.out,
        duration=args.duration,
        port=args.port,
        emulate=args.emulate,
        period=args.period,
        limit=args.limit,
        seed=args.seed,
        echo=(lambda line: None) if floods_the_screen else echo,
        notify=note,
    )
    kind = "emulated rows" if args.emulate else "rows"
    note(f"recorded {recording.rows:,} {kind} in {args.out}")
    if recording.stopped_by:
        note("stopped early; the heaters are off")
        raise SystemExit(128 + recording.stopped_by)
