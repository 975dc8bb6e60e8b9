"""The database under faults: full, lost, locked, without rights, or in an old encoding."""

import secrets
import sqlite3
from contextlib import closing

import pytest
import sqlalchemy as sa

from ndt_core.errors import StoreError
from ndt_core.runs import database
from ndt_core.runs.store import Store
from tests import support
from tests.runs import quick
from tests.runs.quick import finish, job_of, launch, work_on


@pytest.fixture(autouse=True)
def replayed(monkeypatch):
    quick.replay(monkeypatch)


@pytest.fixture
def admin(postgres_url):
    """A superuser's connection, outside the test's own database."""
    engine = sa.create_engine(sa.make_url(postgres_url).set(database="postgres"), isolation_level="AUTOCOMMIT")
    with engine.connect() as connection:
        yield connection
    engine.dispose()


def remake(admin, url, encoding):
    name = sa.make_url(url).database
    admin.exec_driver_sql(f"DROP DATABASE {name}")
    admin.exec_driver_sql(f"CREATE DATABASE {name} ENCODING '{encoding}' LOCALE 'C' TEMPLATE template0")


def test_a_full_disk_gives_a_plain_message_and_damages_nothing():
    with closing((store := Store()).database):
        run, engine = launch(store), store.database.engine

        def fill_up(connection, _):
            connection.execute("PRAGMA max_page_count = 1")  # SQLite then reports a full disk

        sa.event.listen(engine, "connect", fill_up)
        engine.dispose()
        with pytest.raises(StoreError, match="disk is full"):
            work_on(job_of(store, run))
        sa.event.remove(engine, "connect", fill_up)
        engine.dispose()
        assert finish(store, run).summary() == quick.real_result().summary()


def test_deleting_waits_for_no_reader_and_erases_once_the_reader_has_gone(home, monkeypatch):
    monkeypatch.setattr(database, "_ERASE_RETRY_SECONDS", 0.02)

    def on_disk():
        return any(b"bob.csv" in file.read_bytes() for file in home.glob("runs.sqlite*") if "shm" not in file.name)

    with closing((store := Store()).database):
        run, patience = launch(store, "bob"), []

        @sa.event.listens_for(store.database.engine, "before_cursor_execute")
        def note_patience(connection, cursor, statement, *_):
            if statement.startswith(("PRAGMA wal_checkpoint", "BEGIN")):
                patience.append((statement.split()[0], cursor.connection.execute("PRAGMA busy_timeout").fetchone()[0]))

        with closing(sqlite3.connect(home / "runs.sqlite")) as reader:
            reader.execute("BEGIN").execute("SELECT * FROM ton_runs").fetchall()
            store.delete(run, "bob")
            launch(store, "ann")
            assert on_disk()
            reader.rollback()
            support.wait_until(lambda: not on_disk(), seconds=30)
        assert set(patience) == {("PRAGMA", 0), ("BEGIN", 30_000)}


def test_a_lock_that_is_never_given_up_ends_in_a_plain_message(store, monkeypatch):
    monkeypatch.setattr(database, "LOCK_WAIT_SECONDS", 0.05)
    with closing((other := Store()).database):
        with store.database.writing(), pytest.raises(StoreError, match="locked by another program"):
            launch(other)
        assert job_of(other, launch(other)).progress().total == 3


def test_a_lost_database_gives_a_plain_message_and_comes_back(postgres_url, admin):
    name = sa.make_url(postgres_url).database
    with closing((store := Store(postgres_url)).database):
        run = launch(store)
        admin.exec_driver_sql(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        admin.exec_driver_sql(f"SELECT pg_terminate_backend(pid, 9000) FROM pg_stat_activity WHERE datname = '{name}'")
        with pytest.raises(StoreError, match="cannot be reached"):
            work_on(job_of(store, run))
        admin.exec_driver_sql(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
        assert len(finish(store, run).study.records) == 3


@pytest.mark.parametrize("right", ["CREATE", "ALL"])
def test_a_user_who_may_not_create_tables_is_told_so(postgres_url, admin, right):
    user, owner = f"user_{secrets.token_hex(6)}", sa.create_engine(postgres_url)
    with owner.begin() as connection:
        connection.exec_driver_sql(f"REVOKE {right} ON SCHEMA public FROM PUBLIC")
    owner.dispose()
    admin.exec_driver_sql(f"CREATE ROLE {user} LOGIN PASSWORD 'test'")
    try:
        with pytest.raises(StoreError, match="no right to create"):
            Store(sa.make_url(postgres_url).set(username=user, password="test").render_as_string(hide_password=False))
    finally:
        admin.exec_driver_sql(f"DROP ROLE {user}")


def test_an_sql_ascii_database_keeps_any_name(postgres_url, admin):
    remake(admin, postgres_url, "SQL_ASCII")
    with closing((store := Store(postgres_url)).database):
        assert len(finish(store, launch(store, "Größe 数")).study.records) == 3
        assert [run.name for run in store.owned_by("Größe 数")] == ["y in Größe 数.csv"]


def test_a_latin1_database_is_refused_with_the_remedy(postgres_url, admin):
    remake(admin, postgres_url, "LATIN1")
    with pytest.raises(StoreError, match=r"encoding is LATIN1.*UTF8"):
        Store(postgres_url)


@pytest.mark.parametrize("url", ["nonsense", "mysql://user:hunter2@localhost/x"])
def test_a_bad_address_is_refused_without_quoting_it(url):
    with pytest.raises(StoreError, match="not a usable address") as caught:
        Store(url)
    assert "hunter2" not in str(caught.value)


def test_a_user_with_no_home_is_told_what_to_set(monkeypatch):
    monkeypatch.setenv("TREE_OR_NOT_HOME", "~nobody-of-this-name/runs")
    with pytest.raises(StoreError, match=r"no home folder.*TREE_OR_NOT_HOME"):
        Store()
