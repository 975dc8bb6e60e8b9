import numpy as np
import pytest

from ndt_core.models.families.neural_tree import seed_networks, train_at
from ndt_core.models.recipes import linked_gammas
from ndt_core.models.registry import FAMILIES
from ndt_core.training import lane_engine
from tests.models.samples import levels, messy_table, prepare

CRISP = linked_gammas(1e9)


@pytest.mark.parametrize("protocol", ["standard", "paper"])
@pytest.mark.parametrize("kind", [2, 4, "number"])
@pytest.mark.parametrize("seed", range(8))
def test_an_untrained_crisp_network_predicts_as_its_tree(seed, kind, protocol):
    weights = np.random.default_rng(seed).uniform(0.5, 2, 500)
    data, columns = prepare(*messy_table(seed, kind), train=350, weights=weights, depth=1 + seed, protocol=protocol)
    tree = FAMILIES["tree"].fit_path(data).model(0)
    # A unit is 0 on its very threshold, where only a new value can lie.
    tied = np.any([each.project(columns) == each.threshold for each in tree.conditions], axis=0)
    assert not tied[:350].any()
    columns = columns.take(np.flatnonzero(~tied))
    design, (network,) = seed_networks(data, [CRISP])
    leaves, expected = len(tree.trees[0].leaves), tree.scores(columns)
    assert network.sizes == (len(design.features), leaves - 1, leaves, data.task.outputs)
    found = train_at(data, CRISP, epochs=0).scores(columns)
    if kind == "number":
        np.testing.assert_allclose(found, expected, rtol=1e-5)
    else:
        np.testing.assert_array_equal(found.argmax(axis=1), expected.argmax(axis=1))
        on_lanes = lane_engine.logits([network], design.scaled(columns))[0]
        np.testing.assert_array_equal(on_lanes.argmax(axis=1), expected.argmax(axis=1))


def test_a_tree_of_one_leaf_predicts_its_larger_class():
    data, columns = prepare(np.ones((5, 2)), [0, 1, 1, 1, 0])
    assert train_at(data, linked_gammas(9000), epochs=0).scores(columns).argmax(axis=1).tolist() == [1] * 5


@pytest.mark.parametrize(("count", "inputs", "weights"), [(6, 6, 2), (90, 2, 1)])
def test_a_set_is_one_unit_on_its_levels_flags_or_else_on_a_further_input(count, inputs, weights):
    codes = np.arange(900) % count
    design, (network,) = seed_networks(prepare({"x": levels(codes)}, codes % 3 == 0, depth=1)[0], [CRISP])
    assert (len(design.features), np.count_nonzero(network.layers[0][:, :-1])) == (inputs, weights)


def test_smoothing_a_regression_tree_fits_a_plane_better():
    values = np.random.default_rng(0).normal(size=(600, 2))
    targets = 5e6 + 1e4 * values.sum(axis=1)
    data, columns = prepare(values, targets, train=300, validation=100, depth=2)
    errors = {
        name: ((FAMILIES[name].fit_path(data).scores(columns)[:, 400:, 0] - targets[400:]) ** 2).mean(axis=1).min()
        for name in ("tree", "ndt")
    }
    assert errors["ndt"] < 0.02 * targets.var() < 0.2 * errors["tree"]
