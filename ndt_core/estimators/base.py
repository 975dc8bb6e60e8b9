"""What all the estimators share: reading their input, predicting, and showing their rules."""

from abc import ABC, abstractmethod
from base64 import b64encode
from collections.abc import Iterator
from html import escape
from typing import Any, NamedTuple, Self, get_args

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_array, check_random_state, column_or_1d
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from ndt_core.arrays import Floats, Ints, Targets
from ndt_core.estimators.inputs import read_new_cells, read_training_cells
from ndt_core.models.forms.form import Form
from ndt_core.models.model import Model
from ndt_core.models.training_data import EncodedRows
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.encoder import fit_encoder
from ndt_core.tables.encoding.features import Feature
from ndt_core.tasks.class_metrics import highest_score
from ndt_core.tasks.classification import Classification
from ndt_core.tasks.decision_rule import DecisionRule
from ndt_core.tasks.links import LinkSetting
from ndt_core.tasks.number_rule import NumberRule
from ndt_core.tasks.regression import Regression
from ndt_core.tasks.task import Task

ClassWeight = dict[Any, float] | str | None


class DecisionEffect(NamedTuple):
    """How much one decision of a model matters, and how that is shared among the features that it reads."""

    features: tuple[Feature, ...]
    spreads: Floats  # how widely each feature's term varies
    size: float  # how far the decision moves the scores


class _EncodedTarget(NamedTuple):
    task: Task
    y: Targets
    class_weight: Floats  # for each row, the factor by which its class multiplies its weight


def draw_seed(random_state: Any) -> int:
    """Return a seed for the package's learners, drawn from scikit-learn's `random_state`."""
    return check_random_state(random_state).randint(np.iinfo(np.int32).max)


def _check_sample_weight(sample_weight: Any, n_rows: int) -> Floats:
    """Return one weight for each row."""
    if sample_weight is None:
        return np.ones(n_rows)
    if np.isscalar(sample_weight):
        sample_weight = np.full(n_rows, sample_weight)
    weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has the shape {weights.shape}. Give one weight for each of the {n_rows} rows.")
    if (weights < 0).any() or not weights.any():
        raise ValueError("sample_weight must hold no negative weight, and at least one weight above zero.")
    return weights


class Estimator(BaseEstimator, ABC):
    """The base of every estimator, which inherits from one subclass for its kind of target and one for its model.

    A fitted estimator predicts by `_form`, and shows the rules of `_shown`. Those are the same model, but for a neural
    decision tree, which shows its seed tree.
    """

    _form: Form
    _shown: Model

    # `Classifier` and `Regressor` supply these two.

    @abstractmethod
    def _encode_target(self, y: Any, sample_weight: Floats) -> _EncodedTarget:
        """Check `y`, and return it as the learners take it."""

    @abstractmethod
    def _decision_rule(self, task: Task, y: Targets) -> DecisionRule:
        """Return the rule by which the shown model turns its scores into predictions."""

    # Each kind of model supplies these three.

    @abstractmethod
    def _check_parameters(self) -> None:
        """Raise an error for a constructor's parameter that is out of its range."""

    @abstractmethod
    def _fit_form(self, task: Task, sample: EncodedRows) -> Form:
        """Set `_form`, which predicts, and return the form whose rules are shown."""

    @abstractmethod
    def _decision_effects(self, sample: EncodedRows) -> Iterator[DecisionEffect]:
        """Yield the effect of each of the fitted model's decisions on these rows."""

    def _rows_and_weights(self, sample_weight: Floats) -> tuple[Ints, Floats]:
        """Return the rows to learn from, and the weight of each."""
        rows = np.flatnonzero(sample_weight)
        return rows, sample_weight[rows]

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
        # Check the input.
        self._check_parameters()
        cells = read_training_cells(self, X)
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        y_name = getattr(y, "name", None)
        y = check_array(y, ensure_2d=False, dtype=None, input_name="y")
        y = column_or_1d(y, warn=True)
        first_column = next(iter(cells.values()))
        check_consistent_length(first_column, y)
        sample_weight = _check_sample_weight(sample_weight, len(y))
        target = self._encode_target(y, sample_weight)
        if not (sample_weight * target.class_weight).any():
            raise ValueError("class_weight leaves every row with a weight of zero. Give a class a weight above it.")

        # Pick the rows and encode them. The classes' weights come in last, as a model may take the others for counts.
        rows, weights = self._rows_and_weights(sample_weight * (target.class_weight > 0))
        weights = weights * target.class_weight[rows]
        encoder = fit_encoder(cells, rows)
        sample = EncodedRows(encoder.encode(cells, rows), target.y[rows], weights / weights.mean())

        # Fit the model, and keep what it takes to show it.
        task = target.task
        shown_form = self._fit_form(task, sample)
        target_name = "y" if y_name is None else str(y_name)
        self._shown = Model(target_name, encoder, shown_form, self._decision_rule(task, sample.targets))
        self._support = shown_form.support(sample.columns, lambda node_rows: task.tally(sample.targets[node_rows]))
        self.feature_importances_ = self._feature_importances(sample)
        return self

    def _feature_importances(self, sample: EncodedRows) -> Floats:
        """Return each column's share in moving these rows' scores. The shares sum to 1, unless the model reads none."""
        by_column = dict.fromkeys(sample.columns.inputs, 0.0)
        for effect in self._decision_effects(sample):
            shares = effect.spreads / (effect.spreads.sum() or 1)
            for feature, share in zip(effect.features, shares, strict=True):
                by_column[feature.column] += effect.size * share
        total = sum(by_column.values())
        return np.array(list(by_column.values())) / (total or 1)

    def _encode(self, X: Any) -> Columns:
        """Return the rows of `X` as the fitted model reads them.

        This raises scikit-learn's `NotFittedError`, so call it before reading any fitted attribute.
        """
        check_is_fitted(self)
        encoder = self._shown.encoder
        return encoder.encode(read_new_cells(self, X, encoder.inputs))

    def _scores(self, X: Any) -> Floats:
        columns = self._encode(X)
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
        """Return what a notebook shows. For a fitted estimator, that is its card or a drawing of its rules."""
        if not self.__sklearn_is_fitted__():
            return super()._repr_mimebundle_(**options)
        return {"text/plain": repr(self), "text/html": self._model_html()}

    def _model_html(self) -> str:
        # Only a notebook needs these.
        from ndt_core.decision.candidate import Candidate
        from ndt_core.views.models.card import scorecard_html
        from ndt_core.views.trees.diagram import boxes, legend
        from ndt_core.views.trees.drawing import tree_svg

        if self._shown.description.layout == "card":
            return scorecard_html(self._shown)

        title = repr(self)
        if self._shown.form is not self._form:
            title = f"The seed tree of {title}"
        paragraphs = [f"<b>{escape(title)}</b>"]

        # The trees are images, so that the notebook's styles and theirs stay apart.
        candidate = Candidate(self._shown, step=0, support=self._support)
        for index in range(len(self._support)):
            svg = tree_svg(boxes(candidate, index))
            encoded_svg = b64encode(svg.encode()).decode()
            paragraphs.append(f'<img alt="Tree {index + 1}" src="data:image/svg+xml;base64,{encoded_svg}">')
        paragraphs.append(escape(legend(self._shown)))
        return "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_shown")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class Classifier(ClassifierMixin, Estimator):
    """An estimator whose target is a class."""

    class_weight: ClassWeight

    def _encode_target(self, y: Any, sample_weight: Floats) -> _EncodedTarget:
        check_classification_targets(y)
        self.classes_, y_encoded, counts = np.unique(y, return_inverse=True, return_counts=True)
        if len(self.classes_) < 2:
            raise ValueError("y holds only one class. Give rows of at least two.")
        labels = tuple(str(label) for label in self.classes_)
        task = Classification(labels, tuple(counts.tolist()))

        # "balanced" divides by zero for a class whose rows all have a weight of zero. That class gets no weight.
        with np.errstate(divide="ignore"):
            by_class = compute_class_weight(self.class_weight, classes=self.classes_, y=y, sample_weight=sample_weight)
        by_class = np.where(np.isfinite(by_class), by_class, 0)
        return _EncodedTarget(task, y_encoded, class_weight=by_class[y_encoded])

    def _decision_rule(self, task: Task, y: Targets) -> DecisionRule:
        return task.decision_rule(y)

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
    """An estimator whose target is a number."""

    def _encode_target(self, y: Any, sample_weight: Floats) -> _EncodedTarget:
        numbers = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
        return _EncodedTarget(Regression(len(y)), numbers, class_weight=np.ones(len(y)))

    def _decision_rule(self, task: Task, y: Targets) -> DecisionRule:
        # The task's own rule may hold predictions at zero or above. `predict` sets no bounds, so this rule has none.
        return NumberRule()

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


class LinkedRegressor(Regressor):
    """A regressor whose parameter `link` says whether its model adds or multiplies."""

    link: LinkSetting

    def _encode_target(self, y: Any, sample_weight: Floats) -> _EncodedTarget:
        if self.link not in get_args(LinkSetting):
            raise ValueError(f'link is {self.link!r}. Give "auto", "identity" or "log".')
        target = super()._encode_target(y, sample_weight)
        weighted_y = target.y[sample_weight > 0]
        if self.link == "log" and (weighted_y.min() < 0 or not weighted_y.any()):
            raise ValueError('link="log" needs a y with no negative value, and one above zero. Use "auto" for this y.')
        return target._replace(task=Regression(len(y), self.link))
