"""Formulas give what pandas gives, on new rows too, and both queries give what `predict` does."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from ndt_core.exports.sql.raw import raw_sql
from ndt_core.formulas.deriving import compute_on, with_derived_columns
from ndt_core.models.forms.linear import LinearModel
from ndt_core.models.model import Model
from ndt_core.models.model_file import parse_model
from ndt_core.reading.reader import table_from_frame
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tables.encoding.features import Feature, Input
from ndt_core.tables.read_options import ReadOptions
from ndt_core.tables.table import find_column
from ndt_core.tasks.number_rule import NumberRule
from tests.exports import made_up, warehouses
from tests.formulas.random_formulas import GRADES, TYPES, Maker, made_up_frame

GAP = -987_654.5
ROWS = 120
ROLES = {"f": ("numeric", "value"), "M": ("date", "date"), "O": ("categorical", "code")}


def as_numbers(values):
    """Return numbers, days since 1970, or 1 and 0, with `GAP` for a gap."""
    if values.dtype == "category":
        values = values.map({"no": 0, "yes": 1})
    elif values.dtype.kind == "M":
        values = (values - pd.Timestamp("1970-01-01")).dt.days
    return values.astype(float).fillna(GAP).to_numpy()


def echo(table, name):
    """Return a model that predicts a derived column's own number, after it has been through its file."""
    kind, role = ROLES[table.frame[name].dtype.kind]
    levels = ("no", "yes") if role == "code" else ()
    source = Input(name, kind, levels, format=find_column(table, name).format)
    form = LinearModel((Feature(name, role, GAP),), np.zeros(1), np.ones((1, 1)), np.zeros(1))
    return parse_model(Model("target", Encoder((source,)), form, NumberRule()).to_json().encode())


@cache
def made_up_case(seed):
    random = np.random.default_rng(seed)
    frame = made_up_frame(random, ROWS)
    maker = Maker(random, frame)
    parts = {f"f{number}": maker.formula(f"f{number}") for number in range(8)}
    table = table_from_frame(frame, ReadOptions(order={"Grade": tuple(GRADES)}))
    table = with_derived_columns(table, [f"{name} = {part.text}" for name, part in parts.items()])
    return frame, parts, table


@pytest.mark.parametrize("seed", range(25))
def test_training_and_new_rows_equal_pandas(seed):
    frame, parts, table = made_up_case(seed)
    for name, part in parts.items():
        expected = as_numbers(part.values)
        np.testing.assert_array_equal(as_numbers(table.frame[name]), expected, part.text)
        np.testing.assert_array_equal(echo(table, name).predict(frame, strict=False), expected, part.text)


def cells_for_sql(frame):
    columns = {}
    for name, cells in frame.items():
        if TYPES.get(name) == "INTEGER":
            cells = cells.astype("Int64")
        columns[name] = [None if pd.isna(cell) else cell for cell in cells.astype("str")]
    return columns


@pytest.mark.parametrize("database", warehouses.WAREHOUSES)
def test_the_queries_equal_predict(database, request):
    is_standard = database in made_up.DATABASES
    with warehouses.opened(database, request) as warehouse:
        for seed in range(4 if is_standard else 2):
            frame, parts, table = made_up_case(seed)
            models = {name: echo(table, name) for name in parts}
            expected = {name: model.predict(frame, strict=False) for name, model in models.items()}
            warehouse.fill(cells_for_sql(frame), TYPES)
            for name, model in models.items():
                np.testing.assert_allclose(warehouse.score(model)["prediction"], expected[name], 1e-12, err_msg=name)
            if is_standard:
                warehouse.fill(cells_for_sql(frame))
                for name, model in models.items():
                    np.testing.assert_allclose(warehouse.ask(raw_sql(model))["prediction"], expected[name], 1e-12)


@pytest.mark.parametrize("database", made_up.DATABASES)
def test_new_months_infinities_and_gap_codes_are_read_alike(database, request):
    then = pd.DataFrame({"y": [2023, 2024] * 10, "m": ["January", "March"] * 10, "a": np.arange(20.0)})
    table = table_from_frame(then, ReadOptions(missing=("-999",)))
    table = with_derived_columns(table, ["Day = date of y, m", "Share = 1 / a"])
    now = {"y": ["2024", "2024", "2024.5", "1e30"], "m": ["SEPTEMBER", "feb", "May", "May"]}
    now["a"] = ["inf", "-999", "0", "4"]
    days = pd.Series(pd.to_datetime(["2024-09-01", "2024-02-01", None, None]))
    with warehouses.opened(database, request) as warehouse:
        warehouse.fill(now)
        for name, expected in {"Day": as_numbers(days), "Share": [GAP, GAP, GAP, 0.25]}.items():
            model = echo(table, name)
            assert model.predict(pd.DataFrame(now), strict=False).tolist() == list(expected)
            assert warehouse.ask(raw_sql(model))["prediction"] == list(expected)


def test_a_question_about_gaps_settles_an_and():
    table = table_from_frame(pd.DataFrame({"x": [1, None, -1, 2], "z": [None, 1, None, 1]}))

    def answers(text):
        return pd.Series(compute_on(table, text, "answer").cells).astype(object).fillna("gap").tolist()

    assert answers("x > 0 and z > 0") == ["gap", "gap", "gap", "yes"]
    assert answers("x is not missing and x > 0") == ["yes", "no", "no", "yes"]
    assert answers("x is missing or x > 0") == ["yes", "yes", "no", "yes"]


@pytest.mark.parametrize("database", made_up.DATABASES)
def test_the_largest_formulas_run_in_sql(database, request):
    frame = pd.DataFrame({"d": np.arange(1.0, 21)})
    formulas = ["x0 = " + "(d / " * 20 + "d" + ")" * 20, "x1 = x0" + " + d" * 100]
    formulas += [f"x{number} = x{number - 1} + (d > {number})" for number in range(2, 50)]
    model = echo(with_derived_columns(table_from_frame(frame), formulas), "x49")
    with warehouses.opened(database, request) as warehouse:
        warehouse.fill({"d": frame["d"].tolist()}, {"d": "DOUBLE PRECISION"})
        expected = 101 * frame["d"] + (frame["d"] - 2).clip(0)
        np.testing.assert_allclose(warehouse.score(model)["prediction"], expected)
