"""The rate sheet on the pages, and as a browser prints it."""

import re
from functools import cache

import numpy as np
import pandas as pd
import pytest

from ndt_core.analysis.analyze import analyze_table
from ndt_core.models.registry import RATE_SHEET
from ndt_core.reading.reader import table_from_frame
from ndt_core.runs.access import RunHandle
from ndt_core.study.settings import Settings
from ndt_core.tables.storage import table_bytes
from ndt_core.views.files.exports import files_by_ending
from tests.homes import homes
from tests.ui.driver import text_of, visit
from tests.ui.test_printed_card import PRINTED_WIDTH
from tests.views.fitting import refitter_for

TABLE = table_from_frame(homes(700).rename(columns={"zone": "<b>zone"}))


@cache
def analysed():
    return analyze_table(TABLE, Settings("price", depth=2, repeats=3))


@pytest.fixture
def handle(app_store):
    return RunHandle(app_store, app_store.import_run(analysed(), table_bytes(TABLE), "Homes", "ann").link, "ann")


def html_of(app):
    return "".join(element.proto.body for element in app.get("html"))


def by_label(widgets, start):
    return next(widget for widget in widgets if widget.label.startswith(start))


def edits_of(handle):
    edited = handle.result(0.02).decision.edited
    return edited and edited.edits


def editing(handle):
    app = visit("trees", "ann", run=handle.link, model="rate_sheet", lines="5")
    return by_label(app.toggle, "Edit this sheet").set_value(True).run()


def test_results_and_trees_show_the_sheet_at_any_size_with_names_as_text(handle):
    handle.set_choices(margin=0.005)  # A card that multiplies comes within two points of the sheet.
    results = html_of(visit("results", "guest", run=handle.link))
    assert "Rate sheet for price" in results
    assert "&lt;b&gt;zone" in results
    assert "<b>zone" not in results
    app = visit("trees", "guest", run=handle.link, model="rate_sheet", lines="2")
    assert html_of(app).count('<table class="line">') == 2
    assert not app.toggle


def test_a_followed_row_multiplies_out_to_its_prediction(handle):
    app = visit("predict", "ann", run=handle.link, model="rate_sheet")
    start, *factors, result = re.findall(r'class="amount">(?:× )?([\d,.]+)<', html_of(app))
    product = float(start.replace(",", "")) * np.prod([float(factor) for factor in factors])
    assert len(factors) >= 3
    assert product == pytest.approx(float(result.replace(",", "")), rel=1e-3)
    assert f"Predicted price: {result}" in text_of(app)


def test_an_amount_is_edited_with_its_cost_and_undone(handle):
    app = editing(handle)
    by_label(app.selectbox, "Line").set_value("<b>zone").run()
    by_label(app.number_input, "south").set_value(-20.0)
    by_label(app.button, "Set the amounts").click().run()
    (edit,) = edits_of(handle)
    assert edit.endswith("to −20%.")
    assert re.search(r"Against the unedited sheet, on \d+ held-out rows, the edits cost", text_of(app))
    assert "You have an edited sheet" in text_of(visit("trees", "ann", run=handle.link, model="scorecard"))

    by_label(app.number_input, "south").set_value(-100.0)
    by_label(app.button, "Set the amounts").click().run()
    assert "must be above −100%" in text_of(app)
    by_label(app.button, "Undo").click().run()
    assert edits_of(handle) is None
    assert re.search(r"Rate sheet, \d lines", text_of(app))


def test_a_line_that_is_removed_can_be_added_again_and_refitted(handle):
    app = editing(handle)
    by_label(app.selectbox, "Line").set_value("age").run()
    by_label(app.button, "Remove it").click().run()
    assert edits_of(handle)[0] == "Removed the line on age."
    assert handle.result(0.02).decision.edited.cost.gain.mean > 0.05

    by_label(app.selectbox, "Add a column").set_value("age")
    by_label(app.button, "Add the line").click().run()
    by_label(app.button, "Refit all amounts").click().run()
    assert not app.error
    assert abs(handle.result(0.02).decision.edited.cost.gain.mean) < 0.005


def test_a_sheet_of_ten_lines_prints_on_one_a4_page(browser):
    random = np.random.default_rng(0)
    values = random.normal(size=(4000, 7))
    frame = pd.DataFrame(values.round(2), columns=[f"Answer to question {n} of the survey" for n in range(7)])
    total = (np.abs(values) + np.sin(2 * values)).sum(axis=1)
    for name, n_levels in (("District", 28), ("Trade", 14), ("Plan", 6)):
        codes = random.integers(0, n_levels, len(frame))
        frame[name] = [f"{name} number {code}" for code in codes]
        total += random.normal(size=n_levels)[codes]
    sheet = refitter_for(frame.assign(y=np.exp(total / 5 + random.normal(0, 0.1, len(frame))))).refit(RATE_SHEET, 9)

    page = browser.new_page(viewport={"width": PRINTED_WIDTH, "height": 1000})
    page.set_content(files_by_ending(sheet)[".html"]().decode())
    page.emulate_media(media="print")
    assert page.locator("table.line").count() == 10
    assert page.evaluate("document.documentElement.scrollWidth") <= PRINTED_WIDTH
    assert len(re.findall(rb"/Type /Page\b", page.pdf(prefer_css_page_size=True))) == 1


def test_a_sheet_that_is_complete_sooner_than_the_repetitions_sheets_is_still_taken_before_a_black_box():
    summary = analysed().summary(margin=0.01)
    assert max(summary["scores"], key=summary["scores"].get) == "rate_sheet"
    assert summary["verdict"]["recommended"] == "rate_sheet"
    assert summary["verdict"]["model"]["score"] == pytest.approx(summary["scores"]["rate_sheet"], abs=0.005)
