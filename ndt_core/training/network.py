"""A dense network as plain data, and what both engines are given to train it."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ndt_core.arrays import Floats

RELU = 0.0


@dataclass(frozen=True, eq=False)
class Network:
    """Each layer is `[unit, inputs + 1]`, its bias last.

    A hidden layer applies `tanh(steepness * x)`, or ReLU where its steepness is `RELU`.
    """

    layers: tuple[Floats, ...]
    steepness: tuple[float, ...]

    @property
    def sizes(self) -> tuple[int, ...]:
        return (self.layers[0].shape[1] - 1, *(len(layer) for layer in self.layers))

    @property
    def weight_count(self) -> int:
        return sum(layer.size for layer in self.layers)

    def logits(self, values: Floats) -> Floats:
        """`[row, class]`, in float64."""
        for layer, steepness in zip(self.layers, (*self.steepness, None), strict=True):
            values = values @ layer[:, :-1].T.astype(np.float64) + layer[:, -1]
            if steepness is not None:
                values = np.maximum(values, 0) if steepness == RELU else np.tanh(steepness * values)
        return values


def random_network(sizes: tuple[int, ...], steepness: float, random: np.random.Generator) -> Network:
    """Glorot-uniform weights and zero biases."""
    layers = []
    for inputs, units in pairwise(sizes):
        bound = np.sqrt(6 / (inputs + units))
        layers.append(np.column_stack([random.uniform(-bound, bound, (units, inputs)), np.zeros(units)]))
    return Network(tuple(layers), (steepness,) * (len(sizes) - 2))


@dataclass(frozen=True, eq=False)
class Rows:
    """Inputs, labels and row weights. A label is a class's index, or a standardised number for the squared loss."""

    values: Floats
    labels: NDArray[Any]
    weights: Floats

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, index: Any) -> "Rows":
        return Rows(self.values[index], self.labels[index], self.weights[index])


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
        The share by which the loss must have fallen for that. A smaller fall still gives the best weights.
    count_untrained : bool, default=False
        Whether the starting weights compete, as epoch 0.
    sparsity : tuple of float, default=()
        The strength of the L1 penalty in each hidden layer. See `penalties`.
    loss : {"cross_entropy", "squared"}, default="cross_entropy"
        "squared" is half the squared error of a network with one output.
    dense_up_to : int, optional
        In a hidden layer after the first with more units than this, the weights that start at zero stay zero.
    sparse_from : float, optional
        The same for any hidden layer at least this steep, where the penalty would keep nearly all of them there.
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
    loss: Literal["cross_entropy", "squared"] = "cross_entropy"
    dense_up_to: int | None = None
    sparse_from: float | None = None
    race_steps: int | None = None
    finalists: int = 4

    def keeps_zeros(self, network: Network, depth: int) -> bool:
        """Whether this layer trains only its biases and the weights that start non-zero."""
        if depth >= len(network.steepness):
            return False
        layer = network.layers[depth]
        wide = self.dense_up_to is not None and depth > 0 and len(layer) > self.dense_up_to
        sharp = self.sparse_from is not None and network.steepness[depth] >= self.sparse_from
        return (wide or sharp) and not layer[:, :-1].all()

    def penalties(self, network: Network, rows: int) -> list[Floats]:
        """Each weight's L1 penalty, which Adam applies by shrinking the weight after its step.

        Only weights that start at zero have one, and no bias does. It grows with the steepness: a
        sharp unit must have good reason to look at a further column, and a gentle one hardly any.
        """
        penalties: list[Floats] = [np.zeros(layer.shape) for layer in network.layers]
        for depth, (strength, steepness) in enumerate(zip(self.sparsity, network.steepness, strict=False)):
            zeros = network.layers[depth][:, :-1] == 0
            penalties[depth][:, :-1] = zeros * (strength * min(steepness, 1e4) ** 2 / np.sqrt(rows))
        return penalties
