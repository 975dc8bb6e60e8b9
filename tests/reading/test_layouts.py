"""Headers of several rows, tables that lie sideways, and the rules of RFC 4180."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from ndt_core.errors import InputError
from ndt_core.notices import texts_of
from ndt_core.reading.formats.dispatch import read_grid
from ndt_core.reading.formats.frames import read_frame
from ndt_core.reading.records import Dialect, split_records
from ndt_core.tables.read_options import ReadOptions


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue().encode()


def as_xlsx(rows, merges=()):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        for merge in merges:
            sheet.merge_range(merge, "")
        for index, row in enumerate(rows):
            sheet.write_row(index, 0, row)
    return file.getvalue()


def read(data, known=(), **options):
    return read_grid(data, ReadOptions(**options), known)


def rows_of(grid):
    return [[cell or "" for cell in row] for row in zip(*(cells.to_pylist() for cells in grid.cells), strict=True)]


ANSWERS = [
    [100 + row, ["Good", "Bad"][row % 2], "Email" * (row % 3 > 0), "Phone" * (row % 2), "NY"[row % 2]]
    for row in range(12)
]
SALES = [[["North", "South"][row % 2], 1.5 + row, 2.5 * row, row % 5, row % 3] for row in range(12)]
HEADERS = {
    "sub-labels": (
        [["ID", "How was it?", "Reached by", "", "Again?"], ["", "Response", "Email", "Phone", "Response"]],
        ANSWERS,
        ["ID", "How was it?", "Reached by Email", "Reached by Phone", "Again?"],
    ),
    "groups": (
        [["", "Sales", "", "Costs", ""], ["Region", "Q1", "Q2", "Q1", "Q2"]],
        SALES,
        ["Region", "Sales Q1", "Sales Q2", "Costs Q1", "Costs Q2"],
    ),
    "repeated groups": (
        [["Region", "Sales", "Sales", "Costs", "Costs"], ["", "Q1", "Q2", "Q1", "Q2"]],
        SALES,
        ["Region", "Sales Q1", "Sales Q2", "Costs Q1", "Costs Q2"],
    ),
    "years above": (
        [["", 2023, "", 2024, ""], ["Region", "Q1", "Q2", "Q1", "Q2"]],
        SALES,
        ["Region", "2023 Q1", "2023 Q2", "2024 Q1", "2024 Q2"],
    ),
    "years below": (
        [["Region", "Sales", "", "Costs", ""], ["", 2023, 2024, 2023, 2024]],
        SALES,
        ["Region", "Sales 2023", "Sales 2024", "Costs 2023", "Costs 2024"],
    ),
    "three levels": (
        [["Region", "Home", "", "", "Away"], ["", "Sales", "", "Costs", ""], ["", "net", "gross", "", ""]],
        SALES,
        ["Region", "Home Sales net", "Home Sales gross", "Home Costs", "Away"],
    ),
    "codes above questions": (
        [
            ["ID", "Q1", "Q2_1", "Q2_2", "Q3"],
            ["Your number", "How?", "By - Email", "By - Phone", "Again?"],
            ['{"ImportId":"x"}'] * 5,
        ],
        ANSWERS,
        ["ID", "Q1", "Q2_1", "Q2_2", "Q3"],
    ),
}


@pytest.mark.parametrize("write", [as_csv, as_xlsx])
@pytest.mark.parametrize("title", [[], [["Survey of May"], []]])
@pytest.mark.parametrize(("header", "body", "names"), HEADERS.values(), ids=HEADERS)
def test_a_header_of_several_rows(header, body, names, title, write):
    data = write(title + header + body)
    grid = read(data)
    assert (grid.names, len(grid.lines)) == (names, len(body))
    assert any("header" in notice for notice in texts_of(grid.notices))
    assert read_grid(data, grid.detected).names == names
    one_row = read(write(title + header + body[:1]), known=names)
    assert (one_row.names, len(one_row.lines)) == (names, 1)


def test_merged_cells_say_how_far_a_label_reaches():
    rows = [["Region", "Sales", "", "", ""], ["", "Q1", "Q2", "staff", "won"], *SALES]
    assert read(as_xlsx(rows, ["A1:A2", "B1:C1"])).names == ["Region", "Sales Q1", "Sales Q2", "staff", "won"]


def test_a_model_that_knows_one_row_of_a_header_still_finds_its_columns():
    header, body, _ = HEADERS["groups"]
    assert read(as_csv(header + body), known=["Region", "Q1", "Q2"]).names[:3] == ["Region", "Q1", "Q2"]


def test_a_blank_line_inside_an_exported_header():
    header, body, names = HEADERS["codes above questions"]
    grid = read(as_csv([*header[:2], [], header[2], *body]))
    assert (grid.names, len(grid.lines)) == (names, len(body))


def test_a_unit_for_the_only_column_of_numbers():
    assert len(read(as_csv([["price", "town"], ["$", ""], *[[1.5, "Bern"]] * 9])).lines) == 9


def test_a_first_row_of_rare_labels_is_data():
    rows = [["town", "", "size"], ["Graz", "odd", 3], *[["Bern", "even", 4]] * 9]
    assert len(read(as_csv(rows)).lines) == 10


def test_names_as_typed_and_declared_orders():
    assert read(b'" a ","b\nc"\n1,2\n').typed_names == [" a ", "b\nc"]
    sizes = pd.Categorical(["L", "S"], ["S", "M", "L"], ordered=True)
    frame = pd.DataFrame({"size ": sizes, "town": pd.Categorical(["b", "a"])})
    for grid in (read_frame(frame, ReadOptions()), read(frame.to_parquet())):
        assert (grid.typed_names, grid.level_orders) == (["size ", "town"], {"size": ("S", "M", "L")})


SPECTRA = [
    ["Sample", "Fruit", *(str(900 + 2 * band) for band in range(20))],
    *([f"s{row}", ["apple", "pear"][row // 4], *(f"0.{row + 1}{band:02}" for band in range(20))] for row in range(8)),
]
SIDEWAYS = [list(column) for column in zip(*SPECTRA, strict=True)]


@pytest.mark.parametrize("write", [as_csv, as_xlsx, lambda rows: as_csv([["Scanned in May"], [], *rows])])
def test_samples_in_columns_are_noticed_and_transposed(write):
    assert any("samples may be in columns" in notice for notice in texts_of(read(write(SIDEWAYS)).notices))
    assert not any("samples may be" in notice for notice in texts_of(read(write(SPECTRA)).notices))
    grid = read(write(SIDEWAYS), transpose=True)
    assert [grid.names, *rows_of(grid)] == SPECTRA
    assert grid.place(0) == "column 2"


def test_a_frame_is_transposed_too():
    grid = read_frame(pd.DataFrame(SIDEWAYS[1:], columns=SIDEWAYS[0]), ReadOptions(transpose=True))
    assert [grid.names, *rows_of(grid)] == SPECTRA


def test_the_limits_apply_to_the_transposed_table(monkeypatch):
    monkeypatch.setenv("TREE_OR_NOT_MAX_COLUMNS", "4")
    assert len(read(as_csv(SIDEWAYS[:4]), transpose=True).lines) == 8
    with pytest.raises(InputError, match="limit of 4 columns"):
        read(as_csv(SIDEWAYS[:5]), transpose=True)


HARD_CELLS = {
    "apostrophes": "['a', 'b', 'c', 'd', 'e', 'f']",
    "other separators": "a;b;c;d;e;f|g",
    "many lines": "1,2,3,4,5\n" * 700,
    "many characters": 'a "b", and so on to the end' * 5_000,
    "a final backslash": "C:\\,\\",
}


@pytest.mark.parametrize("rows_with_it", [[0], [7], range(8)])
@pytest.mark.parametrize("cell", HARD_CELLS.values(), ids=HARD_CELLS)
def test_valid_rfc_4180_is_read_as_such(cell, rows_with_it):
    rows = [[str(row), cell if row in rows_with_it else "x", "yes"] for row in range(8)]
    grid = read(as_csv([["id", "note", "won"], *rows]))
    assert (grid.names, rows_of(grid), grid.notices) == (["id", "note", "won"], rows, [])


def test_one_column_of_quoted_lists():
    rows = [["a,b,c"], ["d,e,f"], ["a,e,c"]]
    assert rows_of(read(as_csv([["tags"], *rows]))) == rows


def test_apostrophes_that_would_move_cells_are_not_quotes():
    rows = [["'90s", "rockin'", str(row)] for row in range(6)]
    assert rows_of(read(as_csv([["era", "style", "plays"], *rows]))) == rows


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.lists(st.text("a,\"'\\\n;", max_size=5), min_size=2, max_size=4), min_size=1, max_size=4))
def test_records_are_split_as_the_csv_module_wrote_them(rows):
    text = as_csv(rows, lineterminator="\n").decode()
    assert [record.cells for record in split_records(text, Dialect(","))] == rows


def test_the_quote_can_be_set():
    rows = [[str(row), "a,b"] for row in np.arange(4)]
    grid = read(as_csv([["n", "text"], *rows], quotechar="~"), quote="~")
    assert (rows_of(grid), grid.detected.quote) == (rows, "~")
    assert rows_of(read(b'n,text\n1,"a\n2,b"\n', quote="none")) == [["1", '"a'], ["2", 'b"']]
    with pytest.raises(InputError, match="cannot be the quote"):
        read(b"a,b\n1,2\n", quote="ab")
