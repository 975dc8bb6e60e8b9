"""The lenders' scale on the pages, with the store."""

import pytest

from ndt_core.decision.goal import Goal
from ndt_core.reading.reader import table_from_frame
from ndt_core.runs.access import RunHandle
from ndt_core.tables.storage import table_bytes
from tests.study.applicants import analysed, applicants
from tests.ui.driver import visit


@pytest.fixture
def handle(app_store):
    rows = table_bytes(table_from_frame(applicants()))
    return RunHandle(app_store, app_store.import_run(analysed()[0], rows, "Loans", "ann").link, "ann")


def by_label(widgets, start):
    return next(widget for widget in widgets if widget.label.startswith(start))


def test_the_owner_sets_a_scale_edits_in_its_points_and_removes_it(handle):
    app = visit("trees", "ann", run=handle.link, model="scorecard")
    by_label(app.toggle, "Edit this card").set_value(True).run()
    by_label(app.number_input, "Points that double").set_value(1)
    by_label(app.button, "Use this scale").click().run()
    assert "too coarse" in app.error[0].value
    assert handle.run().choices.scaled is None

    by_label(app.number_input, "Points that double").set_value(40)
    by_label(app.button, "Use this scale").click().run()
    assert (handle.run().choices.scaled, handle.run().choices.goal) == ("600:50:40", None)
    points = handle.result(0.02).model("scorecard").description.tables[0].points[:, 0].tolist()
    assert [box.value for box in app.number_input if box.key.startswith("edit ")] == points

    guest = visit("trees", "guest", run=handle.link)
    assert any("base points" in html.proto.body for html in guest.get("html"))
    assert not any("scale" in button.label for button in guest.button)

    by_label(app.button, "Remove the scale").click().run()
    assert handle.result(0.02).model("scorecard").description.score_scale is None


def test_another_bad_class_becomes_the_event_and_other_sizes_are_scaled_too(handle):
    app = visit("trees", "ann", run=handle.link, model="scorecard")
    by_label(app.selectbox, "The bad class").set_value(1)
    by_label(app.button, "Use this scale").click().run()
    assert handle.run().choices.goal == Goal("good")
    longest = handle.resized(handle.result(0.02).plan.family("scorecard"), 12)
    assert longest.model.description.score_scale.bad == 1
