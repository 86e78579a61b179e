import itertools
import os
import signal
import subprocess
import sys

import numpy as np
import pytest

from sekf_transfer.cli import main
from sekf_transfer.errors import InputError
from sekf_transfer.logs import read_log
from sekf_transfer.recording import experiment, record, recorder
from sekf_transfer.recording.board import BoardError

SEED = 0  # starts with both heaters on, as the tests that rely on it check


@pytest.fixture
def log(tmp_path):
    return tmp_path / "log.csv"


@pytest.fixture
def steady_scheme(monkeypatch):
    monkeypatch.setattr(recorder, "heater_scheme", lambda n, *_: np.tile([60.5, 70.25], (n, 1)))


def rows(path):
    return np.genfromtxt(path, delimiter=",", skip_header=1, ndmin=2)


def script_sensor(firmware, sensor, readings):
    """One reading per sample, and the last from then on. None is an empty reply."""

    def fault(command, reply):
        sample = sum(sent.startswith("Q2") for sent in firmware.commands)
        reading = readings[min(sample, len(readings) - 1)]
        return f"{reading or ''}\r\n" if command == sensor else reply

    firmware.fault = fault


def head(count):
    """A reader that leaves after so many rows."""
    seen = itertools.count(1)

    def echo(line):
        if next(seen) == count:
            raise BrokenPipeError

    return echo


def test_an_emulated_log_is_read_back_and_follows_its_heaters(log):
    assert record(log, duration="2h", emulate=True, seed=1).rows == 721
    (run,) = read_log(log, ["T1", "T2"], ["Q1", "Q2"]).runs
    np.testing.assert_array_equal(run.time, 10 * np.arange(721))
    replay = experiment.EmulatedUnit(np.random.default_rng(2))
    for time, measured, heaters in zip(run.time, run.states, run.inputs, strict=True):
        replay.wait_until(time, None)
        assert replay.read() == pytest.approx(measured, abs=0.33)  # one step of the converter
        replay.heat(heaters)
    assert np.ptp(run.states[:, 0]) > 10


def test_rows_hold_what_the_firmware_applied_and_are_on_disk_at_once(firmware, log, steady_scheme):
    firmware.whole_percents = True
    echoed = []

    def echo(line):
        echoed.append(line)
        assert log.read_text().startswith("".join(echoed))

    record(log, duration=1.5, period=0.5, port=firmware.port, echo=echo)
    assert rows(log)[0, 1:].tolist() == [21.5, 22.5, 60, 70]
    assert rows(log)[-1, 3:].tolist() == firmware.heaters == [0, 0]
    assert "".join(echoed) == log.read_text()


def test_heaters_are_cut_above_the_limit_until_the_unit_has_cooled(firmware, log, steady_scheme):
    script_sensor(firmware, "T2", [79, 81, 78, 74])
    said = []
    with pytest.raises(BrokenPipeError):
        record(log, duration=60, period=0.02, port=firmware.port, echo=head(4), notify=said.append)
    assert rows(log)[:4, 3:].tolist() == [[60.5, 70.25], [0, 0], [0, 0], [60.5, 70.25]]
    assert len(said) == 1
    assert "81.0 °C" in said[0]


def test_failed_readings_cut_the_heaters_and_in_the_end_the_recording(firmware, log, steady_scheme):
    script_sensor(firmware, "T1", [30, None, 30, None])
    with pytest.raises(BoardError, match="3 samples in a row"):
        record(log, duration=60, period=0.02, port=firmware.port)
    np.testing.assert_array_equal(rows(log)[:, 1], [30, np.nan, 30, np.nan, np.nan, np.nan])
    assert rows(log)[:, 3].tolist() == [60.5, 0, 60.5, 0, 0, 0]
    assert firmware.heaters == [0, 0]


def test_a_stalled_reader_does_not_hold_up_the_guard(firmware, log, steady_scheme):
    script_sensor(firmware, "T1", [30, 30, 90])

    def stall(line):
        firmware.wait_for(lambda: "Q2 0" in firmware.commands)
        raise BrokenPipeError

    with pytest.raises(BrokenPipeError):
        record(log, duration=60, period=0.02, port=firmware.port, echo=stall)
    assert rows(log)[2, 1:].tolist() == [90, 22.5, 0, 0]


@pytest.mark.parametrize("ending", ["SIGINT", "SIGTERM", "SIGHUP", "SIGTSTP", "closed pipe"])
def test_the_command_switches_off_however_it_ends(firmware, log, ending):
    command = ["record", "--port", firmware.port, "--duration", "1h", "--period", "0.2"]
    with subprocess.Popen(
        [sys.executable, "-m", "sekf_transfer", *command, "--out", log, "--seed", str(SEED)],
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),  # pytest under nohup
    ) as process:
        assert process.stdout.readline() == b"time,T1,T2,Q1,Q2\n"
        assert min(firmware.heaters) > 0
        if ending == "closed pipe":
            process.stdout.close()
        else:
            process.send_signal(signal.Signals[ending])
        status = process.wait(60)
    assert status == (1 if ending == "closed pipe" else 128 + signal.Signals[ending])
    assert firmware.heaters == [0, 0]
    assert len(rows(log)) >= 1


def test_a_second_signal_does_not_interrupt_switching_off(firmware, log, steady_scheme):
    def keep_pressing(command, reply):
        if command in ("Q2 70.25", "Q1 0"):
            os.kill(os.getpid(), signal.SIGINT)
        return reply

    firmware.fault = keep_pressing
    assert record(log, duration=60, port=firmware.port).stopped_by == signal.SIGINT
    assert firmware.heaters == [0, 0]


def test_an_existing_log_is_kept_and_the_unit_untouched(firmware, log):
    log.write_text("precious")
    with pytest.raises(InputError, match="never overwritten"):
        record(log, duration=60, port=firmware.port)
    assert log.read_text() == "precious"
    assert not firmware.commands


def test_a_wrong_port_leaves_no_file(log, tmp_path, capsys):
    port = str(tmp_path / "no-port")
    assert main(["record", "--port", port, "--duration", "1h", "--out", str(log)]) == 1
    assert "cannot open the port" in capsys.readouterr().err
    assert not log.exists()


@pytest.mark.parametrize(
    "mistake",
    [
        {"emulate": False},
        {"limit": float("nan")},
        {"period": 60},
        {"duration": "9999d"},
        {"duration": 1},
        {"seed": -1},
    ],
)
def test_bad_options_are_refused(log, mistake):
    with pytest.raises(InputError):
        record(log, **{"duration": "1h", "emulate": True, **mistake})
    assert not log.exists()
