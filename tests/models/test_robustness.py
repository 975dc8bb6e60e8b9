"""What must hold for every family that reads the dense design or grows a CART tree."""

import numpy as np
import pandas as pd
import pytest

from ndt_core import analyze
from ndt_core.models.registry import FAMILIES
from tests.models.samples import levels, messy_table, prepare

NAMES = ["tree", "tuned_tree", "logistic", "ndt", "network", "boosting", "scorecard"]
QUICK = {"depth": 2, "architectures": ((1, 4, "tanh"), (2, 4, "ReLU"))}


def fit(name, data):
    return FAMILIES["linear" if name == "logistic" and data.task.outputs == 1 else name].fit_path(data)


def score(name, frame, targets, train=1000):
    """Accuracy or R² on the last rows, at the step that is best on validation."""
    data, columns = prepare(frame, targets, train=train, validation=500, **QUICK)
    measure, end = data.task.metrics["r2" if data.task.outputs == 1 else "accuracy"].measure, train + 500
    scores = fit(name, data).scores(columns)
    return measure(targets[end:], scores[measure(targets[train:end], scores[:, train:end]).argmax(), end:])


def threshold_table():
    random = np.random.default_rng(0)
    a = random.uniform(0, 100, 4000)
    return random, a, ((a > 50) ^ (random.random(4000) < 0.1)).astype(int)


@pytest.mark.parametrize("name", NAMES)
def test_wild_values_cost_next_to_nothing_even_if_training_has_none(name):
    _, a, labels = threshold_table()
    clean = score(name, {"a": a}, labels)
    assert clean > 0.87
    for wild, start in (([1e6], 0), ([999999999], 0), ([1e308, -1e308], 0), ([1e308, -1e308], 1000)):
        spoilt = a.copy()
        spoilt[start::250] = np.resize(wild, len(spoilt[start::250]))
        assert score(name, {"a": spoilt}, labels) > clean - 0.015


@pytest.mark.parametrize("name", NAMES)
def test_a_column_of_many_meaningless_levels_costs_under_a_point(name):
    random, a, labels = threshold_table()
    noise = levels(random.integers(0, 150, len(a)))
    assert score(name, {"a": a, "noise": noise}, labels) > score(name, {"a": a}, labels) - 0.01


@pytest.mark.parametrize("name", [name for name in NAMES if name != "scorecard"])  # a card lists its levels
@pytest.mark.parametrize("kind", [int, float])
def test_no_level_is_lost_to_a_cap(name, kind):
    codes = np.random.default_rng(0).integers(0, 400, 5000)
    assert score(name, {"x": levels(codes)}, (codes % 2).astype(kind), train=4000) > 0.95


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("kind", [3, "number"])
def test_a_paths_scores_are_its_models_on_a_messy_weighted_table(name, kind):
    weights = np.random.default_rng(0).uniform(0, 2, 500) * (np.arange(500) % 20 > 0)
    data, columns = prepare(*messy_table(0, kind), train=300, validation=100, weights=weights, **QUICK)
    path = fit(name, data)
    scores = path.scores(columns)[-1]
    assert np.isfinite(scores).all() and np.ptp(scores, axis=0).any()
    np.testing.assert_allclose(path.model(len(path.sizes) - 1).scores(columns), scores, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("kind", [int, float])
def test_columns_that_say_nothing_in_training_give_one_prediction(name, kind):
    frame = {"empty": [np.nan] * 30 + [1.0] * 10, "same": levels([0] * 30 + [1] * 10), "blank": levels([-1] * 39 + [0])}
    data, columns = prepare(frame, (np.arange(40) % 3 == 0).astype(kind), train=30, validation=5, **QUICK)
    assert np.ptp(fit(name, data).scores(columns)[:, :30], axis=1).max() < 1e-6


def test_boosting_makes_its_own_sets_of_levels():
    codes = np.random.default_rng(0).integers(0, 8, 600)
    data, _ = prepare({"x": levels(codes)}, codes % 2, train=400, validation=200)
    assert [each.is_category for each in fit("boosting", data).model(0).inputs] == [True]


def test_levels_of_one_row_are_learnt_as_one_and_apart_from_gaps():
    """Only having a shop of one's own tells the class. So a shop that is new must count as such a shop."""
    shops = np.random.default_rng(0).choice(["north", "south", "east", None], 400)
    own = np.arange(400) % 8 == 0
    shops[own] = [f"shop {number}" for number in range(own.sum())]
    result = analyze(pd.DataFrame({"shop": shops, "y": np.where(own, "own", "chain")}), "y", depth=2, repeats=2)
    new = pd.DataFrame({"shop": ["a new shop", None, "north", "south"]})
    for name in ("tree", "tuned_tree", "scorecard", "adtree", "sparse_adtree", "logistic", "boosting"):
        model = result.model(name)
        assert list(model.predict(new)) == ["own", "chain", "chain", "chain"], name
        assert "shop 1" not in model.to_json()
