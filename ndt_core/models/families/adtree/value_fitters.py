"""How a growing tree gets its values, and what it then leaves for the next round to explain."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.models.families.adtree.joint_fit import score_cells, split_cells, take_newton_step, working_responses
from ndt_core.models.families.adtree.split_scan import TOTAL, WEIGHT, Criterion, build_histogram
from ndt_core.tasks.links import TreeLink
from ndt_core.tasks.losses import Loss

_LEAST_WEIGHT = 1e-100  # of a row, as the scan takes a bin with no weight for empty
_CONVERGED_MOVE = 0.25  # after a step this short, what remains is about the square of the step

# For AdaBoost. A prior is a weight that is added to either class before a value is worked out.
_PRIOR = 1.0
_CAUTIOUS_PRIOR = 4.0
_CAUTIOUS_ADABOOST_NESTING_PENALTY = 16.0

# For LogitBoost, whose docstring has the ridge's formula. These were set by trial, on generated and public tables.
_LOGITBOOST_NESTING_PENALTY = 6.0
_CAUTION = 2.0
_RIDGE_GROWTH = 10
_ERROR_FOR_UNIT_RIDGE = 25  # the root's squared error on 100 rows of two even classes
_RIDGE_FLOOR = 0.01
_SEARCH_RIDGE_SHARE = 0.25  # in the search, the whole ridge would favour even splits over pure ones
_LIGHT_ROUNDS = 5  # for each class: how long a tree counts as small

# For least squares.
SQUARED_RIDGE = 4.0  # in rows
_SQUARED_NESTING_PENALTY = 4.0

# For the Poisson loss.
_LOG_RATE_PRECISION = 10.0  # one over the variance of the logarithm of a rule's factor, before any rows are seen


class ValueFitter(ABC):
    """Gives a growing tree its values, as *parameters*: one for the root, then one for each round's no and yes.

    A fitter knows no nodes. Parameter `n` is the value of node `n` only until a round repeats a decision, which makes
    two more parameters but no more nodes. A node's value is the sum of its parameters.

    A fitter also sets the search its problem: the next decision should explain the rows' `responses`, under their
    `weights` and by the `criterion`.
    """

    link: TreeLink  # how a sum of values becomes a score
    weights: Floats
    responses: Floats
    criterion: Criterion
    nesting_penalty: float  # in units of `chance_gain`, for a decision below the root, where small nodes fit noise

    @abstractmethod
    def compute_tree_parameters(self) -> Floats:
        """Return the parameters that the tree predicts with if it ends at this round. This may take a further fit."""

    @abstractmethod
    def add_decision(self, no_rows: Ints, yes_rows: Ints) -> None:
        """Take in a new decision, given the rows on either side of it."""

    def chance_gain(self, squared_error_by_chance: float) -> float:
        """Return what one parameter gains by chance under the `criterion`, given what it gains in squared error."""
        return squared_error_by_chance


class AdaBoostFitter(ValueFitter):
    """Freund and Mason's boosting of the exponential loss. A parameter never changes once it is set.

    That loss is part of their method, so the task's loss is not used. The responses are +1 for the rows whose `y` is 1,
    and else -1. If it `is_cautious`, it shrinks the values more, and makes nested decisions pay.
    """

    link = "half_log_odds"
    criterion = Criterion(is_z=True, ridge=0.0)

    def __init__(self, y: Floats, sample_weight: Floats, is_cautious: bool) -> None:
        self.responses = 2 * y - 1
        self.weights = sample_weight.astype(np.float64)
        self.nesting_penalty = _CAUTIOUS_ADABOOST_NESTING_PENALTY if is_cautious else 0.0
        self._prior = _CAUTIOUS_PRIOR if is_cautious else _PRIOR
        self._parameters = [self._fit_and_reweight(np.arange(len(y)), _PRIOR)]

    def _fit_and_reweight(self, rows: Ints, prior: float) -> float:
        """Return the value of a node with these rows, and shift their weights towards those that it gets wrong.

        The value is half the log-odds of the rows' weights, with `prior` added to the weight of either class.
        """
        weights = self.weights[rows]
        signs = self.responses[rows]
        positive_weight = weights @ (signs > 0)
        negative_weight = weights @ (signs < 0)
        value = 0.5 * np.log((positive_weight + prior) / (negative_weight + prior))
        self.weights[rows] = np.maximum(weights * np.exp(-signs * value), _LEAST_WEIGHT)
        return float(value)

    def compute_tree_parameters(self) -> Floats:
        return np.array(self._parameters)

    def add_decision(self, no_rows: Ints, yes_rows: Ints) -> None:
        self._parameters.append(self._fit_and_reweight(no_rows, self._prior))
        self._parameters.append(self._fit_and_reweight(yes_rows, self._prior))

    def chance_gain(self, squared_error_by_chance: float) -> float:
        # A side adds about sqrt(weight² - total²) to Z. Near an even split that is weight - total² / (2 weight), so Z
        # falls half as fast as the squared error.
        return squared_error_by_chance / 2


class _JointFitter(ValueFitter):
    """Refits all the parameters together after each round, to the least `loss` under `ridge`, from where they were.

    The ridge is on each parameter but the root's. So a decision that was found `k` times, and whose values are shared
    among `k` pairs of parameters, feels only `ridge / k`. The fit works on cells of rows, as `joint_fit` describes.
    """

    ridge: float  # for the next round's fit
    _most_newton_steps: ClassVar[int]
    _longest_allowed_move: ClassVar[float]  # of a parameter in one Newton step

    def __init__(self, loss: Loss, y: Floats, sample_weight: Floats, n_rounds: int) -> None:
        n_rows = len(y)
        self.link = loss.tree_link
        self._loss = loss
        self._y = y
        self._sample_weight = np.maximum(sample_weight, _LEAST_WEIGHT, dtype=np.float64)
        self._all_rows = np.arange(n_rows)

        # At first all rows are in one cell, which reaches only the root. There is room for a cell for each row.
        self._n_cells = 1
        self._cell_of_row = np.zeros(n_rows, np.intp)
        self._reached = np.zeros((n_rows, n_rounds + 1), np.uint32)
        self._n_reached = np.ones(n_rows, np.intp)
        self._room_for_parameters = np.zeros(2 * n_rounds + 1)
        self._parameters = self._room_for_parameters[:1]
        self._refit(ridge=0.0)  # there is only the root, to which this ridge does not apply

    def add_decision(self, no_rows: Ints, yes_rows: Ints) -> None:
        no_parameter = len(self._parameters)
        self._n_cells = split_cells(
            self._cell_of_row, self._reached, self._n_reached, self._n_cells, no_rows, yes_rows, no_parameter
        )
        self._parameters = self._room_for_parameters[: no_parameter + 2]  # the two further ones start at 0
        self._refit(self.ridge)

    def _refit(self, ridge: float) -> None:
        cell_sums = build_histogram(self._cell_of_row, self._n_cells, self._all_rows, self._sample_weight, self._y)
        # Every Newton step reads these, and NumPy is quicker on contiguous copies.
        self._cell_weights = cell_sums[:, WEIGHT].copy()
        self._cell_y_sums = cell_sums[:, TOTAL].copy()
        cell_scores = self._minimise_loss(self._parameters, ridge)
        self._prepare_next_round(self._loss.inverse_link(cell_scores))

    def _minimise_loss(self, parameters: Floats, ridge: float) -> Floats:
        """Move `parameters`, in place, to the least penalised loss by Newton's method. Return each cell's score."""
        loss = self._loss
        scores = score_cells(parameters, self._reached, self._n_reached, self._n_cells)
        for _ in range(self._most_newton_steps):
            predictions = loss.inverse_link(scores)
            gradients = loss.gradient(self._cell_y_sums, self._cell_weights * predictions)
            hessians = loss.hessian(predictions, self._cell_weights)
            scores, longest_move = take_newton_step(
                parameters, self._reached, self._n_reached, gradients, hessians, ridge, self._longest_allowed_move
            )
            if longest_move < _CONVERGED_MOVE:
                break
        return scores

    @abstractmethod
    def _prepare_next_round(self, cell_predictions: Floats) -> None:
        """Set `weights` and `responses` from each cell's prediction."""


class LogitBoostFitter(_JointFitter):
    """For one class against the rest. Weights and responses are those of a Newton step, as in LogitBoost.

    A search flatters the decisions that it finds, the more so as they are many and the classes are noisy. So the ridge
    is set anew after each round, by the share of the root's squared error that is still unexplained:

        least_ridge = root_error / _ERROR_FOR_UNIT_RIDGE, but at least _RIDGE_FLOOR and at most 1
        ridge       = least_ridge * (1 + _RIDGE_GROWTH * squared_error / root_error)

    If the fitter `is_cautious`, that upper bound of 1 and the penalty for nesting are multiplied by `_CAUTION`.

    Boosting always goes on from the fit under that ridge. But a tree that ends while it is small predicts from a second
    fit, under a lighter ridge. With more classes it counts as small for longer, or their combined probabilities would
    be too modest.
    """

    _most_newton_steps = 40
    _longest_allowed_move = 1.0  # a long step could overshoot where the loss is nearly flat

    def __init__(
        self, loss: Loss, y: Floats, sample_weight: Floats, n_rounds: int, is_cautious: bool, n_classes: int = 2
    ) -> None:
        caution = _CAUTION if is_cautious else 1.0
        self.nesting_penalty = _LOGITBOOST_NESTING_PENALTY * caution
        self._least_ridge = caution
        self._n_light_rounds = _LIGHT_ROUNDS * n_classes
        super().__init__(loss, y, sample_weight, n_rounds)

    def compute_tree_parameters(self) -> Floats:
        parameters = self._parameters
        n_rounds = len(parameters) // 2  # two for each round, and one for the root
        if 0 < n_rounds < self._n_light_rounds:
            # The second fit works on a copy, so that it does not change the next round.
            parameters = parameters.copy()
            lighter_ridge = self.ridge * n_rounds / self._n_light_rounds
            self._minimise_loss(parameters, lighter_ridge)
        return parameters * self._loss.tree_scale  # the fit is in log-odds, and an ADTree holds half of them

    def _prepare_next_round(self, cell_predictions: Floats) -> None:
        cell_hessians = self._loss.hessian(cell_predictions)
        self.weights, self.responses, squared_error = working_responses(
            self._y, self._sample_weight, self._cell_of_row, cell_predictions, cell_hessians
        )
        has_only_root = len(self._parameters) == 1
        if has_only_root:
            self._root_error = squared_error or 1.0
            # A class of few rows has a small error to explain, and the full ridge would drown it.
            self._least_ridge = min(self._least_ridge, max(squared_error / _ERROR_FOR_UNIT_RIDGE, _RIDGE_FLOOR))
        self.ridge = self._least_ridge * (1 + _RIDGE_GROWTH * squared_error / self._root_error)
        self.criterion = Criterion(is_z=False, ridge=self.ridge * _SEARCH_RIDGE_SHARE)


class LeastSquaresFitter(_JointFitter):
    """For a number. The fit works on the standardised target, and the values are in the target's units."""

    ridge = SQUARED_RIDGE
    criterion = Criterion(is_z=False, ridge=SQUARED_RIDGE)
    nesting_penalty = _SQUARED_NESTING_PENALTY
    # The loss is quadratic, so one whole Newton step lands on its minimum.
    _most_newton_steps = 1
    _longest_allowed_move = np.inf

    def __init__(self, loss: Loss, y: Floats, sample_weight: Floats, n_rounds: int) -> None:
        largest = float(np.abs(y).max()) or 1.0
        shrunk = y / largest  # so that huge values do not overflow when squared
        mean = float(np.average(shrunk, weights=sample_weight))
        spread = float(shrunk.std()) or 1.0
        self._target_centre = largest * mean
        self._target_scale = largest * spread
        super().__init__(loss, (shrunk - mean) / spread, sample_weight, n_rounds)

    def compute_tree_parameters(self) -> Floats:
        parameters = self._parameters * self._target_scale
        parameters[0] += self._target_centre
        return parameters

    def _prepare_next_round(self, cell_predictions: Floats) -> None:
        self.weights = self._sample_weight
        self.responses = self._y - cell_predictions[self._cell_of_row]


class PoissonFitter(_JointFitter):
    """For a count or a rate. The fit works on the target over its mean, and the values are logarithms of factors.

    A row then weighs about as much as it does in least squares, and has that ridge. But rare events tell little in many
    rows, so the ridge grows with the noise that is left, which is Pearson's dispersion:

        ridge = SQUARED_RIDGE + _LOG_RATE_PRECISION * mean(sample_weight * (y - prediction) ** 2 / prediction)
    """

    nesting_penalty = _LOGITBOOST_NESTING_PENALTY
    _most_newton_steps = 40
    _longest_allowed_move = 1.0  # a long step upwards would overshoot

    def __init__(self, loss: Loss, y: Floats, sample_weight: Floats, n_rounds: int) -> None:
        self._mean = float(np.average(y, weights=sample_weight))
        super().__init__(loss, y / self._mean, sample_weight, n_rounds)

    def compute_tree_parameters(self) -> Floats:
        parameters = self._parameters.copy()
        parameters[0] += np.log(self._mean)
        return parameters

    def _prepare_next_round(self, cell_predictions: Floats) -> None:
        predictions = cell_predictions[self._cell_of_row]
        self.weights = np.maximum(self._sample_weight * predictions, _LEAST_WEIGHT)
        self.responses = self._y / predictions - 1
        dispersion = float(np.mean(self.weights * self.responses**2))
        self.ridge = SQUARED_RIDGE + _LOG_RATE_PRECISION * dispersion
        self.criterion = Criterion(is_z=False, ridge=self.ridge * _SEARCH_RIDGE_SHARE)
