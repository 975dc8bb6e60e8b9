"""Both queries equal `predict` or fail loudly, whatever the columns are called and however a level is spelt."""

import re
import sqlite3
from dataclasses import replace

import duckdb
import numpy as np
import pandas as pd
import psycopg
import pytest

from ndt_core.exports.sql.raw import raw_sql
from ndt_core.exports.sql.typed import typed_sql
from ndt_core.models.evaluation.target import TargetReading
from ndt_core.models.evaluation.training_summary import TrainingSummary
from ndt_core.models.forms.rules import Rules
from ndt_core.models.rule_tree import RuleTree
from ndt_core.tables.read_options import ReadOptions
from ndt_core.tasks.class_rule import ClassRule
from tests import warts
from tests.exports import made_up

DATABASE_ERRORS = (sqlite3.Error, duckdb.Error, psycopg.Error)
FORMS = ["card", "linear", "tree", "adtree", "boosting"]
ROWS = 80


@pytest.fixture(params=made_up.DATABASES)
def connection(request):
    with made_up.connected(request.param, request) as opened:
        if request.param == "postgres":
            opened.autocommit = True  # so that it goes on after an error
        yield opened


def numbers_named(names, seed=0):
    random = np.random.default_rng(seed)
    return {name: random.normal(size=ROWS).round(2).astype(str).tolist() for name in names}


def model_of(columns, form, classes=2, seed=0):
    encoder, rows = made_up.encoded(made_up.file_of(columns), ReadOptions(header=True))
    return made_up.random_model(np.random.default_rng(seed), encoder, rows, form, classes, *[0, 0.4] * bool(classes))


def queries(model):
    return [raw_sql(model), raw_sql(model, explain=True), typed_sql(model)]


def fill_numbers(connection, columns):
    made_up.fill(connection, columns, dict.fromkeys(columns, "DOUBLE PRECISION"))


@pytest.mark.parametrize("form", FORMS)
def test_the_tables_names_may_be_those_of_the_query(connection, form):
    names = [*warts.AWKWARD_NAMES, "adtree_sum_1", "model_points_1", "push_1", "Log odds", "Side", "probability"]
    for seed, classes in enumerate((0, 2, 3)):
        columns = numbers_named(names, seed)
        model = model_of(dict(list(columns.items())[seed::3]), form, classes, seed)  # The others are only in the table.
        expected = model.predict(pd.DataFrame(columns)).tolist()
        fill_numbers(connection, columns)
        for query in queries(model):
            assert made_up.ask(connection, query)["prediction"] == (expected if classes else pytest.approx(expected))


@pytest.mark.parametrize("form", FORMS)
def test_a_renamed_column_or_an_earlier_result_fails_loudly(connection, form):
    columns = numbers_named(["a", "b"])
    model = model_of(columns, form)
    for query in queries(model):
        fill_numbers(connection, {"A1": columns["a"], "B1": columns["b"]})
        with pytest.raises(DATABASE_ERRORS):
            made_up.ask(connection, query)

        fill_numbers(connection, columns)
        working = [name for name in made_up.ask(connection, query) if re.match(r"w\d|model_|adtree_sum_", name)]
        fill_numbers(connection, columns | numbers_named(working, 1))
        with pytest.raises(DATABASE_ERRORS, match=r"(?i)ambiguous"):
            made_up.ask(connection, query)


def test_a_repeated_name_is_never_read_from_its_first_column(connection):
    first, second = numbers_named("ab").values()
    text = "size,size\n" + "".join(f"{a},{b}\n" for a, b in zip(first, second, strict=True))
    encoder, rows = made_up.encoded(text.encode(), ReadOptions())
    model = made_up.random_model(np.random.default_rng(0), encoder, rows, "linear", 0)
    columns = {"size": first, "size_2": second}
    fill_numbers(connection, columns)
    for query in queries(model):
        assert made_up.ask(connection, query)["prediction"] == pytest.approx(model.predict(pd.DataFrame(columns)))


def test_the_typed_query_does_not_take_one_letter_case_for_another(connection):
    model = model_of(numbers_named(["x"]), "card")
    model = replace(model, training=TrainingSummary(TargetReading(), "r2", (), case_twins=("x",)))
    connection.execute('CREATE TABLE data AS SELECT * FROM (SELECT -9 AS "X", 9 AS "x") AS both_names')
    found = made_up.ask(connection, typed_sql(model))
    if isinstance(connection, psycopg.Connection):
        assert found["prediction"] == model.predict(pd.DataFrame({"x": [9]})).tolist()
    else:
        assert (found["prediction"], found["action"]) == ([None], [None])


@pytest.mark.parametrize("form", FORMS)
def test_every_spelling_that_training_merged_gives_its_level(connection, form):
    spellings = {
        "tier": ["Gold", "gold", "GOLD", " Gold\t", "Gold.", "Silver", "silver\u00a0", "Old  Gold", "old gold", "?"],
        "город": ["Москва", "МОСКВА", "москва", "Нижний Новгород", "Нижний новгород", "Évry", "ÉVRY", "évry", "n/a"],
        "plan": ["1", "1.0", "2", "2.0", "x", "X", ""],
    }
    random = np.random.default_rng(0)
    columns = {name: random.choice(choices, 200).tolist() for name, choices in spellings.items()}
    model = model_of(columns, form)
    expected = model.predict(pd.DataFrame(columns)).tolist()
    made_up.fill(connection, columns)
    assert len(set(expected)) == 2
    for query in queries(model):
        assert made_up.ask(connection, query)["prediction"] == expected


@pytest.mark.parametrize(("sums", "expected"), [((0.3, 0.1 + 0.2, 0), None), ((0, 0.3, 0.3), "b"), ((0, 0, 1e-9), "c")])
def test_an_adtrees_classes_that_tie_but_for_rounding_get_no_prediction(connection, sums, expected):
    columns = numbers_named(["x"])
    trees = tuple(RuleTree((), np.array([[value]], float)) for value in sums)
    model = replace(
        model_of(columns, "card"), form=Rules(trees, "half_log_odds"), decision_rule=ClassRule(tuple("abc"), (1,) * 3)
    )
    fill_numbers(connection, columns)
    assert expected is None or set(model.predict(pd.DataFrame(columns))) == {expected}
    for query in queries(model):
        assert set(made_up.ask(connection, query)["prediction"]) == {expected}


@pytest.mark.parametrize("form", FORMS)
def test_an_infinite_number_is_what_predict_takes_it_for(connection, form):
    columns = numbers_named(["a", "b"])
    model = model_of(columns, form)
    infinite = "9e999" if isinstance(connection, sqlite3.Connection) else "Infinity"
    fill_numbers(connection, columns | {"a": [infinite, f"-{infinite}"] * (ROWS // 2)})
    expected = model.predict(pd.DataFrame(columns | {"a": [np.inf, -np.inf] * (ROWS // 2)})).tolist()
    assert made_up.ask(connection, typed_sql(model))["prediction"] == expected
