import numpy as np
import pandas as pd
import pytest

from ndt_core.errors import InputError
from ndt_core.notices import texts_of
from ndt_core.preparation.audit.extremes import make_audited_values
from ndt_core.preparation.audit.likely_target import guess_target
from ndt_core.reading.reader import table_from_frame
from ndt_core.tables.table import find_column
from ndt_core.tables.target.classes import is_numeric_target, is_skewed, make_labels

COLOURS = ["red"] * 6 + ["green"] * 5 + ["blue"] * 4


def labels_of(cells, **options):
    return make_labels(table_from_frame(pd.DataFrame({"y": cells})), "y", **options)


def test_classes_are_sorted_and_gaps_are_counted():
    labels = labels_of([10, 9, None] * 4)
    assert labels.classes == ("9", "10")
    assert labels.codes[:3].tolist() == [1, 0, -1]
    assert texts_of(labels.notices) == ['Left out 4 rows with no value for "y".']


@pytest.mark.parametrize("level", ["None", "NA"])
def test_a_real_level_survives(level):
    assert labels_of([level, "mild", "severe"] * 4).counts[level] == 4


@pytest.mark.parametrize(
    ("options", "counts"),
    [
        ({"positive": ["BLUE"]}, {"not blue": 11, "blue": 4}),
        ({"positive": ["red", "blue"]}, {"green": 5, "blue or red": 10}),
        ({"drop_classes": ["green"]}, {"blue": 4, "red": 6}),
        ({"merge_classes": ["red", "blue"]}, {"blue or red": 10, "green": 5}),
        ({"merge_classes": ["red", "blue"], "positive": ["red"]}, {"green": 5, "blue or red": 10}),
        ({"drop_classes": ["red"], "positive": ["blue"]}, {"green": 5, "blue": 4}),
    ],
)
def test_regrouping(options, counts):
    assert list(labels_of(COLOURS, **options).counts.items()) == list(counts.items())


def test_cuts():
    labels = labels_of([*np.arange(0, 15, 0.5), None], cuts=[10, 2.5, 99])
    assert labels.counts == {"under 2.5": 5, "2.5 to under 10": 15, "10 to under 99": 10}
    assert labels.codes[-1] == -1


@pytest.mark.parametrize("cells", [np.linspace(0, 1, 200), np.linspace(0, 1, 12), np.arange(30) * 17])
def test_a_continuous_target(cells):
    with pytest.raises(InputError, match="Cut it into classes"):
        labels_of(cells)
    assert is_numeric_target(table_from_frame(pd.DataFrame({"y": cells})), "y")


def test_small_classes_are_named_and_can_be_mended():
    cells = [*COLOURS, "pink", "pink", "teal", "teal"]
    with pytest.raises(InputError, match=r'"pink" and "teal".*Drop those classes, or merge them'):
        labels_of(cells)
    assert labels_of(cells, check=False).counts["pink"] == 2
    assert labels_of(cells, merge_classes=("pink", "teal")).counts["pink or teal"] == 4
    assert "Left out 4 rows" in labels_of(cells, drop_classes=("pink", "teal")).notices[0].text


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        (["a"] * 9, {}, "only one class"),
        ([None] * 9, {}, "no labels"),
        ([f"c{index}" for index in range(51)] * 4, {}, "51 classes, more than the limit of 50"),
        (COLOURS, {"positive": ["gren"], "check": False}, 'Did you mean "green"'),
        (COLOURS, {"positive": ["red", "green", "blue"]}, "Every label"),
        (COLOURS, {"cuts": [1]}, "not numeric"),
        ([1, 2] * 9, {"cuts": [np.nan]}, "ordinary number"),
    ],
)
def test_refusals(cells, options, message):
    with pytest.raises(InputError, match=message):
        labels_of(cells, **options)


def test_an_unknown_column_gets_suggestions():
    with pytest.raises(InputError, match='Did you mean "Churn"'):
        find_column(table_from_frame(pd.DataFrame({"Churn": [1]})), "churn")


@pytest.mark.parametrize(
    ("names", "guess"), [(["a", "b", "c"], "c"), (["a", "Label", "c"], "Label"), (["Survived", "b", "c"], "Survived")]
)
def test_guess_target(names, guess):
    frame = pd.DataFrame({name: ["x", "y"] * 10 for name in names}).assign(size=np.linspace(0, 1, 20))
    assert guess_target(table_from_frame(frame[names])) == guess
    assert guess_target(table_from_frame(frame[["size"]])) is None


def test_skew_starts_above_two_to_one():
    assert [is_skewed(counts) for counts in ([10, 20], [10, 21], [])] == [False, True, False]


def values_of(cells):
    return make_audited_values(table_from_frame(pd.DataFrame({"y": cells})), "y")


@pytest.mark.parametrize("cells", [COLOURS, [1, 2, 3] * 9, [0.5, 1.5] * 9, [None] * 9])
def test_few_values_are_classes(cells):
    assert not is_numeric_target(table_from_frame(pd.DataFrame({"y": cells})), "y")


def test_times_of_day_name_their_classes():
    assert labels_of(["13:30", "09:00"] * 4).classes == ("09:00", "13:30")


def test_a_numeric_target_keeps_a_place_for_every_row():
    target = values_of([None, *np.arange(20) / 2])
    np.testing.assert_array_equal(target.values, [np.nan, *np.arange(20) / 2])
    assert texts_of(target.notices) == ['Left out 1 row with no value for "y".']


@pytest.mark.parametrize(
    ("cells", "message"),
    [(COLOURS * 2, "holds labels"), ([2.5] * 30, "in every row"), ([*range(19), None], "only 19 rows")],
)
def test_refusals_of_a_numeric_target(cells, message):
    with pytest.raises(InputError, match=message):
        values_of(cells)


@pytest.mark.parametrize("wild", [500, 1e308])
def test_a_few_rows_that_carry_the_variance_are_pointed_out(wild):
    normal = np.random.default_rng(0).normal(size=500)
    assert values_of(normal).notices == ()
    [notice] = texts_of(values_of([*normal, wild]).notices)
    assert notice.startswith("Just 1 row of 501 carries")
    assert "absolute-error" in notice


def test_a_measurement_is_guessed_by_its_name_or_as_a_last_resort():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 2)), columns=["size", "price"])
    assert guess_target(table_from_frame(frame)) == "price"
    frame["sold"] = ["yes", "no"] * 15
    assert guess_target(table_from_frame(frame)) == "sold"
    assert guess_target(table_from_frame(frame.rename(columns={"size": "Target"}))) == "Target"


def test_new_rows_are_cut_as_the_training_rows_were():
    assert labels_of([0, 5] * 4, cuts=[0]).counts == {"0": 4, "above 0": 4}
    assert labels_of([3, 5], cuts=[0], check=False, model_classes=("0", "above 0")).counts == {"0": 0, "above 0": 2}
    assert labels_of([0, 5], cuts=[0], check=False, model_classes=("under 0", "0 or more")).counts == {"0 or more": 2}


def test_a_last_measurement_is_likelier_than_classes_in_the_middle():
    frame = pd.DataFrame({"age": range(30, 90), "smoker": ["yes", "no"] * 30, "charges": np.geomspace(1, 900, 60)})
    assert guess_target(table_from_frame(frame)) == "charges"
    assert guess_target(table_from_frame(frame[["smoker", "age", "charges"]])) == "smoker"
    assert guess_target(table_from_frame(frame.rename(columns={"smoker": "churn"}))) == "churn"


def test_a_measurement_with_few_and_large_classes_can_be_taken_as_classes():
    cells = np.repeat(np.arange(25) / 4, 4)
    assert is_numeric_target(table_from_frame(pd.DataFrame({"y": cells})), "y")
    assert set(labels_of(cells).counts.values()) == {4}
    with pytest.raises(InputError, match='Class "0"'):
        labels_of(cells[1:])


@pytest.mark.parametrize("name", ["survey_weight", "fnlwgt", "w"])
def test_a_weight_in_the_last_place_is_not_guessed(name):
    random = np.random.default_rng(0)
    weights = random.lognormal(size=200)
    frame = pd.DataFrame({"age": random.integers(18, 80, 200), "voted": random.choice(["yes", "no"], 200)})
    assert guess_target(table_from_frame(frame.assign(**{name: weights / weights.mean()}))) == "voted"


def test_the_count_of_a_table_of_counts_is_not_guessed():
    levels = {"deck": list("abcdef"), "age": ["child", "adult", "old"], "saved": ["yes", "no"]}
    frame = pd.MultiIndex.from_product(levels.values(), names=list(levels)).to_frame(index=False)
    assert guess_target(table_from_frame(frame.assign(Freq=np.arange(36) ** 2))) == "saved"


@pytest.mark.parametrize(
    ("target", "last", "levels"),
    [
        ("booking_cancelled", "reservation_status", ["Check-Out", "Canceled", "No-Show"]),
        ("loan_default", "chased", "nyy"),
    ],
)
def test_a_last_column_that_restates_an_outcome_is_not_guessed(target, last, levels):
    random = np.random.default_rng(0)
    outcome = random.choice(3, 300, p=[0.6, 0.3, 0.1])
    frame = pd.DataFrame({"size": random.normal(size=300), target: np.minimum(outcome, 1), "room": ["a", "b"] * 150})
    restating = np.array(list(levels))[outcome]
    assert guess_target(table_from_frame(frame.assign(**{last: restating}))) == target
    assert guess_target(table_from_frame(frame.assign(**{last: random.permutation(restating)}))) == last
