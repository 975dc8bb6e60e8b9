"""How the SQL reads cells, and what it does where it cannot be sure."""

import sqlite3
from contextlib import closing
from dataclasses import replace

import duckdb
import numpy as np
import pandas as pd
import pytest

from ndt_core import InputError, load_model
from ndt_core.exports.sql import steps
from ndt_core.exports.sql.raw import raw_sql
from ndt_core.models.condition import Condition
from ndt_core.models.evaluation.target import TargetReading
from ndt_core.models.evaluation.training_summary import TrainingSummary
from ndt_core.models.forms.linear import LinearModel
from ndt_core.models.forms.rules import Rules
from ndt_core.models.model import Model
from ndt_core.models.rule_tree import RuleTree, TreeDecision
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tables.encoding.features import DATE_ROLES, Feature, Input
from ndt_core.tables.encoding.spectra import Spectra
from ndt_core.tables.read_options import ReadOptions
from ndt_core.tasks.class_rule import ClassRule
from ndt_core.tasks.number_rule import NumberRule
from tests import support
from tests.exports import made_up

GAP, UNSEEN = -77.0, -88.0


@pytest.fixture(params=made_up.DATABASES)
def connection(request):
    with made_up.connected(request.param, request) as opened:
        yield opened


def echo(kind, role="value", levels=(), **format):
    """A model that predicts the number which it reads from the column x."""
    form = LinearModel((Feature("x", role, GAP, other=UNSEEN),), np.zeros(1), np.ones((1, 1)), np.zeros(1))
    return Model("y", Encoder((Input("x", kind, levels, format=ColumnFormat(**format)),)), form, NumberRule())


def read(connection, model, cells, kind="TEXT"):
    made_up.fill(connection, {"x": cells}, {"x": kind})
    return made_up.ask(connection, raw_sql(model))["prediction"]


def junk(pieces, count=400):
    random = np.random.default_rng(0)
    return ["".join(random.choice(pieces, random.integers(1, 5))) for _ in range(count)]


NUMBER_PIECES = ["1", "23", "456", "0", ".", ",", "-", "+", "e1", "E", " ", "kg", "$", "%", "<0.4", "x", "\t"]
TIME_PIECES = ["1", "12", "25", ":30", ":05", ":75", ":", ".5", " pm", "am", "-", " "]
LEVELS = ("a", "A", "Évry", "New York", "1", "2.5", "007", "Yes", "NA", "9:30", "Straße")
LEVEL_PIECES = [
    *LEVELS,
    "na",
    "ÉVRY",
    "éVRY",
    "NEW",
    "york",
    " ",
    "\u00a0",
    "\t",
    ".",
    "0",
    "50",
    ",",
    "ｙes",
    "true",
    "x",
    "STRASSE",
]
JUNK = [
    (echo("numeric", decimal=".", gap_codes=("23",)), NUMBER_PIECES, ["1.5"]),
    (echo("numeric", decimal=",", unit="kg"), NUMBER_PIECES, ["1,5 kg"]),
    (echo("numeric", decimal=".", unit="$"), NUMBER_PIECES, ["$1.5"]),
    (echo("numeric", display="duration"), TIME_PIECES, ["1:05"]),
    (echo("numeric", display="time_of_day", hours_first=True), TIME_PIECES, ["1:05"]),
    (
        echo("date", "hour"),
        [
            "2024-02-29",
            "2023-02-29",
            "2024-03-01 09:15",
            "1999-12-31T23:59:59",
            " 23:30",
            "T07:05",
            ":10",
            "Z",
            "+05:30",
            "-08",
            " pm",
            "x",
        ],
        ["2024-01-01"],
    ),
    (echo("categorical", "code", LEVELS, gap_codes=("x",)), LEVEL_PIECES, ["a"]),
]


@pytest.mark.parametrize(("model", "pieces", "usual"), JUNK)
def test_any_cell_gives_pythons_number_or_null(connection, model, pieces, usual):
    cells = usual * 400 + junk(pieces)  # the usual cells keep Python to the model's own conventions
    found = np.array(read(connection, model, cells[399:]), float)
    expected, sure = model.predict(pd.DataFrame({"x": cells}), strict=False)[399:], ~np.isnan(found)
    assert [cell for cell, wrong in zip(cells[399:], sure & (abs(found - expected) > 1e-9), strict=True) if wrong] == []
    assert sure[0]
    assert len(set(found[sure])) > 2


@pytest.mark.parametrize("role", DATE_ROLES)
def test_the_parts_of_a_date_are_those_of_pandas(connection, role):
    moments = pd.DatetimeIndex(
        [*pd.date_range("1896", "2104", periods=200).floor("min"), "1900-02-28", "2000-02-29", "2100-03-01"]
    )
    days = (moments.normalize() - pd.Timestamp("1970")).days
    parts = {"date": days, "month": moments.month, "weekday": moments.day_of_week + 1, "hour": moments.hour}
    assert read(connection, echo("date", role), moments.astype("str").tolist(), "TIMESTAMP") == parts[role].tolist()


@pytest.mark.parametrize("zone", ["America/New_York", "Asia/Kolkata"])
@pytest.mark.parametrize("database", ["duckdb", "postgres"])
def test_hours_are_in_utc_whatever_the_connections_zone(database, zone, request):
    with made_up.connected(database, request) as connection:
        connection.execute(f"SET TimeZone = '{zone}'")
        cells = ["2024-01-31 02:10:00+00", "2024-07-01 23:45:00+00", None]
        assert read(connection, echo("date", "hour"), cells, "TIMESTAMPTZ") == [2, 23, GAP]


@pytest.mark.parametrize("day_first", [True, False])
def test_dates_follow_the_day_order_of_training(connection, day_first):
    cells = ["03/04/2024", "3.4.2024", "3-04-2024 10:00", "03/4/2024", "2024-09-01", "3/4/24", "13/13/2024"]
    expected = [4 if day_first else 3] * 4 + [9, None, None]
    assert read(connection, echo("date", "month", day_first=day_first), cells) == expected


def test_true_numbers_keep_every_digit_whatever_the_decimal_mark_was(connection):
    values = [1.234, -12.345, 0.1 + 0.2, 1e-7, 3e20]
    assert read(connection, echo("numeric", decimal=","), values, "DOUBLE PRECISION") == values
    assert read(connection, echo("numeric", decimal=","), ["1.234", "1,234", "1.234.567"]) == [None, 1.234, 1234567]


def test_duckdbs_guesses_of_booleans_and_times_give_the_same_class_or_null(tmp_path):
    def through_duckdb(model, cells, guess):
        (tmp_path / "x.csv").write_text("n,x\n" + "".join(f"1,{cell}\n" for cell in cells))
        with closing(duckdb.connect()) as connection:
            connection.execute("CREATE TABLE data AS FROM read_csv(?)", [str(tmp_path / "x.csv")])
            assert connection.execute("SELECT typeof(x) FROM data").fetchone() == (guess,)
            return made_up.ask(connection, raw_sql(model))["prediction"]

    assert through_duckdb(echo("categorical", "code", ("Yes",)), ["Yes", ""], "BOOLEAN") == [0, GAP]
    assert through_duckdb(echo("categorical", "code", ("Maybe", "No", "Yes")), ["Yes", "No"], "BOOLEAN") == [2, 1]
    assert through_duckdb(echo("categorical", "code", ("T", "t")), ["T", "t"], "BOOLEAN") == [None, None]
    assert through_duckdb(echo("categorical", "code", ("09:15", "12:30")), ["12:30", "09:15"], "TIME") == [1, 0]
    assert through_duckdb(echo("numeric", display="time_of_day", hours_first=True), ["12:30"], "TIME") == [45_000]
    assert through_duckdb(echo("numeric", display="duration"), ["12:30", "01:02:33"], "TIME") == [None, 3753]


def test_names_that_differ_only_in_case_are_never_taken_for_each_other(connection):
    model = replace(echo("numeric"), training=TrainingSummary(TargetReading(), "r2", (), case_twins=("x",)))
    connection.execute('CREATE TABLE data AS SELECT * FROM (SELECT 1 AS "X", 2 AS "x") AS both_names')
    minds_case = not isinstance(connection, sqlite3.Connection | duckdb.DuckDBPyConnection)
    assert made_up.ask(connection, raw_sql(model))["prediction"] == [2 if minds_case else None]
    with pytest.raises(InputError, match='needs "x"'):
        model.predict(pd.DataFrame({"X": [1]}))


@pytest.mark.parametrize("method", ["snv", "derivative"])
def test_spectra_are_corrected_as_in_python(connection, method, monkeypatch):
    monkeypatch.setattr(steps, "_MANY_INPUTS", 5 if method == "snv" else 300)
    random, names = np.random.default_rng(0), tuple(str(1100 + 2 * place) for place in range(12))
    cells = random.normal(size=(30, 12)).round(4).astype(str)
    cells[0], cells[1, 5] = "0.1", ""
    columns, spectra = dict(zip(names, cells.T.tolist(), strict=True)), Spectra(method, names, tuple(map(float, names)))
    encoder, rows = made_up.encoded(made_up.file_of(columns), ReadOptions(header=True), (spectra,))
    model = made_up.random_model(random, encoder, rows, "linear", 0)
    made_up.fill(connection, columns)
    np.testing.assert_allclose(
        made_up.ask(connection, raw_sql(model))["prediction"], model.predict(pd.DataFrame(columns))
    )


def two_classes(event, cutoff):
    model = echo("numeric")
    form = replace(model.form, coefficients=np.array([[0.0], [1.0]]), intercepts=np.zeros(2))
    return replace(model, form=form, decision_rule=ClassRule(("a", "b"), (0.6, 3.0), event, cutoff))


@pytest.mark.parametrize("event", [0, 1])
def test_a_row_at_the_cut_off_reaches_it_and_huge_scores_do_not_overflow(connection, event):
    frame = pd.DataFrame({"x": [0.7, 0.7001, 0.6999, 1e6, -1e6]})
    for cutoff in (two_classes(event, None).predict_proba(frame)[0, event], 0.0, 1.0):
        model = two_classes(event, float(cutoff))
        assert read(connection, model, frame["x"].tolist()) == model.predict(frame).tolist()
    chances = made_up.ask(connection, raw_sql(model))["event_probability"]
    np.testing.assert_allclose(chances, model.predict_proba(frame)[:, event], atol=1e-12)


def small_tree(event=None):
    """x > 1 decides, and the second question changes the probability alone."""
    decisions = tuple(
        TreeDecision(parent, Condition((Feature("x", "value"),), (1.0,), at)) for parent, at in ((0, 1), (2, 55))
    )
    values = np.array([[0, 0], [1, 0], [0, 0], [0, 1], [0, 2.0]])
    rule = ClassRule(("a", "b"), (1, 1), event, None if event is None else 0.8)
    return replace(echo("numeric"), form=Rules((RuleTree(decisions, values),)), decision_rule=rule)


def test_branches_with_one_answer_are_collapsed_and_only_probabilities_need_exp():
    assert ("> 55" in raw_sql(small_tree()), "> 55" in raw_sql(small_tree(), explain=True)) == (False, True)
    assert "EXP" not in raw_sql(small_tree(event=1), explain=True) + raw_sql(two_classes(None, None))


def test_duckdb_keeps_the_order_of_a_large_table():
    with closing(duckdb.connect()) as connection:
        connection.execute("CREATE TABLE data AS SELECT range AS n, range % 7 AS x FROM range(250000)")
        assert (np.diff(connection.execute(raw_sql(small_tree())).fetchnumpy()["n"]) == 1).all()


@pytest.mark.parametrize("name", ["tree", "sparse_adtree", "logistic"])
def test_a_released_model_predicts_in_sql_as_it_did(connection, name):
    stored = support.ROOT / "tests" / "stored" / "v1"
    frame = pd.read_csv(support.ROOT / "sample_data" / "penguins.csv", dtype=str, keep_default_na=False)
    made_up.fill(connection, frame.to_dict("list"))
    found = made_up.ask(connection, raw_sql(load_model(stored / f"{name}.json")))
    assert found["prediction"] == pd.read_csv(stored / "predictions.csv")[name].tolist()
    assert name != "tree" or list(found) == [*frame.columns, "prediction"]


def test_a_network_has_no_sql():
    with pytest.raises(InputError, match="network"):
        raw_sql(load_model(support.ROOT / "tests" / "stored" / "v1" / "ndt.json"))
