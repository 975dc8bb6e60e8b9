"""What the tests of the repairs of cells share: the repairs of a table, and every route by which a model scores."""

import io
import sqlite3
from contextlib import closing

import pandas as pd

from ndt_core import analyze, read_table
from ndt_core.exports.score_file import score_file
from ndt_core.exports.sql.raw import raw_sql
from ndt_core.exports.sql.typed import typed_sql
from ndt_core.preparation.audit.cells import CELL_DETECTORS
from ndt_core.preparation.audit.subjects import AuditedTable
from ndt_core.preparation.preparation import Preparation
from ndt_core.reading.reader import load_table
from ndt_core.tables.storage import parse_table, table_bytes
from tests.exports import made_up


def csv_of(frame):
    return frame.to_csv(index=False).encode()


def mend(frame, target=None, use=()):
    """Return the repairs of a frame's file and the mended table, which is made from the stored one."""
    table = load_table(csv_of(frame))
    preparation = Preparation()
    for detect in CELL_DETECTORS:
        subject = AuditedTable(preparation.prepare_table(table).table, target, preparation, frozenset(use))
        preparation = preparation.with_repairs(detect(subject))
    stored = parse_table(table_bytes(table))
    mended = preparation.prepare_table(stored).table
    assert table_bytes(stored) == table_bytes(table), "a step has changed the table that it was given"
    return preparation.repairs, mended


def analysed(frame, target="y", **settings):
    return analyze(read_table(csv_of(frame)), target, repeats=2, depth=3, **settings)


def predicted_in_file(model, frame):
    return score_file(model, csv_of(frame)).added["prediction"].tolist()


def texts_of_cells(frame):
    """Return each column as the texts that its file holds, with None for an empty cell."""
    texts = pd.read_csv(io.BytesIO(csv_of(frame)), dtype=str, keep_default_na=False, skip_blank_lines=False)
    return {name: [cell or None for cell in cells] for name, cells in texts.items()}


def predicted_by_raw_query(connection, model, frame):
    made_up.fill(connection, texts_of_cells(frame))
    return made_up.ask(connection, raw_sql(model))["prediction"]


def predicted_by_typed_query(warehouse, model, frame):
    types = dict.fromkeys(frame.select_dtypes("number"), "DOUBLE PRECISION")
    types |= dict.fromkeys(frame.select_dtypes("datetime"), "DATE")
    warehouse.fill(texts_of_cells(frame), types)
    return warehouse.score(model)["prediction"]


def predicted_by_typed_query_in_sqlite(model, frame):
    with closing(sqlite3.connect(":memory:")) as connection:
        frame.to_sql("data", connection, index=False)
        return made_up.ask(connection, typed_sql(model))["prediction"]
