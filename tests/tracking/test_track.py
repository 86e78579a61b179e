import json
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sekf_transfer import InputError, Tracker, evaluate, track
from sekf_transfer.cli import main
from sekf_transfer.models import load_model

COMMAND = [sys.executable, "-m", "sekf_transfer"]


@pytest.fixture
def frame(run):
    values = np.column_stack([run.time, run.states, run.inputs])[:500].round(4)
    return pd.DataFrame(values, columns=["time", "T1", "T2", "Q1", "Q2"])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, frame):
    monkeypatch.chdir(tmp_path)
    frame.to_csv("log.csv", index=False)
    return tmp_path


def arguments(log, name):
    files = ["--out", f"{name}.safetensors", "--forecasts", f"{name}.csv"]
    return ["track", "tclab", log, *files, "--checkpoint", f"{name}.state", "--json"]


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_scores_agree_with_the_forecasts_file_and_with_evaluate(source, frame):
    result = track(source, frame, forecasts="f.csv", score_after="30min")
    rows = pd.read_csv("f.csv")
    scored = rows[rows.issued >= 1800]
    assert result.scores.windows == len(scored) == 500 - 180 - 60
    assert result.scores.rmse == pytest.approx(np.sqrt(np.mean(scored.rmse**2)))
    assert rows.T2_measured.tolist() == frame.T2[60:].tolist()
    assert (rows["update"] == "learnt").sum() == result.tracker.updates == 88
    frozen = evaluate(source, frame, start="30min").to_json()
    assert result.frozen.rmse == pytest.approx(frozen["rmse"], rel=1e-5)
    assert result.scores.rmse < result.frozen.rmse / 2


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("ending", ["SIGKILL", "SIGTERM"])
def test_resuming_gives_the_result_of_an_unbroken_run(folder, capsys, ending):
    assert main(arguments("log.csv", "whole")) == 0
    expected = json.loads(capsys.readouterr().out)
    lines, forecasts = (folder / "log.csv").read_bytes().splitlines(True), folder / "broken.csv"
    with subprocess.Popen([*COMMAND, *arguments("-", "broken")], stdin=subprocess.PIPE) as process:

        def send(first, last):
            process.stdin.write(b"".join(lines[first:last]))
            process.stdin.flush()
            wait_for(lambda: forecasts.exists() and forecasts.read_text().count("\n") == last - 60)

        send(0, 200)
        time.sleep(0.6)  # so that a checkpoint falls due, and later rows run ahead of it
        send(200, 300)
        process.send_signal(signal.Signals[ending])
        assert process.wait(60) == {"SIGKILL": -9, "SIGTERM": 143}[ending]
    assert 200 <= Tracker.load("broken.state").samples <= 299
    assert not np.array_equal(load_model("broken.safetensors").weights, load_model("tclab").weights)
    with forecasts.open("ab") as file:
        file.write(b"2990,23")  # a row cut short
    assert main(arguments("log.csv", "broken")) == 0
    assert json.loads(capsys.readouterr().out) == expected
    for suffix in ("csv", "safetensors"):
        assert (folder / f"broken.{suffix}").read_bytes() == (
            folder / f"whole.{suffix}"
        ).read_bytes()


def test_inputs_that_were_logged_a_row_late_give_the_same_result(source, frame):
    late = frame.assign(Q1=frame.Q1.shift(fill_value=0), Q2=frame.Q2.shift(fill_value=0))
    result = track(source, late, inputs_act="before")
    assert result.to_json() == track(source, frame).to_json()
    assert result.model.inputs_act == "before"


def test_late_inputs_are_noticed_from_earlier_rows_alone(source):
    rng = np.random.default_rng(0)
    inputs = rng.uniform(0, 100, (50, 2)).repeat(8, axis=0)
    states = source.predict(np.full((1, 2), 30.0), inputs[None])[0]
    late = pd.DataFrame(
        np.c_[10 * np.arange(400), states, inputs], columns=["t", "T1", "T2", "Q1", "Q2"]
    )
    said = []
    result = track(source, late, score_after=2000, notify=said.append)
    assert result.model.inputs_act == "before"
    assert any("from 1270 s on" in note for note in said)
    assert result.frozen.rmse < 1e-3
    assert track(source, late, score_after=2000, inputs_act="after").frozen.rmse > 0.1
    for rows in (100, 200, 400):  # before the change, after it, and to the end
        resumed = track(source, late[:rows], score_after=2000, checkpoint="state")
    assert resumed.to_json() == result.to_json()


@pytest.mark.parametrize("log", ["file", "frame"])
def test_progress_counts_the_rows(source, frame, log):
    seen = []
    track(source, "log.csv" if log == "file" else frame, progress=lambda *pair: seen.append(pair))
    header = log == "file"
    assert seen == [(row + header, 500 + header) for row in range(1, 501)]


def test_another_log_continues_as_the_next_run(source, frame):
    said, files = [], {"checkpoint": "state", "forecasts": "f.csv"}
    track(source, frame[:250], **files)
    result = track(source, frame[250:], **files, notify=said.append)
    together = track(source, [frame[:250], frame[250:]], forecasts="g.csv")
    assert result.to_json() == together.to_json()
    pd.testing.assert_frame_equal(pd.read_csv("f.csv"), pd.read_csv("g.csv"))
    assert any("next run" in note for note in said)


def test_a_checkpoint_that_does_not_match_is_refused_and_kept(source, frame, folder):
    files = {"checkpoint": "state", "forecasts": "f.csv"}
    track(source, frame[:200], **files)
    kept = (folder / "state").read_bytes(), (folder / "f.csv").read_bytes()
    edited = frame.assign(T1=frame.T1 + (frame.index == 150))
    for message, model, log, options in [
        ("another model", replace(source, weights=1.01 * source.weights), frame, {}),
        ("not the same", source, edited, {}),
        ("not the same", source, frame[:100], {}),
        ("has r = 0.2", source, frame, {"tuning": {"r": 1.0}}),
        ("--inputs-act after", source, frame, {"inputs_act": "before"}),
        ("--score-after", source, frame, {"score_after": 60}),
    ]:
        with pytest.raises(InputError, match=message):
            track(model, log, **files, **options)
        assert ((folder / "state").read_bytes(), (folder / "f.csv").read_bytes()) == kept
    (folder / "f.csv").write_bytes(kept[1][:-100])
    with pytest.raises(InputError, match="has changed"):
        track(source, frame, **files)


@pytest.mark.parametrize("option", ["out", "forecasts", "checkpoint"])
def test_a_log_named_as_an_output_survives(source, frame, folder, option):
    kept = (folder / "log.csv").read_bytes()
    with pytest.raises(InputError):
        track(source, frame, **{option: "log.csv"})
    assert (folder / "log.csv").read_bytes() == kept


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda frame: frame[:50], "use `adapt`"),
        (lambda frame: frame.assign(T1=frame.T1 + 273.15), "--allow-outside-range"),
        (lambda frame: frame.drop(columns="Q2"), "Q2"),
    ],
)
def test_an_unusable_log_writes_nothing(frame, folder, capsys, spoil, message):
    spoil(frame).to_csv("log.csv", index=False)
    assert main(arguments("log.csv", "out")) == 1
    assert message in capsys.readouterr().err
    assert [path.name for path in folder.iterdir()] == ["log.csv"]


def test_a_series_of_rejections_is_reported_once_and_counted(frame, capsys):
    frame.loc[300:, "T2"] = -200.0
    frame.to_csv("log.csv", index=False)
    assert main(arguments("log.csv", "out")) == 0
    printed = capsys.readouterr()
    rejected = pd.read_csv("out.csv")["update"].str.startswith("rejected").sum()
    assert json.loads(printed.out)["rejected"] == rejected > 20
    assert printed.err.count("update rejected at") == 1


def test_record_pipes_into_track(source):
    record = [*COMMAND, "record", "--emulate", "--duration", "1h", "--out", "recorded.csv"]
    with subprocess.Popen(record, stdout=subprocess.PIPE) as recorder:
        piped = track(source, recorder.stdout)
    assert piped.scores.windows == 301
    assert piped.to_json() == track(source, "recorded.csv").to_json()


def test_a_checkpoint_of_format_1_still_resumes():
    """The file holds a tiny network after the first 30 of these rows. Never write it again."""
    k = np.arange(50)
    log = pd.DataFrame({"time": k, "x": (k % 7) / 8, "u": (k % 5) / 4})
    shutil.copy(Path(__file__).with_name("format-1.checkpoint"), "state")
    source = Tracker.load("state").source
    resumed = track(source, log, checkpoint="state")
    unbroken = track(source, log, tuning=vars(resumed.tracker.tuning))
    assert (resumed.tracker.samples, resumed.scores.windows) == (50, 46)
    assert resumed.scores.rmse == pytest.approx(unbroken.scores.rmse, rel=1e-4)
