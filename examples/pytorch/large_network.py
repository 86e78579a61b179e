"""Adapt a network of a million parameters, a thousand at a time.

A full covariance would take 4 TB. This one takes 8 MB: a variance for every parameter, and a
dense block for the subset. Run with `python examples/pytorch/large_network.py`.
"""

import copy

import torch
from torch import nn

from sekf_transfer.nn import SEKF


def main() -> tuple[float, float]:
    """The error on the new unit, before and after adapting."""
    torch.manual_seed(0)
    model = nn.Sequential(
        nn.Linear(4, 1000), nn.Tanh(), nn.Linear(1000, 1000), nn.Tanh(), nn.Linear(1000, 2)
    )
    # The new unit is the same network with another gain, and its sensors have an offset.
    twin = copy.deepcopy(model).requires_grad_(False)

    def measure(size: int) -> tuple[torch.Tensor, torch.Tensor]:
        x = torch.randn(size, 4)
        return x, twin(1.5 * x) + 0.1 + 0.01 * torch.randn(size, 2)

    x, y = measure(500)
    before = nn.functional.mse_loss(model(x), y).item()
    optimizer = SEKF(model, subset=1000, p0=1e-4, q=1e-8, r=1e-3)
    for _ in range(30):
        optimizer.step(*measure(4))
    after = nn.functional.mse_loss(model(x), y).item()

    count = sum(parameter.numel() for parameter in model.parameters())
    print(f"{count:,} parameters; test MSE on the new unit: {before:.5f} before, {after:.5f} after")
    return before, after


if __name__ == "__main__":
    main()
