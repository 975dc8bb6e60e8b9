import datetime as dt
import gzip
import io
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
import xlsxwriter
from pyarrow import parquet

from ndt_core.errors import InputError
from ndt_core.notices import texts_of
from ndt_core.reading.reader import load_table
from ndt_core.tables.read_options import ReadOptions

FRAME = pd.DataFrame(
    {
        "size": [1.234, 2.5, np.nan, 4.0] * 3,
        "count": [3, 1, 4, 1] * 3,
        "day": pd.to_datetime(["2024-01-31 00:00", "2024-02-01 12:30", None, "2024-03-01 00:00"] * 3),
        "paid": [True, False] * 6,
        "plan": ["None", "basic", None, "plus"] * 3,
    }
)
EXPECTED = load_table(FRAME.to_csv(index=False).encode())


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def as_parquet(table, **options):
    file = io.BytesIO()
    parquet.write_table(table, file, **options)
    return file.getvalue()


def assert_is_the_table(table):
    pd.testing.assert_frame_equal(table.frame, EXPECTED.frame)
    assert table.columns == EXPECTED.columns


@pytest.mark.parametrize("engine", ["openpyxl", "xlsxwriter"])
@pytest.mark.parametrize("corner", [(0, 0), (3, 2)])
def test_a_sheet_reads_as_its_csv_does(engine, corner):
    file = io.BytesIO()
    FRAME.to_excel(file, index=False, startrow=corner[0], startcol=corner[1], engine=engine)
    table = load_table(file)
    assert_is_the_table(table)
    assert table.detected == ReadOptions(header=True, skip_lines=corner[0], sheet="Sheet1")


def test_the_sheet_is_chosen_or_picked():
    data = workbook(Cover=[["Read me"]], Data=[["a", "b"], *[[1, 2]] * 9], More=[["c", "d"], *[[1, 2]] * 9])
    table = load_table(data)
    assert (table.detected.sheet, table.sheets) == ("Data", ("Cover", "Data", "More"))
    assert '"Cover" and "More"' in table.notices[0].text
    assert load_table(data, ReadOptions(sheet="more")).frame.columns.tolist() == ["c", "d"]
    with pytest.raises(InputError, match='Did you mean "Data"'):
        load_table(data, ReadOptions(sheet="Dta"))


def test_a_sheet_with_a_title_text_numbers_and_a_total():
    rows = [["Sales"], [], ["town", "exact", "typed"], *[["Bern", 1.234, "1,5"], ["Graz", 2, "?"]] * 3, ["Total", 9.7]]
    table = load_table(workbook(Data=rows))
    assert table.frame.shape == (6, 3)
    assert table.frame.iloc[0].tolist() == ["Bern", 1.234, 1.5]
    assert any("on row 10" in notice for notice in texts_of(table.notices))


def test_an_empty_sheet():
    with pytest.raises(InputError, match="empty"):
        load_table(workbook(Data=[]))


def test_parquet_reads_as_its_csv_does():
    data = as_parquet(pa.Table.from_pandas(FRAME.set_axis(list("abcdefghijkl"))), row_group_size=5)
    assert_is_the_table(load_table(data))


def test_parquet_types():
    columns = {
        "money": [Decimal("1.10"), None],
        "single": pa.array([0.1, 2], pa.float32()),
        "day": [dt.date(2024, 1, 31), dt.date(2024, 2, 1)],
        "grade": pa.array(["1", "2"]).dictionary_encode(),
        "typed": ["1", "2"],
        "bytes": [b"a", b"\xff"],
        "list": [[1], [2, 3]],
        "nothing": [None, None],
    }
    row = load_table(as_parquet(pa.table(columns))).frame.iloc[0]
    assert row.tolist()[:-1] == [1.1, 0.1, pd.Timestamp("2024-01-31"), "1", 1, "a", "[1]"]


def long_text_in_many_cells():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        book.add_worksheet().write_column(0, 0, ["x" * 30_000] * 100)
    return file.getvalue()


def one_far_cell():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD1048576", 1)
    return file.getvalue()


@pytest.mark.parametrize(
    "make",
    [
        lambda: gzip.compress(b"1,2\n" * 300_000),
        lambda: workbook(Data=[[f"{index}" * 10_000] for index in range(100, 150)]),
        long_text_in_many_cells,
        one_far_cell,
        lambda: as_parquet(pa.table({"a": np.zeros(600_000)})),
        lambda: as_parquet(pa.table({"a": [f"{index}" * 10_000 for index in range(100, 150)]}), compression="gzip"),
    ],
)
def test_a_small_file_that_unpacks_too_large(make, monkeypatch):
    monkeypatch.setenv("TREE_OR_NOT_MAX_FILE_MB", "1")
    data = make()
    assert len(data) < 100_000
    with pytest.raises(InputError, match="unpacks to more than the limit of 1 MB"):
        load_table(data)


def test_a_file_that_is_too_large(monkeypatch, tmp_path):
    monkeypatch.setenv("TREE_OR_NOT_MAX_FILE_MB", "1")
    data = b"1,2\n" * 300_000
    (tmp_path / "large.csv").write_bytes(data)
    for source in (data, io.BytesIO(data), tmp_path / "large.csv"):
        with pytest.raises(InputError, match="larger than the limit of 1 MB"):
            load_table(source)


WRITERS = {
    "csv": lambda frame: frame.to_csv(index=False).encode(),
    "spaces": lambda frame: frame.to_csv(index=False, sep=" ").encode(),
    "quoted": lambda frame: frame.to_csv(index=False, quoting=1).encode(),
    "xlsx": lambda frame: workbook(Data=[frame.columns.tolist(), *frame.to_numpy().tolist()]),
    "parquet": lambda frame: frame.to_parquet(),
}


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_limits_on_rows_and_columns_are_exact(write, monkeypatch):
    monkeypatch.setenv("TREE_OR_NOT_MAX_ROWS", "30")
    monkeypatch.setenv("TREE_OR_NOT_MAX_COLUMNS", "4")

    def load(*shape):
        return load_table(write(pd.DataFrame(np.ones(shape)).add_prefix("x")))

    assert load(30, 4).frame.shape == (30, 4)
    for shape, noun in [((31, 4), "30 rows"), ((300, 4), "30 rows"), ((9, 5), "4 columns"), ((9, 50), "4 columns")]:
        with pytest.raises(InputError, match=f"limit of {noun}"):
            load(*shape)
