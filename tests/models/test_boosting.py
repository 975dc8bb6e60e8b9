"""Boosting is held to scikit-learn's, on columns of few values, which both put into the same bins."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from ndt_core.models.families.boosting.family import LEARNING_RATE, MOST_ROUNDS, PATIENCE, smallest_leaf
from ndt_core.models.families.boosting.trees import MOST_LEAVES
from ndt_core.models.registry import FAMILIES
from tests.models.samples import levels, prepare

TRAIN, CHECK = 1500, 500


def table(seed, kind, columns=6, gaps=False):
    random, rows = np.random.default_rng(seed), TRAIN + CHECK
    values, codes = random.integers(0, 25, (rows, columns)).astype(float), random.integers(0, 9, rows)
    missing = (random.random((rows, 2)) < 0.2) * gaps
    signal = values[:, 0] / 8 + np.sin(values[:, -1] / 3) + codes % 3 + missing @ [1, -1] + random.normal(size=rows)
    values[:, :2][missing] = np.nan
    frame = pd.DataFrame(values).add_prefix("x").assign(level=levels(np.where(missing[:, 1], -1, codes)))
    if kind == "number":
        return frame, signal, random.uniform(0.5, 2, rows)
    classes = np.digitize(signal, np.quantile(signal, np.linspace(0, 1, kind + 1)[1:-1]))
    return frame, classes, random.uniform(0.5, 2, rows)


def both(frame, targets, weights, rounds=None):
    """Our model with all rows' columns, and scikit-learn's, stopped early or else after as many rounds as ours."""
    data, columns = prepare(frame, targets, train=TRAIN, validation=CHECK, weights=weights)
    path = FAMILIES["boosting"].fit_path(data)
    theirs = (HistGradientBoostingRegressor if targets.dtype.kind == "f" else HistGradientBoostingClassifier)(
        learning_rate=LEARNING_RATE,
        max_iter=MOST_ROUNDS if rounds is None else int(path.settings[0].split()[0]),
        max_leaf_nodes=MOST_LEAVES,
        n_iter_no_change=PATIENCE,
        min_samples_leaf=smallest_leaf(data),
        early_stopping=rounds is None,
    )
    check = {"X_val": frame[TRAIN:], "y_val": targets[TRAIN:], "sample_weight_val": weights[TRAIN:]}
    theirs.fit(frame[:TRAIN], targets[:TRAIN], weights[:TRAIN], **(check if rounds is None else {}))
    ours = path.scores(columns)[0]
    if targets.dtype.kind == "f":
        return path, ours[:, 0], theirs, theirs.predict(frame)
    return path, softmax(ours, axis=1), theirs, theirs.predict_proba(frame)


@pytest.mark.parametrize(("kind", "columns"), [(2, 6), (3, 6), ("number", 6), (2, 70)])
def test_boosting_predicts_as_scikit_learn_does_and_stops_at_the_same_round(kind, columns):
    path, ours, theirs, expected = both(*table(0, kind, columns))
    assert path.settings == (f"{theirs.n_iter_} rounds",)
    np.testing.assert_allclose(ours, expected, atol=1e-4)


@pytest.mark.parametrize("kind", [2, "number"])
def test_boosting_learns_a_side_for_gaps_as_scikit_learn_does(kind):
    """Only the training rows must agree: at a node that met no gap, we send gaps to the larger side."""
    _, ours, _, expected = both(*table(1, kind, gaps=True), rounds="ours")
    np.testing.assert_allclose(ours[:TRAIN], expected[:TRAIN], atol=1e-4)


def test_a_class_that_training_lacks_is_never_predicted():
    targets = np.r_[np.arange(60) % 2 * 2, np.ones(20, int)]
    data, columns = prepare({"x": targets * 1.0}, targets, train=60, validation=20)
    predicted = FAMILIES["boosting"].fit_path(data).scores(columns)[0].argmax(axis=1)
    assert predicted[:60].tolist() == targets[:60].tolist()
    assert 1 not in predicted
