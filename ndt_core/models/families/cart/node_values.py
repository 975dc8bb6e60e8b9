"""What a tree's nodes hold, which differs between classes and a number. `node_values_for` chooses between the two."""

from abc import ABC, abstractmethod

import numpy as np
from scipy.special import log_softmax, logit

from ndt_core.arrays import Floats
from ndt_core.models.design import target_coding
from ndt_core.models.families.cart.prunable import log_shares
from ndt_core.models.families.cart.tallies import WEIGHT
from ndt_core.models.training_data import TrainingData

_PRIOR_EVENTS = 0.5  # that each node gets on top of its own, at the rate of all the rows


class NodeValues(ABC):
    """Gives the nodes of a tree their scores, as `values[node, output]`, for one set of training rows.

    A node's *height* is the one number by which a direction orders it: its standardised number, the logarithm of its
    rate, or the log-odds of the class `event`.
    """

    def __init__(self, data: TrainingData) -> None:
        self._data = data

    @abstractmethod
    def smallest_leaf(self, usual: int) -> int:
        """Return the fewest rows that a leaf may have, given the `usual` number for a table of this size."""

    @abstractmethod
    def from_tallies(self, tallies: Floats) -> tuple[Floats, Floats]:
        """Return the nodes' training weights and their values, each as `[node, output]`."""

    @abstractmethod
    def heights(self, values: Floats, event: int) -> Floats:
        """Return each node's height."""

    @abstractmethod
    def at_heights(self, values: Floats, heights: Floats, event: int) -> Floats:
        """Return the values, moved so that the nodes have these heights."""


class _NodeMeans(NodeValues):
    def smallest_leaf(self, usual: int) -> int:
        """Return at least 5% of the rows or 5 rows, whichever is less."""
        return max(usual, min(len(self._data.train) // 20, 5), 1)

    def from_tallies(self, tallies: Floats) -> tuple[Floats, Floats]:
        weights = tallies[:, [WEIGHT]]
        standardised_means = tallies[:, :WEIGHT] / weights
        return weights, target_coding(self._data).decode(standardised_means)

    def heights(self, values: Floats, event: int) -> Floats:
        return target_coding(self._data).predictions(values)[:, 0]

    def at_heights(self, values: Floats, heights: Floats, event: int) -> Floats:
        return target_coding(self._data).decode(heights)[:, None]


class _NodeRates(_NodeMeans):
    """A node's rate is drawn a little towards that of all the rows, so that one with no event does not predict 0."""

    def from_tallies(self, tallies: Floats) -> tuple[Floats, Floats]:
        weights = tallies[:, [WEIGHT]]
        events = tallies[:, :WEIGHT]
        overall_rate = events[0] / weights[0]
        rates = (events + _PRIOR_EVENTS) / (weights + _PRIOR_EVENTS / overall_rate)
        return weights, target_coding(self._data).unlabelled(rates)

    def heights(self, values: Floats, event: int) -> Floats:
        return np.log(values[:, 0])

    def at_heights(self, values: Floats, heights: Floats, event: int) -> Floats:
        return np.exp(heights)[:, None]


class _NodeLogShares(NodeValues):
    def smallest_leaf(self, usual: int) -> int:
        """Return at most half of the rarest class."""
        _, class_counts = np.unique(self._data.train.targets, return_counts=True)
        half_of_rarest = int(class_counts.min()) // 2
        return max(min(usual, half_of_rarest), 1)

    def from_tallies(self, tallies: Floats) -> tuple[Floats, Floats]:
        class_weights = tallies[:, :WEIGHT]
        if self._data.task.outputs == 2:  # the one slot holds the second class
            class_weights = np.column_stack([tallies[:, [WEIGHT]] - class_weights, class_weights])
        # Errors of rounding in the sums must break no tie between classes. Adding 0.0 turns -0.0 into 0.0.
        class_weights = class_weights.round(9) + 0.0
        return class_weights, log_shares(class_weights)

    def heights(self, values: Floats, event: int) -> Floats:
        return logit(self._data.decision_rule.probabilities(values)[:, event])

    def at_heights(self, values: Floats, heights: Floats, event: int) -> Floats:
        # Adding to the event's score alone adds as much to its log-odds.
        rises = heights - self.heights(values, event)
        event_flags = np.eye(self._data.task.outputs)[event]
        return log_softmax(values + np.outer(rises, event_flags), axis=1)


def node_values_for(data: TrainingData) -> NodeValues:
    """Return the node values that suit the task's loss."""
    match data.task.loss.name:
        case "squared":
            return _NodeMeans(data)
        case "poisson":
            return _NodeRates(data)
        case "cross_entropy":
            return _NodeLogShares(data)
