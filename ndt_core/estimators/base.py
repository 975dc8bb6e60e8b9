"""What all the estimators share: reading their input, predicting, and showing their rules."""

from abc import ABC, abstractmethod
from base64 import b64encode
from collections.abc import Iterator
from html import escape
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_array, column_or_1d
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from ndt_core.arrays import Floats, Ints, Targets
from ndt_core.estimators.inputs import read_cells
from ndt_core.models.forms.form import Form
from ndt_core.models.model import Model
from ndt_core.models.training_data import Sample
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.encoder import fit_encoder
from ndt_core.tables.encoding.features import Feature
from ndt_core.tasks.class_metrics import highest_score
from ndt_core.tasks.classification import Classification
from ndt_core.tasks.number_rule import NumberRule
from ndt_core.tasks.regression import Regression
from ndt_core.tasks.task import Task

ClassWeight = dict[Any, float] | str | None
# The features of one decision, how widely each one's term varies, and how far the decision moves the scores.
Effect = tuple[tuple[Feature, ...], Floats, float]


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
    """A kind of target supplies `_read_target`, and a kind of model the other abstract methods."""

    _form: Form

    @abstractmethod
    def _read_target(self, y: Any, weights: Floats) -> tuple[Task, Targets, Floats]:
        """The task, each row's target, and the factor by which its class multiplies its weight."""

    @abstractmethod
    def _check_parameters(self) -> None: ...

    @abstractmethod
    def _learn(self, task: Task, sample: Sample) -> Form:
        """Set `_form`, which predicts, and return the rules that are shown."""

    @abstractmethod
    def _effects(self, sample: Sample) -> Iterator[Effect]: ...

    def _importances(self, sample: Sample) -> Floats:
        """How much each column moves the scores of these rows. The shares sum to 1, unless the model reads none."""
        totals = dict.fromkeys(sample.columns.inputs, 0.0)
        for features, spreads, effect in self._effects(sample):
            for feature, share in zip(features, spreads / (spreads.sum() or 1), strict=True):
                totals[feature.column] += effect * share
        return np.array(list(totals.values())) / (sum(totals.values()) or 1)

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
        shown = self._learn(task, sample)
        rule = task.decision_rule(sample.targets) if task.classes else NumberRule()  # which has no bounds
        self._shown = Model("y" if name is None else str(name), encoder, shown, rule)
        self._support = shown.support(sample.columns, lambda at: task.tally(sample.targets[at]))
        self.feature_importances_ = self._importances(sample)
        return self

    def _columns(self, X: Any) -> Columns:
        check_is_fitted(self)
        return self._shown.encoder.encode(read_cells(self, X, self._shown.encoder.inputs))

    def _scores(self, X: Any) -> Floats:
        columns = self._columns(X)
        return self._form.scores(columns)

    def rules(self) -> str:
        """The fitted rules as plain text, one to a line. Those of a neural decision tree are its seed tree's.

        Returns
        -------
        str
        """
        check_is_fitted(self)
        return self._shown.rules()

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        """A notebook shows a fitted estimator as its card, or as a drawing of its rules."""
        if not self.__sklearn_is_fitted__():
            return super()._repr_mimebundle_(**options)
        from ndt_core.decision.candidate import Candidate  # only a notebook needs these
        from ndt_core.views.models.card import scorecard_html
        from ndt_core.views.trees.diagram import boxes, legend
        from ndt_core.views.trees.drawing import tree_svg

        if self._shown.description.layout == "card":
            return {"text/plain": repr(self), "text/html": scorecard_html(self._shown)}
        final = Candidate(self._shown, step=0, support=self._support)
        title = repr(self) if self._shown.form is self._form else f"The seed tree of {self!r}"
        parts = [f"<b>{escape(title)}</b>", escape(legend(self._shown))]
        for which in range(len(self._support)):  # as images, so that the notebook's styles and theirs stay apart
            picture = b64encode(tree_svg(boxes(final, which)).encode()).decode()
            parts.insert(-1, f'<img alt="Tree {which + 1}" src="data:image/svg+xml;base64,{picture}">')
        return {"text/plain": repr(self), "text/html": "".join(f"<p>{part}</p>" for part in parts)}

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
