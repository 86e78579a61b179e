import math
from contextlib import closing

import pytest

from sekf_transfer.errors import InputError
from sekf_transfer.recording.board import ATTEMPTS, Board, BoardError


def spoil_once(firmware, target, change):
    def fault(command, reply):
        first = command == target and firmware.commands.count(target) == 1
        return change(reply) if first else reply

    firmware.fault = fault


@pytest.mark.parametrize("spoiled", ["", "\r\n", "2", "nan\r\n", "-50.00\r\n", "2é.5\r\n"])
def test_a_bad_reply_is_asked_for_again(firmware, spoiled):
    spoil_once(firmware, "T1", lambda reply: spoiled)
    with closing(Board(firmware.port)) as unit:
        assert unit.read() == [21.5, 22.5]


def test_a_late_reply_is_not_taken_for_the_next_answer(firmware):
    withheld = []

    def lag_by_one_reply(command, reply):
        if command == "T1" and firmware.commands.count("T1") == 1:
            withheld.append(reply)
            return ""
        return withheld.pop() + reply if withheld else reply

    firmware.fault = lag_by_one_reply
    with closing(Board(firmware.port)) as unit:
        assert unit.read() == [21.5, 22.5]
        assert unit.heat([30, 40]) == [30, 40]


def test_retries_are_bounded(firmware):
    firmware.fault = lambda command, reply: "\r\n" if command == "T2" else reply
    with closing(Board(firmware.port)) as unit:
        first, second = unit.read()
    assert first == 21.5
    assert math.isnan(second)
    assert firmware.commands.count("T2") == ATTEMPTS


def test_heater_2_goes_off_although_heater_1_does_not_answer(firmware):
    unit = Board(firmware.port)
    unit.heat([60, 70])
    firmware.fault = lambda command, reply: "" if command.startswith("Q1") else reply
    with pytest.raises(BoardError, match=r"^Q1 MAY STILL BE ON"):
        unit.close()
    assert firmware.values["Q2"] == 0


def test_a_unit_that_has_fallen_silent_is_still_told_to_switch_off(firmware):
    unit = Board(firmware.port)
    unit.heat([60, 70])
    firmware.fault = lambda command, reply: ""
    with pytest.raises(BoardError, match="Q1 and Q2 MAY STILL BE ON"):
        unit.close()
    assert firmware.heaters == [0, 0]


def test_a_silent_device_gets_no_heater_command(firmware):
    firmware.fault = lambda command, reply: "\r\n"
    with pytest.raises(InputError, match="no TCLab answers"):
        Board(firmware.port)
    assert set(firmware.commands) == {"VER"}


def test_a_port_in_use_is_refused(firmware):
    with closing(Board(firmware.port)), pytest.raises(InputError, match="cannot open the port"):
        Board(firmware.port)
