import numpy as np
import pytest
from ndt_core.models.logistic import fit_logistic
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from ndt_core.tables.encoding import fit_scaling
from ndt_core.training.network import Rows


@pytest.mark.parametrize("columns", [4, 90])
@pytest.mark.parametrize("present", [[0, 1], [0, 1, 2], [1, 3], [0, 2, 3]])
def test_it_gives_scikit_learns_probabilities_on_tall_and_wide_tables(columns, present):
    random = np.random.default_rng(0)
    (values, fresh), labels = random.normal(5, 3, (2, 40, columns)), np.resize(present, 40)
    weights, scaling = random.uniform(0.5, 2, 40), fit_scaling(values)
    model = fit_logistic(Rows(values, labels, weights), scaling, max(present) + 1, 1)
    expected = LogisticRegression(tol=1e-8).fit(scaling(values), labels, weights).predict_proba(scaling(fresh))
    np.testing.assert_allclose(softmax(model.scores(fresh), axis=1)[:, present], expected, atol=0.01)
