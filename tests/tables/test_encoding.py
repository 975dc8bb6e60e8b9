import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ndt_core.models.design import design_for
from ndt_core.tables.encoding.dense import dense_features
from ndt_core.tables.encoding.encoder import cells_of, fit_encoder
from ndt_core.tables.encoding.scaling import fit_scaling
from ndt_core.tables.encoding.wild_values import holding_range
from tests.models.samples import levels, prepare


def encode(frame, rows=None, **options):
    cells, rows = cells_of(frame, frame.columns), np.arange(rows or len(frame))
    columns = fit_encoder(cells, rows).encode(cells)
    features = dense_features(columns.take(rows), {}, **options)
    return {(feature.role, *feature.levels): columns.values(feature).tolist() for feature in features}


def test_a_gap_gets_the_training_median_and_a_flag():
    found = encode(pd.DataFrame({"x": [1, 4, 9, np.nan, 12, 12]}), rows=4)
    assert found == {("value",): [1, 4, 9, 4, 12, 12], ("gap",): [0, 0, 0, 1, 0, 0]}


def test_rare_and_unseen_levels_are_pooled():
    found = encode(pd.DataFrame({"x": pd.Categorical([*"aabbcd", "new"])}), rows=6)
    assert found.keys() == {("set", "a"), ("set", "b"), ("set", "c", "d")}
    assert found["set", "c", "d"] == [0, 0, 0, 0, 1, 1, 1]


def test_two_levels_take_one_flag():
    assert encode(pd.DataFrame({"x": pd.Categorical(["no", "yes"] * 2)})) == {("set", "yes"): [0, 1, 0, 1]}


def test_the_paper_numbers_sorted_levels():
    frame = pd.DataFrame({"x": pd.Categorical(list("cab"), list("bca"))})
    assert encode(frame, as_published=True) == {("code",): [2, 0, 1]}


def test_ordered_levels_also_give_their_place():
    frame = pd.DataFrame({"x": pd.Categorical(list("cab"), list("bca"), ordered=True)})
    assert encode(frame)["code",] == [1, 2, 0]


def test_date_parts_match_pandas():
    moments = pd.date_range("1967-02-03", periods=300, freq="137h", unit="us")
    found = encode(pd.DataFrame({"x": moments}))
    assert found["date",] == (moments.floor("D") - pd.Timestamp("1970-01-01")).days.tolist()
    assert found["month",] == moments.month.tolist()
    assert found["weekday",] == (moments.day_of_week + 1).tolist()
    assert found["hour",] == moments.hour.tolist()


def test_scaling_standardises_measurements_and_puts_flags_two_apart():
    matrix = np.column_stack([np.random.default_rng(0).normal(5, 1e200, 50), np.arange(50) == 0, np.ones(50)])
    scaled = fit_scaling(matrix)(matrix)
    np.testing.assert_allclose(scaled.mean(axis=0), 0, atol=1e-12)
    np.testing.assert_allclose([scaled[:, 0].std(), np.ptp(scaled[:, 1]), np.ptp(scaled[:, 2])], [1, 2, 0])


@pytest.mark.parametrize("tame", [np.linspace(0, 100, 500), np.arange(500) % 2, np.arange(500) > 9])
@pytest.mark.parametrize("wild", [[999], [1e9] * 100, np.arange(1, 9) * 1e6, [1e308, -1e308]])
def test_wild_values_are_held_just_past_the_tame_ones(tame, wild):
    low, high = holding_range(np.sort([*tame, *wild]).astype(float))
    assert -3 * tame.max() < low < 0 and tame.max() < high < 3 * tame.max()


@pytest.mark.parametrize("seed", range(5))
def test_honest_heavy_tails_are_let_through(seed):
    random = np.random.default_rng(seed)
    for values in (random.lognormal(0, 1.5, 2000), (random.random(2000) < 0.05) * random.uniform(5e3, 1e5, 2000)):
        assert holding_range(np.sort(values))[1] > values.max()


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=3, max_size=12))
def test_any_numbers_scale_to_small_ones(values):
    data, columns = prepare({"x": [*values, 1e308, -1e308]}, np.arange(len(values) + 2) % 2, train=len(values))
    assert np.abs(design_for(data).scaled(columns)).max() < 100


def test_level_scores_shrink_as_far_as_bayes_rule_says():
    random = np.random.default_rng(0)
    codes = np.arange(8000) % 2000
    targets = random.normal(size=2000)[codes] + 2 * random.normal(size=8000)
    (feature,) = design_for(prepare({"x": levels(codes)}, targets)[0]).features
    means = (np.bincount(codes, targets) / 4 - targets.mean()) / targets.std()
    assert np.polyfit(np.sort(means), np.sort(feature.scores), 1)[0] == pytest.approx(4 / (4 + 2**2), abs=0.04)


def test_a_training_row_does_not_see_its_own_target_in_its_levels_score():
    random = np.random.default_rng(0)
    codes = np.arange(12000) % 2000
    targets = random.normal(size=2000)[codes] + 2 * random.normal(size=12000)
    data, columns = prepare({"x": levels(codes)}, targets, train=6000)
    design = design_for(data)
    fresh = np.corrcoef(design.scaled(columns)[6000:, 0], targets[6000:])[0, 1]
    assert np.corrcoef(design.rows(data.train).values[:, 0], targets[:6000])[0, 1] == pytest.approx(fresh, abs=0.05)


def test_many_columns_of_many_meaningless_levels_stay_narrow():
    random = np.random.default_rng(0)
    frame = {f"x{column}": levels(random.integers(0, 40, 1000)) for column in range(60)}
    assert len(design_for(prepare(frame, random.integers(0, 2, 1000))[0]).features) < 20
