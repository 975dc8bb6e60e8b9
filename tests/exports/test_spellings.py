"""A model knows one value in its many spellings, and never scores in silence what it does not know."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from ndt_core import analyze, load_model, read_table
from ndt_core.exports.score_file import score_file
from ndt_core.exports.sql.raw import raw_sql
from ndt_core.exports.sql.typed import typed_sql
from ndt_core.preparation.preparation import Preparation
from ndt_core.reading.reader import table_from_frame
from ndt_core.study.problem import make_problem
from ndt_core.study.settings import Settings
from tests import support
from tests.exports import made_up
from tests.exports.test_sql import GAP, connection, echo, read  # noqa: F401
from tests.reading.test_meanings import ticks

QUICK = {"depth": 2, "repeats": 2, "sweep_only": True}


def predicted(model, cells):
    return model.predict(pd.DataFrame({"x": cells})).tolist()


@pytest.mark.parametrize(
    ("model", "cells", "values"),
    [
        (echo("numeric", decimal="."), ["TRUE", "false", "1"], [1, 0, 1]),
        (echo("categorical", "code", ("00501", "06520", "10001")), ["501", "6520.0", "10001"], [0, 1, 2]),
        (echo("categorical", "code", ("501", "6520")), ["00501", "6520"], [0, 1]),
        (echo("categorical", "code", ("False", "True")), ["WAHR", "FALSCH"], [1, 0]),
        (echo("categorical", "code", ("Basic", "Gold"), codes=(("1", "Basic"), ("3", "Gold"))), ["3.0", "1"], [1, 0]),
        (echo("categorical", "code", ("Bursa", "İstanbul", "ΟΔΟΣ")), ["İstanbul", "ΟΔΟΣ", "ISTANBUL"], [1, 2, 1]),
        (echo("numeric", decimal=".", unit="$"), [" $ -  ", "$1,200.50"], [0, 1200.5]),
        (echo("numeric", decimal=","), ["55,-", "1,5"], [55, 1.5]),
        (echo("numeric", decimal=".", notation="debit"), ["1,027.5 DR", "3 CR"], [-1027.5, 3]),
        (echo("numeric", decimal=".", notation="labelled"), ["10 - Extremely likely", "3"], [10, 3]),
    ],
)
def test_python_and_sql_know_the_spelling(connection, model, cells, values):  # noqa: F811
    assert predicted(model, cells) == [predicted(model, [each])[0] for each in cells] == values
    assert read(connection, model, cells) == values


def test_a_column_of_yes_and_no_is_a_flag_and_a_year_keeps_the_century_of_training():
    assert predicted(echo("numeric"), ["Y", "N", "Y"]) == [1, 0, 1]
    births = pd.DataFrame({"x": pd.date_range("1935", "2004", periods=60).floor("D"), "y": [0] * 30 + [1] * 30})
    model = analyze(births, "y", as_is=True, **QUICK).model()
    assert predicted(model, ["14/06/36", "14/06/05"]) == ["0", "1"]


def test_typed_columns_and_wild_cells_do_not_fail_the_query(connection):  # noqa: F811
    model = echo("numeric", gap_codes=("-99.9",))
    assert read(connection, model, ["true", "false", None], "BOOLEAN") == [1, 0, GAP]
    assert read(connection, model, [-99.9, 0.1], "REAL") == [GAP, 0.1]
    assert read(connection, model, ["12e345", "1e-999", "9" * 400, "2"]) == [None, None, None, 2]


@pytest.mark.parametrize("day_first", [None, True, False])
@pytest.mark.parametrize("style", ["SQL, DMY", "SQL, MDY", "German", "ISO"])
def test_postgresqls_money_and_date_styles(style, day_first, request):
    with made_up.connected("postgres", request) as own:
        own.execute(f"SET DateStyle = '{style}'")
        model = echo("date", "month", day_first=day_first)
        assert read(own, model, ["2024-03-04"], "DATE") == read(own, model, ["2024-03-04 10:00"], "TIMESTAMP") == [3]
        assert read(own, model, ["03/04/2024"]) == [{None: None, True: 4, False: 3}[day_first]]
        assert read(own, echo("numeric"), [-1234567.5, 3], "MONEY") == [-1234567.5, 3]


def test_labels_and_their_codes_meet_both_ways(tmp_path):
    codes = pd.DataFrame({"x": [1.0, 2, 3] * 20, "y": ["a", "b", "a"] * 20})
    pyreadstat.write_sav(codes, tmp_path / "f.sav", variable_value_labels={"x": {1: "Basic", 2: "Plus", 3: "Gold"}})
    analyze(read_table(tmp_path / "f.sav"), "y", use="x", **QUICK).model().save(tmp_path / "m.json")
    assert load_model(tmp_path / "m.json").predict(codes).tolist() == codes["y"].tolist()
    by_codes = analyze(codes, "y", use="x", **QUICK).model()
    assert score_file(by_codes, tmp_path / "f.sav").added["prediction"].tolist() == codes["y"].tolist()


def test_a_rule_asks_for_one_item_of_a_list(connection):  # noqa: F811
    cells, chosen = ticks(", ", 300)
    frame = pd.DataFrame({"x": cells, "y": np.where(chosen[:, 0], "in", "out"), "n": np.arange(300) % 5})
    table = read_table(frame.to_csv(index=False).encode())
    result = analyze(table, "y", policy="x includes chat\n", event="in", depth=2, repeats=2, use="x includes Chat")
    model, later = result.model("tree"), frame.assign(x=frame["x"].str.replace(", ", ";").str.upper())
    assert "x includes Chat" in model.rules()
    assert result.summary()["policy"]["score"]["mean"] == 1
    assert model.predict(later).tolist() == model.predict(table.drop(columns="x")).tolist() == frame["y"].tolist()
    made_up.fill(connection, {"x": later["x"].tolist()})
    for query in (raw_sql(model), typed_sql(model)):
        assert made_up.ask(connection, query)["prediction"] == frame["y"].tolist()
    assert list(make_problem(table_from_frame(frame), Settings("y", drop=("x",))).cells) == ["n"]


@pytest.fixture(scope="module")
def credit(tmp_path_factory):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"record": random.choice(["no", "yes"], 400, p=[0.7, 0.3]), "usage": random.integers(1, 100, 400)}
    )
    frame["y"] = np.where((frame["record"] == "yes") | (frame["usage"] > 70), "bad", "good")
    analyze(frame, "y", **QUICK).model().save(path := tmp_path_factory.mktemp("credit") / "model.json")
    return frame, path


@pytest.mark.parametrize(
    ("change", "words", "mark"),
    [
        ({"record": lambda f: f["record"].str[0].str.upper()}, "scored as if it were", "record has a new level"),
        ({"usage": lambda f: f["usage"] / 100}, "times smaller here", "usage is on another scale"),
        ({"usage": lambda f: f["usage"] * 1000}, "times larger here", "usage is on another scale"),
        ({"usage": "see file"}, "which count as gaps", "usage cannot be read"),
    ],
)
def test_much_of_a_column_that_is_odd_comes_first_is_marked_and_is_refused(
    credit, change, words, mark, tmp_path, caplog
):
    (frame, model), file = credit, tmp_path / "new.csv"
    frame.assign(**change).to_csv(file, index=False)
    done = support.call_command("predict", model, file, "--explain", "--no-strict")
    assert (done.returncode, words in done.stderr.splitlines()[0]) == (0, True)
    assert set(read_table(done.stdout.encode())["check"]) == {mark}
    refused = support.call_command("predict", model, file, "--strict")
    assert (refused.returncode, refused.stdout, words in refused.stderr) == (2, "", True)
    load_model(model).predict(frame.assign(**change), strict=False)
    assert words in caplog.text


def test_a_few_odd_cells_are_marked_and_pass_strict(credit):
    frame = credit[0].astype(object)
    frame.loc[3, "record"], frame.loc[[3, 5], "usage"] = "perhaps", "lots"
    check = score_file(load_model(credit[1]), frame.to_csv(index=False).encode(), explain=True, strict=True).added[
        "check"
    ]
    assert check[check != ""].to_dict() == {
        3: "record has a new level; usage cannot be read",
        5: "usage cannot be read",
    }


def test_an_amount_that_was_never_negative_is_never_predicted_so(connection):  # noqa: F811
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"a": random.normal(size=300).round(2), "b": random.normal(size=300).round(2)})
    frame["y"] = (50 * (frame["a"] + frame["b"] + random.normal(size=300) / 3)).clip(0).round(1)
    made_up.fill(connection, frame.to_dict("list"), dict.fromkeys(frame, "DOUBLE PRECISION"))
    model = analyze(frame, "y", depth=2, repeats=2).model("linear")
    found = score_file(model, frame.to_csv(index=False).encode()).added
    assert found["prediction"].min() == found["low"].min() == 0
    for query in (raw_sql(model), typed_sql(model)):
        asked = made_up.ask(connection, query)
        assert np.allclose([asked[name] for name in found], found.T)
    residual = ((frame["y"] - found["prediction"]) ** 2).mean() / frame["y"].var(ddof=0)
    assert model.evaluate(frame)["scores"]["r2"]["mean"] == pytest.approx(1 - residual)


def test_classes_follow_their_scale_but_a_stored_run_keeps_its_order():
    table = table_from_frame(pd.DataFrame({"x": np.arange(60) % 7, "y": ["High", "Low", "Medium"] * 20}))
    assert make_problem(table, Settings("y")).classes == ("Low", "Medium", "High")
    earlier = make_problem(table, Settings("y"), classes=("High", "Low", "Medium"), preparation=Preparation())
    assert earlier.targets[:3].tolist() == [0, 1, 2]


@pytest.mark.parametrize("is_number", [False, True])
def test_neighbours_in_time_that_share_their_target_are_tested_on_later_rows(is_number):
    random = np.random.default_rng(0)
    walk = random.normal(size=430).cumsum()
    change = walk[30:] - walk[:-30]
    frame = pd.DataFrame(
        {"date": pd.date_range("2023", periods=400), "a": walk[:-30], "y": change if is_number else change > 0}
    )

    def is_repaired(frame, **settings):
        repairs = analyze(frame, "y", **QUICK, **settings).summary()["repairs"]
        return "time" in [repair["kind"] for repair in repairs]

    assert is_repaired(frame.sample(frac=1, random_state=0))
    assert not is_repaired(frame, time="date")
    assert not is_repaired(frame.assign(date=random.permutation(frame["date"])).sort_values("y"))
