"""The box for formulas and a filter on the Data page, and derived columns on the other pages."""

import pytest

from ndt_core import analyze
from ndt_core.reading.reader import table_from_frame
from ndt_core.tables.storage import table_bytes
from tests.formulas.loans import LTV, loans
from tests.ui.driver import text_of, visit
from tests.ui.test_data_page import choose, launched, opened, press, sound, widget

pytestmark = pytest.mark.usefixtures("app_store")
FRAME = loans()


def type_formulas(app, text):
    return sound(app.text_area[0].set_value(text).run())


def test_formulas_and_a_filter_reach_the_run(app_store):
    app = choose(opened(FRAME), "Target", "status")
    type_formulas(app, f"{LTV}\n\nOld = Age > 60")
    preview = next(grid.value for grid in app.dataframe if "LTV" in grid.value)
    assert preview["LTV"].tolist() == (FRAME["Amount"] / FRAME["Price"]).head().tolist()
    choose(app, "Keep only the rows where", "Job is not fixed")
    assert f"keeps {(FRAME['Job'] != 'fixed').sum()} of the 900 rows" in text_of(app)
    choose(app, "Leave these out of the models", ["Old"])
    choose(app, "As these rise, they may only lower", ["LTV"])
    _, settings = launched(app, app_store)
    assert (settings.derive, settings.where) == ((LTV, "Old = Age > 60"), "Job is not fixed")
    assert (settings.drop, settings.decreasing) == (("Old",), ("LTV",))


def test_a_bad_formula_is_explained_and_kept_over_a_reload():
    type_formulas(opened(FRAME), "LTV = Amount / Prise")
    app = visit("data", "ann")
    assert app.text_area[0].value == "LTV = Amount / Prise"
    assert 'at character 16: There is no column "Prise". Did you mean "Price"?' in text_of(app)
    assert widget(app, "Launch").disabled
    assert not widget(type_formulas(app, LTV), "Launch").disabled


def test_a_picked_column_is_spelt_for_the_formula_and_the_result_can_be_the_target(app_store):
    app = type_formulas(opened(FRAME.rename(columns={"Price": "Price (€)"})), "LTV = Amount /")
    choose(app, "Add a column to the formulas", "Price (€)")
    assert app.text_area[0].value.strip() == 'LTV = Amount / "Price (€)"'
    choose(app, "Target", "LTV")
    assert "The target is worked out from it" in text_of(app)
    assert launched(app, app_store)[1].target == "LTV"


def test_a_typed_row_asks_only_for_raw_columns(app_store):
    formulas = [LTV, "Casual = Job is part-time"]
    settings = {"drop": ["Amount", "Price", "Job"], "where": "Age >= 25", "questions": 2, "repeats": 2, "depth": 2}
    result = analyze(FRAME, "status", derive=formulas, **settings)
    run = app_store.import_run(result, table_bytes(table_from_frame(FRAME)), "Run", "ann")
    app = visit("predict", "ann", run=run.link, model="scorecard")
    choose(app, "Row number", int((FRAME["Age"] < 25).argmax()) + 1)
    assert "outside the filter" in text_of(app)

    app.radio(key="row source").set_value("Typed in").run()
    assert {box.label for box in app.number_input} & {*FRAME, "LTV"} == {"Amount", "Price"}
    choose(choose(app, "Price", 1000), "Job", "part-time")
    for amount, expected in {950: "bad", 200: "good"}.items():
        choose(app, "Amount", amount)
        assert f"Casual is yes and LTV is {amount / 1000}" in text_of(app)
        assert any(expected in header.value for header in app.subheader)


def test_a_new_run_can_start_from_one_with_formulas(app_store):
    settings = {"derive": [LTV, "Bad = status is bad"], "where": "Age >= 25", "increasing": "LTV", "towards": "yes"}
    result = analyze(FRAME, "Bad", repeats=2, depth=2, **settings)
    run = app_store.import_run(result, table_bytes(table_from_frame(FRAME)), "Run", "ann")
    press(visit("results", "ann", run=run.link), "Start a new run")
    assert launched(visit("data", "ann"), app_store)[1] == result.plan.settings
