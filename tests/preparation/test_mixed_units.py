"""Amounts in several currencies or units are an amount and its unit, by every route."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from ndt_core import InputError, read_table
from ndt_core.exports.score_file import score_file
from ndt_core.models.forms.linear import LinearModel
from ndt_core.models.model import Model
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tables.encoding.features import Feature, Input
from ndt_core.tasks.number_rule import NumberRule
from tests.exports import made_up, warehouses
from tests.preparation import mended
from tests.preparation.mended import analysed, csv_of, mend

AMOUNTS = np.random.default_rng(0).uniform(1, 5000, 60).round(2)


def european(amount):
    return f"{amount:,.2f}".translate(str.maketrans(",.", ".,"))


@pytest.mark.parametrize(
    ("writers", "units"),
    [
        (["USD {:,.2f}".format, "JPY {:,.2f}".format], ["USD", "JPY"]),
        (["{:.2f} MXN".format, "{:.2f} ZAR".format, "{:.2f}TRY".format], ["MXN", "ZAR", "TRY"]),
        (["${:,.2f}".format, "${:,.2f}".format, "usd {:.2f}".format, "C${:.2f}".format], ["$", "$", "$", "C$"]),
        ([lambda amount: f"{european(amount)} €", lambda amount: f"kr. {european(amount)}"], ["€", "kr"]),
        (["{:.2f} kg".format, "{:.2f}lb".format], ["kg", "lb"]),
    ],
)
def test_each_amount_is_parted_from_its_unit(writers, units):
    cells = [writers[row % len(writers)](amount) for row, amount in enumerate(AMOUNTS)]
    (repair,), table = mend(pd.DataFrame({"x": cells, "n": [1, 2] * 30}))
    amount, unit, _ = table.columns
    assert (repair.columns, unit.kind) == (("x",), "categorical")
    assert table.frame[amount.name].tolist() == AMOUNTS.tolist()
    assert table.frame[unit.name].tolist() == units * (60 // len(units))


@pytest.mark.parametrize(
    "cells",
    [
        ["$5.50", "USD 7", "US$9", "12"] * 15,
        ["250 ml", "500 ml", "1 l"] * 20,
        [f"{amount} {'kg' if amount < 2500 else 'km'}" for amount in AMOUNTS],
    ],
)
def test_one_currency_a_few_sizes_and_unlike_units_are_left(cells):
    repairs, table = mend(pd.DataFrame({"x": cells, "n": [1, 2] * 30}))
    assert (repairs, list(table.frame)) == ((), ["x", "n"])


def payments(seed, rows=600):
    """Return a table in which an amount in yen is always good, and one in another currency is bad if it is large."""
    random = np.random.default_rng(seed)
    amounts = random.choice([*range(100, 900), *range(3000, 9000, 8)], rows) + 0.25
    currencies = random.choice(["USD", "EUR", "JPY"], rows)
    is_bad = (amounts > 2000) & (currencies != "JPY")
    cells = [f"{currency} {amount:,.2f}" for currency, amount in zip(currencies, amounts, strict=True)]
    noisy = np.where(is_bad ^ (random.random(rows) < 0.04), "bad", "good")
    return pd.DataFrame({"paid": cells, "y": noisy}), np.where(is_bad, "bad", "good").tolist()


@cache
def tree():
    return analysed(payments(0)[0], sweep_only=True).model("tree")


def test_new_rows_need_only_the_raw_column():
    new, truth = payments(1, 60)
    assert tree().predict(new).tolist() == truth
    assert tree().predict(read_table(csv_of(new))).tolist() == truth
    respelt = new.assign(paid=new["paid"].str.replace("JPY ", "¥").str.replace(r"EUR (.*)", r"\1 €", regex=True))
    assert score_file(tree(), csv_of(respelt), strict=True).added["prediction"].tolist() == truth


@pytest.mark.parametrize("is_mixed", [True, False])
def test_a_currency_that_training_never_had_is_refused(is_mixed):
    model = tree()
    new, _ = payments(1, 200)
    if not is_mixed:
        in_dollars = payments(0)[0].replace("^...", "USD", regex=True)
        model = analysed(in_dollars, sweep_only=True).model("tree")
        new = new.replace("^...(?= )", "USD", regex=True)
    new.loc[150, "paid"] = "GBP 700.00"
    with pytest.raises(InputError, match="GBP"):
        score_file(model, csv_of(new), strict=True)


@pytest.mark.parametrize("name", warehouses.WAREHOUSES)
def test_the_typed_query_parts_them_too(name, request):
    new, truth = payments(1, 60)
    new.loc[0, "paid"] = "GBP 700.00"
    with warehouses.opened(name, request) as warehouse:
        assert mended.predicted_by_typed_query(warehouse, tree(), new) == [None, *truth[1:]]


@pytest.mark.parametrize("database", made_up.DATABASES)
@pytest.mark.parametrize("decimal", [".", ","])
def test_whatever_a_cell_holds_the_raw_query_agrees_with_predict_or_gives_null(database, decimal, request):
    whole = ColumnFormat(decimal=decimal, units=("$", "kr", "€"))
    part = ColumnFormat(decimal=decimal, units=whole.units, part_of="x", part="unit")
    inputs = (Input("x", "numeric", format=whole), Input("unit", "categorical", whole.units, format=part))
    features = (Feature("x", "value", fill=-77), Feature("unit", "code", fill=5, other=7))
    model = Model(
        "y", Encoder(inputs), LinearModel(features, np.zeros(2), np.array([[1, 0.001]]), np.zeros(1)), NumberRule()
    )
    random = np.random.default_rng(0)
    pieces = ["1", "23", "456", ".", ",", "-", " ", "$", "USD", "€", "Kr", "£", "(", ")", "inf", "e"]
    cells = ["".join(random.choice(pieces, random.integers(1, 5))) for _ in range(250)]
    frame = pd.DataFrame({"x": [f"-$1{decimal}5", f"2{decimal}25 kr", "?", *cells]})

    with made_up.connected(database, request) as connection:
        answers = mended.predicted_by_raw_query(connection, model, frame)
    assert answers[:3] == pytest.approx([-1.5, 2.251, -76.995])
    for cell, answer in zip(frame["x"], answers, strict=True):
        if answer is not None:
            with_its_mark = pd.DataFrame({"x": [cell, f"$1{decimal}5", f"$2{decimal}5"]})
            assert answer == pytest.approx(model.predict(with_its_mark)[0]), cell


@pytest.mark.parametrize("undoing", [{"use": ["paid"]}, {"as_is": True}])
def test_the_repair_can_be_undone(undoing):
    result = analysed(payments(0)[0], sweep_only=True, **undoing)
    assert result.plan.columns == ("paid",)


def test_a_target_in_several_currencies_is_refused():
    frame, _ = payments(0)
    with pytest.raises(InputError, match="not on one scale"):
        analysed(frame, "paid", sweep_only=True)
    assert analysed(frame, "paid", sweep_only=True, use=["paid"]).plan.columns == ("y",)


def test_a_batch_that_is_all_in_one_known_currency_is_on_no_other_scale():
    random = np.random.default_rng(0)
    currencies = random.choice(["USD", "JPY"], 600, p=[0.85, 0.15])
    worth = random.uniform(100, 900, 600)
    amounts = np.where(currencies == "JPY", 150 * worth, worth)
    is_bad = (worth > 500) ^ (random.random(600) < 0.1)
    cells = [f"{currency} {amount:.2f}" for currency, amount in zip(currencies, amounts, strict=True)]
    frame = pd.DataFrame({"paid": cells, "y": is_bad})
    model = analysed(frame, sweep_only=True).model("tree")
    in_yen = frame[currencies == "JPY"]
    assert len(score_file(model, csv_of(in_yen), strict=True).added) == len(in_yen)
