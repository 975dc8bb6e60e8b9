"""Follow a row reads a row of the table, or a typed one, with the run's repairs."""

import re

import numpy as np
import pandas as pd

from ndt_core.reading.reader import load_table
from ndt_core.tables.storage import table_bytes
from tests.preparation.mended import analysed, csv_of
from tests.preparation.test_filled_down import only_where_it_changes, sales, truth_of
from tests.preparation.test_gap_codes import bureau
from tests.ui.driver import visit


def follow(app_store, frame, **settings):
    result = analysed(frame, **settings)
    run = app_store.import_run(result, table_bytes(load_table(csv_of(frame))), "Run", "ann")
    return visit("predict", "ann", run=run.link, model="scorecard")


def prediction(app):
    assert not app.exception
    assert not app.error
    return next(match[0] for header in app.subheader if (match := re.search("good|bad", header.value)))


def box(app, label):
    return next(widget for widget in app.number_input if widget.label == label)


def test_a_gap_code_keeps_its_answer_in_the_table_and_when_typed(app_store):
    frame, _ = bureau(0)
    app = follow(app_store, frame, questions=6)
    has_real_date = frame["opened"].between(pd.Timestamp("2000"), pd.Timestamp("2030"))
    for code, expected in {96: "bad", 98: "good"}.items():
        row = int(np.argmax((frame["late"] == code) & has_real_date))
        assert prediction(box(app, "Row number").set_value(row + 1).run()) == expected

    app.radio(key="row source").set_value("Typed in").run()
    app.datetime_input[0].set_value(pd.Timestamp("2021").to_pydatetime())
    for typed, expected in {96: "bad", 98: "good", 3: "bad", 0: "good"}.items():
        assert prediction(box(app, "late").set_value(typed).run()) == expected


def test_a_row_within_a_block_has_the_value_of_its_first(app_store):
    whole = sales(0)
    app = follow(app_store, only_where_it_changes(whole, ["town"]))
    truth = truth_of(whole)
    for label in ("good", "bad"):
        row = truth.index(label) + 3
        assert prediction(box(app, "Row number").set_value(row + 1).run()) == label
