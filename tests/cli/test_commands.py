import json
import os
import re
import shlex
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy

import sekf_transfer
from sekf_transfer.cli import COMMANDS, build_parser, main
from sekf_transfer.models.file import FORMAT_VERSION, pack, write_arrays


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, emulated_frame):
    monkeypatch.chdir(tmp_path)
    emulated_frame(80).to_csv("log.csv", index=False)
    emulated_frame(20).to_csv("other.csv", index=False)
    sekf_transfer.load_model("tclab").save("model.safetensors")


@pytest.fixture
def run(capsys):
    def run(line):
        try:
            status = main(shlex.split(line))
        except SystemExit as leaving:
            status = leaving.code
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def refusal(run):
    """The message of a command that must fail in one line and leave the folder as it was."""

    def refusal(line):
        before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
        status, out, err = run(line)
        assert status != 0
        assert (out, err.count("\n")) == ("", 1)
        assert {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()} == before
        return err

    return refusal


def test_help_loads_no_numerical_package():
    command = [sys.executable, "-X", "importtime", "-m", "sekf_transfer", "adapt", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "examples:\n  sekf-transfer adapt tclab" in done.stdout
    assert not re.search(r"\| +(numpy|pandas|numba|torch|matplotlib|scipy)\b", done.stderr)


@pytest.mark.parametrize("name", COMMANDS)
def test_the_examples_in_the_help_are_valid(name):
    examples = import_module(f"sekf_transfer.cli.{name}").__doc__.replace("\\\n", " ")
    lines = re.findall(r"sekf-transfer ([^|&\n]+)", examples.partition("Examples:")[2])
    assert lines
    for line in lines:
        assert build_parser().parse_args(shlex.split(line)).run


def test_every_export_exists():
    assert all(callable(getattr(sekf_transfer, name)) for name in sekf_transfer.__all__)
    assert not hasattr(sekf_transfer, "nothing")


def test_the_commands_work_without_torch():
    script = (
        "import sys; sys.modules['torch'] = None; from sekf_transfer.cli import main; "
        "sys.exit(main('adapt tclab log.csv --out a.safetensors --report a.html'.split()))"
    )
    # A console that cannot show °C must not end the command either.
    environment = {**os.environ, "PYTHONIOENCODING": "ascii"}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert b"persistence" in done.stdout


def test_json_is_alone_on_standard_output(run):
    status, out, err = run("adapt tclab log.csv --out new/mine.safetensors --json")
    assert status == 0
    assert json.loads(out)["after"]["windows"] > 0
    assert "note:" in err

    source = json.loads(run("evaluate tclab log.csv --json")[1])
    adapted = json.loads(run("evaluate new/mine.safetensors log.csv --json")[1])
    assert source["rmse"] == sekf_transfer.evaluate("tclab", "log.csv").rmse > adapted["rmse"]
    assert (source["windows"], list(source["r2"])) == (20, ["T1", "T2"])
    assert "coverage_95" in adapted.keys() - source.keys()


def test_log_options_reach_the_reader(run):
    log = pd.read_csv("log.csv").assign(Q2=0.0)
    log[["T2", "Q1", "T1"]].to_csv("bare.txt", header=False, index=False, sep=";", decimal=",")
    options = "--names b,Q1,a --column T1=a --column T2=b --constant Q2=0 --period 10s --start 1min"
    result = json.loads(run(f"evaluate tclab bare.txt {options} --horizon full --json")[1])
    expected = sekf_transfer.evaluate("tclab", log[6:], horizon="full")
    assert (result["rmse"], result["horizon"]) == (pytest.approx(expected.rmse), 73)


def test_inspect_tells_logs_from_models(run):
    Path("model.safetensors").rename("model.bin")
    kinds = [
        json.loads(run(f"inspect {name} --json")[1]) for name in ("log.csv", "model.bin", "tclab")
    ]
    assert [facts["kind"] for facts in kinds] == ["log", "model", "model"]
    assert "80 rows in 1 run" in run("inspect log.csv")[1]
    assert "1,282 weights" in run("inspect tclab")[1]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("adapt tclab log.csv --out log.csv", "also an input"),
        ("adapt tclab log.csv --out new/../log.csv", "also an input"),
        ("adapt model.safetensors log.csv --out model.safetensors", "also an input"),
        ("adapt tclab log.csv --out a.safetensors --report a.safetensors", "the file of --out"),
        ("adapt tclab log.csv --out a.safetensors --report model.safetensors", "another kind"),
        ("adapt tclab log.csv --out a.safetensors --plot a.txt", r"\.png"),
        ("adapt tclab --out log.csv other.csv", "another kind"),
        ("adapt tclab log.csv --out .", "not a regular file"),
        ("adapt tclab log.csv --out log.csv/a.safetensors", "cannot be written"),
        ("adapt tclab missing.csv --out model.safetensors", "missing.csv"),
        ("adapt tclub log.csv --out model.safetensors", "tclub.*tclab"),
        ("adapt log.csv log.csv --out model.safetensors", "not a model file"),
        ("adapt tclab log.csv", "required: --out"),
        ("train log.csv --states T1,T9 --out model.safetensors", "T9"),
        ("train log.csv --states T1 --hidden 32x32 --out a.safetensors", "--hidden"),
        ("predict tclab log.csv --out log.csv", "also an input"),
        ("predict tclab log.csv --out model.safetensors", r"ends in \.csv"),
        ("predict tclab other.csv --out log.csv", "other than predictions"),
        ("prior tclab log.csv --out a.safetensors", "at least two units"),
        ("evaluate tclab log.csv --horizon 0", "--horizon"),
        ("evaluate tclab log.csv --constant Q2=off", "NAME=NUMBER"),
        ("evaluate tclab log.csv --column T1=a --column T1=b", "T1 is given twice"),
        ("evaluate tclab log.csv --start soon", "soon"),
        ("inspect missing.csv", "missing.csv"),
    ],
)
def test_a_mistake_gets_one_line_and_damages_nothing(refusal, line, message):
    assert re.search(message, refusal(line))


def test_a_prediction_replaces_an_earlier_one(run):
    for log, rows in (("log.csv", 80), ("other.csv", 20)):
        assert run(f"predict tclab {log} --out forecast.csv")[0] == 0
        assert len(pd.read_csv("forecast.csv")) == rows


def test_a_log_with_the_columns_of_a_prediction_is_kept(refusal):
    pd.read_csv("log.csv")[["time", "Q1", "Q2", "T1", "T2"]].to_csv("alike.csv", index=False)
    assert "other than predictions" in refusal("predict tclab log.csv --out alike.csv")


def test_inspect_shows_each_unit_once(run):
    Path("units.csv").write_text("t,T1 (degC),p [bar]\n0,20,1\n1,21,1\n", encoding="utf-8")
    rows = run("inspect units.csv")[1].splitlines()[-2:]
    assert [row.split("  ")[0] for row in rows] == ["T1 (degC)", "p [bar]"]


def test_an_input_is_recognised_under_another_name(refusal):
    Path("alias.csv").hardlink_to("log.csv")
    assert "also an input" in refusal("predict tclab log.csv --out alias.csv")


@pytest.mark.parametrize("command", ["inspect {}", "evaluate {} log.csv"])
def test_a_truncated_foreign_or_newer_model_file_is_refused(refusal, command):
    Path("cut.safetensors").write_bytes(Path("model.safetensors").read_bytes()[:-100])
    safetensors.numpy.save_file({"w": np.zeros(3)}, "foreign.safetensors")
    model = sekf_transfer.load_model("tclab")
    write_arrays("newer.safetensors", "model", FORMAT_VERSION + 1, *pack(model))

    assert "truncated" in refusal(command.format("cut.safetensors"))
    assert "did not write" in refusal(command.format("foreign.safetensors"))
    assert "upgrade" in refusal(command.format("newer.safetensors"))
