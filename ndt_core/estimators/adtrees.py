"""The alternating decision trees, as scikit-learn estimators."""

from collections.abc import Iterator
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np
from sklearn.utils import check_scalar

from ndt_core.arrays import Floats, Ints
from ndt_core.estimators.base import Classifier, ClassWeight, DecisionEffect, Estimator, Regressor
from ndt_core.models.families.adtree.family import SPARSE_TERMS, ADTreeFamily
from ndt_core.models.families.adtree.split_search import NodeOptions
from ndt_core.models.forms.form import Form
from ndt_core.models.forms.rules import Rules
from ndt_core.models.rule_tree import RuleTree, sides
from ndt_core.models.training_data import EncodedRows, TrainingData
from ndt_core.tasks.task import Task

_MAX_MEAN_COUNT = 10  # whole weights of a higher mean are hardly counts, and too many rows to repeat


def _effects_in_tree(tree: RuleTree, sample: EncodedRows) -> Iterator[DecisionEffect]:
    """Yield each decision's effect: how far its two values lie from their mean, summed over its rows.

    That sum is `2 * value_gap * weight_no * weight_yes / (weight_no + weight_yes)`. The 2 is the same for all
    decisions, and is left out.
    """
    rows_at_node = tree.rows_at(sample.columns)
    for index, decision in enumerate(tree.decisions):
        no_node, yes_node = sides(index)
        weight_no = sample.training_weight[rows_at_node[no_node]].sum()
        weight_yes = sample.training_weight[rows_at_node[yes_node]].sum()
        value_gap = abs(tree.values[yes_node, 0] - tree.values[no_node, 0])
        size = value_gap * weight_no * weight_yes / (weight_no + weight_yes)

        # In a sum of several features, each term counts for its standard deviation among the decision's rows.
        features = decision.condition.features
        spreads = np.abs(decision.condition.coefficients)
        if len(spreads) > 1:
            rows = rows_at_node[decision.parent]
            spreads *= [sample.columns.values(feature, rows).std() for feature in features]
        yield DecisionEffect(features, spreads, size)


class _Alternating(Estimator):
    """What all the alternating decision trees share. As it stands, each decision tests one column."""

    n_rounds: int
    _form: Rules

    def _check_parameters(self) -> None:
        check_scalar(self.n_rounds, "n_rounds", Integral, min_val=1)

    def _rows_and_weights(self, sample_weight: Floats) -> tuple[Ints, Floats]:
        """Take small whole weights for counts, so that the tree is the one that repeated rows would give."""
        are_whole = (sample_weight == sample_weight.round()).all()
        if are_whole and sample_weight.mean() <= _MAX_MEAN_COUNT:
            rows = np.repeat(np.arange(len(sample_weight)), sample_weight.astype(np.intp))
            return rows, np.ones(len(rows))
        return super()._rows_and_weights(sample_weight)

    def _family(self) -> ADTreeFamily:
        """Return the family that the estimator's parameters describe."""
        refit_values = bool(getattr(self, "refit_values", True))  # A regressor has no such parameter, and refits.
        return ADTreeFamily(
            "adtree", "ADTree", "the ADTree", "rules", rounds=int(self.n_rounds), refit_values=refit_values
        )

    def _fit_form(self, task: Task, sample: EncodedRows) -> Form:
        path = self._family().fit_path(TrainingData(task, sample))
        self._form = path.model(self.n_rounds - 1)
        self.n_terms_ = self._form.questions
        return self._form

    def _decision_effects(self, sample: EncodedRows) -> Iterator[DecisionEffect]:
        for tree in self._form.trees:
            yield from _effects_in_tree(tree, sample)


class _Sparse(_Alternating):
    """An alternating decision tree whose decisions may test a weighted sum of columns."""

    max_terms: int | Literal["auto"]
    ridge: float
    refit: bool
    one_column: bool
    term_cost: float

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if self.max_terms != "auto":
            check_scalar(self.max_terms, "max_terms", Integral, min_val=1)
        check_scalar(self.ridge, "ridge", Real, min_val=0)
        check_scalar(self.term_cost, "term_cost", Real, min_val=0)

    def _family(self) -> ADTreeFamily:
        options = NodeOptions(
            max_terms=SPARSE_TERMS if self.max_terms == "auto" else self.max_terms,
            ridge=self.ridge,
            refit_coefficients=self.refit,
            one_column=self.one_column,
            term_cost=self.term_cost,
        )
        return replace(super()._family(), options=options, widens=self.max_terms == "auto")


class _AlternatingClassifier(Classifier, _Alternating):
    def decision_function(self, X: Any) -> Floats:
        """The sum of the values along each row's paths, which estimates half the log-odds.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The columns that `fit` was given, in the same order.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_classes)
            In favour of the second of two classes, or else of each class against the rest.
        """
        columns = self._encode(X)
        sums = self._form.sums(columns)
        if len(self.classes_) == 2:
            return sums[:, 0]
        return sums


class ADTreeClassifier(_AlternatingClassifier):
    """An alternating decision tree whose decisions each test one column. On numbers, its defaults give Weka's.

    Parameters
    ----------
    n_rounds : int, default=10
        The most decisions in a tree. More than two classes get one tree each.
    refit_values : bool, default=False
        Whether all values are refitted together after each round, which gives better probabilities. If not, they are
        boosted as Freund and Mason do.
    class_weight : dict, "balanced" or None, default=None
        A weight for each class. Probabilities are then those of the weighted classes.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    n_terms_ : int
        The terms in all decisions together.
    feature_importances_ : ndarray of shape (n_features_in_,)
        Each column's share of how far the decisions move the training rows' scores.
    n_features_in_ : int
        The number of columns in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if they were all text.

    References
    ----------
    Freund and Mason, "The alternating decision tree learning algorithm", ICML, 1999.

    Examples
    --------
    >>> import pandas as pd
    >>> from ndt_core import ADTreeClassifier
    >>> X = pd.DataFrame({"plan": ["basic", "plus", "trial", None] * 10})
    >>> model = ADTreeClassifier(n_rounds=1).fit(X, ["stays", "stays", "leaves", "leaves"] * 10)
    >>> model.predict(X.head(4)).tolist()
    ['stays', 'stays', 'leaves', 'leaves']
    """

    def __init__(self, n_rounds: int = 10, *, refit_values: bool = False, class_weight: ClassWeight = None) -> None:
        self.n_rounds = n_rounds
        self.refit_values = refit_values
        self.class_weight = class_weight


class SparseADTreeClassifier(_AlternatingClassifier, _Sparse):
    """An alternating decision tree whose decisions may test a weighted sum of a few columns.

    Parameters
    ----------
    n_rounds : int, default=10
        The most decisions in a tree. More than two classes get one tree each.
    max_terms : int or "auto", default="auto"
        The most columns in one decision. With "auto" it is 5, but up to 20 on spectra and on a wide table.
    ridge : float, default=0.0001
        Added to the diagonal of the correlations. On spectra, each tree's first decisions get a tenth of it.
    refit : bool, default=True
        Whether the chosen columns are refitted without the L1 penalty.
    one_column : bool, default=True
        Whether the best one-column condition competes. It wins ties.
    term_cost : float, default=1.0
        How much better a decision must be for each further term. 0 charges nothing.
    refit_values : bool, default=True
        Whether all values are refitted together after each round, which gives better probabilities. If not, they are
        boosted as Freund and Mason do.
    class_weight : dict, "balanced" or None, default=None
        A weight for each class. Probabilities are then those of the weighted classes.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    n_terms_ : int
        The terms in all decisions together.
    feature_importances_ : ndarray of shape (n_features_in_,)
        Each column's share of how far the decisions move the training rows' scores.
    n_features_in_ : int
        The number of columns in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if they were all text.

    References
    ----------
    Sok, Ooi and Kuang, "Sparse alternating decision tree", Pattern Recognition Letters, 2015.

    Examples
    --------
    >>> import numpy as np
    >>> from ndt_core import SparseADTreeClassifier
    >>> X = np.random.default_rng(0).integers(0, 2, size=(200, 6))
    >>> two_of_three = X[:, :3].sum(axis=1) >= 2
    >>> model = SparseADTreeClassifier(n_rounds=1).fit(X, two_of_three)
    >>> model.n_terms_, model.score(X, two_of_three)
    (3, 1.0)
    """

    def __init__(
        self,
        n_rounds: int = 10,
        max_terms: int | Literal["auto"] = "auto",
        *,
        ridge: float = NodeOptions.ridge,
        refit: bool = True,
        one_column: bool = True,
        term_cost: float = NodeOptions.term_cost,
        refit_values: bool = True,
        class_weight: ClassWeight = None,
    ) -> None:
        self.n_rounds = n_rounds
        self.max_terms = max_terms
        self.ridge = ridge
        self.refit = refit
        self.one_column = one_column
        self.term_cost = term_cost
        self.refit_values = refit_values
        self.class_weight = class_weight


class ADTreeRegressor(Regressor, _Alternating):
    """An alternating decision tree for a number, whose decisions each test one column.

    Parameters
    ----------
    n_rounds : int, default=10
        The most decisions in the tree.

    Attributes
    ----------
    n_terms_ : int
        The terms in all decisions together.
    feature_importances_ : ndarray of shape (n_features_in_,)
        Each column's share of how far the decisions move the training rows' scores.
    n_features_in_ : int
        The number of columns in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if they were all text.

    References
    ----------
    Freund and Mason, "The alternating decision tree learning algorithm", ICML, 1999.

    Examples
    --------
    >>> import pandas as pd
    >>> from ndt_core import ADTreeRegressor
    >>> X = pd.DataFrame({"smoker": ["no", "yes"] * 500})
    >>> model = ADTreeRegressor(n_rounds=1).fit(X, [10, 30] * 500)
    >>> model.predict(X.head(2)).round().tolist()
    [10.0, 30.0]
    """

    def __init__(self, n_rounds: int = 10) -> None:
        self.n_rounds = n_rounds


class SparseADTreeRegressor(Regressor, _Sparse):
    """An alternating decision tree for a number, whose decisions may test a weighted sum of a few columns.

    Parameters
    ----------
    n_rounds : int, default=10
        The most decisions in the tree.
    max_terms : int or "auto", default=5
        The most columns in one decision. With "auto", cross-validation picks 5, 10 or 20 on a wide table.
    ridge : float, default=0.0001
        Added to the diagonal of the correlations. Spectra want it small.
    refit : bool, default=True
        Whether the chosen columns are refitted without the L1 penalty.
    one_column : bool, default=True
        Whether the best one-column condition competes. It wins ties.
    term_cost : float, default=1.0
        How much better a decision must be for each further term. 0 charges nothing.

    Attributes
    ----------
    n_terms_ : int
        The terms in all decisions together.
    feature_importances_ : ndarray of shape (n_features_in_,)
        Each column's share of how far the decisions move the training rows' scores.
    n_features_in_ : int
        The number of columns in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if they were all text.

    References
    ----------
    Sok, Ooi and Kuang, "Sparse alternating decision tree", Pattern Recognition Letters, 2015.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from ndt_core import SparseADTreeRegressor
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> model = SparseADTreeRegressor(n_rounds=3).fit(X, y)
    >>> sorted(X.columns[model.feature_importances_.argsort()[-2:]])
    ['bmi', 's5']
    """

    def __init__(
        self,
        n_rounds: int = 10,
        max_terms: int | Literal["auto"] = 5,
        *,
        ridge: float = NodeOptions.ridge,
        refit: bool = True,
        one_column: bool = True,
        term_cost: float = NodeOptions.term_cost,
    ) -> None:
        self.n_rounds = n_rounds
        self.max_terms = max_terms
        self.ridge = ridge
        self.refit = refit
        self.one_column = one_column
        self.term_cost = term_cost
