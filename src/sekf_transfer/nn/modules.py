"""The built-in networks in PyTorch: their readable definition, and the oracle for their kernels."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

INITIAL_BIAS = 0.01


class MLP(nn.Module):
    """Sigmoid hidden layers and a linear output: x[B, n_inputs] -> [B, n_outputs]."""

    def __init__(self, n_inputs: int, n_outputs: int, hidden: Sequence[int] = (32, 32)) -> None:
        super().__init__()
        self.n_inputs, self.n_outputs, self.hidden = n_inputs, n_outputs, tuple(hidden)
        widths = (n_inputs, *hidden, n_outputs)
        self.layers = nn.ModuleList(nn.Linear(*shape) for shape in pairwise(widths))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """He-normal weights and small constant biases."""
        for layer in self.layers:
            nn.init.kaiming_normal_(layer.get_parameter("weight"))
            nn.init.constant_(layer.get_parameter("bias"), INITIAL_BIAS)

    def forward(self, x: Tensor) -> Tensor:
        *hidden, output = self.layers
        for layer in hidden:
            x = layer(x).sigmoid()
        return output(x)


class NeuralODE(nn.Module):
    """dx/dt = rate(x, u), with one Runge-Kutta step of size `dt` per sample and u held over it.

    x0[B, n_states], u[B, N, n_inputs] -> the states after each step, [B, N, n_states].
    """

    def __init__(
        self, n_states: int, n_inputs: int, hidden: Sequence[int] = (32, 32), dt: float = 1.0
    ) -> None:
        super().__init__()
        self.n_states, self.n_inputs, self.hidden, self.dt = n_states, n_inputs, tuple(hidden), dt
        self.rate = MLP(n_states + n_inputs, n_states, hidden)

    def forward(self, x0: Tensor, u: Tensor) -> Tensor:
        states = [x0]
        for held in u.unbind(1):
            states.append(self.advance(states[-1], held))
        return torch.stack(states[1:], dim=1)

    def advance(self, x: Tensor, u: Tensor) -> Tensor:
        """One classical fourth-order step: x[B, n_states], u[B, n_inputs] -> [B, n_states]."""

        def slope(at: Tensor) -> Tensor:
            return self.rate(torch.cat([at, u], dim=1))

        k1 = slope(x)
        k2 = slope(x + self.dt / 2 * k1)
        k3 = slope(x + self.dt / 2 * k2)
        k4 = slope(x + self.dt * k3)
        return x + self.dt / 6 * (k1 + 2 * (k2 + k3) + k4)
