"""What is in a log or a model file."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

from sekf_transfer.api import text
from sekf_transfer.api.reading import ModelLike, any_model
from sekf_transfer.data import Column, Scaling
from sekf_transfer.logs import LogOptions, LogSource, describe_log, format_duration
from sekf_transfer.logs.header import split_unit
from sekf_transfer.models import Model
from sekf_transfer.models.file import BUILTIN

_MOST_RUNS_LISTED = 12


@dataclass(frozen=True)
class Description:
    """Facts about a log or a model: `to_json()` for programs, `str()` for people."""

    facts: dict[str, Any]

    @property
    def notes(self) -> list[str]:
        return list(self.facts.get("notes", []))

    def to_json(self) -> dict[str, Any]:
        return self.facts

    def __str__(self) -> str:
        describe = _model_text if self.facts["kind"] == "model" else _log_text
        return "\n\n".join(describe(self.facts))


def inspect(subject: ModelLike | LogSource, **options: Unpack[LogOptions]) -> Description:
    """Describe a model, or a log as the reader understands it. `options` are `read_log`'s."""
    given: Any = subject
    if _is_model(given):
        return Description({"kind": "model", **_model_facts(any_model(given))})
    return Description({"kind": "log", **describe_log(given, **options)})


def _is_model(subject: Any) -> bool:
    if not isinstance(subject, str | os.PathLike):
        return isinstance(getattr(subject, "model", subject), Model)
    path = Path(subject)
    if path.suffix.lower() == ".safetensors":
        return True
    if not path.is_file():
        return str(subject).lower() in (model.stem for model in BUILTIN.glob("*.safetensors"))
    with path.open("rb") as file:
        # The format opens with its header's length in eight bytes, and then that JSON header.
        return file.read(9)[4:] == b"\0\0\0\0{"


def _model_facts(model: Model) -> dict[str, Any]:
    return {
        "architecture": model.network.architecture,
        "weights": model.network.n_weights,
        "period": model.period,
        "horizon": model.horizon,
        "inputs_act": model.inputs_act,
        "states": _columns(model.states, model.state_scaling),
        "inputs": _columns(model.inputs, model.input_scaling),
        "prior_directions": model.prior and model.prior.directions.shape[1],
        "intervals": model.posterior is not None,
        "provenance": model.provenance,
    }


def _columns(columns: tuple[Column, ...], scaling: Scaling) -> list[dict[str, Any]]:
    return [
        {"name": c.name, "unit": c.unit, "aliases": list(c.aliases), "min": low, "max": high}
        for c, low, high in zip(columns, scaling.low.tolist(), scaling.high.tolist(), strict=True)
    ]


def _model_text(facts: dict[str, Any]) -> list[str]:
    network, period, directions = facts["architecture"], facts["period"], facts["prior_directions"]
    hidden = ", ".join(map(str, network.get("hidden", [])))
    lines = {
        "network": f"{network['kind']}, {facts['weights']:,} weights, hidden layers {hidden}",
        "period": format_duration(period),
        "horizon": f"{facts['horizon']} steps ({format_duration(facts['horizon'] * period)})",
        "prior": f"informed, {text.plural(directions, 'direction')}" if directions else "plain",
        "intervals": "yes" if facts["intervals"] else "no; `adapt` adds them",
    }
    if facts["inputs_act"] == "before":
        lines["inputs"] = "in its logs, they act before their row's states are measured"
    rows = [["column", "role", "source min", "source max"]]
    aliases = []
    for role in ("state", "input"):
        for column in facts[f"{role}s"]:
            rows.append([_label(column), role, *_numbers(column, "min", "max")])
            if column["aliases"]:
                aliases.append(f"{column['name']} is also found as {', '.join(column['aliases'])}")
    parts = [
        "\n".join(f"{name:<10} {value}" for name, value in lines.items()),
        text.table(rows),
        "\n".join(aliases),
        "\n".join(_history(facts["provenance"])),
    ]
    return [part for part in parts if part]


def _history(provenance: dict[str, Any]) -> list[str]:
    lines = []
    if set(provenance) - {"training", "adaptations"}:
        lines.append("`--json` shows the recipe that made the model.")
    if training := provenance.get("training"):
        lines.append(f"Trained on {training['log']} ({training['samples']:,} samples).")
    for fit in provenance.get("adaptations", []):
        line = f"Adapted to {fit['log']} ({fit['samples']:,} samples) by {fit['method']}"
        if held_out := fit.get("held_out"):
            before, after = text.number(held_out["before"]), text.number(held_out["after"])
            line += f": held-out RMSE {before} before, {after} after"
        lines.append(f"{line}.")
    return lines


def _log_text(facts: dict[str, Any]) -> list[str]:
    runs = facts["runs"]
    heading = (
        f"{facts['name']}: {text.plural(facts['rows'], 'row')} in {text.plural(len(runs), 'run')}"
    )
    if facts["period"]:
        heading += f", {_span(facts['duration'])} at {_span(facts['period'])}"
    heading += f"; the clock is {facts['clock']}" if facts["clock"] else "; no clock"
    columns = [["column", "min", "mean", "max", "missing"]] + [
        [_label(column), *_numbers(column, "min", "mean", "max"), f"{column['missing']:,}"]
        for column in facts["columns"]
    ]
    parts = [heading, text.table(columns)]
    if len(runs) > 1:
        rows = [["run", "first row", "rows", "start", "duration"]]
        for number, run in enumerate(runs[:_MOST_RUNS_LISTED], 1):
            counts = (f"{count:,}" for count in (number, run["first_row"], run["rows"]))
            rows.append([*counts, _span(run["start"]), _span(run["duration"])])
        more = len(runs) - _MOST_RUNS_LISTED
        parts.append(text.table(rows) + (f"\nand {more:,} more" if more > 0 else ""))
    return parts


def _label(column: dict[str, Any]) -> str:
    """A log's names are as written, and may state their unit already."""
    stated = split_unit(column["name"])[1]
    return text.label(Column(column["name"], "" if stated else column["unit"] or ""))


def _numbers(column: dict[str, Any], *keys: str) -> list[str]:
    return [text.number(column[key], digits=4) for key in keys]


def _span(seconds: float | None) -> str:
    return "-" if seconds is None else format_duration(seconds)
