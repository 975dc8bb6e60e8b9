import time
from contextlib import closing

import pytest
import sqlalchemy as sa

from ndt_core import InputError
from ndt_core.errors import StoreError
from ndt_core.reading.reader import table_from_frame
from ndt_core.runs import schema
from ndt_core.runs.execution import jobs, worker
from ndt_core.runs.run_file import read_run_file, write_run_file
from ndt_core.runs.store import Store
from ndt_core.study.analysis import run_study
from ndt_core.study.parallel import pool
from ndt_core.study.settings import Settings
from ndt_core.study.source import Source
from tests import support

TABLE = table_from_frame(support.plane(120).assign(name=[f"someone-{row}" for row in range(120)]))


def launch(store, owner="ann", **options):
    return store.launch(TABLE, Settings("y", depth=2, repeats=3, **options), Source(f"{owner}.csv"), owner)


def work_on(job, **options):
    with closing(pool.ProcessPool()) as hired:
        return worker.work_on(job, hired, **options)


def finish(store, run):
    assert work_on(store.job(run), queued_only=True)
    return store.job(run).result(run.source)


def count(store, table):
    with store.database.reading() as connection:
        return connection.scalar(sa.select(sa.func.count()).select_from(table))


def test_a_stored_run_equals_one_made_in_memory_and_survives_a_restart(store):
    result = finish(store, run := launch(store))
    assert result.summary() == run_study(TABLE, result.plan.settings).summary()
    with closing((again := Store()).database):
        assert launch(again).link == run.link
        assert not work_on(again.job(run))
        assert again.job(run).result(run.source).records == result.records


def test_a_cache_hit_reveals_nothing_of_the_first_owner(store):
    finish(store, first := launch(store))
    store.rename(first, "ann", "Ann's plan")
    second = launch(store, "bob")
    assert store.job(second).progress().state == "done"
    assert (second.name, second.source.file_name, second.owned) == ("y in bob.csv", "bob.csv", True)
    assert second.link != first.link
    assert store.owned_by("bob") == [second]
    assert store.owned_by("eve") == []
    assert store.job(launch(store, "bob", seed=1)).progress().done == 0


def test_only_the_owner_can_change_a_run(store):
    seen = store.open(launch(store).link, "bob")
    assert (seen.owned, seen.shows_rows) == (False, False)
    for change, *more in (
        (store.rename, "x"),
        (store.share_rows, True),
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
    assert [store.open(link, "ann") for link in (run.link, run.id, "' OR 1=1 --", "\0")] == [None] * 4
    assert store.open(new, "bob").id == run.id


def test_the_data_goes_with_its_last_run(store, home):
    finish(store, first := launch(store))
    second = launch(store, "bob")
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


def test_the_queue_has_places_and_limits(store, monkeypatch):
    monkeypatch.setenv("TREE_OR_NOT_MAX_QUEUE", "3")
    runs = [launch(store, seed=seed) for seed in range(3)]
    assert [(p.state, p.ahead) for p in (store.job(run).progress() for run in runs)] == [
        ("running", 0),
        ("waiting", 1),
        ("waiting", 2),
    ]
    with pytest.raises(InputError, match="queue is full"):
        launch(store, seed=9)
    assert (count(store, schema.jobs), count(store, schema.runs)) == (3, 3)


def test_a_run_that_is_too_big_is_refused(store, monkeypatch):
    monkeypatch.setenv("TREE_OR_NOT_MAX_RUN_MINUTES", "1")
    with pytest.raises(InputError, match="too big"):
        store.launch(table_from_frame(support.plane(20_000)), Settings("y", depth=10, repeats=200), Source(), "ann")


def test_cancelling_keeps_what_is_done_and_spares_other_owners(store, monkeypatch):
    monkeypatch.setenv("TREE_OR_NOT_WORKERS", "1")
    run, done, real = launch(store), [], worker.run_repetition

    def cancel_during_the_first(problem, plan, index, preview=None):
        done.append(index)
        if index == 0:
            store.cancel(run, "ann")
        return real(problem, plan, index, preview)

    monkeypatch.setattr(worker, "run_repetition", cancel_during_the_first)
    monkeypatch.setattr(pool, "run_repetition", cancel_during_the_first)
    work_on(store.job(run), queued_only=True)
    assert (done, len(store.job(run).board().records)) == ([0], 1)
    store.resume(run, "ann")
    other = launch(store, "bob")
    store.cancel(run, "ann")
    finish(store, other)
    assert done == [0, 1, 2]


def test_one_runs_failure_touches_no_other(store, monkeypatch):
    bad, good, real = launch(store, seed=13), launch(store), worker.run_repetition
    with monkeypatch.context() as patch:
        patch.setattr(
            worker, "run_repetition", lambda problem, *rest: 1 / (problem.settings.seed - 13) and real(problem, *rest)
        )
        work_on(store.job(bad))
        finish(store, good)
    assert "Traceback" not in store.job(bad).progress().error
    assert [store.job(run).progress().state for run in (bad, good)] == ["failed", "done"]
    assert len(finish(store, launch(store, seed=13)).records) == 3


def test_a_lease_keeps_others_off_until_it_runs_out(store, monkeypatch):
    job = store.job(launch(store))
    assert (job.claim("a", False), job.claim("b", False)) == (schema.PLAN, None)
    job.release("a")
    monkeypatch.setattr(jobs, "LEASE_SECONDS", -1)
    assert [job.claim("b", False) for _ in range(jobs.MAX_ATTEMPTS + 1)] == [schema.PLAN] * jobs.MAX_ATTEMPTS + [None]
    assert "keeps stopping its worker" in job.progress().error


def test_migrations_run_in_one_transaction_and_newer_stores_are_refused(store, monkeypatch):
    run = launch(store)

    def rename(connection):
        connection.execute(schema.runs.update().values(name="migrated"))

    with monkeypatch.context() as patch:
        patch.setattr(schema, "VERSION", 3)
        patch.setattr(schema, "MIGRATIONS", {1: rename, 2: lambda connection: 1 / 0})
        with pytest.raises(ZeroDivisionError):
            Store()
        assert store.open(run.link, "ann").name == run.name
        schema.MIGRATIONS[2] = lambda connection: None
        Store().database.close()
        assert store.open(run.link, "ann").name == "migrated"
    with pytest.raises(StoreError, match="Upgrade"):
        Store()


def test_a_full_disk_gives_a_plain_message_and_damages_nothing():
    with closing((store := Store()).database):
        run, engine = launch(store), store.database.engine

        def fill_up(connection, _):
            connection.execute("PRAGMA max_page_count = 1")  # SQLite then reports a full disk

        sa.event.listen(engine, "connect", fill_up)
        engine.dispose()
        with pytest.raises(StoreError, match="disk is full"):
            work_on(store.job(run))
        sa.event.remove(engine, "connect", fill_up)
        engine.dispose()
        result = finish(store, run)
        assert result.summary() == run_study(TABLE, result.plan.settings).summary()


def test_a_lost_database_gives_a_plain_message_and_comes_back(postgres_url):
    url = sa.make_url(postgres_url)
    admin = sa.create_engine(url.set(database="postgres"), isolation_level="AUTOCOMMIT")
    with closing((store := Store(postgres_url)).database), admin.connect() as connection:
        run = launch(store)
        connection.exec_driver_sql(f"ALTER DATABASE {url.database} ALLOW_CONNECTIONS false")
        connection.exec_driver_sql(
            f"SELECT pg_terminate_backend(pid, 9000) FROM pg_stat_activity WHERE datname = '{url.database}'"
        )
        with pytest.raises(StoreError, match="cannot be reached"):
            work_on(store.job(run))
        connection.exec_driver_sql(f"ALTER DATABASE {url.database} ALLOW_CONNECTIONS true")
        assert len(finish(store, run).records) == 3
    admin.dispose()


@pytest.mark.parametrize("url", ["nonsense", "mysql://user:hunter2@localhost/x"])
def test_a_bad_address_is_refused_without_quoting_it(url):
    with pytest.raises(StoreError, match="not a usable address") as caught:
        Store(url)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("with_rows", [True, False])
def test_a_run_file_opens_elsewhere_and_stays_out_of_the_cache(store, with_rows):
    result = run_study(TABLE, Settings("y", depth=2, repeats=3))
    found = read_run_file(write_run_file("Mine", result, TABLE if with_rows else None))
    run = store.adopt(found.result, found.parquet, found.name, "ann")
    assert (run.name, store.job(run).progress().state) == ("Mine", "done")
    assert store.job(run).result(run.source).summary() == result.summary()
    assert (store.job(run).table() is not None) == with_rows
    assert store.job(launch(store)).progress().done == 0
