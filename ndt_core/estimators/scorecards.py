"""The scorecard, as scikit-learn estimators."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import check_scalar

from ndt_core.arrays import Ints
from ndt_core.estimators.base import Classifier, ClassWeight, DecisionEffect, Estimator, LinkedRegressor, draw_seed
from ndt_core.models.directions import Directions
from ndt_core.models.forms.card import Card
from ndt_core.models.forms.form import Form
from ndt_core.models.registry import SCORECARD
from ndt_core.models.training_data import EncodedRows, TrainingData
from ndt_core.parallel.threads import single_threaded
from ndt_core.tables.encoding.features import Input
from ndt_core.tasks.links import LinkSetting
from ndt_core.tasks.task import Task


def check_monotonic_cst(monotonic_cst: Any, inputs: Mapping[str, Input], n_outputs: int) -> dict[str, int]:
    """Return the sign of each column that `monotonic_cst` constrains, by name."""
    if monotonic_cst is None:
        return {}
    if not isinstance(monotonic_cst, Mapping):
        shape = np.shape(monotonic_cst)
        if shape != (len(inputs),):
            raise ValueError(
                f"monotonic_cst has the shape {shape}. Give one entry for each of the {len(inputs)} columns."
            )
        monotonic_cst = dict(zip(inputs, monotonic_cst, strict=True))

    signs = {}
    for name, sign in monotonic_cst.items():
        if name not in inputs:
            raise ValueError(f'monotonic_cst names "{name}", which is no column of X. Give the columns by their names.')
        if sign not in (-1, 0, 1):
            raise ValueError(f'monotonic_cst is {sign!r} for "{name}". Give 1 for rising, -1 for falling, or 0.')
        if sign == 0:
            continue
        if inputs[name].kind == "categorical" and not inputs[name].ordered:
            raise ValueError(
                f'The levels of "{name}" have no order, so it has no direction. Make it an ordered category.'
            )
        if n_outputs > 2:
            raise ValueError("monotonic_cst needs two classes or a number. Set one class against the rest.")
        signs[name] = int(sign)
    return signs


class _Scorecard(Estimator):
    """What the scorecard's classifier and regressor share."""

    max_questions: int
    monotonic_cst: Any
    random_state: Any
    _form: Card

    def _check_parameters(self) -> None:
        check_scalar(self.max_questions, "max_questions", Integral, min_val=1)

    def _fit_form(self, task: Task, sample: EncodedRows) -> Form:
        seed = draw_seed(self.random_state)
        signs = check_monotonic_cst(self.monotonic_cst, sample.columns.inputs, task.outputs)
        # The signs are for the last output, which is the second of two classes, or the number.
        directions = Directions(signs, event=task.outputs - 1)
        data = TrainingData(task, sample, seed=(seed,), directions=directions)
        family = replace(SCORECARD, directed=True)
        with single_threaded():
            self._form = family.card(data, self.max_questions)
        self.n_questions_ = self._form.questions
        return self._form

    def _decision_effects(self, sample: EncodedRows) -> Iterator[DecisionEffect]:
        """Yield each question's effect, which is how far the rows' points for it lie from their mean."""
        for block, answers in zip(self._form.blocks, self._form.answers(sample.columns), strict=True):
            distances = np.abs(block.points_for(answers) - block.usual).sum(axis=1)
            size = float(sample.training_weight @ distances)
            yield DecisionEffect(features=(block.bands.feature,), spreads=np.ones(1), size=size)

    def points(self, X: Any) -> Ints:
        """Each row's total on the card, which alone decides its prediction.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The columns that `fit` was given, in the same order.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_classes)
            Towards the second of two classes or a higher number, or else a total for each class.
        """
        columns = self._encode(X)
        totals = self._form.totals(columns)
        if totals.shape[1] == 1:
            return totals[:, 0]
        return totals


class ScorecardClassifier(Classifier, _Scorecard):
    """A card of a few questions, each with whole points for every answer. The total gives the probability.

    Parameters
    ----------
    max_questions : int, default=10
        The most questions. The card stays shorter where a further one would add nothing.
    monotonic_cst : array-like of int of shape (n_features,), dict or None, default=None
        For each column, or by name: 1 if the probability of the second of two classes may only rise with it, -1 if it
        may only fall, and 0 for no constraint.
    class_weight : dict, "balanced" or None, default=None
        A weight for each class. Probabilities are then those of the weighted classes.
    random_state : int, RandomState or None, default=0
        Seeds the stronger models that teach the card, and the rows that they label.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels.
    n_questions_ : int
        The questions on the card.
    feature_importances_ : ndarray of shape (n_features,)
        Each column's share in how far the points move the totals.
    n_features_in_ : int
        The columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if they had any.

    Examples
    --------
    >>> from ndt_core import ScorecardClassifier, read_table
    >>> frame = read_table("sample_data/penguins.csv")
    >>> X, y = frame.drop(columns="species"), frame["species"]
    >>> card = ScorecardClassifier(max_questions=3).fit(X, y)
    >>> card.n_questions_, card.score(X, y) > 0.95
    (3, True)
    """

    def __init__(
        self,
        max_questions: int = 10,
        *,
        monotonic_cst: Any = None,
        class_weight: ClassWeight = None,
        random_state: Any = 0,
    ) -> None:
        self.max_questions = max_questions
        self.monotonic_cst = monotonic_cst
        self.class_weight = class_weight
        self.random_state = random_state


class ScorecardRegressor(LinkedRegressor, _Scorecard):
    """A card of a few questions, each with whole points for every answer. A point adds an amount, or a percentage.

    Parameters
    ----------
    max_questions : int, default=10
        The most questions. The card stays shorter where a further one would add nothing.
    monotonic_cst : array-like of int of shape (n_features,), dict or None, default=None
        For each column, or by name: 1 if the prediction may only rise with it, -1 if it may only fall, and 0 for no
        constraint.
    link : {"auto", "identity", "log"}, default="auto"
        Under "identity" each point adds a round amount. Under "log" it adds a round percentage, the card is fitted by
        the Poisson loss, and `y` may not be negative. "auto" takes the one that does better.
    random_state : int, RandomState or None, default=0
        Seeds the stronger models that teach the card, and the rows that they label.

    Attributes
    ----------
    link_ : {"identity", "log"}
        The link of the fitted card.
    n_questions_ : int
        The questions on the card.
    feature_importances_ : ndarray of shape (n_features,)
        Each column's share in how far the points move the totals.
    n_features_in_ : int
        The columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if they had any.

    Examples
    --------
    >>> from ndt_core import ScorecardRegressor, read_table
    >>> frame = read_table("sample_data/penguins.csv").dropna()
    >>> X, y = frame.drop(columns="body_mass_g"), frame["body_mass_g"]
    >>> card = ScorecardRegressor(max_questions=4, monotonic_cst={"flipper_length_mm": 1}).fit(X, y)
    >>> card.score(X, y) > 0.8
    True
    """

    def __init__(
        self, max_questions: int = 10, *, monotonic_cst: Any = None, link: LinkSetting = "auto", random_state: Any = 0
    ) -> None:
        self.max_questions = max_questions
        self.monotonic_cst = monotonic_cst
        self.link = link
        self.random_state = random_state

    def _fit_form(self, task: Task, sample: EncodedRows) -> Form:
        card = super()._fit_form(task, sample)
        self.link_ = "log" if self._form.multiplies else "identity"
        return card
