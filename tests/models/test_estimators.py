import doctest
import re
from base64 import b64decode
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.base import clone, is_classifier
from sklearn.datasets import load_wine
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from ndt_core import (
    ADTreeClassifier,
    ADTreeRegressor,
    NeuralDecisionTreeClassifier,
    NeuralDecisionTreeRegressor,
    ScorecardClassifier,
    ScorecardRegressor,
    SparseADTreeClassifier,
    SparseADTreeRegressor,
)
from ndt_core.estimators import adtrees, neural, scorecards

CLASSIFIERS = [
    NeuralDecisionTreeClassifier(random_state=0),
    ADTreeClassifier(),
    SparseADTreeClassifier(),
    ScorecardClassifier(),
]
QUICK = [
    NeuralDecisionTreeClassifier(gamma=2, max_epochs=30, random_state=0),
    NeuralDecisionTreeRegressor(gamma=2, max_epochs=30, random_state=0),
    ADTreeClassifier(4),
    ADTreeRegressor(4),
    SparseADTreeClassifier(4),
    SparseADTreeRegressor(4),
    ScorecardClassifier(4),
    ScorecardRegressor(4),
]
every_estimator = pytest.mark.parametrize("estimator", QUICK, ids=lambda each: type(each).__name__)


def expected_failures(estimator):
    reason = "Held-out rows and batches are drawn by row, so repeating a row is not the same as weighting it."
    return {"check_sample_weight_equivalence_on_dense_data": reason} if hasattr(estimator, "random_state") else {}


@parametrize_with_checks(QUICK, expected_failed_checks=expected_failures)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("module", [adtrees, neural, scorecards])
def test_the_examples_run(module):
    failed, tried = doctest.testmod(module)
    assert tried
    assert not failed


def customers(estimator, rows=600):
    """A table of every dtype, and a target that only the plan and the gaps in the age decide."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "<b>plan</b>": random.choice(["basic", "plus", "<script>", "team"], rows),
            "age": pd.array(random.integers(18, 80, rows), "Int64"),
            "size": pd.Categorical(random.choice(["S", "M", None], rows), ["S", "M"], ordered=True),
            "joined": pd.Timestamp("2024-01-01", tz="UTC") + pd.to_timedelta(random.integers(0, 700, rows), "D"),
            "waited": pd.to_timedelta(random.integers(0, 90, rows), "s"),
            "member": random.random(rows) < 0.5,
            "empty": None,
        }
    )
    frame.loc[random.random(rows) < 0.3, "age"] = pd.NA
    leaves = frame["<b>plan</b>"].isin(["basic", "<script>"]) | frame["age"].isna()
    return frame, (leaves.map({True: "leaves", False: "stays"}) if is_classifier(estimator) else 500 * leaves).rename(
        "end"
    )


@every_estimator
def test_a_frame_with_text_categories_dates_and_gaps(estimator):
    frame, target = customers(estimator)
    fitted = clone(estimator).fit(frame[:400], target[:400])
    assert fitted.score(frame[400:], target[400:]) > 0.9
    assert fitted.feature_importances_.sum() == pytest.approx(1)
    assert set(fitted.feature_importances_.argsort()[-2:]) == {0, 1}
    assert len(fitted.predict(frame[:3].assign(**{"<b>plan</b>": ["new", None, "plus"], "size": None}))) == 3
    with pytest.raises(ValueError, match='"age" must hold numbers'):
        fitted.predict(frame.assign(age="old"))
    with pytest.raises(ValueError, match='"age" contains infinity'):
        fitted.predict(frame.assign(age=np.inf))


@every_estimator
def test_rules_are_shown_as_text_and_as_a_drawing(estimator):
    assert "<img" not in estimator._repr_mimebundle_()["text/html"]
    fitted = clone(estimator).fit(*customers(estimator))
    assert re.search("Rules for end.*<b>plan</b>", fitted.rules(), re.DOTALL)
    shown = fitted._repr_mimebundle_()["text/html"]
    if hasattr(fitted, "points"):
        assert "&lt;b&gt;plan&lt;/b&gt;" in shown and "<b>plan" not in shown
        return
    (picture,) = re.findall('base64,([^"]+)', shown)
    assert "<b>plan</b>" in "".join(ElementTree.fromstring(b64decode(picture)).itertext())


@every_estimator
def test_heavy_rows_outvote_light_ones(estimator):
    x, heavy = np.tile([0.0, 0.0, 1.0, 1.0], 100), np.tile([True, False], 200)
    for trusted in (heavy, ~heavy):
        fitted = clone(estimator).fit(x[:, None], np.where(heavy, x, 1 - x), np.where(trusted, 0.95, 0.05))
        assert fitted.predict([[0], [1]]).round().tolist() == ([0, 1] if trusted[0] else [1, 0])


def test_a_level_is_the_same_as_a_whole_number_and_as_a_float():
    fitted = ADTreeClassifier(1).fit(pd.DataFrame({"shop": pd.Categorical([1.0, 2.0, 3.0] * 9)}), [0, 1, 0] * 9)
    assert fitted.predict(pd.DataFrame({"shop": [1, 2, 3]})).tolist() == [0, 1, 0]


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_three_classes_in_a_pipeline(classifier):
    X, y = load_wine(return_X_y=True)
    assert cross_val_score(make_pipeline(StandardScaler(), classifier), X, y, cv=3).mean() > 0.88


def test_the_torch_module_predicts_as_its_estimator_does():
    X, y = load_wine(return_X_y=True)
    X[::9, 6], X[:, 1], X[5, 12] = np.nan, 1, 1e9
    rows = torch.tensor(X, dtype=torch.float32)
    classifier, regressor = (clone(each).fit(X, 10 * y) for each in QUICK[:2])
    assert isinstance(classifier.to_torch(), torch.nn.Module)
    found = classifier.to_torch()(rows).softmax(dim=1).detach()
    np.testing.assert_allclose(found, classifier.predict_proba(X), atol=1e-4)
    np.testing.assert_allclose(regressor.to_torch()(rows).detach()[:, 0], regressor.predict(X), atol=1e-3)
    with pytest.raises(ValueError, match="not numeric"):
        classifier.fit(*customers(classifier)).to_torch()


@pytest.mark.parametrize(
    ("estimator", "name"),
    [
        (NeuralDecisionTreeClassifier(gamma=0), "gamma"),
        (NeuralDecisionTreeClassifier(engine="gpu"), "engine"),
        (ADTreeClassifier(n_rounds=0), "n_rounds"),
        (ScorecardClassifier(max_questions=0), "max_questions"),
        (ScorecardRegressor(monotonic_cst=[1]), "monotonic_cst has the shape"),
        (ScorecardRegressor(monotonic_cst={"nothing": 1}), "monotonic_cst names"),
        (ScorecardRegressor(monotonic_cst=[2] * 13), "monotonic_cst is 2"),
        (ScorecardClassifier(monotonic_cst=[1] * 13), "monotonic_cst needs two classes"),
        (SparseADTreeClassifier(max_terms=0), "max_terms"),
        (SparseADTreeRegressor(term_cost=-1), "term_cost"),
    ],
)
def test_a_bad_parameter_is_named(estimator, name):
    with pytest.raises(ValueError, match=name):
        estimator.fit(*load_wine(return_X_y=True))
