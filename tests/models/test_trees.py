from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from ndt_core.models.condition import round_between
from ndt_core.models.design import design_for
from ndt_core.models.families.cart.growth import grow_tree, smallest_leaf
from ndt_core.models.families.tree import seed_tree
from ndt_core.models.registry import FAMILIES
from tests.models.samples import levels, messy_table, prepare


def fit(frame, targets, depth=1, **more):
    data, columns = prepare(frame, targets, depth=depth, **more)
    return FAMILIES["tree"].fit_path(data).model(0), columns


def predicted(frame, targets, **more):
    rules, columns = fit(frame, targets, **more)
    return rules.scores(columns).argmax(axis=1)


@pytest.mark.parametrize("protocol", ["standard", "paper"])
@pytest.mark.parametrize("classes", [2, 3, 5])
@pytest.mark.parametrize("seed", range(3))
def test_the_seed_tree_and_its_cuts_match_scikit_learn(seed, classes, protocol):
    random = np.random.default_rng(seed)
    values = random.normal(size=(400, 6)) * 10.0 ** random.integers(-2, 4, 6)
    values[:, 0] = random.integers(0, 9, 400)
    labels, weights = random.integers(0, classes, 400), random.uniform(0.5, 2, 400)
    data, columns = prepare(values, labels, weights=weights, depth=5, protocol=protocol)
    ours = {"min_samples_leaf": smallest_leaf(data), "criterion": "gini" if classes == 2 else "entropy"}
    for depth in (1, 2, 3):
        theirs = DecisionTreeClassifier(max_depth=depth, random_state=0, **(ours if protocol == "standard" else {}))
        expected = theirs.fit(values, labels, sample_weight=weights).predict(values)
        np.testing.assert_array_equal(seed_tree(data).cut_at(depth).scores(columns).argmax(axis=1), expected)


@pytest.mark.parametrize("protocol", ["standard", "paper"])
def test_a_regression_tree_matches_scikit_learn(protocol):
    random = np.random.default_rng(0)
    values, weights = random.normal(size=(800, 3)), random.uniform(0.5, 2, 800)
    targets = 1e6 + 100 * values.sum(axis=1)
    rules, columns = fit(values, targets, depth=3, weights=weights, protocol=protocol)
    theirs = DecisionTreeRegressor(max_depth=3, min_samples_leaf=8 if protocol == "standard" else 1)
    np.testing.assert_allclose(rules.scores(columns)[:, 0], theirs.fit(values, targets, weights).predict(values))


@pytest.mark.parametrize("seed", range(4))
def test_gaps_go_to_the_side_that_scikit_learn_finds(seed):
    random = np.random.default_rng(seed)
    values = random.normal(size=(600, 3))
    labels = (values @ [1, -1, 0.5] + random.normal(size=600) > 0).astype(int)
    values[random.random(values.shape) < 0.1 + 0.3 * (labels[:, None] == [0, 1, 1])] = np.nan
    expected = DecisionTreeClassifier(max_depth=3, min_samples_leaf=6, random_state=0).fit(values, labels)
    np.testing.assert_array_equal(predicted(values, labels, depth=3), expected.predict(values))


@pytest.mark.parametrize("column", [[np.nan] * 30 + list(range(70)), levels([-1] * 30 + [0, 1] * 35)])
def test_a_decision_may_ask_only_whether_a_cell_is_missing(column):
    rules, _ = fit({"x": column}, np.arange(100) < 30)
    assert [feature.role for feature in rules.features] == ["gap"]


@pytest.mark.parametrize("cut", [2, 8])
@pytest.mark.parametrize("kind", ["number", "levels", "ordered"])
def test_gaps_and_levels_that_training_lacked_go_to_the_larger_side(cut, kind):
    codes = np.array([*np.arange(200) % 10, -1, 10])
    column = np.where(np.isin(codes, [-1, 10]), np.nan, codes) if kind == "number" else levels(codes, kind == "ordered")
    in_order = kind == "ordered"  # such a level keeps its place on the scale
    assert predicted({"x": column}, codes >= cut, train=200)[200:].tolist() == [cut == 2, cut == 2 or in_order]


@pytest.mark.parametrize("seed", range(4))
def test_the_set_is_the_best_of_all_sets(seed):
    random = np.random.default_rng(seed)
    codes = np.arange(700) % 7
    targets = random.normal(size=7)[codes] + random.normal(size=700) / 5
    rules, columns = fit({"x": levels(codes)}, targets)
    sets = (np.isin(codes, chosen) for size in (1, 2, 3) for chosen in combinations(range(7), size))
    least = min(sum(targets[side].var() * side.sum() for side in (inside, ~inside)) for inside in sets)
    assert ((rules.scores(columns)[:, 0] - targets) ** 2).sum() == pytest.approx(least)


@pytest.mark.parametrize(("classes", "depth"), [(2, 1), (3, 2), (4, 3)])
def test_sets_of_very_many_levels_are_found(classes, depth):
    codes = np.random.default_rng(0).integers(0, 300, 3000)
    np.testing.assert_array_equal(predicted({"x": levels(codes)}, codes % classes, depth=depth), codes % classes)


def test_ordered_levels_are_split_in_their_order():
    codes = np.arange(300) % 6
    rules, _ = fit({"x": levels(codes, ordered=True)}, np.isin(codes, [0, 4, 5]))
    assert rules.features[0].levels == ("v004", "v005")


def test_a_column_of_many_meaningless_levels_does_not_outbid_a_weak_signal():
    random = np.random.default_rng(0)
    x = random.random(1000)
    frame = {"noise": levels(random.integers(0, 150, 1000)), "x": x}
    rules, _ = fit(frame, random.random(1000) < np.where(x > 0.5, 0.6, 0.4))
    assert [feature.column for feature in rules.features] == ["x"]


def test_leaves_that_say_the_same_are_merged_but_real_differences_stay():
    random = np.random.default_rng(0)
    x, chance = random.integers(0, 10, 2000).astype(float), random.random(2000)
    assert len(fit({"x": x}, chance < np.where(x > 4, 0.9, 0.1), depth=4)[0].conditions) == 1
    assert len(fit({"x": x}, chance + (x > 4), depth=4)[0].conditions) == 1
    assert len(fit({"x": x}, chance < np.select([x > 6, x > 3], [0.95, 0.7], 0.1), depth=4)[0].conditions) == 2


def test_a_split_that_gains_nothing_is_kept_for_those_below_it():
    first, second = np.arange(200) % 2, np.arange(200) // 2 % 2
    frame = {"a": first.astype(float), "b": levels(second)}
    assert not fit(frame, first ^ second, depth=1)[0].conditions
    np.testing.assert_array_equal(predicted(frame, first ^ second, depth=2), first ^ second)


@pytest.mark.parametrize("kind", [2, 3, "number"])
def test_the_tuned_trees_path_agrees_with_its_models_and_with_the_seed_tree(kind, monkeypatch):
    data, columns = prepare(*messy_table(0, kind), train=350, depth=3)
    path = FAMILIES["tuned_tree"].fit_path(data)
    for step, scores in enumerate(path.scores(columns)):
        np.testing.assert_array_equal(path.model(step).scores(columns), scores)
        assert path.model(step).size(columns.inputs) == path.sizes[step]
    monkeypatch.setattr("ndt_core.models.families.tree._looking_ahead_pays", lambda *_: False)
    greedy = FAMILIES["tuned_tree"].fit_path(data)
    np.testing.assert_array_equal(FAMILIES["tree"].fit_path(data).scores(columns)[0], greedy.scores(columns)[2])


@pytest.mark.parametrize("kind", [2, 3, "number"])
@pytest.mark.parametrize("seed", range(3))
def test_conditions_send_the_training_rows_where_the_growth_did(seed, kind):
    data, _ = prepare(*messy_table(seed, kind), train=450, depth=12)
    grown = seed_tree(data)
    assert [len(rows) for rows in grown.full.rows_at(data.train.columns)] == grown.weights.sum(axis=1).tolist()


@pytest.mark.parametrize("change", [np.exp, np.cbrt, lambda x: np.where(x > 1.5, 1e300 * x, x)])
def test_a_rising_change_of_a_column_changes_no_score(change):
    frame, labels = messy_table(0, 2, rows=350)
    before, columns = fit(frame, labels, depth=6)
    after, changed = fit(frame | {name: change(frame[name]) for name in ("clean", "gappy")}, labels, depth=6)
    np.testing.assert_array_equal(before.scores(columns), after.scores(changed))


def test_rows_of_no_weight_play_no_part():
    x = np.arange(80.0)
    found = predicted({"x": x}, (x > 29) & (x < 60), weights=(x < 60) * 1.0, depth=3)
    np.testing.assert_array_equal(found, x > 29)


@pytest.mark.parametrize("protocol", ["standard", "paper"])
@pytest.mark.parametrize(("scale", "offset"), [(1e-12, 0), (1e30, 0), (1, 1.7e12), (3e306, 0)])
def test_the_seed_tree_finds_a_rule_at_any_scale(scale, offset, protocol):
    steps = np.arange(-50.0, 50)
    np.testing.assert_array_equal(predicted({"x": steps * scale + offset}, steps > -9, protocol=protocol), steps > -9)


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=2, unique=True))
@example([-1e308, 1e308])
@example([1.79e308, 1.797e308])
@example([1e308, 1.797e308])
def test_a_round_threshold_parts_its_neighbours(pair):
    low, high = sorted(pair)
    assert low <= round_between(low, high) < high


def test_round_thresholds_are_short():
    assert [round_between(*pair) for pair in ((0, 1), (4, 5), (18.3, 21.9), (0.1, 0.12))] == [0.5, 4.5, 20, 0.11]


@pytest.mark.parametrize("seed", range(3))
def test_the_quick_test_of_one_feature_agrees_with_its_values_on_gaps_new_levels_and_wild_cells(seed):
    data, columns = prepare(*messy_table(seed, 2), train=350)
    held = design_for(data).features
    for feature in (*held, *(replace(each, low=None, high=None) for each in held)):
        values = columns.values(feature)
        for threshold in (feature.fill, *np.random.default_rng(seed).choice(values, 4)):
            assert (columns.exceeds(feature, threshold) == (values > threshold)).all()


@pytest.mark.parametrize("seed", range(4))
def test_looking_ahead_finds_the_best_two_levels_that_trying_every_first_question_does(seed):
    random = np.random.default_rng(seed)
    values = random.integers(0, 6, (600, 4)).astype(float)
    targets = np.where(values[:, 0] > 1 + seed % 3, 1, -1) * (values[:, 1] - 2.5) + random.normal(size=600)
    targets += 0.3 * values[:, 2]
    data, columns = prepare(values, targets)

    def error(rows):
        stump = DecisionTreeRegressor(max_depth=1, min_samples_leaf=smallest_leaf(data)).fit(
            values[rows], targets[rows]
        )
        return ((stump.predict(values[rows]) - targets[rows]) ** 2).sum()

    best = min(error(own <= cut) + error(own > cut) for own in values.T for cut in range(5))
    found = grow_tree(data, 2, looks_ahead=True).cut_at(2).scores(columns)[:, 0]
    assert ((found - targets) ** 2).sum() == pytest.approx(best)


def test_the_tuned_tree_finds_a_first_question_that_pays_only_through_the_next_and_the_seed_tree_stays_greedy():
    random = np.random.default_rng(0)
    region, values = random.integers(0, 3, 1500), random.normal(size=(1500, 4))
    labels = np.where(region == 0, values[:, 0] > 0, values[:, 1] > 0).astype(int)
    data, columns = prepare({"region": levels(region), **dict(enumerate(values.T))}, labels, 300, 150, depth=2)
    tuned, seed = FAMILIES["tuned_tree"].fit_path(data).model(1), FAMILIES["tree"].fit_path(data).model(0)
    right = [(each.scores(columns).argmax(axis=1) == labels)[450:].mean() for each in (tuned, seed)]
    assert right[0] > 0.97 > 0.9 > right[1]
