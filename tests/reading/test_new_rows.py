import csv
import io

import numpy as np
import pandas as pd
import pytest

from ndt_core.errors import InputError
from ndt_core.notices import texts_of
from ndt_core.reading.cell_types.expected import ExpectedColumn, gap_texts
from ndt_core.reading.new_rows import read_new_file, read_new_frame
from ndt_core.reading.reader import load_table, read_table, table_from_frame
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.read_options import ReadOptions


def file_of(columns, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([list(columns), *zip(*columns.values(), strict=True)])
    return text.getvalue().encode()


def expected_of(table):
    return [
        ExpectedColumn(
            column.name,
            column.kind,
            tuple(table.frame[column.name].cat.categories) if column.kind == "categorical" else (),
            column.format,
        )
        for column in table.columns
        if column.used
    ]


def plain(cells):
    return [None if pd.isna(cell) else cell for cell in pd.Series(cells)]


def read(cells, kind="numeric", levels=(), beside=None, options=None, **format):
    data = file_of({"x": cells, "other": beside or ["p"] * len(cells)}, ";")
    found = read_new_file(data, [ExpectedColumn("x", kind, levels, ColumnFormat(**format))], options or ReadOptions())
    return plain(found.cells["x"]), " ".join(texts_of(found.notices))


def warty_columns(seed, rows=60):
    random = np.random.default_rng(seed)
    marks = str.maketrans(",.", [",.", ".,"][seed % 2])
    day = ["%d/%m/%Y", "%m/%d/%Y", "%-d.%-m.%y"][seed % 3]

    def with_warts(cells, *warts):
        return [str(random.choice(warts)) if random.random() < 0.15 else cell for cell in cells]

    def numbers(form, high):
        return [form.format(value).translate(marks) for value in random.uniform(1, high, rows)]

    days = pd.Timestamp("2023") + pd.to_timedelta(random.integers(0, 700, rows), unit="D")
    seconds = random.integers(0, 7000, rows)
    return {
        " net\nincome": with_warts(numbers("{:,.0f} €", 9000), "-999", "", "n/a"),
        "crp\u00a0level": with_warts(numbers("{:.3f} mg/L", 6), "<0.4 mg/L".translate(marks), "ND"),
        "share": numbers("{:.2f}%", 90),
        "opened": with_warts([each.strftime(day) for each in days], "1900-01-01", "?"),
        "wait": [f"{each // 3600}:{each // 60 % 60:02}:{each % 60:02}".removeprefix("0:") for each in seconds],
        "arrived": [f"{6 + each % 17:02}:{each % 60:02}" for each in seconds],
        "region": with_warts(random.choice(["NA", "EU", "AS"], rows), "na", "-", "\tEU"),
        "job": with_warts(random.choice(["Chef", "New  hire"], rows), "chef.", "Unknown", "UNKNOWN", "new hire"),
        "type": with_warts(random.choice(["a", "A", "2.50"], rows), "-999.0", "b"),
    }


@pytest.mark.parametrize("seed", range(6))
def test_a_row_reads_as_in_training_alone_or_among_others_from_a_file_or_a_frame(seed):
    columns = warty_columns(seed)
    data, options = file_of(columns, ",;"[seed % 2]), {"missing": ("-999", "unknown", "1900-01-01")}
    table = load_table(data, ReadOptions(**options))
    expected = expected_of(table)
    assert [each.kind for each in expected] == ["numeric"] * 3 + ["date"] + ["numeric"] * 2 + ["categorical"] * 3
    trained = {name: plain(values) for name, values in table.frame.items()}
    whole = read_new_file(data, expected)
    assert not any("in training" in notice for notice in texts_of(whole.notices))
    frames = (pd.DataFrame(columns), read_table(data, **options))
    for found in (whole, *(read_new_frame(frame, expected) for frame in frames)):
        assert {name: plain(cells) for name, cells in found.cells.items()} == trained
    for row in range(seed, 60, 8):
        alone = read_new_file(file_of({name: [cells[row]] for name, cells in columns.items()}, ";"), expected)
        assert {name: plain(cells)[0] for name, cells in alone.cells.items()} == {
            name: values[row] for name, values in trained.items()
        }


def test_the_format_settles_what_reads_two_ways():
    assert read(["1,234"], decimal=".") == ([1234], "")
    assert read(["1,234"], decimal=",") == ([1.234], "")
    assert read(["03/11/2024"], "date", day_first=True) == ([pd.Timestamp("2024-11-03")], "")
    assert read(["14:05"], display="duration") == ([845], "")
    assert read(["14:05"], display="time_of_day", hours_first=True) == ([50_700], "")


def test_a_file_that_contradicts_the_format_is_followed_with_a_notice():
    values, notice = read(["1,234", "0,5"], decimal=".")
    assert (values, "had a decimal point in training" in notice) == ([1.234, 0.5], True)
    values, notice = read(["03/11/2024", "03/25/2024"], "date", day_first=True)
    assert (values[0].month, "had the day first in training" in notice) == (3, True)
    values, notice = read(["150 lb", "160 lb"], unit="kg")
    assert (values, 'was in "kg" in training, but here it is in "lb"' in notice) == ([150, 160], True)
    assert 'was in "$"' in read(["5 €"], unit="$")[1]
    assert read(["5 EUR", "6 EUR"], unit="€") == read(["5", "6kg"], unit="kg") == ([5, 6], "")


def test_the_rest_of_the_file_can_contradict_the_format():
    values, notice = read(["1.234"] * 10, beside=["0,5"] * 10, decimal=".")
    assert (values[0], "in training" in notice) == (1234, True)


def test_a_column_that_keeps_to_its_own_format_contradicts_no_other():
    expected = [ExpectedColumn(name, "numeric", (), ColumnFormat(decimal=mark)) for name, mark in ("a.", "b,")]
    found = read_new_file(file_of({"a": ["48.137"] * 12, "b": ["0,5"] * 12}, ";"), expected)
    assert (found.cells["a"][0], found.notices) == (48.137, ())


def test_options_win_over_the_format():
    assert read(["1,234"], options=ReadOptions(decimal=","), decimal=".") == ([1.234], "")
    assert read(["03/11/2024"], "date", options=ReadOptions(day_first=False), day_first=True)[0][0].month == 3
    assert read(["-9"], options=ReadOptions(keep=("-9",)), gap_codes=("-9",))[0] == [-9]
    assert read(["NA"], "categorical", ("NA",), options=ReadOptions(missing_in={"x": ("NA",)}))[0] == [None]


def test_a_version_1_model_reads_only_what_it_always_did():
    data = file_of(
        {"a": ["<4", "1:30", "2.5", "2.5"], "b": ["1.2.24", "03/04/2024", "", ""], "c": ["NA", "-", "x", "x"]}
    )
    expected = [
        ExpectedColumn("a", "numeric"),
        ExpectedColumn("b", "date"),
        ExpectedColumn("c", "categorical", ("NA",)),
    ]
    assert [plain(cells)[:2] for cells in read_new_file(data, expected).cells.values()] == [
        [None, None],
        [None, pd.Timestamp("2024-04-03")],
        ["NA", None],
    ]


@pytest.mark.parametrize(
    ("kind", "cells", "missing", "without_format", "with_format"),
    [
        ("numeric", ["2.5", "3.5", "1,5"], (), None, 1.5),
        ("numeric", ["2.5", "3.5", "1.50"], ("1,5",), 1.5, None),
        ("numeric", ["2.5", "3.5", "TRUE"], (), 1, 1),
        ("numeric", ["2024-01-30", "2024-01-31"], (), None, 45322),
        ("date", ["13/01/2024", "14/01/2024", "01/15/2024"], (), None, pd.Timestamp("2024-01-15")),
        ("date", ["2024-01-31", "31 Dec 2099"], ("2099-12-31",), pd.Timestamp("2099-12-31"), None),
        ("categorical", ["a", "Unknown"], ("unknown",), "Unknown", None),
    ],
)
def test_a_column_without_a_format_has_plain_spellings_and_literal_gap_codes(
    kind, cells, missing, without_format, with_format
):
    def last_cell(format):
        data = file_of({"x": cells, "other": ["p"] * len(cells)})
        rows = read_new_file(data, [ExpectedColumn("x", kind, format=format)], ReadOptions(missing=missing))
        return plain(rows.cells["x"])[-1]

    assert last_cell(None) == without_format
    assert last_cell(ColumnFormat()) == with_format


def test_dates_written_as_numbers_tell_declared_gaps_from_unreadable_cells():
    data = file_of({"x": ["20240131", "20991231", "77"], "other": ["p"] * 3})
    rows = read_new_file(data, [ExpectedColumn("x", "date", format=ColumnFormat(gap_codes=("2099-12-31",)))])
    assert plain(rows.cells["x"]) == [pd.Timestamp("2024-01-31"), None, None]
    assert rows.unread["x"].tolist() == [False, False, True]
    notices = texts_of(rows.notices)
    assert '"2099-12-31" counts as missing in 1 cell of "x".' in notices
    assert 'Column "x" is a date except for 1 cell, "77" on line 4, read as gaps.' in notices


def test_names_match_as_cleaned_and_a_missing_one_is_named():
    frame = pd.DataFrame({" NET\nincome ": [1], 1100.0: [2], "zip": [501]})
    expected = [ExpectedColumn(name, "numeric", (), ColumnFormat()) for name in ("net income", "1100")]
    expected.append(ExpectedColumn("zip", "categorical", ("00501", "10001"), ColumnFormat()))
    assert [cells[0] for cells in read_new_frame(frame, expected).cells.values()] == [1, 2, "00501"]
    assert read_new_frame(frame[:0], expected).count == 0
    with pytest.raises(InputError, match='The model needs "zip", which this table lacks'):
        read_new_frame(frame.drop(columns="zip"), expected)


def test_the_file_comes_back_untouched():
    data = b"code;x\n007;1,50\n008;?\n"
    found = read_new_file(io.BytesIO(data), [ExpectedColumn("x", "numeric", (), ColumnFormat())])
    assert (found.data, found.count, found.decimal) == (data, 2, ",")
    assert [cells.to_pylist() for cells in found.grid.cells] == [["007", "008"], ["1,50", "?"]]


@pytest.mark.parametrize(("kind", "levels"), [("categorical", ("NA", "A", "5")), ("numeric", ())])
def test_the_gap_texts_are_those_that_the_reader_blanks(kind, levels):
    texts = ["5", "", "-", "NA", "na", "\tN/A", "#DIV/0!", "UNKNOWN", "unknown.", "-9", "-9.0", "-90", "a"]
    texts += ["A", "None", "--x"] if levels else ["None", "TBD"]
    codes = ("unknown", "-9", "a")
    gaps = gap_texts(kind, levels, ColumnFormat(gap_codes=codes))
    assert [text in gaps for text in texts] == [cell is None for cell in read(texts, kind, levels, gap_codes=codes)[0]]


def test_a_frame_from_read_table_carries_its_formats_through_edits():
    data = file_of(warty_columns(1), ";")
    frame = read_table(data, missing_in={" net\nincome": [-999]})
    formats = [column.format for column in load_table(data, ReadOptions(missing_in={"net income": ("-999",)})).columns]
    assert formats[0] == ColumnFormat(" net\nincome", ("-999",), decimal=",", unit="€")
    edited = table_from_frame(frame.iloc[10:].fillna({"net income": -999}))
    assert [column.format for column in edited.columns] == formats
    assert edited.frame["net income"].min() > 0
