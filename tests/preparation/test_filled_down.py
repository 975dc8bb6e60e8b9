"""A value that stands only on its block's first row is filled down, and ordinary gaps never are."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from ndt_core.exports.score_file import score_file
from tests.exports import made_up, warehouses
from tests.preparation import mended
from tests.preparation.mended import analysed, csv_of, mend

TOWNS = ["Oslo", "Bern", "Riga", "Cork", "Lyon", "Graz", "Pisa", "Gent", "Brno", "Faro", "Kiel", "Umea"]
GOOD_TOWNS = TOWNS[::2]


def only_where_it_changes(frame, names):
    """Return the frame as a pivot table shows it. Each of the columns lies within those before it."""
    shown = frame.copy()
    starts_a_block = np.zeros(len(frame), bool)
    for name in names:
        starts_a_block |= (frame[name] != frame[name].shift()).to_numpy()
        shown[name] = frame[name].where(starts_a_block)
    return shown


def sales(seed):
    random = np.random.default_rng(seed)
    towns = np.repeat(random.permutation(TOWNS), random.integers(25, 55, len(TOWNS)))
    is_good = np.isin(towns, GOOD_TOWNS) ^ (random.random(len(towns)) < 0.08)
    calls = random.integers(0, 99, len(towns))
    return pd.DataFrame({"town": towns, "calls": calls, "y": np.where(is_good, "good", "bad")})


def orders(seed):
    random = np.random.default_rng(seed)
    n_lines = random.integers(1, 6, 80)
    heads = pd.DataFrame(
        {
            "day": pd.Timestamp("2024") + pd.to_timedelta(np.sort(random.integers(0, 60, 80)), "D"),
            "order_id": np.arange(1001, 1081),
            "y": random.choice(["sent", "back"], 80),
        }
    )
    frame = heads.loc[heads.index.repeat(n_lines)].reset_index(drop=True)
    return frame.assign(price=random.uniform(1, 50, len(frame)).round(2))


def assert_filled(shown, whole, names, target="y"):
    (repair,), table = mend(shown, target)
    assert repair.columns == names
    for name in names:
        assert table.frame[name].tolist() == whole[name].tolist()
    return table


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("order", [["town", "calls", "y"], ["calls", "y", "town"]])
def test_a_pivot_copy_is_filled_wherever_its_column_stands(seed, order):
    whole = sales(seed)[order]
    table = assert_filled(only_where_it_changes(whole, ["town"]), whole, ("town",))
    assert table.columns[order.index("town")].kind == "categorical"


@pytest.mark.parametrize("seed", range(3))
def test_nested_columns_and_the_target_are_filled(seed):
    whole = sales(seed)
    whole.insert(0, "half", np.where(whole["town"].isin(TOWNS[:6]), "north", "south"))
    whole.insert(2, "year", np.random.default_rng(seed).integers(2020, 2024, len(whole)))
    whole = whole.sort_values(["half", "town", "year", "y"], ignore_index=True)
    names = ("half", "town", "year", "y")
    assert_filled(only_where_it_changes(whole, names), whole, names)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("order", [["order_id", "day", "price", "y"], ["day", "order_id", "price", "y"]])
def test_the_fields_of_an_order_are_filled_though_they_repeat(seed, order):
    whole = orders(seed)[order]
    shown = only_where_it_changes(whole, ["order_id", "day", "y"])
    assert_filled(shown, whole, tuple(name for name in order if name != "price"))


@pytest.mark.parametrize("labels", [["bad", "good"], [0, 1]])
def test_a_target_that_is_shown_only_where_it_changes_is_filled(labels):
    whole = sales(0)
    whole["y"] = np.where(whole["town"].isin(GOOD_TOWNS), labels[1], labels[0])
    shown = only_where_it_changes(only_where_it_changes(whole, ["y"]), ["town"])
    assert_filled(shown, whole, ("town", "y"))


def test_a_table_that_is_sorted_by_its_target_has_just_two_blocks():
    whole = sales(0).sort_values("y", ignore_index=True)
    assert_filled(only_where_it_changes(whole, ["y"]), whole, ("y",))


@pytest.mark.parametrize("seed", range(25))
def test_ordinary_gaps_are_never_filled_though_the_first_row_has_a_value(seed):
    random = np.random.default_rng(seed)
    rows = 400
    sorts = {
        "tick": ["x"] * rows,
        "grade": random.choice(list("abc"), rows),
        "town": random.choice(TOWNS, rows),
        "remark": [f"call {row}" for row in random.permutation(rows)],
        "weight": random.normal(70, 9, rows).round(1),
        "day": pd.date_range("2024", periods=rows),
        "children": random.poisson(1, rows),
        "serial": np.arange(rows),
    }
    for name, cells in sorts.items():
        is_known = random.random(rows) < random.choice([0.05, 0.2, 0.5, 0.8])
        is_known[0] = True
        frame = pd.DataFrame({name: pd.Series(cells).where(is_known), "calls": random.integers(0, 99, rows)})
        frame["twin"] = frame["calls"].where(is_known)
        assert mend(frame)[0] == (), name


def test_what_is_measured_once_a_week_is_not_filled():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"steps": random.integers(0, 9000, 280), "kilos": random.normal(70, 2, 280).round(2)})
    assert mend(frame.assign(kilos=frame["kilos"][::7]))[0] == ()


def test_use_leaves_the_column_as_it_is():
    assert mend(only_where_it_changes(sales(0), ["town"]), use=["town"])[0] == ()


def test_a_pivot_copy_with_a_column_of_counts_is_filled_before_its_rows_are_repeated():
    shown = only_where_it_changes(sales(0), ["town"])
    result = analysed(shown.assign(n=np.arange(len(shown)) % 3), count="n")
    assert result.model("scorecard").predict(sales(1)).tolist() == truth_of(sales(1))


@cache
def card():
    return analysed(only_where_it_changes(sales(0), ["town"])).model("scorecard")


def truth_of(frame):
    return np.where(frame["town"].isin(GOOD_TOWNS), "good", "bad").tolist()


def test_a_new_file_of_the_same_shape_is_filled_and_says_so(caplog):
    whole = sales(1)
    shown = only_where_it_changes(whole, ["town"])
    scored = score_file(card(), csv_of(shown), strict=True)
    assert scored.added["prediction"].tolist() == truth_of(whole)
    assert any("filled down" in notice.text for notice in scored.notices)
    assert card().predict(shown).tolist() == truth_of(whole)
    assert "filled down" in caplog.text


def test_a_real_gap_in_an_ordinary_file_stays_a_gap():
    frame = sales(1)
    frame.loc[5::20, "town"] = None
    alone = card().predict_proba(frame.loc[[5]].assign(calls=50))
    among_others = card().predict_proba(frame.assign(calls=50))[5::20]
    assert (among_others == alone).all()


@pytest.mark.parametrize("database", made_up.DATABASES)
def test_a_query_gives_null_where_the_value_would_come_from_above(database, request):
    whole = sales(1)
    shown = only_where_it_changes(whole, ["town"])
    expected = [
        truth if is_known else None for truth, is_known in zip(truth_of(whole), shown["town"].notna(), strict=True)
    ]
    with made_up.connected(database, request) as connection:
        assert mended.predicted_by_raw_query(connection, card(), shown) == expected
        assert mended.predicted_by_typed_query(warehouses.Warehouse(connection), card(), shown) == expected
