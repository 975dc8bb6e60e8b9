"""The logic of the Results page and of the Decide tab, in process and on stored runs."""

import pytest

from ndt_core.decision.goal import Goal
from ndt_core.errors import InputError
from ndt_core.runs.access import RunHandle
from ndt_core.runs.run_file import read_run_file, write_run_file
from ndt_core.tables.storage import table_bytes
from tests.runs import quick
from tests.ui.driver import text_of, visit


@pytest.fixture
def run(app_store):
    return app_store.import_run(quick.real_result(), table_bytes(quick.TABLE), "Plane", "ann")


def by_label(widgets, start):
    return next(each for each in widgets if each.label.startswith(start))


def apply(app, **boxes):
    for start, value in boxes.items():
        box = by_label([*app.text_input, *app.number_input], start)
        box.set_value(str(value) if box.type == "text_input" else value)
    return by_label(app.button, "Apply").click().run()


def test_results_lead_with_the_answer_and_keep_the_papers_evidence_in_plain_view(run):
    app = visit("results", "ann", run=run.link)
    titles = [each.value for each in (*app.header, *app.subheader)]
    starts = [
        quick.real_result().verdict.headline,
        "The model to take",
        "If it must be read aloud",
        "The price",
        "Score against size",
        "Would a formula help",
        "Score and agreement",
        "The paper's Table 2",
    ]
    assert [title[: len(start)] for title, start in zip(titles, starts, strict=False)] == starts
    assert "Wilcoxon" in titles[len(starts)]


def test_a_goal_is_kept_with_the_run_for_guests_and_can_be_removed(app_store, run):
    app = apply(visit("predict", "ann", run=run.link), Gain=60, Cost=90)
    assert "never pay" in text_of(app)
    assert "It costs" not in text_of(visit("results", "ann", run=run.link))
    assert "from a chance of 25%" in text_of(apply(app, Gain=60, Cost=15))
    for page in ("predict", "results"):
        guest = visit(page, "guest", run=run.link)
        assert "from a chance of 25%" in text_of(guest)
        assert not any(each.label == "Apply" for each in guest.button)
    with pytest.raises(InputError, match="Only"):
        RunHandle(app_store, run.link, "guest").set_choices(goal=Goal("up"))

    by_label(app.radio, "Your goal").set_value("capacity").run()
    assert "percentage" in text_of(apply(app, Rows=150))
    assert "At most 30% of the rows can get" in text_of(apply(app, Rows=30))
    assert "of the rows can get" not in text_of(by_label(app.button, "Remove").click().run())


def test_a_goal_belongs_to_its_run_and_travels_without_the_rows(app_store, run):
    handle = RunHandle(app_store, run.link, "ann")
    handle.set_choices(goal=Goal("up", sensitivity=0.9))
    found = read_run_file(write_run_file("Copy", handle.result(run.margin), None))
    copy = app_store.import_run(found.result, None, found.name, "bob")
    assert RunHandle(app_store, copy.link, "bob").result(run.margin).summary() == handle.result(run.margin).summary()
    text = text_of(visit("predict", "bob", run=copy.link))
    assert "must catch 90%" in text
    assert "cannot be changed here" in text
