"""The analyst's own test rows on the pages: from their upload to the results, and into further runs."""

from contextlib import closing

import pytest

from ndt_core.analysis.pool import ProcessPool
from ndt_core.runs.access import RunHandle
from ndt_core.runs.execution.worker import Worker
from ndt_core.runs.run_file import read_run_file, write_run_file
from tests.test_own_test_rows import LATER, TRAIN
from tests.ui.driver import text_of, visit
from tests.ui.test_data_page import choose, csv, opened, press, sound, widget

pytestmark = pytest.mark.usefixtures("app_store")


def give_test_file(app, frame, name="later.csv"):
    return sound(app.file_uploader[1].set_value((name, csv(frame), "text/csv")).run())


def finish(store, run):
    with closing(ProcessPool()) as processes:
        Worker(store.job(run), processes).run()
    return RunHandle(store, run.link, "ann")


@pytest.fixture
def tested_run(app_store):
    app = choose(choose(opened(TRAIN), "Target", "y"), "Repetitions", 2)
    press(give_test_file(app, LATER), "Launch")
    return finish(app_store, app_store.owned_by("ann")[0])


def test_a_bad_file_holds_up_the_launch_and_a_good_one_survives_a_reload():
    app = give_test_file(choose(opened(TRAIN), "Target", "y"), LATER.drop(columns="debt"))
    assert '"debt", which this table lacks' in text_of(app)
    assert widget(app, "Launch").disabled

    give_test_file(app, LATER)
    reloaded = visit("data", "ann")
    assert 'judged on 120 test rows of "later.csv"' in text_of(reloaded)
    assert not widget(reloaded, "Launch").disabled
    press(reloaded, "Remove the test file")
    assert "later.csv" not in text_of(visit("data", "ann"))


def test_every_page_opens_and_a_guest_gets_the_scores_but_no_test_row(tested_run, app_store):
    tested_run.set_choices(policy="points for bad\ndebt > 0.5: 1\n", by=("region",))
    for visitor in ("ann", "guest"):
        for page in ("results", "trees", "predict"):
            assert '120 test rows of "later.csv"' in text_of(visit(page, visitor, run=tested_run.link))

    guest = RunHandle(app_store, tested_run.link, "guest")
    assert guest.test_table() is None
    result = tested_run.result(0.02)
    without_rows = read_run_file(write_run_file("mine", result.without_cells(), None, tested_run.test_table()))
    assert without_rows.test_parquet is None
    assert without_rows.result.summary()["test"] == result.summary()["test"]


def test_a_relaunch_keeps_the_test_rows_when_the_first_run_is_deleted(tested_run, app_store):
    again = tested_run.relaunch_without("region")
    app_store.delete(tested_run.run(), "ann")
    assert finish(app_store, again).result(0.02).summary()["test"]["rows"] == 120


def test_a_new_run_from_this_one_has_its_test_rows_and_another_file_needs_no_repetitions(tested_run, app_store):
    first = tested_run.run()
    press(visit("results", "ann", run=first.link), "Start a new run from this one")
    app = visit("data", "ann")
    assert '120 test rows of "later.csv"' in text_of(app)
    press(app, "Launch")
    assert len(app_store.owned_by("ann")) == 1

    press(give_test_file(visit("data", "ann"), LATER[:80]), "Launch")
    second = app_store.owned_by("ann")[0]
    assert second.job == first.job
    assert RunHandle(app_store, second.link, "ann").result(0.02).summary()["test"]["rows"] == 80
    assert tested_run.result(0.02).summary()["test"]["rows"] == 120


def test_the_group_and_the_time_can_both_be_chosen(app_store):
    frame = TRAIN.assign(shop=[f"s{row % 30}" for row in range(300)], day=range(300))
    app = choose(choose(choose(opened(frame), "Target", "y"), "Group column", "shop"), "Time column", "day")
    assert "later rows of groups that they have never seen" in text_of(app)
    press(app, "Launch")
    settings = app_store.settings(app_store.owned_by("ann")[0])
    assert (settings.group, settings.time) == ("shop", "day")
