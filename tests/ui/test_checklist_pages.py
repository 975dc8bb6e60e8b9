"""The checklist's control and pages, and the form for today's policy."""

import pytest

from ndt_core.decision.goal import Goal
from ndt_core.decision.own.pass_marks import pass_mark_of
from ndt_core.reading.reader import table_from_frame
from ndt_core.runs.access import RunHandle
from ndt_core.tables.storage import table_bytes
from ndt_core.views.files.brief import brief_html
from tests.study.applicants import analysed, applicants
from tests.ui.driver import text_of, visit


@pytest.fixture
def handle(app_store):
    run = app_store.import_run(analysed()[0], table_bytes(table_from_frame(applicants())), "Loans", "ann")
    return RunHandle(app_store, run.link, "ann")


def by_label(widgets, start):
    return next(widget for widget in widgets if widget.label.startswith(start))


def test_the_owner_asks_for_a_checklist_and_everyone_then_has_it_in_hand(handle):
    app = visit("results", "ann", run=handle.link)
    by_label(app.selectbox, "Do you want tick boxes").set_value(5).run()
    guest = visit("results", "guest", run=handle.link)
    assert "than the model to take" in text_of(guest)
    assert not [box for box in guest.selectbox if "tick boxes" in box.label]
    for page in ("trees", "predict"):
        assert "Checklist, 5 boxes" in text_of(visit(page, "guest", run=handle.link))
    assert brief_html(handle.result(0.02)).count('type="checkbox"') == 5

    editor = visit("trees", "ann", run=handle.link)
    by_label(editor.toggle, "Edit this").set_value(True).run()
    by_label(editor.button, "Remove it").click().run()
    assert "Edited checklist, 4 boxes" in text_of(visit("predict", "guest", run=handle.link))
    by_label(editor.button, "Undo").click().run()
    assert editor.query_params["model"] == "checklist"

    by_label(app.run().selectbox, "Do you want tick boxes").set_value(0).run()
    assert handle.result(0.02).decision.checklist is None


def test_a_new_goal_replaces_a_typed_pass_mark(handle):
    handle.set_choices(goal=Goal("bad"))
    handle.set_choices(edit="points for bad\njob is partime: 3\nage < 35: 2\nincome < 70: 4\nact from 9\n")
    assert pass_mark_of(handle.result(0.02).model("edited")) == 9
    handle.set_choices(goal=Goal("bad", 100, 30))
    assert pass_mark_of(handle.result(0.02).model("edited")) < 9


def test_a_typed_policy_survives_a_reload_and_keeps_the_class_that_was_chosen(handle):
    def run(app, element):
        app.session_state["policy fold"] = True
        return element.run()

    first = visit("results", "ann", run=handle.link)
    run(first, by_label(run(first, first).text_area, "The rules").set_value("age < 25"))
    reloaded = visit("results", "ann", run=handle.link)
    assert by_label(reloaded.text_area, "The rules").value == "age < 25"
    run(reloaded, by_label(reloaded.selectbox, "Which class").set_value("good"))
    run(reloaded, by_label(reloaded.button, "Compare").click())
    assert handle.run().choices.policy == "age < 25\npoints for good\n"
