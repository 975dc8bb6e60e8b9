"""How a growing tree gets its values, and what it then leaves for the next round to explain."""

from abc import ABC, abstractmethod

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.models.families.adtree.joint_fit import newton_step, refit_values, split_cells
from ndt_core.models.families.adtree.split_scan import Criterion, histogram

SQUARED_RIDGE = 4.0  # in rows
_LIGHT_ROUNDS = 5  # for each class: how long a tree counts as small


class Loss(ABC):
    """The next decision is the one that best explains the rows' `responses`, under their `weights`.

    Sums fit noise more easily than single columns, so a tree for classes that may have them is `held_back`.
    """

    weights: Floats
    responses: Floats
    criterion: Criterion
    nesting_charge: float  # for hanging below the root, where small nodes fit noise

    @property
    @abstractmethod
    def values(self) -> Floats:
        """Each node's value, as the tree shows it."""

    @abstractmethod
    def add(self, no: Ints, yes: Ints) -> None:
        """Take in a new decision, given the rows on either side of it."""

    @abstractmethod
    def noise(self, at_node: float) -> float:
        """What one fitted number gains by chance, given the squared error that it gains at a node."""


class ExponentialLoss(Loss):
    """Freund and Mason's boosting, for signs of +1 and -1. A value never changes once it is set."""

    criterion = (True, 0.0)

    def __init__(self, signs: Floats, weights: Floats, held_back: bool) -> None:
        self.responses, self.weights = signs, weights.astype(np.float64)
        self.nesting_charge, self._prior = (16.0, 4.0) if held_back else (0.0, 1.0)
        self._values = [self._predict_and_reweight(np.arange(len(signs)), prior=1.0)]

    def _predict_and_reweight(self, rows: Ints, prior: float) -> float:
        weights, signs = self.weights[rows], self.responses[rows]
        value = 0.5 * np.log((weights @ (signs > 0) + prior) / (weights @ (signs < 0) + prior))
        self.weights[rows] = np.maximum(weights * np.exp(-signs * value), 1e-100)
        return float(value)

    @property
    def values(self) -> Floats:
        return np.array(self._values)

    def add(self, no: Ints, yes: Ints) -> None:
        self._values += [self._predict_and_reweight(side, self._prior) for side in (no, yes)]

    def noise(self, at_node: float) -> float:
        return at_node / 2  # near an even split, Z falls half as fast as the squared error


class _RefittedLoss(Loss):
    """After each round, all values are refitted together under `ridge`, starting from where they were."""

    ridge: float

    def __init__(self, targets: Floats, weights: Floats, rounds: int, logistic: bool) -> None:
        self._targets, self._logistic = targets, logistic
        self._row_weights = np.maximum(weights, 1e-100, dtype=np.float64)
        self._rows, self._cell_of, self._cells = np.arange(len(targets)), np.zeros(len(targets), np.intp), 1
        self._nodes, self._depths = np.zeros((len(targets), rounds + 1), np.uint32), np.ones(len(targets), np.intp)
        self._values = np.zeros(1)
        self._refit()

    def add(self, no: Ints, yes: Ints) -> None:
        self._cells = split_cells(self._cell_of, self._nodes, self._depths, self._cells, no, yes, len(self._values))
        self._values = np.concatenate([self._values, (0.0, 0.0)])
        self._refit()

    def _refit(self) -> None:
        self._sums = histogram(self._cell_of, self._cells, self._rows, self._row_weights, self._targets)
        self._set_responses(self._fit(self._values, self.ridge)[self._cell_of])

    def _fit(self, values: Floats, ridge: float) -> Floats:
        return refit_values(values, self._nodes, self._depths, self._sums, ridge, self._logistic)

    @abstractmethod
    def _set_responses(self, predictions: Floats) -> None:
        """Prepare the next round from each row's prediction."""

    def noise(self, at_node: float) -> float:
        return at_node


class LogisticLoss(_RefittedLoss):
    """For one class against the rest. Weights and responses are those of a Newton step, as in LogitBoost.

    A search flatters the decisions that it finds, the more so as they are many and the classes are noisy. So the ridge
    grows with the share of the squared error that is still unexplained, and a small tree is shown under a lighter one.
    With more `classes` it stays light for longer, or their combined probabilities would be too modest.
    """

    ridge = 1.0

    def __init__(self, favoured: Floats, weights: Floats, rounds: int, held_back: bool, classes: int = 2) -> None:
        caution = 2.0 if held_back else 1.0
        self.nesting_charge, self._least_ridge = 6 * caution, caution
        self._light_rounds = _LIGHT_ROUNDS * classes
        super().__init__(favoured, weights, rounds, logistic=True)

    @property
    def values(self) -> Floats:
        values, rounds = self._values.copy(), len(self._values) // 2
        if 0 < rounds < self._light_rounds:
            self._fit(values, self.ridge * rounds / self._light_rounds)
        return values / 2

    def _set_responses(self, predictions: Floats) -> None:
        self.weights, self.responses, error = newton_step(self._targets, predictions, self._row_weights)
        if len(self._values) == 1:
            self._first_error = error or 1.0
            self._least_ridge = min(self._least_ridge, max(error / 25, 0.01))  # so as not to drown a class of few rows
        self.ridge = self._least_ridge * (1 + 10 * error / self._first_error)
        self.criterion = (False, self.ridge / 4)  # the whole ridge would favour even splits over pure ones


class SquaredLoss(_RefittedLoss):
    """For a number. The fit works on the standardised target, and the values are in the target's units."""

    ridge, criterion, nesting_charge = SQUARED_RIDGE, (False, SQUARED_RIDGE), 4.0

    def __init__(self, targets: Floats, weights: Floats, rounds: int) -> None:
        unit = float(np.abs(targets).max()) or 1.0  # so that huge values do not overflow when squared
        shares = targets / unit
        centre, spread = float(np.average(shares, weights=weights)), float(shares.std()) or 1.0
        self._centre, self._scale = unit * centre, unit * spread
        super().__init__((shares - centre) / spread, weights, rounds, logistic=False)

    @property
    def values(self) -> Floats:
        values = self._values * self._scale
        values[0] += self._centre
        return values

    def _set_responses(self, predictions: Floats) -> None:
        self.weights, self.responses = self._row_weights, self._targets - predictions
