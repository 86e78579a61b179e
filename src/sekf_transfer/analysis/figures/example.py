"""The transfer problem in one picture: the spring's source, its model and a target."""

from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from sekf_transfer.analysis import style
from sekf_transfer.analysis.figures.showcase import Showcase
from sekf_transfer.systems.simulator import Simulator

_START = np.array([[3.0, 4.0]])  # m and m/s
_POINTS_PER_SAMPLE = 10


def example(showcase: Showcase) -> Figure:
    source, target = showcase.simulators
    figure, ((axes,),) = style.panels(height=3)
    figure.suptitle(showcase.title)
    axes.plot(*_smooth_trajectory(source), color=style.BLACK, label="Source")
    axes.plot(*_smooth_trajectory(target), "--", color=style.GREEN, label="Target")

    time = source.period * np.arange(1, len(source.states) + 1)
    measured = np.random.default_rng(0).normal(source.predict(_START)[0], source.noise)
    axes.plot(time, measured, "+", color=style.BLUE, markersize=7, label="Source, measured")
    predicted = showcase.source.predict(_START)[0]
    axes.plot(time, predicted, "x", color=style.ORANGE, markersize=5, label="Source model")

    (position, velocity), lead = _START[0], 0.35 * source.period
    axes.plot(0, position, ">", color=style.BLUE, markersize=6, label="Start and its velocity")
    axes.annotate(
        "", (lead, position + lead * velocity), (0, position), arrowprops={"arrowstyle": "->"}
    )
    axes.set(xlabel="Time [s]", ylabel="Position [m]")
    style.shared_legend(figure)
    return figure


def _smooth_trajectory(spring: Simulator) -> tuple[np.ndarray, np.ndarray]:
    finer = replace(
        spring, period=spring.period / _POINTS_PER_SAMPLE, states=spring.states * _POINTS_PER_SAMPLE
    )
    positions = np.append(_START[0, 0], finer.predict(_START))
    return finer.period * np.arange(len(positions)), positions
