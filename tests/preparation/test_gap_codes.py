"""Values that stand for a gap become gaps, stay apart from each other, and mean the same by every route."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from ndt_core import InputError, load_model
from tests.exports import made_up, warehouses
from tests.preparation import mended
from tests.preparation.mended import analysed, csv_of, mend
from tests.support import call_command

RANDOM = np.random.default_rng(0)
AGES = RANDOM.integers(18, 86, 300).tolist()
COUNTS = RANDOM.poisson(0.6, 300).tolist()
INCOMES = RANDOM.lognormal(10, 0.5, 300).round().tolist()
DAYS = pd.date_range("2020", periods=300).tolist()


def codes_in(cells, name="x"):
    repairs, _ = mend(pd.DataFrame({name: cells, "other": ["a", "b"] * (len(cells) // 2)}))
    return [code for repair in repairs for step in repair.steps for code in step.codes]


@pytest.mark.parametrize(
    ("cells", "codes"),
    [
        (COUNTS + [96, 98] * 4, ["96", "98"]),
        ([-income for income in INCOMES] + [365_243] * 40, ["365243"]),
        (AGES + [-995, -996, -998, -999] * 5, ["-999", "-998", "-996", "-995"]),
        ([*AGES, 99, 99, 999, 999], ["999"]),
        (AGES + [-1] * 6, ["-1"]),
        ([*AGES, 40, -9999], ["-9999"]),
        (INCOMES + [9_999_999] * 4, ["9999999"]),
        (INCOMES + [-999] * 4, ["-999"]),
        (INCOMES + [-9, -8, np.inf, 100] * 10, ["-9", "-8"]),
        (list(range(100)) * 2 + [-1] * 40, ["-1"]),
        (AGES + [123_456] * 20, ["123456"]),
        (DAYS + [pd.Timestamp("1900-01-01"), pd.Timestamp("9999-12-31")] * 2, ["1900-01-01", "9999-12-31"]),
    ],
)
def test_codes_are_found(cells, codes):
    assert codes_in(cells) == codes


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("age", AGES + [99] * 30),
        ("score", list(range(100)) * 2 + [99] * 40),
        ("change", [-1, 0, 1] * 20),
        ("mood", list(range(-5, 6)) * 20),
        ("degrees", list(range(-1, 39)) * 10),
        ("return", [-1] * 20 + RANDOM.uniform(-0.9, 2, 200).round(2).tolist()),
        ("price", list(range(50, 350)) + [999] * 30),
        ("plan", [9.99, 19.99, 49.99, 99.99] * 9),
        ("year", [95, 96, 97, 98, 99, 0, 1, 2] * 9),
        ("survival", [*range(1, 300, 3), 587, 420, 991, 999]),
        ("balance", [0] * 50 + list(range(10_000, 10_100))),
        ("census", [pd.Timestamp(str(year)) for year in range(1900, 2000, 10)] * 4),
    ],
)
def test_real_values_that_look_like_codes_are_left(name, cells):
    assert codes_in(cells, name) == []


def bureau(seed, rows=900):
    """Return a table in which 96 is bad, and 98 and a real gap are good. So is one date code, and not the other."""
    random = np.random.default_rng(seed)
    late = random.choice([0, 1, 2, 3, 96, 98, np.nan], rows)
    opened = (np.datetime64("2020-01-01") + random.integers(0, 900, rows)).astype("datetime64[s]")
    sort = random.choice(3, rows, p=[0.7, 0.15, 0.15])
    opened[sort == 1] = np.datetime64("1900-01-01")
    opened[sort == 2] = np.datetime64("2999-12-31")
    is_bad = np.isin(late, [2, 3, 96]) | (sort == 2)
    truth = np.where(is_bad, "bad", "good")
    noisy = np.where(is_bad ^ (random.random(rows) < 0.04), "bad", "good")
    return pd.DataFrame({"late": late, "opened": opened, "y": noisy}), truth.tolist()


@cache
def card():
    return analysed(bureau(0)[0], event="bad", increasing=["late"], questions=6).model("scorecard")


def test_each_code_keeps_its_own_answer_outside_the_direction(tmp_path):
    new, truth = bureau(1, 200)
    card().save(tmp_path / "card.json")
    loaded = load_model(tmp_path / "card.json")
    assert loaded.predict(new).tolist() == truth
    assert mended.predicted_in_file(loaded, new) == truth
    assert loaded.evaluate(new.assign(y=truth))["scores"]["accuracy"]["mean"] == 1
    assert "missing or coded 96 or 98" in loaded.rules()


@pytest.mark.parametrize("database", made_up.DATABASES)
def test_the_raw_query_tells_the_codes_apart(database, request):
    new, truth = bureau(1, 200)
    with made_up.connected(database, request) as connection:
        assert mended.predicted_by_raw_query(connection, card(), new) == truth


@pytest.mark.parametrize("name", warehouses.WAREHOUSES)
def test_the_typed_query_tells_the_codes_apart(name, request):
    new, truth = bureau(1, 200)
    with warehouses.opened(name, request) as warehouse:
        assert mended.predicted_by_typed_query(warehouse, card(), new) == truth


def test_a_date_code_is_known_with_the_midnight_that_pandas_writes():
    new, truth = bureau(1, 200)
    assert mended.predicted_by_typed_query_in_sqlite(card(), new) == truth


def test_the_rules_file_of_such_a_card_reads_back(tmp_path):
    frame, _ = bureau(0)
    (tmp_path / "t.csv").write_bytes(csv_of(frame))
    run = ["run", tmp_path / "t.csv", "--target", "y", "--repeats", 2, "--depth", 2, "--questions", 6]
    assert call_command(*run, "--export", tmp_path / "m").returncode == 0
    rules = tmp_path / "m/scorecard.rules"
    assert '"late code"' in rules.read_text()
    done = call_command(*run, "--edit", rules, "--export", tmp_path / "again")
    assert done.returncode == 0, done.stderr
    new, truth = bureau(1, 200)
    assert load_model(tmp_path / "again/edited.json").predict(new).tolist() == truth


def test_rows_whose_target_is_a_code_are_left_out_in_training_and_in_evaluation():
    random = np.random.default_rng(0)
    size = random.uniform(20, 100, 300).round()
    frame = pd.DataFrame({"size": size, "y": (3 * size + random.normal(0, 30, 300)).round(1) + 100})
    frame.loc[::10, "y"] = -9999
    result = analysed(frame)
    assert [repair.columns for repair in result.plan.preparation.repairs] == [("y",)]
    assert result.model().predict(frame).min() > 0
    assert result.model().evaluate(frame)["scores"] == result.model().evaluate(frame[frame["y"] > 0])["scores"]


def test_a_question_about_a_code_names_the_column_that_the_file_has():
    random = np.random.default_rng(0)
    late = random.choice([0, 1, 2, 96, 98], 400, p=[0.1, 0.1, 0.1, 0.35, 0.35])
    frame = pd.DataFrame({"late": late, "age": random.integers(20, 70, 400), "y": late == 96})
    with pytest.raises(InputError, match='"late" known'):
        analysed(frame)


def test_many_columns_share_one_repair_and_use_undoes_it_for_one():
    frame = pd.DataFrame({name: [*AGES, -99, -99] for name in "abcde"})
    (repair,), table = mend(frame, use=["c"])
    assert repair.columns == ("a", "b", "d", "e")
    assert table.frame.isna().sum().to_dict() == {"a": 2, "b": 2, "c": 0, "d": 2, "e": 2}


def test_the_column_of_codes_takes_no_name_that_the_table_has():
    frame = pd.DataFrame({"x": [*AGES, -99, -99, -98, None], "x code": ["a", "b"] * 152})
    _, table = mend(frame)
    assert table.frame["x code"].tolist() == frame["x code"].tolist()
    assert table.frame["x code 2"].tolist()[-5:] == ["no code", "-99", "-99", "-98", np.nan]
