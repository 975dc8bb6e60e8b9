import numpy as np
import pytest

from ndt_core import ADTreeClassifier, SparseADTreeClassifier
from ndt_core.models.adtree import ADTree, Decision, grow_adtrees
from ndt_core.models.condition import Condition
from ndt_core.models.split_search import NodeOptions
from ndt_core.training.network import Rows


def test_the_papers_worked_sums():
    # The text gives the row (0.4, 0) and the values on its paths. The other numbers are stand-ins.
    decisions = (
        Decision(0, Condition((0,), (1.0,), 0.3), no=0.5, yes=-0.3),
        Decision(2, Condition((1,), (1.0,), 0.5), no=-0.4, yes=0.6),
        Decision(1, Condition((1,), (1.0,), -1), no=9, yes=9),  # under a node that the row misses
    )
    circled = Decision(0, Condition((1,), (1.0,), 0.2), no=-0.4, yes=0.7)
    row = np.array([[0.4, 0]])
    assert ADTree(0.2, decisions).sums(row) == pytest.approx(-0.5)
    assert ADTree(0.2, (*decisions, circled)).sums(row) == pytest.approx(-0.9)


def brute_force_sums(matrix, signs, weights, rounds):
    """Freund and Mason's algorithm, trying every node, column and threshold."""
    weights, sums = weights.copy(), np.zeros(len(signs))

    def both(rows):
        return weights[rows & (signs > 0)].sum() + 1, weights[rows & (signs < 0)].sum() + 1

    def add(rows):
        value = 0.5 * np.log(np.divide(*both(rows)))
        sums[rows] += value
        weights[rows] *= np.exp(-signs[rows] * value)

    nodes = [np.ones(len(signs), bool)]
    add(nodes[0])
    for _ in range(rounds):
        splits = [
            (node & (column <= value), node & (column > value))
            for node in nodes
            for column in matrix.T
            for value in np.unique(column[node])[:-1]
        ]
        z = [2 * sum(np.sqrt(np.prod(both(s))) for s in pair) + weights[~(pair[0] | pair[1])].sum() for pair in splits]
        for side in splits[np.argmin(z)]:
            add(side)
            nodes.append(side)
    return sums


@pytest.mark.parametrize("seed", range(8))
def test_one_column_boosting_matches_brute_force(seed):
    random = np.random.default_rng(seed)
    matrix = np.column_stack([random.normal(size=(90, 2)), random.poisson(0.6, 90), random.random(90) < 0.3])
    labels = (matrix[:, 0] * matrix[:, 1] + matrix[:, 2] + random.normal(size=90) > 0.6).astype(int)
    weights = random.uniform(0.5, 2, 90)
    grown = grow_adtrees(Rows(matrix, labels, weights), 2, 7, NodeOptions())
    np.testing.assert_allclose(grown.sums(matrix)[:, 0], brute_force_sums(matrix, 2.0 * labels - 1, weights, 7))


@pytest.mark.parametrize("terms", [1, 3])
@pytest.mark.parametrize("seed", range(6))
def test_merging_repeated_decisions_changes_no_sum(seed, terms):
    random = np.random.default_rng(seed)
    matrix, fresh = random.integers(0, 3, (2, 200, 4)).astype(float)
    labels = ((matrix[:, 0] > 0) & (matrix[:, 1] + matrix[:, 2] > 1)).astype(int)
    (grown,) = grow_adtrees(Rows(matrix, labels, np.ones(200)), 2, 30, NodeOptions(terms)).trees
    for rounds, sums in enumerate(grown.sums_by_round(fresh)):
        np.testing.assert_allclose(grown.after(rounds).sums(fresh), sums, atol=1e-12)
    merged = grown.after(30)
    sides = {(d.parent, side.tobytes()) for d, side in zip(merged.decisions, merged.reach(matrix)[2::2], strict=True)}
    assert len(sides) == len(merged.decisions) < 30


def test_a_threshold_among_many_values_is_exact():
    values = np.random.default_rng(0).normal(size=(5000, 2))
    labels = values[:, 1] > 0.1234
    assert ADTreeClassifier(n_rounds=1).fit(values, labels).score(values, labels) == 1


def test_a_sparse_node_recovers_a_plane_in_the_original_units():
    values = np.random.default_rng(0).normal(size=(3000, 6)) * [1, 100, 1, 1, 1, 1] + [0, 500, 0, 0, 0, 0]
    labels = (2 * values[:, 0] - 0.01 * values[:, 1] > -4).astype(int)
    (condition,) = grow_adtrees(Rows(values, labels, np.ones(3000)), 2, 1, NodeOptions(2)).conditions
    assert condition.features == (0, 1)
    assert condition.coefficients == pytest.approx((1, -0.005), rel=0.06)
    assert (condition.holds(values) == labels).mean() > 0.985


def test_one_column_wins_where_it_is_enough():
    values = np.random.default_rng(0).normal(size=(300, 6))
    assert SparseADTreeClassifier(n_rounds=1).fit(values, values[:, 2] > 0).n_terms_ == 1


@pytest.mark.parametrize("classifier", [ADTreeClassifier(), SparseADTreeClassifier(one_column=False)])
def test_constant_columns_leave_the_root_alone(classifier):
    classifier.fit(np.ones((6, 2)), [0, 1, 1, 1, 1, 0])
    assert classifier.n_terms_ == 0
    assert classifier.decision_function(np.ones((1, 2))) == pytest.approx(0.5 * np.log(5 / 3))
