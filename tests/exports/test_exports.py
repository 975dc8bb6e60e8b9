import io
import json
import sqlite3
from contextlib import closing
from functools import cache

import duckdb
import numpy as np
import pandas as pd
import psycopg
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ndt_core import InputError, load_model
from ndt_core.decision.refitter import Refitter
from ndt_core.exports.score_file import score_file
from ndt_core.exports.sql.raw import raw_sql
from ndt_core.migrations import MODEL_VERSION
from ndt_core.models.model_file import parse_model
from ndt_core.models.registry import FAMILIES
from ndt_core.models.words.phrases import phrase
from ndt_core.notices import texts_of
from ndt_core.reading.reader import table_from_frame
from ndt_core.study.plan import make_plan
from ndt_core.study.problem import make_problem
from ndt_core.study.settings import Settings
from tests import support

CASES = [(2, "standard"), (4, "standard"), (3, "paper")]


@cache
def fitted(classes, protocol):
    problem = make_problem(table := table_from_frame(support.messy(1500, classes)), Settings("y", protocol, depth=7))
    bench = Refitter(problem, make_plan(table, problem))
    shown = {
        "tree": bench.refit(FAMILIES["tree"], 0),
        "adtree": bench.refit(FAMILIES["adtree"], 24),
        "sparse": bench.refit(FAMILIES["sparse_adtree"], 14),
        "tuned": bench.refit(FAMILIES["tuned_tree"], 3),
        "logistic": bench.refit(FAMILIES["logistic"], 3),
        "card": bench.refit(FAMILIES["scorecard"], 9),
        "boosting": bench.refit(FAMILIES["boosting"], 0, epochs=10),
    }
    return bench, {name: each.model for name, each in shown.items()} | {"ndt": bench.smoothed((2, 2), 3)}


def new_rows():
    frame = support.messy(900, seed=1).drop(columns="y")
    frame.loc[::7, "kind; select"] = "never 'seen'"
    frame.loc[1::50, "kind; select"] = " o'neil "
    frame.loc[::11, "o'count"] = np.nan
    frame.loc[::13, "member"] = None
    frame.loc[5] = None
    return frame


@cache
def few_rows():
    return support.messy(5)


def fill_and_ask(connection, mark, queries):
    frame = new_rows()
    names = ['"' + name.replace('"', '""') + '"' for name in frame.columns]
    kinds = ["DOUBLE PRECISION", "INTEGER", "TEXT", "TIMESTAMP", "TEXT"]
    connection.execute(f"CREATE TABLE data (n INTEGER, {', '.join(map(' '.join, zip(names, kinds, strict=True)))})")
    cells = frame.assign(when=frame["when"].astype("str")).astype(object).where(frame.notna(), None)
    values = [cell for row in cells.itertuples() for cell in row]
    one_row = f"({', '.join([mark] * 6)})"
    connection.execute(f"INSERT INTO data VALUES {', '.join([one_row] * len(cells))}", values)
    return [
        [row[-1] for row in sorted(connection.execute(query).fetchall(), key=lambda row: row[0])] for query in queries
    ]


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("database", ["sqlite", "duckdb", "postgres"])
def test_the_sql_gives_the_models_own_predictions(database, case, request):
    models = [model for name, model in fitted(*case)[1].items() if name != "ndt"]
    if database == "postgres":
        connection = psycopg.connect(request.getfixturevalue("postgres_url").replace("+psycopg", ""))
    else:
        connection = {"sqlite": sqlite3, "duckdb": duckdb}[database].connect(":memory:")
    with closing(connection):
        answers = fill_and_ask(connection, "%s" if database == "postgres" else "?", map(raw_sql, models))
    for model, answer in zip(models, answers, strict=True):
        assert answer == model.predict(new_rows()).tolist()
        assert len(set(answer)) == case[0]


@pytest.mark.parametrize("case", CASES[:2])
def test_the_sql_gives_null_for_a_cell_that_sqlite_would_misread(case):
    model, frame = fitted(*case)[1]["adtree"], support.messy(4).dropna().iloc[[0, 0, 0]].astype(str)
    frame.iloc[1, 0], frame.iloc[2, 3] = "112,2", "02.07.2016"
    with closing(sqlite3.connect(":memory:")) as connection:
        frame.to_sql("data", connection, index=False)
        found = [row[-1] for row in connection.execute(raw_sql(model))]
    assert found == [model.predict(frame[:1])[0], None, None]


def test_those_models_use_every_kind_of_feature():
    roles = {
        feature.role
        for case in CASES
        for name, model in fitted(*case)[1].items()
        if name != "ndt"
        for feature in model.form.features
    }
    assert roles >= {"value", "gap", "set", "code", "date", "month", "weekday", "hour"}


@pytest.mark.parametrize("case", CASES)
def test_reloaded_json_scores_frames_and_files_as_the_model_does(case, tmp_path):
    bench, models = fitted(*case)
    file = new_rows().iloc[:, ::-1].assign(note="extra").to_csv(index=False, sep=";").encode()
    for model in models.values():
        (tmp_path / "model.json").write_text(model.to_json(), encoding="utf-8")
        loaded, rows = load_model(tmp_path / "model.json"), bench.fold.split.test
        own = model.decision_rule.predict(model.form.scores(bench.fold.test.columns))
        assert (loaded.predict(support.messy(1500, case[0]).iloc[bench.problem.rows[rows]]) == own).all()
        np.testing.assert_array_equal(loaded.predict_proba(new_rows()), model.predict_proba(new_rows()))
        assert score_file(loaded, file).added["prediction"].tolist() == model.predict(new_rows()).tolist()


def test_one_row_scores_as_it_does_among_others():
    model, frame = fitted(2, "standard")[1]["sparse"], new_rows()
    for row in range(12):
        np.testing.assert_allclose(model.predict_proba(frame[row : row + 1])[0], model.predict_proba(frame[:12])[row])


def test_scoring_names_missing_columns_and_counts_surprises():
    model, frame = fitted(2, "standard")[1]["sparse"], new_rows().assign(prediction="mine")
    with pytest.raises(InputError, match="o'count"):
        score_file(model, frame.drop(columns="o'count").to_csv(index=False).encode())
    scored = score_file(model, frame.to_csv(index=False).encode())
    assert set(pd.read_csv(io.BytesIO(scored.as_comma_csv().data))["prediction_1"]) == {"mine"}
    notices = texts_of((*scored.warnings, *scored.notices))
    gaps = frame["o'count"].isna().sum()
    assert f'count" has a gap in {gaps} rows' in " ".join(notices)
    assert "never 'seen'" in " ".join(notices)


def test_a_newer_or_foreign_file_is_refused():
    content = json.loads(fitted(2, "standard")[1]["tree"].to_json())
    for data, words in (
        (json.dumps(content | {"version": MODEL_VERSION + 1}), "Upgrade"),
        (json.dumps(content | {"model": content["model"] | {"extra": 1}}), "does not know"),
        (json.dumps(content)[:300], "damaged"),
        ("a,b\n1,2", "not a Tree or Not model"),
        ("[]", "not a Tree or Not model"),
    ):
        with pytest.raises(InputError, match=words):
            parse_model(data.encode())


@settings(max_examples=300)
@given(
    st.sampled_from(["tree", "sparse", "ndt", "card", "boosting"]),
    st.randoms(),
    st.sampled_from([None, -1, 10**6, "x", [], {}, [[1]], float("nan")]),
)
def test_a_damaged_file_is_refused_or_still_scores(name, random, junk):
    content = json.loads(fitted(2, "standard")[1][name].to_json())
    holder, key = content, "model"
    while isinstance(holder[key], dict | list) and holder[key] and random.random() < 0.9:
        holder = holder[key]
        key = random.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
    holder[key] = junk
    try:
        model = parse_model(json.dumps(content).encode())
        assert len(model.predict(few_rows(), strict=False)) == model.evaluate(few_rows())["rows"] == 5
    except InputError as error:
        assert any(words in str(error) for words in ("damaged", "lacks", "does not know"))


def test_conditions_read_in_the_analysts_words():
    texts = {
        phrase(condition, model.encoder, answer)
        for case in CASES
        for model in (fitted(*case)[1]["tree"], fitted(*case)[1]["adtree"])
        for condition in model.form.conditions
        for answer in (True, False)
    }
    assert {
        "member is Yes",
        "member is No",
        "when falls in July to December",
        "when falls on Friday to Sunday",
    } <= {text.removesuffix(" (or missing)") for text in texts}
    assert any(text.startswith('the "amount"') and "missing" in text for text in texts)
    assert not pd.Series(sorted(texts)).str.contains(r"^(?:member|kind; select|when) [>≤]").any()
