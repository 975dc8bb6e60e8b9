"""What all the estimators share: reading their input, predicting, and showing their rules."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_array, column_or_1d
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from ndt_core.arrays import Floats, Ints
from ndt_core.estimators.importances import column_importances
from ndt_core.estimators.inputs import read_cells
from ndt_core.exports.model import Model
from ndt_core.models.family import Predictor
from ndt_core.models.rule_list import rules_text
from ndt_core.models.rules import Rules
from ndt_core.models.training_data import Sample
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.encoder import fit_encoder
from ndt_core.tasks.classification import Classification
from ndt_core.tasks.decision_rule import highest_score
from ndt_core.tasks.regression import Regression
from ndt_core.tasks.task import Targets, Task

ClassWeight = dict[Any, float] | str | None


def _checked_weights(sample_weight: Any, rows: int) -> Floats:
    if sample_weight is None:
        return np.ones(rows)
    if np.isscalar(sample_weight):
        sample_weight = np.full(rows, sample_weight)
    weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight has the shape {weights.shape}. Give one weight for each of the {rows} rows.")
    if (weights < 0).any() or not weights.any():
        raise ValueError("sample_weight must hold no negative weight, and at least one weight above zero.")
    return weights


class Estimator(BaseEstimator, ABC):
    """A kind of target supplies `_read_target`, and a kind of model supplies `_check_parameters` and `_learn`."""

    @abstractmethod
    def _read_target(self, y: Any, weights: Floats) -> tuple[Task, Targets, Floats]:
        """The task, each row's target, and the factor by which its class multiplies its weight."""

    @abstractmethod
    def _check_parameters(self) -> None: ...

    @abstractmethod
    def _learn(self, task: Task, sample: Sample) -> tuple[Predictor, Rules]:
        """The model that predicts, and the rules that are shown."""

    def _rows_and_weights(self, weights: Floats) -> tuple[Ints, Floats]:
        """The rows to learn from, and the weight of each."""
        rows = np.flatnonzero(weights)
        return rows, weights[rows]

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from a table.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            A DataFrame may hold numbers, categories, text and dates, and an array holds numbers. Both may have gaps.
        y : array-like of shape (n_samples,)
            Each row's class or number.
        sample_weight : array-like of shape (n_samples,), default=None
            How much each row counts. A row of weight 0 is left out.

        Returns
        -------
        self
        """
        self._check_parameters()
        cells, name = read_cells(self, X), getattr(y, "name", None)
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        y = column_or_1d(check_array(y, ensure_2d=False, dtype=None, input_name="y"), warn=True)
        check_consistent_length(next(iter(cells.values())), y)
        weights = _checked_weights(sample_weight, len(y))
        task, targets, factors = self._read_target(y, weights)
        if not (weights * factors).any():
            raise ValueError("class_weight leaves every row with a weight of zero. Give a class a weight above it.")
        rows, weights = self._rows_and_weights(weights * (factors > 0))
        weights = weights * factors[rows]
        encoder = fit_encoder(cells, rows)
        sample = Sample(encoder.encode(cells, rows), targets[rows], weights / weights.mean())
        self._predictor, shown = self._learn(task, sample)
        self._shown = Model("y" if name is None else str(name), encoder, shown, task.decision_rule(sample.targets))
        self._support = [
            [task.tally(sample.targets[at]) for at in tree.rows_at(sample.columns)] for tree in shown.trees
        ]
        self.feature_importances_ = column_importances(self._predictor, sample)
        return self

    def _columns(self, X: Any) -> Columns:
        check_is_fitted(self)
        return self._shown.encoder.encode(read_cells(self, X, self._shown.encoder.inputs))

    def _scores(self, X: Any) -> Floats:
        columns = self._columns(X)
        return self._predictor.scores(columns)

    def rules(self) -> str:
        """The fitted rules as plain text, one to a line. Those of a neural decision tree are its seed tree's.

        Returns
        -------
        str
        """
        check_is_fitted(self)
        model = self._shown
        return rules_text(model.predictor, model.encoder, model.decision, model.target)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        """A notebook shows a fitted estimator as a drawing of its rules."""
        if not self.__sklearn_is_fitted__():
            return super()._repr_mimebundle_(**options)
        from ndt_core.estimators.notebook import drawings  # only a notebook needs the views

        title = repr(self) if self._shown.predictor is self._predictor else f"The seed tree of {self!r}"
        return {"text/plain": repr(self), "text/html": drawings(self._shown, self._support, title)}

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_shown")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class Classifier(ClassifierMixin, Estimator):
    class_weight: ClassWeight

    def _read_target(self, y: Any, weights: Floats) -> tuple[Task, Targets, Floats]:
        check_classification_targets(y)
        self.classes_, labels, counts = np.unique(y, return_inverse=True, return_counts=True)
        if len(self.classes_) < 2:
            raise ValueError("y holds only one class. Give rows of at least two.")
        with np.errstate(divide="ignore"):  # a class whose rows all have a weight of zero
            factors = compute_class_weight(self.class_weight, classes=self.classes_, y=y, sample_weight=weights)
        task = Classification(tuple(map(str, self.classes_)), tuple(counts.tolist()))
        return task, labels, np.where(np.isfinite(factors), factors, 0)[labels]

    def predict_proba(self, X: Any) -> Floats:
        """Each class's probability.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The columns that `fit` was given, in the same order.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            In the order of `classes_`.
        """
        return softmax(self._scores(X), axis=1)

    def predict(self, X: Any) -> Any:
        """Each row's likeliest class.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The columns that `fit` was given, in the same order.

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        likeliest = highest_score(self._scores(X))
        return self.classes_[likeliest]


class Regressor(RegressorMixin, Estimator):
    def _read_target(self, y: Any, weights: Floats) -> tuple[Task, Targets, Floats]:
        return Regression(len(y)), check_array(y, ensure_2d=False, dtype=np.float64, input_name="y"), np.ones(len(y))

    def predict(self, X: Any) -> Floats:
        """Each row's number, in the target's units.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The columns that `fit` was given, in the same order.

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        return self._scores(X)[:, 0]
