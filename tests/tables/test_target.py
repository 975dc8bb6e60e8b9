import numpy as np
import pandas as pd
import pytest

from ndt_core.errors import InputError
from ndt_core.reading.reader import table_from_frame
from ndt_core.tables.target import (
    ContinuousTargetError,
    SmallClassError,
    find_column,
    guess_target,
    is_skewed,
    make_labels,
)

COLOURS = ["red"] * 6 + ["green"] * 5 + ["blue"] * 4


def labels_of(cells, **options):
    return make_labels(table_from_frame(pd.DataFrame({"y": cells})), "y", **options)


def test_classes_are_sorted_and_gaps_are_counted():
    labels = labels_of([10, 9, None] * 4)
    assert labels.classes == ("9", "10")
    assert labels.codes[:3].tolist() == [1, 0, -1]
    assert labels.notices == ('Left out 4 rows with no value for "y".',)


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
    with pytest.raises(ContinuousTargetError, match="Cut it into classes"):
        labels_of(cells)


def test_small_classes_are_named_and_can_be_mended():
    cells = [*COLOURS, "pink", "pink", "teal", "teal"]
    with pytest.raises(SmallClassError, match="Drop those classes, or merge them") as caught:
        labels_of(cells)
    assert caught.value.classes == ("pink", "teal")
    assert labels_of(cells, check=False).counts["pink"] == 2
    assert labels_of(cells, merge_classes=caught.value.classes).counts["pink or teal"] == 4
    assert "Left out 4 rows" in labels_of(cells, drop_classes=caught.value.classes).notices[0]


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
