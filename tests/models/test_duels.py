"""The sparse ADTree on spectra, beside scikit-learn's linear discriminant analysis."""

import numpy as np
import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from ndt_core import SparseADTreeClassifier, analyze
from ndt_core.models.families.adtree import family


def spectra(n_classes, n_rows, seed, n_wavelengths=120):
    """Return spectra whose classes lie in a row along one peak's height, under a far larger baseline."""
    random = np.random.default_rng(seed)
    position = np.linspace(0, 1, n_wavelengths)
    labels = np.arange(n_rows) % n_classes
    heights = np.column_stack([labels + random.normal(0, 0.15, n_rows), random.normal(0, 3, (n_rows, 2))])
    peaks = np.exp(-(((position - np.array([[0.3], [0.4], [0.7]])) / 0.08) ** 2))
    baseline = random.normal(0, 10, (n_rows, 1)) + random.normal(0, 5, (n_rows, 1)) * position
    return heights @ peaks + baseline + random.normal(0, 0.1, (n_rows, n_wavelengths)), labels


@pytest.mark.parametrize("n_classes", [2, 4, 8])
def test_it_keeps_up_with_a_linear_model_even_where_classes_lie_between_others(n_classes):
    train = spectra(n_classes, 16 * n_classes, seed=0)
    test = spectra(n_classes, 2000, seed=1)
    linear = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=1e-4).fit(*train).score(*test)
    assert linear > 0.9
    assert SparseADTreeClassifier().fit(*train).score(*test) > linear - 0.05


def test_a_limit_on_the_terms_holds_for_the_duels_too():
    model = SparseADTreeClassifier(max_terms=3).fit(*spectra(4, 80, seed=0))
    assert max(len(decision.condition.features) for tree in model._form.trees for decision in tree.decisions) == 3


def test_a_table_of_unrelated_columns_gets_no_duel(monkeypatch):
    monkeypatch.setattr(family, "Duels", None)
    values = np.random.default_rng(0).normal(size=(300, 80))
    labels = np.digitize(values[:, 0], [-0.5, 0.5])
    assert SparseADTreeClassifier(n_rounds=2).fit(values, labels).score(values, labels) == 1


def test_gaps_weights_and_a_class_of_few_rows_go_through_a_run():
    values, labels = spectra(4, 120, seed=2, n_wavelengths=60)
    frame = pd.DataFrame(values.round(4), columns=[f"{900 + 5 * step} nm" for step in range(60)])
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.002)
    frame = frame.assign(y=np.array(list("abcd"))[labels], w=1 + labels % 2)
    frame = frame.drop(frame.index[labels == 3][5:])
    scores = analyze(frame, "y", weight="w", depth=2, repeats=2).summary()["scores"]
    assert scores["sparse_adtree"] > max(0.7, scores["adtree"])
