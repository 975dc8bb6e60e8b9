from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression, Ridge

from ndt_core import ADTreeClassifier, SparseADTreeClassifier
from ndt_core.models.condition import Condition
from ndt_core.models.families.adtree.family import ADTreeFamily
from ndt_core.models.families.adtree.split_search import NodeOptions
from ndt_core.models.families.adtree.value_fitters import SQUARED_RIDGE, LeastSquaresFitter, LogitBoostFitter
from ndt_core.models.registry import FAMILIES
from ndt_core.models.rule_tree import RuleTree, TreeDecision
from ndt_core.models.training_data import EncodedRows, TrainingData
from ndt_core.tables.encoding.encoder import cells_of, fit_encoder
from ndt_core.tables.encoding.features import Feature
from ndt_core.tasks.classification import Classification
from ndt_core.tasks.losses import BinomialLoss, SquaredLoss
from ndt_core.tasks.regression import Regression
from tests.models.samples import messy_table, prepare


def prepared(table, targets, weights=None, fitted=None):
    """The first `fitted` rows as training data, and the others as columns. Float targets make a regression."""
    frame = pd.DataFrame(table).rename(columns=str)
    cells, targets = cells_of(frame, frame.columns), np.asarray(targets)
    train, rest = np.split(np.arange(len(frame)), [fitted or len(frame)])
    if targets.dtype.kind == "f":
        task = Regression(len(targets))
    else:
        targets = targets.astype(np.intp)
        task = Classification(tuple(map(str, range(targets.max() + 1))), tuple(np.bincount(targets)))
    encoder = fit_encoder(cells, train)
    sample = EncodedRows(
        encoder.encode(cells, train), targets[train], np.ones(len(train)) if weights is None else weights
    )
    return TrainingData(task, sample), encoder.encode(cells, rest)


def family(terms=1, rounds=10, **more):
    return ADTreeFamily("adtree", "ADTree", "the ADTree", "rules", options=NodeOptions(terms), rounds=rounds, **more)


def grow(data, terms=1, rounds=10, **more):
    return family(terms, rounds, **more).fit_path(data).model(rounds - 1)


def held_out_accuracy(table, labels, terms, rounds=10):
    data, rest = prepared(table, labels, fitted=len(labels) // 2)
    return np.mean(grow(data, terms, rounds).scores(rest).argmax(axis=1) == labels[len(labels) // 2 :])


def mixed(seed, rows=300):
    """Every kind of column, with gaps, and a number that depends on most of them."""
    random = np.random.default_rng(seed)
    a, b = random.normal(size=(2, rows))
    shop, size, day = random.integers(0, 9, rows), random.integers(0, 4, rows), random.integers(0, 700, rows)
    gaps = random.random((3, rows)) < 0.15
    table = {
        "a": np.where(gaps[0], np.nan, a),
        "b": 1000 * b,
        "shop": pd.Categorical.from_codes(np.where(gaps[1], -1, shop), list("abcdefghi")),
        "size": pd.Categorical.from_codes(np.where(gaps[2], -1, size), ["S", "M", "L", "XL"], ordered=True),
        "day": np.datetime64("2024-01-01") + day,
    }
    return table, a + b + shop % 2 + size / 2 + day / 400 + random.normal(size=rows) / 2


def test_the_papers_worked_sums():
    # The text gives the row (0.4, 0) and the values on its paths. The other numbers are stand-ins.
    asked = [(0, "0", 0.3), (2, "1", 0.5), (1, "1", -1), (0, "1", 0.2)]  # the row misses the third
    decisions = tuple(
        TreeDecision(node, Condition((Feature(name, "value"),), (1.0,), cut)) for node, name, cut in asked
    )
    values = np.array([[0.2, 0.5, -0.3, -0.4, 0.6, 9, 9, -0.4, 0.7]]).T
    row = prepared([[0.4, 0.0]], [0.0])[0].train.columns
    assert RuleTree(decisions[:3], values[:7]).sums(row) == pytest.approx(-0.5)
    assert RuleTree(decisions, values).sums(row) == pytest.approx(-0.9)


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
    data, _ = prepared(matrix, labels, weights)
    found = grow(data, rounds=7, refit_values=False).sums(data.train.columns)[:, 0]
    np.testing.assert_allclose(found, brute_force_sums(matrix, 2.0 * labels - 1, weights, 7))
    by_default = ADTreeClassifier(7).fit(matrix, labels).decision_function(matrix)
    np.testing.assert_allclose(by_default, brute_force_sums(matrix, 2.0 * labels - 1, np.ones(90), 7))


@pytest.mark.parametrize("refit_values", [False, True])
@pytest.mark.parametrize("terms", [1, 3])
@pytest.mark.parametrize("seed", range(3))
def test_repeated_decisions_are_merged(seed, terms, refit_values):
    matrix = np.random.default_rng(seed).integers(0, 3, (200, 4)).astype(float)
    labels = (matrix[:, 0] > 0) & (matrix[:, 1] + matrix[:, 2] > 1)
    data, _ = prepared(matrix, labels)
    model = grow(data, terms, 30, refit_values=refit_values)
    (tree,) = model.trees
    yes = tree.rows_at(data.train.columns)[2::2]
    sides = {(decision.parent, rows.tobytes()) for decision, rows in zip(tree.decisions, yes, strict=True)}
    assert len(sides) == len(tree.decisions) < 30
    assert (model.scores(data.train.columns).argmax(axis=1) == labels).all()


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize(("terms", "refit_values"), [(1, False), (1, True), (5, True)])
def test_a_paths_scores_and_sizes_are_those_of_its_models(terms, refit_values, classes):
    table, number = mixed(classes)
    targets = pd.qcut(number, classes, labels=False) if classes else number
    data, rest = prepared(table, targets, fitted=200)
    path = family(terms, 12, refit_values=refit_values).fit_path(data)
    for step, scores in enumerate(path.scores(rest)):
        np.testing.assert_array_equal(path.model(step).scores(rest), scores)
        assert path.model(step).size(rest.inputs) == path.sizes[step]
    np.testing.assert_array_equal(grow(data, terms, 5, refit_values=refit_values).scores(rest), path.scores(rest)[4])


@pytest.mark.parametrize("seed", range(4))
def test_values_are_those_of_ridge_and_logistic_regression_on_the_nodes(seed):
    (_, number), random = mixed(seed), np.random.default_rng(seed)
    weights, reach = random.uniform(0.5, 2, 300), [np.ones(300, bool)]
    squared = LeastSquaresFitter(SquaredLoss(), 1000 * number, weights, 12)
    logistic = LogitBoostFitter(BinomialLoss(), 1.0 * (number > 2), weights, 12, is_cautious=False)
    for _ in range(12):
        parent, holds = reach[random.integers(len(reach))], number + 2 * random.normal(size=300) > 2
        reach += [parent & ~holds, parent & holds]
        ridge = logistic.ridge
        for fitter in (squared, logistic):
            fitter.add_decision(*map(np.flatnonzero, reach[-2:]))
    nodes = np.array(reach[1:], float).T
    expected = Ridge(SQUARED_RIDGE).fit(nodes, 1000 * number, weights)
    np.testing.assert_allclose(squared.compute_tree_parameters(), [expected.intercept_, *expected.coef_], atol=0.5)
    expected = LogisticRegression(C=1 / ridge, tol=1e-8).fit(nodes, number > 2, weights)
    np.testing.assert_allclose(
        2 * logistic.compute_tree_parameters(), [*expected.intercept_, *expected.coef_[0]], atol=0.01
    )


def test_a_regression_finds_steps_in_the_targets_units():
    values = np.random.default_rng(0).uniform(size=(4000, 3))
    charges = 5000 + 20_000 * (values[:, 0] > 0.5) + 9000 * (values[:, 0] > 0.5) * (values[:, 1] > 0.3)
    data, rest = prepared(values, charges.astype(float), fitted=3000)
    model = grow(data, 5, 2)
    assert (model.link, model.questions) == ("identity", 2)
    assert np.quantile(np.abs(model.scores(rest)[:, 0] - charges[3000:]), 0.99) < 100


@pytest.mark.parametrize("classes", [2, 4])
def test_probabilities_can_be_taken_at_their_word(classes):
    random = np.random.default_rng(0)
    matrix = random.normal(size=(8000, 5))
    labels = (matrix @ random.normal(size=(5, classes)) + random.gumbel(size=(8000, classes))).argmax(axis=1)
    data, rest = prepared(matrix, labels, fitted=2000)
    chances = softmax(grow(data, 5, 6).scores(rest), axis=1)
    stated, right = chances.max(axis=1), chances.argmax(axis=1) == labels[2000:]
    misses = [abs(stated[band].mean() - right[band].mean()) for band in np.array_split(np.argsort(stated), 5)]
    assert np.mean(misses) < 0.05


@pytest.mark.parametrize("terms", [1, 5])
@pytest.mark.parametrize("levels", [12, 150])
def test_one_decision_finds_a_set_of_levels(levels, terms):
    random = np.random.default_rng(0)
    codes, chosen = random.integers(0, levels, 3000), random.permutation(levels)[: levels // 3]
    table = {"branch": pd.Categorical(codes.astype(str)), "idle": random.normal(size=3000)}
    (condition,) = grow(prepared(table, np.isin(codes, chosen))[0], terms, 1).conditions
    assert set(condition.features[0].levels) == set(chosen.astype(str))
    assert (condition.coefficients, condition.threshold) == ((1.0,), 0.5)


@pytest.mark.parametrize("terms", [1, 5])
@pytest.mark.parametrize("levels", [150, 5000])
def test_many_levels_of_noise_are_left_alone(levels, terms):
    random = np.random.default_rng(0)
    table = {"a": random.normal(size=1000), "noise": pd.Categorical(random.integers(0, levels, 1000).astype(str))}
    number = table["a"] + random.normal(size=1000)
    for targets in (number, number > 0):
        assert {feature.column for feature in grow(prepared(table, targets)[0], terms).features} == {"a"}


def test_ordered_levels_split_in_their_order():
    codes, names = np.arange(400) % 4, ["S", "M", "L", "XL"]
    table = {"size": pd.Categorical.from_codes(codes, names, ordered=True)}
    found = {feature.levels for feature in grow(prepared(table, codes % 2)[0]).features}
    assert found == {tuple(names[first:]) for first in (1, 2, 3)}


@pytest.mark.parametrize("kind", ["number", "category", "ordered"])
@pytest.mark.parametrize("gaps_go", ["low", "high", "alone"])
def test_one_decision_learns_where_gaps_go(kind, gaps_go):
    codes = np.arange(500) % 5 - 1
    labels = {"low": codes > 0, "high": (codes > 2) | (codes < 0), "alone": codes < 0}[gaps_go]
    category = pd.Categorical.from_codes(codes, list("abcd"), ordered=kind == "ordered")
    data, _ = prepared({"x": np.where(codes < 0, np.nan, codes) if kind == "number" else category}, labels)
    model = grow(data, rounds=1)
    assert (model.scores(data.train.columns).argmax(axis=1) == labels).all()
    assert (model.features[0].role == "gap") == (gaps_go == "alone")


def test_gaps_and_levels_that_training_lacked_go_with_most_rows():
    for column in ([1.0] * 30 + [2.0] * 70 + [np.nan], pd.Categorical(["a"] * 30 + ["b"] * 70 + [None, "new"])):
        data, rest = prepared({"x": column}, np.arange(len(column)) >= 30, fitted=100)
        assert (grow(data, rounds=1).scores(rest).argmax(axis=1) == 1).all()


def test_a_sum_learns_what_a_gap_counts_as():
    random = np.random.default_rng(0)
    a, b = random.uniform(0, 100, (2, 4000))
    gaps = random.random(4000) < 0.1
    data, _ = prepared({"a": np.where(gaps, np.nan, a), "b": b}, np.where(gaps, 80, a) + b > 100)
    fills = {feature.column: feature.fill for feature in grow(data, 2, 1).features}
    assert fills["a"] == pytest.approx(80, abs=6)
    assert fills["a"] == round(fills["a"])


@pytest.mark.parametrize("terms", [1, 5])
@pytest.mark.parametrize("wild", [[1e6] * 8, [999999999] * 8, [1e308, -1e308] * 4])
def test_wild_values_cost_next_to_nothing(wild, terms):
    clean = np.random.default_rng(0).uniform(0, 100, (2000, 3))
    labels, spoiled = clean[:, 0] + clean[:, 1] > 100, clean.copy()
    spoiled[::250, 0] = wild
    assert held_out_accuracy(spoiled, labels, terms) > held_out_accuracy(clean, labels, terms) - 0.015


@pytest.mark.parametrize("terms", [1, 5])
def test_the_largest_numbers_can_be_parted(terms):
    signs = np.tile([1.0, -1.0], 20)
    assert held_out_accuracy({"x": 1e308 * signs, "y": np.arange(40.0)}, signs > 0, terms) == 1


def test_a_threshold_among_many_values_is_exact():
    values = np.random.default_rng(0).normal(size=(5000, 2))
    labels = values[:, 1] > 0.1234
    assert ADTreeClassifier(n_rounds=1).fit(values, labels).score(values, labels) == 1


def test_a_sparse_node_recovers_a_plane_in_the_original_units():
    values = np.random.default_rng(0).normal(size=(3000, 6)) * [1, 100, 1, 1, 1, 1] + [0, 500, 0, 0, 0, 0]
    labels = 2 * values[:, 0] - 0.01 * values[:, 1] > -4
    data, _ = prepared(values, labels)
    (condition,) = grow(data, 2, 1).conditions
    assert [feature.column for feature in condition.features] == ["0", "1"]
    assert condition.coefficients == pytest.approx((200, -1), rel=0.06)
    assert (condition.holds(data.train.columns) == labels).mean() > 0.985


def test_two_of_three_flags_get_a_point_each():
    flags = np.random.default_rng(0).integers(0, 2, (1000, 5))
    table = {f"q{place}": pd.Categorical.from_codes(each, ["No", "Yes"]) for place, each in enumerate(flags.T)}
    (condition,) = grow(prepared(table, flags[:, :3].sum(axis=1) >= 2)[0], 5, 1).conditions
    assert {(each.column, each.levels) for each in condition.features} == {(f"q{n}", ("Yes",)) for n in range(3)}
    assert (condition.coefficients, condition.threshold) == ((1, 1, 1), 1.5)


@pytest.mark.parametrize("seed", range(4))
def test_every_sum_can_be_read_aloud(seed):
    table, number = mixed(seed)
    data, _ = prepared(table, number if seed % 2 else number > 2)
    (tree,), columns = grow(data, 5, 15).trees, data.train.columns
    sums = [decision for decision in tree.decisions if len(decision.condition.features) > 1]
    assert sums
    for decision in sums:
        condition, rows = decision.condition, tree.rows_at(columns)[decision.parent]
        holds, along = condition.holds(columns, rows), condition.project(columns, rows)
        for feature, coefficient in zip(condition.features, condition.coefficients, strict=True):
            assert feature.role in ("value", "set", "gap")
            assert abs(coefficient) >= 0.001
            assert coefficient == float(f"{coefficient:.3g}")
            without = along - coefficient * columns.values(feature, rows)
            assert without[holds].min() <= without[~holds].max() + 1e-6


@pytest.mark.parametrize(("useful", "widened"), [(2, False), (20, True)])
def test_a_wide_table_gets_more_terms_only_where_they_pay(useful, widened):
    random = np.random.default_rng(0)
    matrix = random.normal(size=(400, 120))
    data, _ = prepared(matrix, matrix[:, :useful].sum(axis=1) + random.normal(size=400))
    sparse = replace(FAMILIES["sparse_adtree"], rounds=3)
    assert (max(len(each.features) for each in sparse.refit(data, 2).conditions) > 5) == widened
    asked = replace(sparse, options=NodeOptions(3)).refit(data, 2)
    assert max(len(each.features) for each in asked.conditions) <= 3


def test_one_column_wins_where_it_is_enough():
    values = np.random.default_rng(0).normal(size=(300, 6))
    assert SparseADTreeClassifier(n_rounds=1).fit(values, values[:, 2] > 0).n_terms_ == 1


@pytest.mark.parametrize(
    "classifier", [ADTreeClassifier(), SparseADTreeClassifier(one_column=False, refit_values=False)]
)
def test_constant_columns_leave_the_root_alone(classifier):
    classifier.fit(np.ones((6, 2)), [0, 1, 1, 1, 1, 0])
    assert classifier.n_terms_ == 0
    assert classifier.decision_function(np.ones((1, 2))) == pytest.approx(0.5 * np.log(5 / 3))


def test_trees_that_grow_at_the_same_time_on_the_same_rows_do_not_disturb_each_other():
    table = messy_table(0, 2, rows=3000, train=3000)
    families = [family(terms, rounds=30) for terms in (3, 4, 5, 6)]
    shared, columns = prepare(*table)
    with ThreadPoolExecutor(4) as threads:
        together = list(threads.map(lambda each: each.fit_path(shared), families))
    for each, path in zip(families, together, strict=True):
        np.testing.assert_array_equal(path.scores(columns), each.fit_path(prepare(*table)[0]).scores(columns))
