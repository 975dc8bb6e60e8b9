import numpy as np
import pytest
import torch
from sklearn.datasets import load_wine
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from ndt_core import ADTreeClassifier, NeuralDecisionTreeClassifier, SparseADTreeClassifier

CLASSIFIERS = [NeuralDecisionTreeClassifier(random_state=0), ADTreeClassifier(), SparseADTreeClassifier()]


@parametrize_with_checks(CLASSIFIERS)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_three_classes_in_a_pipeline(classifier):
    X, y = load_wine(return_X_y=True)
    assert cross_val_score(make_pipeline(StandardScaler(), classifier), X, y, cv=3).mean() > 0.88


def test_the_torch_module_gives_the_classifiers_probabilities():
    X, y = load_wine(return_X_y=True)
    fitted = NeuralDecisionTreeClassifier(gamma=2, random_state=0).fit(X, y)
    module = fitted.to_torch()
    assert isinstance(module, torch.nn.Module)
    found = module(torch.tensor(X, dtype=torch.float32)).softmax(dim=1).detach()
    np.testing.assert_allclose(found, fitted.predict_proba(X), atol=1e-4)


@pytest.mark.parametrize(
    "classifier",
    [
        NeuralDecisionTreeClassifier(gamma=0),
        NeuralDecisionTreeClassifier(engine="gpu"),
        ADTreeClassifier(n_rounds=0),
        SparseADTreeClassifier(max_terms=0),
    ],
)
def test_a_bad_parameter_is_named(classifier):
    with pytest.raises(ValueError, match="gamma|engine|n_rounds|max_terms"):  # noqa: RUF043
        classifier.fit(*load_wine(return_X_y=True))
