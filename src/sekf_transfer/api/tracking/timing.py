"""Find out when a stream's inputs act, from the samples that have arrived."""

import numpy as np

from sekf_transfer.api.timing import apparent_timing
from sekf_transfer.data import Array, Run
from sekf_transfer.logs import Sample
from sekf_transfer.models.model import InputTiming

_EVERY, _MOST = 128, 4096  # samples


class TimingWatch:
    """Keeps a stream's first samples until they show the timing, or are too many to hope."""

    def __init__(self, *, watching: bool) -> None:
        self._rows: list[Array] | None = [] if watching else None

    def observe(self, sample: Sample) -> InputTiming | None:
        """The timing, once: at the sample that makes it clear."""
        if self._rows is None:
            return None
        if sample.restart:  # Without states, so that no bend spans the break.
            self._rows.append(np.r_[np.nan * sample.states, sample.inputs])
        else:
            self._rows.append(np.r_[sample.states, sample.held])
        if len(self._rows) % _EVERY:
            return None
        states, held = np.hsplit(np.array(self._rows), [len(sample.states)])
        timing = apparent_timing([Run(np.arange(len(held) - 1), states[:-1], held[1:])])
        if timing or len(self._rows) >= _MOST:
            self._rows = None
        return timing

    def pack(self) -> dict[str, Array]:
        return {} if self._rows is None else {"timing.rows": np.array(self._rows)}

    def restore(self, arrays: dict[str, Array]) -> None:
        watching = self._rows is not None and "timing.rows" in arrays
        self._rows = list(arrays["timing.rows"]) if watching else None
