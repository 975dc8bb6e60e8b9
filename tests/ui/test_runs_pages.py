"""The logic of the pages about runs, in process and on stored runs."""

from types import SimpleNamespace

import pytest

from ndt_core.analysis import compiling
from ndt_core.runs.execution.queue import HoldUp
from ndt_core.ui import services
from tests.runs import quick, stubs
from tests.ui.driver import text_of, visit


@pytest.fixture
def runs(app_store):
    return [app_store.import_run(quick.real_result(), None, name, "ann") for name in ("First", "Second", "Third")]


def slider(app):
    return app.select_slider(key="margin slider")


def button(app, label):
    return next((each for each in app.button if each.label == label), None)


def test_the_owners_margin_is_stored_and_a_guests_is_their_own(app_store, runs):
    link = runs[0].link
    owner = visit("results", "ann", run=link)
    slider(owner).set_value(5.0).run()
    assert "margin" not in owner.query_params
    guest = visit("results", "guest", run=link, margin="7.5")
    assert (slider(guest).value, "The run's own margin is 5%." in text_of(guest)) == (7.5, True)
    slider(guest).set_value(1.0).run()
    assert (slider(guest).value, guest.query_params["margin"] in ("1", ["1"])) == (1.0, True)
    assert [run.margin for run in app_store.owned_by("ann")] == [0.02, 0.02, 0.05]
    listed = text_of(visit("runs", "ann", run=link, margin="7.5"))
    assert (listed.count("margin 2"), listed.count("margin 5")) == (2, 1)


def test_a_margin_between_the_sliders_steps_is_shown_and_rows_are_offered_only_if_there_are_some(app_store):
    run = app_store.import_run(quick.real_result().at_margin(0.013), None, "Odd", "ann")
    app = visit("results", "ann", run=run.link, margin="nonsense")
    assert slider(app).value == 1.3
    labels = [each.proto.label for each in (*app.button, *app.toggle)]
    assert "Run file, without the rows" in labels
    assert not {"Run file, with the rows", "Share the rows too"} & set(labels)


def test_the_address_holds_a_comparison_for_its_owner_alone(runs):
    app = visit("runs", "ann", a=runs[0].id, b=runs[2].id)
    assert [box.value for box in app.selectbox] == [runs[0].id, runs[2].id]
    assert "Finish two runs" in text_of(visit("runs", "bob", a=runs[0].id, b=runs[2].id))


def test_progress_gives_the_settings_and_then_a_provisional_answer_that_the_owner_can_keep(app_store):
    run = quick.launch(app_store, repeats=12, seed=7, drop=("d",))
    stubs.finish_repetitions(app_store, run, range(7))
    early = text_of(visit("results", "ann", run=run.link))
    assert "12 repetitions · depth 2 · standard protocol · seed 7 · left out: d" in early
    assert "Provisional" not in early
    stubs.finish_repetitions(app_store, run, [7, 9])
    guest, owner = (visit("results", visitor, run=run.link) for visitor in ("guest", "ann"))
    assert "Provisional: from 8 of 12" in text_of(guest)
    assert button(guest, "Stop here and keep it") is None
    button(owner, "Stop here and keep it").click().run()
    assert "8 repetitions · depth 2" in text_of(owner)


def test_a_cancelled_run_stays_cancelled_until_it_is_resumed(app_store, monkeypatch):
    quick.replay(monkeypatch)
    app_store.cancel(run := quick.launch(app_store), "ann")
    quick.finish(app_store, quick.join(app_store, run, "bob"))
    assert "Cancelled: 0 of 3" in text_of(visit("runs", "ann"))
    app = visit("results", "ann", run=run.link)
    assert "cancelled after 0 of 3" in text_of(app)
    assert slider(button(app, "Resume").click().run()).value == 2


def test_an_allow_list_without_a_sign_in_lets_nobody_launch(app_store, monkeypatch):
    monkeypatch.setenv("TREE_OR_NOT_ALLOWED", "example.org")
    services.close()
    app = visit("data", "ann")
    assert "has none set up" in text_of(app)
    assert not app.get("file_uploader")


@pytest.mark.parametrize(("message", "kind"), [(compiling.NOTICE, "info"), ("The disk is full.", "error")])
def test_a_waiting_run_says_what_holds_it_up(app_store, monkeypatch, message, kind):
    monkeypatch.setattr(services, "queue", lambda: SimpleNamespace(hold_up=HoldUp(message, kind == "error")))
    (shown,) = getattr(visit("results", "ann", run=quick.launch(app_store).link), kind)
    assert shown.value.replace("\\", "") == message
