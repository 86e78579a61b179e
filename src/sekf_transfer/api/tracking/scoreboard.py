"""The tracked model's scores beside those of the model that it started from."""

import numpy as np

from sekf_transfer.api.scores import Scores, Sums
from sekf_transfer.data import Array
from sekf_transfer.models import Model
from sekf_transfer.training.tracking import Forecast

_BATCH = 64  # forecasts scored together; one at a time would cost more than making them


class Scoreboard:
    """Call `settle` before reading the scores."""

    def __init__(self, source: Model) -> None:
        self.scores = {
            name: Scores(source.states, source.horizon) for name in ("frozen", "tracked")
        }
        self._source = source
        self._pending: list[Forecast] = []

    def add(self, forecast: Forecast) -> None:
        self._pending.append(forecast)
        if len(self._pending) == _BATCH:
            self.settle()

    def settle(self) -> None:
        if self._pending:
            start, inputs, predicted, measured = self._stacked()
            self.scores["tracked"].add(start, predicted, measured)
            self.scores["frozen"].add(start, self._source.predict(start, inputs), measured)
            self._pending = []

    def pack(self) -> dict[str, Array]:
        """Pending forecasts stay pending, so that a checkpoint does not change a sum's rounding."""
        arrays = {
            f"{name}.{field}": array
            for name, scores in self.scores.items()
            for field, array in scores.sums._asdict().items()
        }
        return arrays | {f"pending.{k}": array for k, array in enumerate(self._stacked())}

    def restore(self, arrays: dict[str, Array]) -> None:
        for name, scores in self.scores.items():
            scores.sums = Sums(*(arrays[f"{name}.{field}"].copy() for field in Sums._fields))
        if "pending.0" in arrays:
            stacks = (arrays[f"pending.{k}"] for k in range(len(Forecast._fields)))
            self._pending = [Forecast(*parts) for parts in zip(*stacks, strict=True)]

    def _stacked(self) -> list[Array]:
        return [np.stack(parts) for parts in zip(*self._pending, strict=True)]
