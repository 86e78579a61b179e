"""Predictive control of the emulated TCLab with the source model, adapted, and tracked.

Usage: python examples/control/mpc.py FIGURE.png [SEED]
"""

import sys
import tempfile
from pathlib import Path

import casadi
import numpy as np

from sekf_transfer import Tracker, adapt, load_model, record
from sekf_transfer.analysis import style
from sekf_transfer.systems.tclab import Emulator

STEPS = 15  # that the controller looks ahead
MOVE_COST = 0.01  # (°C per %)²
# °C for T1 and T2, a quarter of an hour each
SET_POINTS = np.repeat([[40, 32], [50, 38], [36, 40], [45, 33], [32, 30], [48, 42]], 90, axis=0)


def build_controller(model):
    """control(x, set_point, last_u, weights) -> u. One solver serves any weights."""
    step = model.to_casadi(weights_as_parameters=True)
    problem = casadi.Opti()
    x, u = problem.variable(2, STEPS), problem.variable(2, STEPS)
    x0, set_point, last_u, weights = (problem.parameter(n) for n in (2, 2, 2, len(model.weights)))
    problem.subject_to(x == step(casadi.horzcat(x0, x[:, :-1]), u, weights))
    moves = casadi.diff(casadi.horzcat(last_u, u), 1, 1)
    problem.minimize(casadi.sumsqr(x - set_point) + MOVE_COST * casadi.sumsqr(moves))
    problem.subject_to(problem.bounded(0, u, 100))
    quiet = {"print_level": 0, "sb": "yes", "tol": 1e-4}
    problem.solver("ipopt", {"print_time": False, "error_on_fail": True}, quiet)
    solve = problem.to_function("solve", [x0, set_point, last_u, weights, x, u], [u[:, 0]])

    def control(x, set_point, last_u, weights):
        first_guess = x, last_u  # that nothing changes
        return solve(x, set_point, last_u, weights, *first_guess).full().ravel().clip(0, 100)

    return control


def closed_loop(control, model, set_points, seed, *, track=False):
    """Temperatures[T, 2] and heater settings[T, 2] of the emulator under the controller."""
    lab, tracker = Emulator(np.random.default_rng(seed)), Tracker(model)
    u, rows = np.zeros(2), []
    for set_point in set_points:
        x = lab.temperatures()
        if track:
            tracker.update(x, held=u)
        u = control(x, set_point, u, tracker.model.weights)
        lab.set_heaters(*u)
        lab.advance(model.period)
        rows.append([x, u])
    return np.stack(rows, axis=1)


@style.styled()
def draw(loops, path):
    figure, axes = style.panels(2, 2, height=2.0, sharex=True)
    minutes = np.arange(len(SET_POINTS)) / 6
    for n, (above, below) in enumerate(axes.T):
        above.step(minutes, SET_POINTS[:, n], "--", color=style.BLACK, lw=0.8, label="set point")
        colours = style.GREY, style.BLUE, style.GREEN
        for (name, (x, u)), colour in zip(loops.items(), colours, strict=True):
            above.plot(minutes, x[:, n], color=colour, label=name)
            below.step(minutes, u[:, n], color=colour, lw=0.8)
        above.set(ylabel=f"T{n + 1} (°C), emulated")
        below.set(ylabel=f"Q{n + 1} (%)", xlabel="Time (min)")
    style.shared_legend(figure)
    style.save_figure(figure, path)


def main(figure, seed="0"):
    source, seed = load_model("tclab"), int(seed)
    with tempfile.TemporaryDirectory() as folder:
        record(Path(folder, "unit.csv"), duration="1h", emulate=True, seed=seed)
        adapted = adapt(source, Path(folder, "unit.csv")).model
    control = build_controller(source)
    loops = {
        "source": closed_loop(control, source, SET_POINTS, seed),
        "adapted": closed_loop(control, adapted, SET_POINTS, seed),
        "tracked": closed_loop(control, source, SET_POINTS, seed, track=True),
    }
    settled = np.arange(len(SET_POINTS)) % 90 >= 60  # each set point's last five minutes
    print("RMS error (°C)  whole run  settled")
    for name, (x, _) in loops.items():
        squares = (x - SET_POINTS) ** 2
        print(f"{name:14}  {squares.mean() ** 0.5:9.2f}  {squares[settled].mean() ** 0.5:7.2f}")
    draw(loops, figure)


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) in (2, 3) else sys.exit(__doc__)
