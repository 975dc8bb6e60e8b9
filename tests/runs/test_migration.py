"""The store that the first release wrote, brought up to date on SQLite and on PostgreSQL."""

import gzip
import json
from contextlib import closing

import pytest
import sqlalchemy as sa

from ndt_core import migrations
from ndt_core.decision.choices import Choices
from ndt_core.errors import StoreError
from ndt_core.migrations.store import UPGRADES
from ndt_core.runs import schema
from ndt_core.runs.access import RunHandle
from ndt_core.runs.drafts import Draft
from ndt_core.runs.store import Store
from tests import support
from tests.runs.quick import launch

RELEASED = support.ROOT / "tests/stored/v1"


@pytest.fixture(params=["sqlite", "postgres"])
def released(request, tmp_path):
    """An engine on a store of version 1. For PostgreSQL, the released file's tables and rows are copied there."""
    (tmp_path / "v1.sqlite").write_bytes(gzip.decompress((RELEASED / "runs.sqlite.gz").read_bytes()))
    engine = sqlite = sa.create_engine(f"sqlite:///{tmp_path}/v1.sqlite", poolclass=sa.NullPool)
    if request.param == "postgres":
        engine, tables = sa.create_engine(request.getfixturevalue("postgres_url"), poolclass=sa.NullPool), sa.MetaData()
        sa.event.listen(tables, "column_reflect", lambda _, __, column: column.update(type=column["type"].as_generic()))
        tables.reflect(sqlite)
        tables.create_all(engine)
        with sqlite.connect() as source, engine.begin() as target:
            for table in tables.sorted_tables:
                target.execute(table.insert(), source.execute(table.select()).mappings().all())
    return engine


def opened(engine):
    return Store(engine.url.render_as_string(hide_password=False))


def columns(engine):
    inspector = sa.inspect(engine)
    return {
        (table, column["name"], column["nullable"])
        for table in inspector.get_table_names()
        for column in inspector.get_columns(table)
    }


def test_a_released_store_opens_whole_and_takes_new_work(released):
    with closing((store := opened(released)).database):
        (run,) = store.owned_by("command line")
        assert (run.choices, run.sign_in_only, run.link_ends_at) == (Choices(), False, None)
        written = json.loads((RELEASED / "summary.json").read_text(encoding="utf-8"))
        scores = RunHandle(store, run.link, "guest").result(run.margin).summary()["scores"]
        assert scores == pytest.approx(written["scores"])
        assert store.job(run).table().frame.shape == (344, 8)
        assert store.drafts.save("ann", Draft("a.csv", b"x", "{}"))
        assert launch(store).owned
    tables = schema.metadata.tables.values()
    assert columns(released) == {(table.name, each.name, each.nullable) for table in tables for each in table.c}


@pytest.mark.parametrize(("state", "expected"), [("done", (False, 0)), ("open", (True, 2))])
def test_a_cancelled_run_looks_as_it_did(released, state, expected):
    with released.begin() as connection:
        connection.exec_driver_sql("UPDATE ton_runs SET cancelled = true")
        connection.exec_driver_sql(f"UPDATE ton_jobs SET state = '{state}'")
    with closing((store := opened(released)).database):
        assert [(run.cancelled, run.cancelled_after) for run in store.owned_by("command line")] == [expected]


def test_a_failed_migration_changes_nothing_and_a_newer_store_is_refused(released, monkeypatch):
    before = columns(released)
    with monkeypatch.context() as patch:
        current = migrations.STORE_VERSION
        patch.setattr(migrations, "STORE_VERSION", current + 1)
        patch.setitem(UPGRADES, current, lambda connection: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            opened(released)
        assert columns(released) == before
        UPGRADES[current] = lambda connection: None
        opened(released).database.close()
        assert columns(released) > before
    with pytest.raises(StoreError, match="Upgrade"):
        opened(released)
