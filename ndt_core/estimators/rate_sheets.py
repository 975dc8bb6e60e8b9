"""The rate sheet, as a scikit-learn estimator."""

from collections.abc import Iterator
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import check_scalar

from ndt_core.estimators.base import DecisionEffect, LinkedRegressor, draw_seed
from ndt_core.estimators.scorecards import check_monotonic_cst
from ndt_core.models.directions import Directions
from ndt_core.models.forms.form import Form
from ndt_core.models.forms.rate_sheet import RateSheet
from ndt_core.models.registry import RATE_SHEET
from ndt_core.models.training_data import EncodedRows, TrainingData
from ndt_core.parallel.threads import single_threaded
from ndt_core.tasks.links import LinkSetting
from ndt_core.tasks.task import Task


class RateSheetRegressor(LinkedRegressor):
    """A start and one line a column: so much for each unit, with a few bends, or an amount for each level.

    The numbers are round, and are the model, so a calculator gives what `predict` does.

    Parameters
    ----------
    max_lines : int, default=10
        The most lines. The sheet stays shorter where a further one would add nothing.
    link : {"auto", "identity", "log"}, default="auto"
        With "identity" the lines add, in the target's units. With "log" they are percentages that multiply, and are
        fitted by the Poisson loss, so the target must not be negative. "auto" takes whichever does better on a quarter
        of the rows. For a rate, divide the target by its exposure, and give the exposure as `sample_weight`.
    monotonic_cst : array-like of int of shape (n_features,), dict or None, default=None
        For each column, or by name: 1 if the prediction may only rise with it, -1 if it may only fall, and 0 for no
        constraint.
    random_state : int, RandomState or None, default=0
        Picks the rows on which "auto" chooses the link.

    Attributes
    ----------
    link_ : {"identity", "log"}
        The link that the sheet has.
    n_lines_ : int
        The lines on the sheet.
    feature_importances_ : ndarray of shape (n_features,)
        Each column's share in how far the lines move the predictions.
    n_features_in_ : int
        The columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if they had any.

    Examples
    --------
    >>> from ndt_core import RateSheetRegressor, read_table
    >>> frame = read_table("sample_data/penguins.csv").dropna()
    >>> X, y = frame.drop(columns="body_mass_g"), frame["body_mass_g"]
    >>> sheet = RateSheetRegressor(max_lines=4, link="log", monotonic_cst={"flipper_length_mm": 1}).fit(X, y)
    >>> sheet.link_, sheet.score(X, y) > 0.8
    ('log', True)
    """

    _form: RateSheet

    def __init__(
        self, max_lines: int = 10, *, link: LinkSetting = "auto", monotonic_cst: Any = None, random_state: Any = 0
    ) -> None:
        self.max_lines = max_lines
        self.link = link
        self.monotonic_cst = monotonic_cst
        self.random_state = random_state

    def _check_parameters(self) -> None:
        check_scalar(self.max_lines, "max_lines", Integral, min_val=1)

    def _fit_form(self, task: Task, sample: EncodedRows) -> Form:
        signs = check_monotonic_cst(self.monotonic_cst, sample.columns.inputs, task.outputs)
        data = TrainingData(task, sample, seed=(draw_seed(self.random_state),), directions=Directions(signs))
        with single_threaded():
            self._form = replace(RATE_SHEET, directed=True).sheet(data, self.max_lines)
        self.link_ = self._form.link
        self.n_lines_ = len(self._form.lines)
        return self._form

    def _decision_effects(self, sample: EncodedRows) -> Iterator[DecisionEffect]:
        """Yield each line's effect, which is how far what it gives the rows lies from the mean of that."""
        for line in self._form.lines:
            size = float(sample.training_weight @ np.abs(line.effects(sample.columns) - line.usual))
            yield DecisionEffect(features=(line.bands.feature,), spreads=np.ones(1), size=size)

    def _model_html(self) -> str:
        from ndt_core.views.models.rate_sheet import rate_sheet_html  # Only a notebook needs it.

        return rate_sheet_html(self._shown)
