"""A dense network as plain data, and what both engines are given to train it."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ndt_core.arrays import Floats

RELU = 0.0  # the steepness that stands for ReLU
_STEEPEST_PENALISED = 1e4  # the penalty stops growing at this steepness


@dataclass(frozen=True, eq=False)
class Network:
    """A feed-forward network. Each layer's weights are `[unit, inputs + 1]`, with the bias in the last column.

    Each hidden layer has a steepness. It applies `tanh(steepness * x)`, or ReLU where its steepness is `RELU`. The last
    layer has no activation function.
    """

    layers: tuple[Floats, ...]
    steepness: tuple[float, ...]

    @property
    def sizes(self) -> tuple[int, ...]:
        """The number of inputs, and then the number of units in each layer."""
        n_inputs = self.layers[0].shape[1] - 1
        return (n_inputs, *(len(layer) for layer in self.layers))

    @property
    def weight_count(self) -> int:
        return sum(layer.size for layer in self.layers)

    def logits(self, values: Floats) -> Floats:
        """Return the outputs for `values[row, input]`, as `[row, output]` in float64."""
        for layer, steepness in zip(self.layers, (*self.steepness, None), strict=True):
            weights = layer[:, :-1]
            biases = layer[:, -1]
            values = values @ weights.T.astype(np.float64) + biases
            if steepness == RELU:
                values = np.maximum(values, 0)
            elif steepness is not None:
                values = np.tanh(steepness * values)
        return values


def random_network(sizes: tuple[int, ...], steepness: float, random: np.random.Generator) -> Network:
    """Return a network with Glorot-uniform weights and zero biases. `sizes` are as in `Network.sizes`."""
    layers = []
    for n_inputs, n_units in pairwise(sizes):
        bound = np.sqrt(6 / (n_inputs + n_units))
        weights = random.uniform(-bound, bound, (n_units, n_inputs))
        layers.append(np.column_stack([weights, np.zeros(n_units)]))
    n_hidden_layers = len(layers) - 1
    return Network(tuple(layers), (steepness,) * n_hidden_layers)


@dataclass(frozen=True, eq=False)
class LabelledRows:
    """The rows that a model learns from or is validated on, as arrays."""

    values: Floats  # [row, input]
    labels: NDArray[Any]  # a class's index, a standardised number, or an amount for the Poisson loss
    weights: Floats  # how much each row counts

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, index: Any) -> "LabelledRows":
        return LabelledRows(self.values[index], self.labels[index], self.weights[index])


@dataclass(frozen=True)
class Schedule:
    """What to train, by which loss and Adam settings, and when to stop.

    Parameters
    ----------
    rate : float
        Adam's learning rate.
    batch : int
        The rows in one step.
    max_epochs : int, default=100
        The most passes over the rows.
    patience : int, default=10
        A network stops after this many epochs with no fall in its validation loss.
    tolerance : float, default=0
        The share by which the loss must fall to renew the patience. A smaller fall still gives the best weights.
    count_untrained : bool, default=False
        Whether the starting weights compete, as epoch 0.
    sparsity : tuple of float, default=()
        The strength of the L1 penalty in each hidden layer. See `penalties`.
    loss : {"cross_entropy", "squared", "poisson"}, default="cross_entropy"
        The last two are for a network with one output. "squared" is half its squared error. "poisson" is half the
        Poisson deviance, and the output is then the logarithm of the prediction.
    dense_up_to : int, optional
        In a hidden layer after the first with more units than this, the weights that start at zero stay zero.
    sparse_from : float, optional
        In any hidden layer at least this steep, the weights that start at zero stay zero. The penalty would keep nearly
        all of them there.
    race_steps : int, optional
        For when only the best network is wanted. Each time that the epochs have made this many further steps,
        the worse half of the field stops, by validation loss.
    finalists : int, default=4
        The race stops halving at this many networks.
    """

    rate: float
    batch: int
    max_epochs: int = 100
    patience: int = 10
    tolerance: float = 0.0
    count_untrained: bool = False
    sparsity: tuple[float, ...] = ()
    loss: Literal["cross_entropy", "squared", "poisson"] = "cross_entropy"
    dense_up_to: int | None = None
    sparse_from: float | None = None
    race_steps: int | None = None
    finalists: int = 4

    def keeps_zeros(self, network: Network, depth: int) -> bool:
        """Return whether the layer at `depth` trains only its biases and the weights that start non-zero."""
        is_hidden = depth < len(network.steepness)
        if not is_hidden:
            return False
        layer = network.layers[depth]
        is_wide = self.dense_up_to is not None and depth > 0 and len(layer) > self.dense_up_to
        is_sharp = self.sparse_from is not None and network.steepness[depth] >= self.sparse_from
        return (is_wide or is_sharp) and not layer[:, :-1].all()

    def penalties(self, network: Network, n_rows: int) -> list[Floats]:
        """Return each weight's L1 penalty, layer by layer. Adam applies it by shrinking the weight after its step.

        A weight that starts at zero has the penalty `sparsity * steepness ** 2 / sqrt(n_rows)`. No other weight has
        one, and no bias does. It grows with the steepness: a sharp unit must have good reason to look at a further
        column, and a gentle one hardly any.
        """
        penalties: list[Floats] = [np.zeros(layer.shape) for layer in network.layers]
        for depth, (strength, steepness) in enumerate(zip(self.sparsity, network.steepness, strict=False)):
            penalty = strength * min(steepness, _STEEPEST_PENALISED) ** 2 / np.sqrt(n_rows)
            starts_at_zero = network.layers[depth][:, :-1] == 0
            penalties[depth][:, :-1] = np.where(starts_at_zero, penalty, 0.0)
        return penalties
