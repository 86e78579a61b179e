"""How far a log has been read, so that a resumed session learns nothing twice."""

import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import chain, islice

import numpy as np

from sekf_transfer.errors import InputError
from sekf_transfer.logs import Sample

_OPENING = 60  # samples by which a log is recognised


@dataclass
class Bookmark:
    """A place in a log, and what it takes to recognise that log.

    Attributes:
        samples: how many of the present log have been taken.
        opening, checksum: CRC-32 of the first few of those, and of them all.
        offset: seconds that earlier logs lasted.
        time: of the latest sample, counted from the start of the first log.
    """

    samples: int = 0
    opening: int = 0
    checksum: int = 0
    offset: float = 0.0
    time: float = 0.0

    def advance(self, sample: Sample) -> None:
        self.samples += 1
        self.checksum = _extend(self.checksum, sample)
        self.opening = self.checksum if self.samples <= _OPENING else self.opening
        self.time = self.offset + sample.time

    def unread(
        self, log: Iterable[Sample], period: float, notify: Callable[[str], object]
    ) -> Iterator[Sample]:
        """The rest of the bookmarked log, or all of one that opens differently."""
        log = iter(log)
        opening = list(islice(log, min(self.samples, _OPENING)))
        if reduce(_extend, opening, 0) == self.opening:
            taken = islice(log, self.samples - len(opening))
            if reduce(_extend, taken, self.opening) != self.checksum:
                raise InputError(
                    f"the log opens like the checkpoint's, but its first {self.samples:,} samples "
                    "are not the same; give the original log, or start a new checkpoint"
                )
            if self.samples:
                notify(f"resuming after the log's first {self.samples:,} samples")
            yield from log
        elif opening:
            notify("this is not the checkpoint's log, so it is taken as the unit's next run")
            self.samples = self.opening = self.checksum = 0
            self.offset = self.time + period - opening[0].time
            yield from chain(opening, log)


def _extend(checksum: int, sample: Sample) -> int:
    return zlib.crc32(np.concatenate([[sample.time], sample.states, sample.inputs]).data, checksum)
