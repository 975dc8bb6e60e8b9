import csv
import datetime as dt
import gzip
import io
import os
import re

import pandas as pd
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ndt_core.errors import InputError
from ndt_core.reading.reader import load_table, read_table, table_from_frame
from ndt_core.tables.profile import describe, distribution

seeded = settings(
    max_examples=int(os.environ.get("PROPERTY_EXAMPLES", "80")),
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)

NAMES = ["size", "a.b", "a[0]", "a:b", "![x](y)", "<b>", "größe", "net, total", 'the "best"', "x;y", "per cent"]
LABELS = ["red", "dark blue", "Köln", "a,b", "c;d", 'say "hi"', "it's", "two\nlines", "x|y", "None"]
CELLS = {
    "numeric": st.integers(-(10**8), 10**8).map(lambda cents: cents / 100),
    "categorical": st.sampled_from(LABELS),
    "date": st.dates(dt.date(1970, 1, 13), dt.date(2060, 1, 1)).map(lambda day: day.replace(day=13 + day.day % 15)),
}


@st.composite
def tables(draw):
    """Columns by name. The first is numeric and full, which is what tells a header from data."""
    names = draw(st.lists(st.sampled_from(NAMES), min_size=2, max_size=5, unique=True))
    rows = draw(st.integers(4, 12))
    columns = {names[0]: draw(st.lists(CELLS["numeric"], min_size=rows, max_size=rows))}
    for name in names[1:]:
        cells = CELLS[draw(st.sampled_from(sorted(CELLS)))]
        columns[name] = [draw(cells), *draw(st.lists(cells | st.none(), min_size=rows - 1, max_size=rows - 1))]
    return columns


@st.composite
def files(draw):
    columns = draw(tables())
    separator = draw(st.sampled_from(",;\t|"))
    marks = str.maketrans(",.", draw(st.sampled_from([",.", ".,"])))
    number = draw(st.sampled_from(["{:.2f}", "{:,.2f}", "{:.2f} €", " {:.2f} "]))
    day = draw(st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y"]))
    gap = draw(st.sampled_from(["", "?", "N/A", " "]))

    def spell(cell):
        if isinstance(cell, float):
            return number.format(cell).translate(marks)
        return cell.strftime(day) if isinstance(cell, dt.date) else cell or gap

    text = io.StringIO(newline="")
    line_end = draw(st.sampled_from(["\n", "\r\n"]))
    text.write(draw(st.sampled_from(["", "Monthly report\n\n", "# exported\n"])))
    quoting = draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
    trailing = [""] * draw(st.integers(0, 1))
    rows = [list(columns), *([spell(cell) for cell in row] for row in zip(*columns.values(), strict=True))]
    writer = csv.writer(text, delimiter=separator, lineterminator=line_end, quoting=quoting)
    writer.writerows(row + trailing for row in rows)
    data = text.getvalue().encode(encoding := draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"])))
    return columns, gzip.compress(data, mtime=0) if draw(st.booleans()) else data, encoding


def plain(value):
    return None if pd.isna(value) else value.date() if isinstance(value, pd.Timestamp) else value


@seeded
@given(files())
def test_a_table_in_any_dialect_reads_back_equal(case):
    columns, data, encoding = case
    frame = read_table(data)
    # One accent in a few rows fits several code pages, and the notice then says which was taken.
    if encoding == "cp1252" and re.search("not UTF-8 and is read as (?!Windows-1252)", str(frame.attrs["notices"])):
        frame = read_table(data, encoding=encoding)
    assert {name: [plain(value) for value in values] for name, values in frame.items()} == columns
    pd.testing.assert_frame_equal(table_from_frame(frame).frame, frame)


def assert_table_or_plain_error(data):
    try:
        table = load_table(data)
    except InputError as error:
        assert str(error).endswith((".", "?"))
        return
    assert [column.name for column in table.columns] == table.frame.columns.tolist()
    for column in table.columns:
        assert str(table.frame[column.name].dtype) in ("float64", "category", "datetime64[us]")
        assert sum(distribution(table, column.name)) <= len(table.frame) - column.missing
        assert describe(table, column.name)


@seeded
@given(st.sampled_from([b"", b"\xff\xfe", b"\x1f\x8b", b"PK\x03\x04", b"PAR1"]), st.binary(max_size=200))
def test_random_bytes_give_a_table_or_a_plain_error(start, rest):
    assert_table_or_plain_error(start + rest)


PIECES = [*",,,;\t|  \n\n\n\r\"'\\#.-%$(e0159aé\0", "NA", "1e999", "2024-01-31", "1/2/03", "1,234", "Total"]


@seeded
@given(st.lists(st.sampled_from(PIECES), min_size=10, max_size=120))
def test_random_text_gives_a_table_or_a_plain_error(pieces):
    assert_table_or_plain_error("".join(pieces).encode())


def packed():
    frame, file = pd.DataFrame({"x": [1.5, 2.5], "y": ["a", "b"]}), io.BytesIO()
    with pd.ExcelWriter(file, engine="xlsxwriter") as writer:
        writer.book.set_properties({"created": dt.datetime(2024, 1, 1)})  # the same bytes on every run
        frame.to_excel(writer, index=False)
    return [file.getvalue(), frame.to_parquet()]


@seeded
@given(st.sampled_from(packed()), st.floats(0, 1), st.binary(min_size=1, max_size=3))
def test_a_damaged_workbook_or_parquet_file_gives_a_table_or_a_plain_error(data, where, patch):
    at = int(where * len(data))
    assert_table_or_plain_error(data[:at] + patch + data[at + len(patch) :])
