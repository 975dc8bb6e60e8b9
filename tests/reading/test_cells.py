import csv
import io

import numpy as np
import pandas as pd
import pytest

from ndt_core.errors import InputError
from ndt_core.notices import texts_of
from ndt_core.reading.reader import load_table
from ndt_core.tables.read_options import ReadOptions


def read(cells, name="x", separator=",", beside=None, **options):
    """A table whose first column holds `cells`."""
    text = io.StringIO()
    beside = beside or ["p", "q"] * len(cells)
    csv.writer(text, delimiter=separator).writerows([(name, "other"), *zip(cells, beside, strict=False)])
    return load_table(text.getvalue().encode(), ReadOptions(**{"header": True, "skip_lines": 0} | options))


def values(table):
    return [None if pd.isna(value) else value for value in table.frame.iloc[:, 0]]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,5", "-2,25", ",5"], [1.5, -2.25, 0.5]),
        (["1.234,5", "12", "1.000"], [1234.5, 12, 1000]),
        (["1,234.5", "12", "1,000", "12,34,567"], [1234.5, 12, 1000, 1234567]),
        (["1 234,5", "1\u202f000"], [1234.5, 1000]),
        (["1'234.5", "2"], [1234.5, 2]),
        (["$1,200.50", "-$3", "$-4", "($5.00)"], [1200.5, -3, -4, -5]),
        (["3,50 €", "EUR 4", "-1 €"], [3.5, 4, -1]),
        (["45%", "7.5 %"], [45, 7.5]),
        (["−3", "+4", "5-", "1e-3", "２９．５"], [-3, 4, -5, 0.001, 29.5]),
        (["\t43", " 7 ", "\u00a08"], [43, 7, 8]),
        (["1", "?", "NA", "n/a", " ", "None", "#DIV/0!", "-", "inf", "2"], [1, *[None] * 7, float("inf"), 2]),
        ([f"{size} kg" for size in range(40, 60)], list(range(40, 60))),
    ],
)
def test_numbers(cells, expected):
    table = read(cells, name="weight")
    assert table.columns[0].kind == "numeric"
    assert values(table) == expected
    assert table.columns[0].missing == expected.count(None)


@pytest.mark.parametrize(("separator", "first"), [(",", 1234), (";", 1.234)])
def test_numbers_that_read_two_ways_are_named(separator, first):
    table = read(["1,234", "2,500"], separator=separator)
    assert values(table)[0] == first
    assert '"1,234" could be "1234", or a fraction' in table.notices[0].text


def test_another_column_settles_the_decimal_mark():
    assert values(read(["1.234", "2.500"], separator=";", beside=["0,5", "1,25"])) == [1234, 2500]


def test_stray_text_among_numbers_is_counted_and_placed():
    table = read([*(f"{index}.5" for index in range(40)), "n/a yet", "soon", "soon"], name="price")
    assert tuple(texts_of(table.notices)) == (
        'Column "price" is numeric except for 3 cells, such as "n/a yet" on line 42. '
        "They count as missing; set the column to categorical to keep them.",
    )


def test_a_stray_far_down_a_long_column_is_found():
    table = read([*["1.5", "2.5"] * 15_000, "?", "oops"])
    assert table.columns[0].missing == 2
    assert "line 30,003" in table.notices[1].text


def test_a_count_with_an_open_top_is_categorical():
    assert read(["0", "1", "2", "3+"] * 10).frame["x"].cat.categories.tolist() == ["0", "1", "2", "3+"]


def test_numbers_mixed_with_much_text_say_so():
    table = read([*map(str, range(30)), *(f"T{index}" for index in range(15))])
    assert "mixes numbers with text" in table.notices[0].text


@pytest.mark.parametrize("codes", [["00501", "10001"], ["12345678901234567891", "12345678901234567892"]])
def test_codes_keep_their_digits(codes):
    assert values(read(codes * 3)) == codes * 3


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-01-31", "2024/1/31", "31/01/2024", "1/31/2024", "31.01.24", "31 Jan 2024", "31-JAN-24"),
        *("January 31st, 2024", "31. Januar 2024", "Wed, 31 Jan 2024 00:00:00 GMT", "31Jan2024"),
        *("2024-01-31T00:00:00+01:30", "2024-01-31 00:00:00.000", "1/31/2024 12:00 AM"),
    ],
)
def test_dates(cell):
    table = read([cell, "2023-12-01 17:45"])
    assert table.frame["x"].dtype == "datetime64[us]"
    assert values(table) == [pd.Timestamp("2024-01-31"), pd.Timestamp("2023-12-01 17:45")]
    assert table.notices == ()


@pytest.mark.parametrize("cells", [["20240131", "20231201"], ["45322", "45261"]])
def test_numbers_are_dates_only_under_such_a_name(cells):
    assert values(read(cells, name="Start date")) == [pd.Timestamp("2024-01-31"), pd.Timestamp("2023-12-01")]
    assert read(cells, name="salary").columns[0].kind == "numeric"


def test_dates_that_read_two_ways_are_named_and_can_be_settled():
    cells = ["03/04/2024", "05/06/2024"]
    assert "could have the day or the month first" in read(cells).notices[0].text
    assert values(read(cells))[0].month == 3
    assert values(read(cells, day_first=True))[0].month == 4
    assert values(read(cells, beside=["31/01/2024"] * 2))[0].month == 4


def test_an_impossible_date_is_a_counted_gap():
    table = read([*(f"2023-02-{day:02}" for day in range(1, 30))])
    assert table.columns[0].missing == 1
    assert '"2023-02-29" on line 30' in table.notices[0].text


def test_versions_are_not_dates():
    assert read(["1.2.10", "1.3.11"] * 3).columns[0].kind == "categorical"


def test_spellings_of_a_label_merge_into_the_commonest():
    table = read(["Yes", "Yes", "yes", " YES\t", "Yes.", "No", "no", "No", "cafe\u0301", "café"])
    assert table.frame["x"].value_counts().to_dict() == {"Yes": 5, "No": 3, "café": 2}
    assert "4 cells" in table.notices[0].text


def test_case_can_be_the_meaning_of_a_short_code():
    assert values(read(["a", "A", "b", "Aa", "AA"] * 5))[:5] == ["a", "A", "b", "Aa", "AA"]
    assert set(values(read(["A", "B"] * 10 + ["a"]))) == {"A", "B"}


@pytest.mark.parametrize(
    "levels", [["None", "Mild", "Severe"], ["NA", "EU", "AS"], ["-", "+"], ["unknown", "yes"], ["NA", "low", "high"]]
)
def test_real_levels_that_look_like_gaps_are_kept(levels):
    assert values(read(levels * 5)) == levels * 5


def test_markers_among_labels_are_gaps_unless_kept():
    cells = ["red", "blue"] * 10 + ["?", "NA", "N/A", " "]
    assert read(cells).columns[0].missing == 4
    assert len(read(cells).notices) == 3
    assert values(read(cells, keep=("?", "NA")))[-4:] == ["?", "NA", None, None]


def test_na_is_a_gap_where_the_file_uses_it_for_gaps():
    assert read(["NA", "low", "high"] * 5, beside=["1", "2", "NA"] * 5).columns[0].missing == 5


def test_further_markers():
    assert values(read(["1", "-999", "-999.0", "2"], missing=("-999",))) == [1, None, None, 2]
    assert values(read(["None", "a", "b"], missing=("None",))) == [None, "a", "b"]


def test_forced_kinds():
    assert values(read(["1.0", "2", "2.50", ""], kinds={"x": "categorical"})) == ["1", "2", "2.5", None]
    assert values(read(["a", "b", "3"], kinds={"x": "numeric"})) == [None, None, 3]
    assert values(read(["2024", "x"], kinds={"x": "date"})) == [pd.Timestamp("2024"), None]
    assert not read(["1", "2"], kinds={"x": "identifier"}).columns[0].used


INCOMES = np.random.default_rng(0).choice(90_000, 100, replace=False) + 10_000


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("income", INCOMES, "numeric"),
        ("x", np.sort(INCOMES), "numeric"),
        ("number of visits", INCOMES, "numeric"),
        ("year", range(1920, 2020), "numeric"),
        ("paid", INCOMES, "numeric"),
        ("store_id", [1, 2, 3] * 30, "numeric"),
        ("customerID", INCOMES, "identifier"),
        ("EmployeeNumber", INCOMES, "identifier"),
        ("x", np.argsort(INCOMES), "identifier"),
        ("Sample No", [*range(50), *range(50)], "identifier"),
        ("x", [f"{number}-K" for number in INCOMES], "identifier"),
        ("x", [f"I paid {number} for all this" for number in INCOMES], "text"),
        ("x", ["Bank transfer made by hand", "Card kept on our file"] * 50, "categorical"),
        ("x", ["7"] * 100, "constant"),
        ("x", ["yes", "Yes", "yes"] * 9, "constant"),
        ("x", ["ticked", ""] * 50, "categorical"),
        ("x", ["", "?"] * 50, "empty"),
    ],
)
def test_kinds(name, cells, kind):
    column = read(list(cells), name=name).columns[0]
    assert column.kind == kind
    assert bool(column.reason) != column.used


def test_many_notices_of_one_sort_are_folded():
    lines = [",".join(f"c{index}" for index in range(40)), *(",".join([f"${row}"] * 40) for row in range(5))]
    notices = load_table("\n".join(lines).encode()).notices
    assert len(notices) == 6
    assert notices[-1].text.startswith("Another 35 columns")


@pytest.mark.parametrize(("mark", "unit"), [(".", ""), (",", ""), (".", " mg/L")])
def test_detection_limits_are_numbers_at_their_limit(mark, unit):
    cells = ["<0.4"] * 30 + ["> 6", "≤0.5", "9+", *(f"{tenths / 10}" for tenths in range(5, 25))]
    table = read([cell.replace(".", mark) + unit for cell in cells], separator=";")
    assert values(table)[29:34] == [0.4, 6, 0.5, 9, 0.5]
    assert any("only a limit in 33 cells" in notice for notice in texts_of(table.notices))


@pytest.mark.parametrize(
    ("name", "cells", "seconds", "display"),
    [
        ("x", ["1:02:33", "0:00:07.5", "-0:01:00"], [3753, 7.5, -60], "duration"),
        ("x", ["1:02:33", "14:05", "0"], [3753, 845, 0], "duration"),
        ("lap", ["14:05", "9:59.5", "?"], [845, 599.5, None], "duration"),
        ("hours worked", ["7:30", "38:15"], [27_000, 137_700], "duration"),
        ("x", ["1 day, 2:00:00", "0 days 00:01:00"], [93_600, 60], "duration"),
        ("x", ["1h 20min", "45 min", "PT1M5S"], [4800, 2700, 65], "duration"),
        ("x", ["14:05", "07:56", "23:59:59"], [50_700, 28_560, 86_399], "time_of_day"),
        ("x", ["2:05 PM", "12:10 am"], [50_700, 600], "time_of_day"),
    ],
)
def test_durations_and_times_of_day_are_seconds(name, cells, seconds, display):
    table = read(cells, name=name)
    assert (values(table), table.columns[0].format.display) == (seconds, display)


@pytest.mark.parametrize("cells", [["2:1", "0:0", "3:2"], ["1:20", "1:40", "1:80", "1:160"], ["5m", "10m", "3s"]])
def test_scores_ratios_and_sizes_are_not_times(cells):
    assert read(cells * 5).columns[0].kind == "categorical"


@pytest.mark.parametrize(
    ("name", "second", "options"),
    [("x", "23.10.24", {}), ("Datum", "3.4.24", {}), ("x", "3.4.24", {"kinds": {"x": "date"}})],
)
def test_short_dates(name, second, options):
    table = read(["1.2.24", second] * 3, name=name, **options)
    assert (values(table)[0], table.columns[0].missing) == (pd.Timestamp("2024-02-01"), 0)


def test_a_cell_that_reads_only_the_other_way_is_read_so_and_named():
    table = read(["1.5", "2.5", "3,5"])
    assert (values(table)[2], "other decimal mark in 1 cell" in table.notices[0].text) == (3.5, True)
    table = read(["13/01/2024", "14/01/2024", "01/15/2024"])
    assert (values(table)[2].day, "can only be month first" in table.notices[0].text) == (15, True)


def test_a_declared_gap_takes_the_spellings_that_would_be_merged_with_it():
    assert read(["unknown", "Unknown", "UNKNOWN.", "chef"] * 5, missing=("unknown",)).columns[0].missing == 15
    assert values(read(["a", "A", "b"] * 5, missing=("a",)))[:3] == [None, "A", "b"]
    assert values(read(["xx", *["XX", "b"] * 9], missing=("XX",)))[:3] == [None, None, "b"]
    assert values(read(["1.1.1900", "2.3.2024"], missing=("1900-01-01",)))[0] is None


def test_a_gap_code_for_one_column_leaves_the_others():
    table = read(["99", "1", "2"], beside=["99", "5", "6"], missing_in={"x": ("99",)})
    assert [(column.missing, column.format.gap_codes) for column in table.columns] == [(1, ("99",)), (0, ())]
    with pytest.raises(InputError, match='no column "y" to set the gap codes of'):
        read(["1"], missing_in={"y": ("1",)})


@pytest.mark.parametrize(
    ("cells", "expected"),
    [(["0", "1", "3+"], [0, 1, 3]), (["5 kg", "6kg", "soon"], [5, 6, None]), (["1970-01-03", "?"], [2, None])],
)
def test_a_column_forced_to_be_numeric_keeps_all_that_can_be_a_number(cells, expected):
    assert values(read(cells, name=" x\n", kinds={" x\n": "numeric"})) == expected


def test_many_levels_stay_categorical():
    branches = np.random.default_rng(0).integers(150, size=2000)
    assert read([f"b{number:03}" for number in branches], name="branch").columns[0].kind == "categorical"
