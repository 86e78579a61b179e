"""Train a GRU on a simulated reactor, then adapt it to a smaller one from a short record.

Run with `python examples/pytorch/gru.py`.
"""

import numpy as np
import torch
from torch import Tensor, nn

from sekf_transfer.data import Scaling, Windows
from sekf_transfer.nn import SEKF
from sekf_transfer.systems.cstr import CSTR
from sekf_transfer.systems.simulator import Simulator

HORIZON = 20


class GRUModel(nn.Module):
    """x0[B, n_states], u[B, N, n_inputs] -> [B, N, n_states]."""

    def __init__(self, n_states: int, n_inputs: int, width: int = 16) -> None:
        super().__init__()
        self.encode = nn.Linear(n_states, width)
        self.gru = nn.GRU(n_inputs, width, batch_first=True)
        self.decode = nn.Linear(width, n_states)

    def forward(self, x0: Tensor, u: Tensor) -> Tensor:
        hidden, _ = self.gru(u, self.encode(x0).tanh().unsqueeze(0))
        return self.decode(hidden)


def main() -> tuple[float, float]:
    """The error on the new unit, before and after adapting."""
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    (history,) = CSTR.sample(20_000, rng)
    scalings = Scaling.fit(history.states), Scaling.fit(history.inputs)

    def record(unit: Simulator, samples: int) -> Windows:
        return Windows(unit.sample(samples, rng), HORIZON).standardised(*scalings)

    def draw(windows: Windows, size: int) -> tuple[tuple[Tensor, ...], Tensor]:
        batch = windows.batch(rng.integers(len(windows), size=size))
        return tuple(map(torch.from_numpy, batch.inputs)), torch.from_numpy(batch.targets)

    def error(inputs: tuple[Tensor, ...], target: Tensor) -> Tensor:
        return nn.functional.mse_loss(model(*inputs), target)

    # Plenty of data from the source: any optimizer will do.
    model, source = GRUModel(n_states=3, n_inputs=1), record(CSTR, 20_000)
    adam = torch.optim.Adam(model.parameters(), lr=0.02)
    for _ in range(400):
        adam.zero_grad()
        error(*draw(source, 64)).backward()
        adam.step()

    # A little from the target: the filter moves a tenth of the weights at each step.
    smaller = CSTR.changed(V=12.0)
    target, test = record(smaller, 500), draw(record(smaller, 5_000), 1_000)
    before = error(*test).item()
    optimizer = SEKF(model, subset=0.1, p0=1e-3, q=1e-6, r=0.1)
    for _ in range(60):
        optimizer.step(*draw(target, 2))
    after = error(*test).item()

    print(f"standardised test MSE on the new unit: {before:.4f} before, {after:.4f} after")
    return before, after


if __name__ == "__main__":
    main()
