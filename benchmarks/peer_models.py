"""The peers of the product's models. Each takes a training and a test part, and gives what was `Measured`."""

import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import RidgeCV
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from ndt_core.models.families.sparse_lda import sparse_direction

WEKA_JAR = os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar")


class Part(NamedTuple):
    """The same rows twice: as they are, and as numbers with no gaps."""

    frame: pd.DataFrame
    matrix: np.ndarray
    labels: np.ndarray


class Measured(NamedTuple):
    accuracy: float
    log_loss: float  # NaN for a learner whose probabilities are not to be had
    size: float  # terms in all conditions together
    seconds: float


def in_python(
    make: Callable[[], Any], size: Callable[[Any], float], view: Callable[[Part], Any] = lambda part: part.matrix
) -> Callable[[Part, Part], Measured]:
    """How to measure a scikit-learn classifier. `view` gives the rows in the form that it reads."""

    def measure(train: Part, test: Part) -> Measured:
        model, rows, test_rows, start = make(), view(train), view(test), time.process_time()
        model.fit(rows, train.labels)
        spent, loss = time.process_time() - start, np.nan
        if hasattr(model, "predict_proba"):
            loss = log_loss(test.labels, model.predict_proba(test_rows), labels=np.unique(train.labels))
        return Measured(float(np.mean(model.predict(test_rows) == test.labels)), loss, size(model), spent)

    return measure


def without_dates(part: Part) -> pd.DataFrame:
    """The frame with each date as a number of days, for the learners that take categories and gaps but no dates."""
    dates = part.frame.select_dtypes("datetime")
    return part.frame.assign(**{name: (column - pd.Timestamp(0)).dt.days for name, column in dates.items()})


def has_weka() -> bool:
    return Path(WEKA_JAR).exists() and shutil.which("java") is not None


def tuned(model: Any, deepest: int) -> GridSearchCV:
    return GridSearchCV(model, {"max_depth": range(1, deepest + 1)}, cv=4)


def _write_arff(path: Path, part: Part, classes: int) -> None:
    head = ["@relation table", *(f"@attribute x{i} numeric" for i in range(part.matrix.shape[1]))]
    head += [f"@attribute y {{{','.join(map(str, range(classes)))}}}", "@data"]
    np.savetxt(path, np.column_stack([part.matrix, part.labels]), "%.12g", ",", header="\n".join(head), comments="")


def _weka(train: Part, test: Part, classifier: list[str], options: list[str]) -> Measured:
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("train.arff", "test.arff")]
        for file, part in zip(files, (train, test), strict=True):
            _write_arff(file, part, train.labels.max() + 1)
        command = ["java", "-cp", WEKA_JAR, *classifier, "-t", str(files[0]), "-T", str(files[1]), *options]
        said = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    right = int(re.findall(r"Correctly Classified Instances\s+(\d+)", said)[-1])
    spent = float(re.findall(r"Time taken to build model: ([\d.]+)", said)[0])
    return Measured(right / len(test.labels), np.nan, len(re.findall(r"x\d+ (?:>=|>) ", said)), spent)


def weka_adtree(train: Part, test: Part) -> Measured:
    adtree, options = "weka.classifiers.trees.ADTree", ["-B", "10", "-E", "-3"]
    if train.labels.max() == 1:
        return _weka(train, test, [adtree], options)
    return _weka(train, test, ["weka.classifiers.meta.MultiClassClassifier"], ["-W", adtree, "--", *options])


def weka_j48(train: Part, test: Part) -> Measured:
    return _weka(train, test, ["weka.classifiers.trees.J48"], [])


class FisherTree(ClassifierMixin, BaseEstimator):
    """Each node cuts along Fisher's direction in all the columns, for its largest class against the rest."""

    def __init__(self, max_depth: int = 3) -> None:
        self.max_depth = max_depth

    def fit(self, matrix: np.ndarray, labels: np.ndarray) -> Self:
        self.classes_, self.label_, self.size_ = np.unique(labels), np.bincount(labels).argmax(), 0
        largest = labels == self.label_
        if self.max_depth and min(largest.sum(), (~largest).sum()) >= 2:
            self.scaler_ = StandardScaler().fit(matrix)
            scaled = self.scaler_.transform(matrix)
            within = scaled - np.array([scaled[~largest].mean(axis=0), scaled[largest].mean(axis=0)])[largest * 1]
            scatter = within.T @ within / len(labels) + 0.01 * np.eye(matrix.shape[1])
            self.direction_ = np.linalg.solve(scatter, scaled[largest].mean(axis=0) - scaled[~largest].mean(axis=0))
            self.cut_ = DecisionTreeClassifier(max_depth=1).fit((scaled @ self.direction_)[:, None], labels).tree_
            if self.cut_.node_count > 1:
                above = self._above(matrix)
                self.sides_ = [FisherTree(self.max_depth - 1).fit(matrix[s], labels[s]) for s in (~above, above)]
                self.size_ = matrix.shape[1] + sum(side.size_ for side in self.sides_)
        return self

    def _above(self, matrix: np.ndarray) -> np.ndarray:
        return (self.scaler_.transform(matrix) @ self.direction_).astype(np.float32) > self.cut_.threshold[0]

    def predict(self, matrix: np.ndarray) -> np.ndarray:
        if not self.size_:
            return np.full(len(matrix), self.label_)
        return np.where(self._above(matrix), self.sides_[1].predict(matrix), self.sides_[0].predict(matrix))


class RidgeTree:
    """One tree of an oblique random forest (Menze and others, 2011), grown on every row until its leaves are pure.

    Each node draws the square root of the columns, and cuts along their ridge regression for its largest class against
    the rest. A single tree has no out-of-bag rows, so leave-one-out errors choose the penalty.
    """

    def __init__(self, random: np.random.Generator | None = None) -> None:
        self.random = random or np.random.default_rng(0)

    def fit(self, matrix: np.ndarray, labels: np.ndarray) -> Self:
        self.label_, self.size_ = np.bincount(labels).argmax(), 0
        largest, varying = labels == self.label_, np.flatnonzero(np.ptp(matrix, axis=0))
        if largest.all() or not len(varying):
            return self
        self.columns_ = self.random.permutation(varying)[: max(2, round(matrix.shape[1] ** 0.5))]
        ridge = make_pipeline(StandardScaler(), RidgeCV(10.0 ** np.arange(-5, 6)))
        self.ridge_ = ridge.fit(matrix[:, self.columns_], largest)
        self.cut_ = DecisionTreeClassifier(max_depth=1).fit(self._along(matrix)[:, None], labels).tree_
        if self.cut_.node_count > 1:
            above = self._along(matrix) > self.cut_.threshold[0]
            self.sides_ = [RidgeTree(self.random).fit(matrix[side], labels[side]) for side in (~above, above)]
            self.size_ = len(self.columns_) + sum(side.size_ for side in self.sides_)
        return self

    def _along(self, matrix: np.ndarray) -> np.ndarray:
        # A strong penalty shrinks the direction below what a tree's threshold can tell apart, so it is rescaled.
        scaler, ridge = self.ridge_
        direction = ridge.coef_ / (np.linalg.norm(ridge.coef_) or 1)
        return (scaler.transform(matrix[:, self.columns_]) @ direction).astype(np.float32).astype(float)

    def predict(self, matrix: np.ndarray) -> np.ndarray:
        found = np.full(len(matrix), self.label_)
        if self.size_ and len(matrix):
            above = self._along(matrix) > self.cut_.threshold[0]
            for side, rows in zip(self.sides_, (~above, above), strict=True):
                found[rows] = side.predict(matrix[rows])
        return found


class SparseLDA:
    """One sparse direction a class, of at most 20 terms picked by GCV, then plain LDA along them."""

    def fit(self, matrix: np.ndarray, labels: np.ndarray) -> Self:
        self.scaler_, rows = StandardScaler().fit(matrix), np.arange(len(labels))
        scaled = np.ascontiguousarray(self.scaler_.transform(matrix))
        favoured = [1] if labels.max() == 1 else range(labels.max() + 1)
        self.directions_ = np.zeros((matrix.shape[1], len(favoured)))
        for place, label in enumerate(favoured):
            signs = np.where(labels == label, 1.0, -1.0)
            terms, beta, _ = sparse_direction(scaled, rows, signs, np.ones(len(rows)), 20, 1e-4, True, True)
            self.directions_[terms, place] = beta
        self.lda_ = LinearDiscriminantAnalysis().fit(scaled @ self.directions_, labels)
        return self

    def predict(self, matrix: np.ndarray) -> np.ndarray:
        return self.lda_.predict(self.scaler_.transform(matrix) @ self.directions_)

    def predict_proba(self, matrix: np.ndarray) -> np.ndarray:
        return self.lda_.predict_proba(self.scaler_.transform(matrix) @ self.directions_)
