"""Other libraries' scorecards, with the methods of a scikit-learn classifier. Both take two classes only."""

import warnings
from importlib import import_module
from typing import Self

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

TERMS, STEPS = 10, 8


class FasterRisk:
    """Ten terms, from a flag for each level and `STEPS` steps on each number. Its default search is far slower."""

    def fit(self, matrix: np.ndarray, labels: np.ndarray) -> Self:
        shares = np.arange(1, STEPS + 1) / (STEPS + 1)
        cuts = (np.unique(np.quantile(values, shares, method="lower")) for values in matrix.T)
        self.cuts_ = [own[own < values.max()] for own, values in zip(cuts, matrix.T, strict=True)]
        search = import_module("fasterrisk.fasterrisk").RiskScoreOptimizer(
            self._flags(matrix), 2.0 * labels - 1, TERMS, select_top_m=10, parent_size=3, maxAttempts=10
        )
        search.optimize()
        self.multiplier_, self.intercept_, self.points_ = (each[0] for each in search.get_models())
        return self

    def _flags(self, matrix: np.ndarray) -> np.ndarray:
        return 1.0 * np.column_stack([values[:, None] > own for values, own in zip(matrix.T, self.cuts_, strict=True)])

    def predict_proba(self, matrix: np.ndarray) -> np.ndarray:
        second = 1 / (1 + np.exp(-(self.intercept_ + self._flags(matrix) @ self.points_) / self.multiplier_))
        return np.column_stack([1 - second, second])

    def predict(self, matrix: np.ndarray) -> np.ndarray:
        return self.predict_proba(matrix).argmax(axis=1)


class OptbinningCard:
    """Logistic regression on the weights of evidence of the ten columns with the highest information value."""

    def fit(self, frame: pd.DataFrame, labels: np.ndarray) -> Self:
        library = import_module("optbinning")
        binning = library.BinningProcess(
            list(frame),
            categorical_variables=list(frame.select_dtypes(exclude="number")),
            selection_criteria={"iv": {"strategy": "highest", "top": TERMS}},
        )
        self.card_ = library.Scorecard(binning, LogisticRegression(max_iter=1000))
        with warnings.catch_warnings(action="ignore"):  # it warns of pandas' changes once for each column
            self.card_.fit(self._plain(frame), labels, metric_missing="empirical")
        return self

    @staticmethod
    def _plain(frame: pd.DataFrame) -> pd.DataFrame:
        return frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), object))

    def predict_proba(self, frame: pd.DataFrame) -> np.ndarray:
        return self.card_.predict_proba(self._plain(frame))

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        return self.predict_proba(frame).argmax(axis=1)
