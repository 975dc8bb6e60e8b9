import time
from contextlib import closing
from dataclasses import replace

import pytest

from ndt_core import InputError
from ndt_core.analysis.source import Source
from ndt_core.decision.choices import Choices
from ndt_core.runs import schema
from ndt_core.runs.access import RunHandle
from ndt_core.runs.jobs import job_rows
from ndt_core.runs.run_file import read_run_file, write_run_file
from ndt_core.runs.store import Store
from ndt_core.study.record import Record
from tests.runs import quick, stubs
from tests.runs.quick import SETTINGS, TABLE, count, finish, join, launch, work_on
from tests.support import launch_on, stored_result

ACCOUNT = "account https://id.example.org 1"


@pytest.fixture
def replayed(monkeypatch):
    stubs.eight_repetitions()  # made for real, before the repetitions are replaced
    quick.replay(monkeypatch)


def test_a_stored_run_equals_one_made_in_memory_and_survives_a_restart(store):
    result = finish(store, run := launch(store))
    assert result.summary() == quick.real_result().summary()
    with closing((again := Store()).database):
        assert launch(again).link == run.link
        assert not work_on(again.job(run))
        assert stored_result(again, run).study.records == result.study.records


def test_nothing_tells_an_owner_that_another_has_run_the_same_table(store, replayed):
    finish(store, first := launch(store))
    second = launch(store, "bob")
    assert (second.reused, store.job(second).progress().done) == (False, 0)
    assert store.job(launch(store, "eve", increasing=("a",))).earlier(Record, 0) is None
    assert (store.owned_by("ann"), store.owned_by("bob")) == ([first], [second])


def test_an_owner_is_told_of_their_own_earlier_run_under_any_file_name(store, replayed):
    finish(store, first := launch(store))
    renamed = launch_on(store, TABLE, SETTINGS, Source("copy.csv"), "ann")
    assert (first.reused, launch(store).reused, renamed.reused) == (False, True, True)
    assert (renamed.name, store.job(renamed).progress().state) == ("y in copy.csv", "done")
    assert store.job(launch(store, increasing=("a",))).earlier(Record, 0) is not None
    assert store.job(launch(store, seed=1)).progress().done == 0


def test_only_the_owner_can_change_a_run(store):
    seen = store.open(launch(store).link, "bob")
    assert (seen.owned, seen.shows_rows) == (False, False)
    for change, *more in (
        (store.rename, "x"),
        (store.share_rows, True),
        (store.set_choices, Choices(margin=0.05), None),
        (store.require_sign_in, True),
        (store.end_link, 1.0),
        (store.stop_early,),
        (store.revoke_link,),
        (store.cancel,),
        (store.resume,),
        (store.delete,),
    ):
        with pytest.raises(InputError, match="Only the browser"):
            change(seen, "bob", *more)
    assert store.open(seen.link, "bob") == seen
    store.share_rows(seen, "ann", True)
    assert store.open(seen.link, "bob").shows_rows


def test_revoked_and_unknown_links_open_nothing(store):
    new = store.revoke_link(run := launch(store), "ann")
    assert [store.open(link, "bob") for link in (run.link, run.id, "' OR 1=1 --", "\0")] == [None] * 4
    assert store.open(run.link, "ann").link == new  # the owner alone is led on
    assert store.open(new, "bob").id == run.id


def test_the_data_goes_with_its_last_run(store, home, replayed):
    finish(store, first := launch(store))
    second = join(store, first, "bob")
    store.delete(first, "ann")
    assert store.job(second).table() is not None
    store.delete(second, "bob")
    assert [count(store, table) for table in (schema.runs, schema.jobs, schema.tasks, schema.uploads)] == [0] * 4
    assert not any(mark in file.read_bytes() for file in home.glob("*") for mark in (b"PAR1", b"bob.csv"))


def test_old_runs_expire(store, monkeypatch):
    old, new = launch(store), launch(store, seed=1)
    with store.database.writing() as connection:
        connection.execute(
            schema.runs.update().where(schema.runs.c.id == old.id).values(created_at=time.time() - 8 * 86_400)
        )
    store.remove_expired()
    assert len(store.owned_by("ann")) == 2
    monkeypatch.setenv("TREE_OR_NOT_KEEP_DAYS", "7")
    store.remove_expired()
    assert (store.owned_by("ann"), count(store, schema.uploads)) == ([new], 1)


@pytest.mark.parametrize("with_rows", [True, False])
def test_a_run_file_opens_elsewhere_and_stays_out_of_the_cache(store, with_rows):
    result = quick.real_result().at_margin(0.035)
    found = read_run_file(write_run_file("Mine", result, TABLE if with_rows else None))
    run = store.import_run(found.result, found.parquet, found.name, "ann")
    assert (run.name, store.job(run).progress().state) == ("Mine", "done")
    assert RunHandle(store, run.link, "ann").result(run.margin).summary() == result.summary()
    assert (store.job(run).table() is not None) == run.has_rows == with_rows
    assert store.job(launch(store)).progress().done == 0


def test_a_file_imports_once_for_each_owner(store):
    first, again, other = (
        store.import_run(quick.real_result(), None, "Mine", owner) for owner in ("ann", "ann", "bob")
    )
    assert (store.owned_by("ann"), again.reused, other.reused) == ([first], True, False)
    assert store.import_run(quick.real_result().at_margin(0.05), None, "Mine", "ann").id != first.id


def test_the_choices_belong_to_one_run_and_outlast_another_launch(store):
    mine = launch_on(store, TABLE, SETTINGS, Source("ann.csv"), "ann", choices=Choices(margin=0.05))
    theirs = join(store, mine, "bob")
    assert (mine.job, mine.choices, theirs.choices) == (theirs.job, Choices(margin=0.05), Choices())
    finish(store, mine)
    handle = RunHandle(store, mine.link, "ann")
    handle.set_choices(margin=0.07, questions=2)
    assert (launch(store).choices, store.owned_by("bob")) == (Choices(margin=0.07, questions=2), [theirs])
    with pytest.raises(InputError, match="between 0 and 1"):
        handle.set_choices(margin=float("nan"))
    with pytest.raises(InputError, match="Only the browser"):
        RunHandle(store, mine.link, "bob").set_choices(margin=0.1)


def test_downloads_name_their_run(store):
    run, twin = launch(store), launch(store, seed=1)
    assert run.file_name("report.html") == f"y_in_ann_{run.id[:6]}_report.html" != twin.file_name("report.html")
    assert replace(run, name='../"Größe"\n').file_name("a.zip").startswith("Größe_")


def test_one_owner_cannot_fill_the_queue(store, monkeypatch):
    monkeypatch.setenv("TREE_OR_NOT_MAX_QUEUE_PER_OWNER", "2")
    first, _ = launch(store), launch(store, seed=1)
    assert launch(store) == first
    launch(store, "bob", seed=2)
    for seed in (2, 3):
        with pytest.raises(InputError, match="Your share of the queue is full"):
            launch(store, seed=seed)
    assert (len(store.owned_by("ann")), count(store, schema.jobs)) == (2, 3)
    store.cancel(first, "ann")
    launch(store, seed=3)
    with pytest.raises(InputError, match="Your share of the queue is full"):
        store.resume(first, "ann")


def test_a_cancelled_run_stands_still_while_its_job_goes_on_for_another(store, replayed):
    run = launch(store)
    stubs.finish_repetitions(store, run, [0])
    store.cancel(run, "ann")
    finish(store, other := join(store, run, "bob"))
    handle = RunHandle(store, run.link, "ann")
    assert (handle.progress().state, handle.progress().done, len(handle.board_so_far().records)) == ("cancelled", 1, 1)
    store.resume(run, "ann")
    store.cancel(other, "bob")
    assert handle.progress().state == RunHandle(store, other.link, "bob").progress().state == "done"


def test_stopping_early_keeps_the_first_repetitions_and_spares_other_owners(store):
    run = launch(store, repeats=12)
    other = join(store, run, "bob")
    stubs.finish_repetitions(store, run, [0, 1, 2, 3, 4, 5, 6, 9])
    with pytest.raises(InputError, match="first 8 repetitions"):
        store.stop_early(run, "ann")
    stubs.finish_repetitions(store, run, [7])
    store.stop_early(run, "ann")
    kept = store.open(run.link, "ann")
    result = finish(store, kept)
    expected = stubs.eight_repetitions()[0].summary()
    assert result.summary() | {"notices": []} == expected | {"notices": []}
    assert result.plan.settings == store.settings(kept) == replace(SETTINGS, repeats=8)
    assert "stopped after 8 of 12" in result.notices[-1].text
    assert (
        read_run_file(write_run_file("x", result, store.job(kept).table())).result.study.records == result.study.records
    )
    assert (store.job(other).progress().done, store.job(other).claim("worker", True)) == (9, 8)


def test_stopping_early_drops_a_decision_on_the_longer_study(store):
    run = launch_on(store, TABLE, replace(SETTINGS, repeats=9), Source("ann.csv"), "ann", choices=Choices(margin=0.05))
    other = join(store, run, "bob")
    stubs.finish_repetitions(store, run, range(8))
    store.cancel(run, "ann")
    finish(store, other)
    assert count(store, schema.decisions) == 1
    store.stop_early(run, "ann")
    assert count(store, schema.decisions) == 0


@pytest.mark.parametrize("cancelled", [True, False])
def test_a_job_that_an_older_method_began_starts_afresh(store, replayed, monkeypatch, cancelled):
    finish(store, done := launch(store, seed=1))
    run = launch(store, repeats=12)
    stubs.finish_repetitions(store, run, range(9))
    if cancelled:
        store.cancel(run, "ann")
    monkeypatch.setattr(job_rows, "METHOD", job_rows.METHOD + 1)
    monkeypatch.setattr("ndt_core.runs.store.METHOD", job_rows.METHOD)
    Store().database.close()
    if cancelled:
        with pytest.raises(InputError, match="earlier version"):
            store.stop_early(run, "ann")
        store.resume(run, "ann")
    assert (store.job(run).progress().done, store.job(run).plan()) == (0, None)
    assert store.job(done).progress().done == 3


def test_a_link_can_ask_for_a_sign_in_and_can_end(store):
    run = launch(store)

    def opens():
        return [store.open(run.link, visitor) is not None for visitor in ("ann", ACCOUNT, "guest")]

    store.end_link(run, "ann", time.time() + 1000)
    assert opens() == [True, True, True]
    store.require_sign_in(run, "ann", True)
    assert (opens(), store.opens_for_accounts(run.link)) == ([True, True, False], True)
    store.end_link(run, "ann", time.time() - 1)
    assert (opens(), store.opens_for_accounts(run.link)) == ([True, False, False], False)


def test_with_sign_in_only_accounts_make_work_and_they_can_claim_a_browsers_runs(store):
    run, other = launch(store), launch(store, "bob")
    with closing((strict := Store(accounts_only=True)).database):
        for attempt in (
            lambda: launch(strict),
            lambda: strict.import_run(quick.real_result(), None, "x", "ann"),
            lambda: strict.resume(run, "ann"),
            lambda: strict.stop_early(run, "ann"),
        ):
            with pytest.raises(InputError, match="Sign in"):
                attempt()
        strict.move_to_account("ann", ACCOUNT)
        assert [strict.owned_by(owner) for owner in (ACCOUNT, "ann", "bob")] == [[run], [], [other]]
        assert launch(strict, ACCOUNT, seed=1).owned
