from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

from ndt_core.errors import InputError
from ndt_core.reading.reader import table_from_frame
from ndt_core.tables.target.classes import make_labels
from ndt_core.tables.target.cut_points import cut_points_text, parse_cut_points
from ndt_core.tables.target.remedies import Regrouping, find_remedies


def outcomes(cells, **current):
    """The classes that each remedy leads to. `make_labels` raises if one does not run."""
    table = table_from_frame(pd.DataFrame({"y": cells}))
    remedies = find_remedies(table, "y", Regrouping(**current))
    return [make_labels(table, "y", **asdict(remedy.regrouping)).classes for remedy in remedies]


@pytest.mark.parametrize("current", [{}, {"merge_classes": ("dead", "fraud")}, {"drop_classes": ("gone",)}])
def test_two_classes_that_are_too_small_even_together(current):
    cells = ["stay"] * 9 + ["leave"] * 7 + ["fraud", "fraud", "dead"]
    assert outcomes(cells, **current) == [("leave", "stay"), ("dead or fraud or leave", "stay")]


def test_a_thin_range_is_merged_with_its_neighbour():
    found = outcomes(np.arange(100) + 0.5, cuts=(10, 98))
    assert ("under 10", "10 to under 98 or 98 or more") in found
    assert ("under 10", "10 or more") in found


def test_a_median_of_zero_is_set_against_the_rest():
    assert outcomes([0] * 70 + list(np.arange(30) + 0.5)) == [("0", "above 0")]


def test_classes_that_run_need_no_remedy():
    assert outcomes(["a", "b"] * 4) == []


@pytest.mark.parametrize("seed", range(25))
def test_any_regrouping_that_fails_has_a_remedy_that_runs(seed):
    random = np.random.default_rng(seed)
    cells = np.repeat(list("abcde"), [9, 6, *random.integers(1, 4, 3)])
    current = {
        name: tuple(random.choice(list("abcdez"), random.integers(0, 4), replace=False).tolist())
        for name in ("drop_classes", "merge_classes", "positive")
    }
    try:
        make_labels(table_from_frame(pd.DataFrame({"y": cells})), "y", **current)
    except InputError:
        assert outcomes(cells, **current)
    else:
        assert not outcomes(cells, **current)


@pytest.mark.parametrize(
    ("text", "span", "cuts"),
    [
        ("", (0, 9), ()),
        ("2,5", (0, 9), (2.5,)),
        ("10 25.5", (0, 99), (10, 25.5)),
        ("1,5; 2,5, 3", (0, 9), (1.5, 2.5, 3)),
        ("10,20,30", (0, 99), (10, 20, 30)),
        ("100 200", (0, 500), (100, 200)),
        ("200\u00a0000 450 500", (1000, 9e5), (200_000, 450_500)),
        ("$200,000", (1000, 9e5), (200_000,)),
        ("200.000", (1000, 9e5), (200_000,)),
        ("1,250", (0, 9), (1.25,)),
        ("200000,450000", (1000, 9e5), (200_000, 450_000)),
        ("1 234,5 −1e-3", (-1, 5000), (-0.001, 1234.5)),
    ],
)
def test_cut_points(text, span, cuts):
    assert parse_cut_points(text, np.array(span, float)) == cuts
    assert parse_cut_points(cut_points_text(cuts), np.array(span, float)) == cuts


@pytest.mark.parametrize("text", ["ten", "nan", "1e999", "1..2"])
def test_a_cut_point_that_is_no_number(text):
    with pytest.raises(InputError, match="is not a number"):
        parse_cut_points(text)
