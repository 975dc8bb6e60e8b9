import pandas as pd

from ndt_core.reading.reader import load_table, table_from_frame
from ndt_core.tables.storage import fingerprint, parse_table, table_bytes
from tests import support


def test_a_stored_table_comes_back_equal():
    table = table_from_frame(support.messy().assign(nothing=None, same="x"))
    back = parse_table(table_bytes(table))
    assert back.columns == table.columns
    assert fingerprint(back) == fingerprint(table)
    pd.testing.assert_frame_equal(back.frame, table.frame, check_categorical=False)


def test_the_fingerprint_follows_the_cells_and_not_the_dialect():
    frame = support.plane()
    comma, semicolon = (load_table(frame.to_csv(index=False, sep=s, decimal=d).encode()) for s, d in (",.", ";,"))
    assert fingerprint(comma) == fingerprint(semicolon)
    for column, value in (("a", 9.0), ("y", "other")):
        changed = frame.copy()
        changed.loc[7, column] = value
        assert fingerprint(table_from_frame(changed)) != fingerprint(comma)
