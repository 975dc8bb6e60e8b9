import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ndt_core.models.neural_tree import RECIPES, NeuralTree, linked, seed_networks
from ndt_core.models.seed_tree import grow_tree
from sklearn.tree import DecisionTreeClassifier

from ndt_core.models.condition import round_between
from ndt_core.tables.encoding import fit_scaling
from ndt_core.training import lane_engine
from ndt_core.training.network import Rows


def random_rows(seed, count=400):
    random = np.random.default_rng(seed)
    values = random.normal(size=(count, 6)) * 10.0 ** random.integers(-2, 4, 6)
    values[:, 0] = random.integers(0, 9, count)
    classes = int(random.integers(2, 6))
    return Rows(values, random.integers(0, classes, count), random.uniform(0.5, 2, count)), classes


@pytest.mark.parametrize("protocol", RECIPES)
@pytest.mark.parametrize("seed", range(12))
def test_an_untrained_crisp_network_predicts_as_its_tree(seed, protocol):
    (rows, classes), recipe = random_rows(seed), RECIPES[protocol]
    tree = grow_tree(rows[:250], classes, 1 + seed % 8, seed)
    scaling = fit_scaling(rows.values[:250], recipe.standardise)
    (network,) = seed_networks(tree, scaling, [linked(1e9)], recipe)
    expected = tree.scores(rows.values).argmax(axis=1)
    assert network.sizes == (6, len(tree.leaves) - 1, len(tree.leaves), classes)
    np.testing.assert_array_equal(NeuralTree(network, scaling).scores(rows.values).argmax(axis=1), expected)
    np.testing.assert_array_equal(lane_engine.logits([network], scaling(rows.values))[0].argmax(axis=1), expected)


def test_a_tree_of_one_leaf_predicts_its_larger_class():
    rows = Rows(np.ones((5, 2)), np.array([0, 1, 1, 1, 0]), np.ones(5))
    scaling = fit_scaling(rows.values)
    (network,) = seed_networks(grow_tree(rows, 2, 3, 0), scaling, [linked(9000)], RECIPES["standard"])
    assert NeuralTree(network, scaling).scores(rows.values).argmax(axis=1).tolist() == [1] * 5


@pytest.mark.parametrize("seed", range(5))
def test_the_seed_tree_and_its_cuts_match_scikit_learn(seed):
    rows, classes = random_rows(seed)
    deep = grow_tree(rows, classes, 5, seed)
    for depth in (1, 2, 3):
        theirs = DecisionTreeClassifier(max_depth=depth, random_state=seed)
        theirs.fit(rows.values, rows.labels, sample_weight=rows.weights)
        np.testing.assert_array_equal(deep.cut_at(depth).scores(rows.values).argmax(1), theirs.predict(rows.values))


@pytest.mark.parametrize(("scale", "offset"), [(1e-12, 0), (1e30, 0), (1, 1.7e12)])
def test_the_seed_tree_finds_a_rule_at_any_scale(scale, offset):
    values = np.arange(100.0)[:, None] * scale + offset
    labels = (np.arange(100) > 41).astype(int)
    assert (grow_tree(Rows(values, labels, np.ones(100)), 2, 1, 0).scores(values).argmax(axis=1) == labels).all()


@given(st.lists(st.floats(-1e300, 1e300), min_size=2, max_size=2, unique=True))
def test_a_round_threshold_parts_its_neighbours(pair):
    low, high = sorted(pair)
    assert low <= round_between(low, high) < high


def test_round_thresholds_are_short():
    assert [round_between(*pair) for pair in ((0, 1), (4, 5), (18.3, 21.9), (0.1, 0.12))] == [0.5, 4.5, 20, 0.11]
