"""A trained network together with what its numbers mean."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from sekf_transfer.data import Array, Column, Scaling
from sekf_transfer.data.examples import AnyExamples
from sekf_transfer.files import StrPath
from sekf_transfer.models.belief import Posterior, Prior
from sekf_transfer.models.network import Network

if TYPE_CHECKING:
    import casadi

InputTiming = Literal["after", "before"]


@dataclass(frozen=True, eq=False)
class Model:
    """A model of one unit. Derive another with `dataclasses.replace`.

    Attributes:
        weights: [network.n_weights], float32.
        states, inputs: what is predicted, and what it is predicted from.
        state_scaling, input_scaling: the source's statistics; adaptation keeps them.
        period: seconds between samples.
        horizon: the number of steps ahead that the model was fitted to predict.
        provenance: how the model was made, as JSON values.
        prior: how units are known to differ from one another, if that was worked out.
        posterior: the uncertainty that automatic adaptation left. It belongs to these weights,
            so whatever changes them must drop it.
        inputs_act: in this unit's logs, whether a row's inputs act after its states were
            measured, or before. It says how to read logs, and does not affect `predict`.
    """

    network: Network
    weights: Array
    states: tuple[Column, ...]
    inputs: tuple[Column, ...]
    state_scaling: Scaling
    input_scaling: Scaling
    period: float
    horizon: int
    provenance: dict[str, Any] = field(default_factory=dict)
    prior: Prior | None = None
    posterior: Posterior | None = None
    inputs_act: InputTiming = "after"

    def standardise(self, examples: AnyExamples) -> AnyExamples:
        """The same examples in the units that the network works in."""
        return examples.standardised(self.state_scaling, self.input_scaling)  # type: ignore[return-value]

    def standardise_arguments(self, *arguments: Array) -> tuple[Array, ...]:
        """The arguments of `predict` in the units that the network works in."""
        scalings = (self.state_scaling, self.input_scaling)[-len(arguments) :]
        return tuple(
            scaling.standardise(np.asarray(values))
            for scaling, values in zip(scalings, arguments, strict=True)
        )

    def predict(self, *arguments: Array) -> Array:
        """Predict a batch in physical units.

        A model of runs takes x0[B, n_states] and u[B, N, n_inputs], and gives [B, N, n_states].
        A model of pairs takes x[B, n_inputs].
        """
        scaled = self.standardise_arguments(*arguments)
        return self.state_scaling.restore(self.network.predict(self.weights, scaled))

    def to_casadi(self, *, weights_as_parameters: bool = False) -> "casadi.Function":
        """x_next = step(x, u), or step(x, u, weights), in physical units. Needs CasADi."""
        from sekf_transfer.models.symbolic import step_function

        return step_function(self, weights_as_parameters=weights_as_parameters)

    def save(self, path: StrPath) -> None:
        """Write the model as one .safetensors file, which `load_model` opens."""
        from sekf_transfer.models.file import save_model

        save_model(self, path)
