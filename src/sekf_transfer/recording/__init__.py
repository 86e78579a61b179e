"""Run the heater scheme on a TCLab or on its emulator, and log it."""

from sekf_transfer.recording.recorder import Recording, record

__all__ = ["Recording", "record"]
