"""Track a drifting TCLab, and compare with a model that is fitted once and frozen."""

from pathlib import Path

from sekf_transfer.analysis.drift import LABELS, drift_errors, drift_figure
from sekf_transfer.analysis.section import Section
from sekf_transfer.analysis.style import save_figure
from sekf_transfer.analysis.tables import save_table
from sekf_transfer.data import Pairs
from sekf_transfer.errors import InputError
from sekf_transfer.steps.command import Settings, run
from sekf_transfer.study.datasets import load_data
from sekf_transfer.study.networks import load_source
from sekf_transfer.study.seeds import generator
from sekf_transfer.systems.drift import DAY, POWER_LOSS, ROOM_SWING, emulate_drift

EMULATED = (
    f"The unit is emulated: its room swings by ±{ROOM_SWING:g} °C a day, "
    f"and heater 1 loses {POWER_LOSS:.0%} of its power over the two days."
)


def main(
    source: Path,
    recording: list[Path],
    figures: list[Path],
    table: Path,
    section: Path,
    settings: Settings,
) -> None:
    """`recording` is a measured one, or empty for two days of the emulator."""
    model = load_source(source, settings["network"])
    if recording:
        runs, origin = load_data(recording[0]), "measured"
    else:
        rng = generator(settings["seed"], "drift")
        runs, origin = [emulate_drift(round(2 * DAY / model.period), rng)], "emulated"
    if isinstance(runs, Pairs):
        raise InputError(f"{recording[0]}: tracking needs runs")
    errors, unit = drift_errors(model, runs), model.states[0].unit
    save_figure(drift_figure(errors, title=f"TCLab, {origin}", unit=unit), *figures)

    second_half = errors.dropna()
    rmse = second_half.mean() ** 0.5
    summary = rmse.rename(LABELS).rename_axis("model").reset_index(name="rmse")
    save_table(summary.assign(unit=unit, windows=len(second_half), origin=origin), table)
    finding = (
        f"Over the second half of the {origin} log, forecasts of {model.horizon} steps have an "
        f"RMSE of {rmse['tracked']:.2f} {unit} when the model is tracked, against "
        f"{rmse['frozen']:.2f} {unit} when it is fitted to the first half and frozen. "
        "Each forecast is scored before its data is learnt from."
    )
    Section(
        "Tracking a unit that drifts",
        [finding] if recording else [finding, EMULATED],
        figures={figures[0].stem: f"Forecast error over time on the {origin} unit."},
        tables={table.stem: "Forecast error over the second half."},
    ).save(section)


if __name__ == "__main__":
    run(main)
