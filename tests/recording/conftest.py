"""A pseudo-terminal that speaks the TCLab firmware's protocol."""

import os
import select
import threading
import time

import pytest

from sekf_transfer.recording import board


class Firmware:
    """Answers each line as the sketch does. `fault(command, reply)` may change what is sent."""

    def __init__(self):
        self.master, self.slave = os.openpty()
        self.port = os.ttyname(self.slave)
        self.values = {"T1": 21.5, "T2": 22.5, "Q1": 0.0, "Q2": 0.0}
        self.commands = []
        self.whole_percents = False
        self.fault = lambda command, reply: reply
        self._running = True
        self._thread = threading.Thread(target=self._serve)
        self._thread.start()

    @property
    def heaters(self):
        return [self.values["Q1"], self.values["Q2"]]

    def wait_for(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.005)

    def close(self):
        self._running = False
        self._thread.join()
        os.close(self.master)
        os.close(self.slave)

    def _serve(self):
        pending = b""
        while self._running:
            if select.select([self.master], [], [], 0.02)[0]:
                *lines, pending = (pending + os.read(self.master, 1024)).split(b"\r\n")
                for command in map(bytes.decode, lines):
                    self.commands.append(command)
                    reply = self.fault(command, self._answer(*command.split()) + "\r\n")
                    os.write(self.master, reply.encode())

    def _answer(self, name, argument=None):
        if name in ("VER", "X"):
            # The sketch's stop command is left without effect, so that it cannot hide a fault.
            return "TCLab Firmware 2.0.1 Arduino Uno" if name == "VER" else "Stop"
        if argument is not None:
            self.values[name] = int(float(argument)) if self.whole_percents else float(argument)
        return f"{self.values[name]:.2f}"


@pytest.fixture
def firmware(monkeypatch):
    if not hasattr(os, "openpty"):
        pytest.skip("needs a pseudo-terminal")
    monkeypatch.setattr(board, "BOOT_SECONDS", 0)
    monkeypatch.setattr(board, "REPLY_SECONDS", 0.25)
    unit = Firmware()
    yield unit
    unit.close()
