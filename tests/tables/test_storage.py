import io
import json

import pandas as pd
import pyarrow.parquet as pq
import pytest

from ndt_core.migrations import TABLE_VERSION
from ndt_core.reading.reader import load_table, table_from_frame
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.read_options import ReadOptions
from ndt_core.tables.storage import fingerprint, parse_table, table_bytes
from tests import support


def test_a_stored_table_comes_back_equal():
    table = table_from_frame(support.messy().assign(nothing=None, same="x"))
    back = parse_table(table_bytes(table))
    assert back.columns == table.columns
    assert fingerprint(back) == fingerprint(table)
    pd.testing.assert_frame_equal(back.frame, table.frame, check_categorical=False)


def test_the_fingerprint_follows_the_cells_and_formats_and_not_the_separator():
    frame = support.plane()
    comma, semicolon, german = (
        load_table(frame.to_csv(index=False, sep=sep, decimal=mark).encode()) for sep, mark in (",.", ";.", ";,")
    )
    assert fingerprint(comma) == fingerprint(semicolon) != fingerprint(german)
    assert fingerprint(load_table(frame.to_csv(index=False).encode(), ReadOptions(missing=("-9",)))) != fingerprint(
        comma
    )
    for column, value in (("a", 9.0), ("y", "other")):
        changed = frame.copy()
        changed.loc[7, column] = value
        assert fingerprint(load_table(changed.to_csv(index=False).encode())) != fingerprint(comma)


SIZES = "size;price\nm;1,5 €\nl;-9\ns;2,5 €\n".encode()


def test_formats_and_the_order_of_levels_are_stored():
    table = load_table(SIZES, ReadOptions(missing_in={"price": ("-9",)}))
    back = parse_table(table_bytes(table))
    assert back.columns[1].format == ColumnFormat(gap_codes=("-9",), decimal=",", unit="€")
    assert back.frame["size"].tolist() == ["m", "l", "s"]
    assert back.frame["size"].sort_values().tolist() == ["s", "m", "l"]
    assert back.frame["size"].cat.ordered
    assert fingerprint(load_table(SIZES)) != fingerprint(load_table(SIZES, ReadOptions(order={"size": tuple("lms")})))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda content: content.update(version=TABLE_VERSION + 1), "Upgrade"),
        (lambda content: content.update(weights=1), "weights"),
        (lambda content: content["columns"][0]["format"].update(scale=1000), "scale"),
    ],
)
def test_an_unknown_version_or_field_is_refused(change, message):
    stored, out = pq.read_table(io.BytesIO(table_bytes(load_table(SIZES)))), io.BytesIO()
    change(content := json.loads(stored.schema.metadata[b"table"]))
    pq.write_table(stored.replace_schema_metadata({"table": json.dumps(content)}), out)
    with pytest.raises(ValueError, match=message):
        parse_table(out.getvalue())
