"""The store that each release wrote, brought up to date on SQLite and on PostgreSQL."""

import gzip
import json
import time
from contextlib import closing

import pytest
import sqlalchemy as sa

from ndt_core import migrations
from ndt_core.analysis.source import Source
from ndt_core.decision.choices import Choices
from ndt_core.errors import InputError, StoreError
from ndt_core.migrations.store import UPGRADES
from ndt_core.runs import schema
from ndt_core.runs.access import RunHandle, forget
from ndt_core.runs.codec import decode
from ndt_core.runs.drafts import UnlaunchedUpload
from ndt_core.runs.run import hashed
from ndt_core.runs.store import Store
from ndt_core.ui.data.choices import StoredChoices
from tests import support
from tests.runs.quick import launch
from tests.runs.test_kept_decisions import forbid_fitting

STORED = support.ROOT / "tests/stored"
every_version = pytest.mark.parametrize("version", [1, 2, 3])


@pytest.fixture
def version():
    """A test is of the first release's store, unless it has this parameter."""
    return 1


@pytest.fixture(params=["sqlite", "postgres"])
def released(request, tmp_path, version):
    """An engine on a released store. For PostgreSQL, the released file's tables and rows are copied there."""
    (tmp_path / "old.sqlite").write_bytes(gzip.decompress((STORED / f"v{version}/runs.sqlite.gz").read_bytes()))
    sqlite = sa.create_engine(f"sqlite:///{tmp_path}/old.sqlite", poolclass=sa.NullPool)
    if request.param == "sqlite":
        return sqlite

    def make_portable(inspector, table, column):
        column["type"] = column["type"].as_generic()
        if isinstance(column["type"], sa.Boolean) and column["default"] == "0":
            column["default"] = "false"

    engine = sa.create_engine(request.getfixturevalue("postgres_url"), poolclass=sa.NullPool)
    tables = sa.MetaData()
    sa.event.listen(tables, "column_reflect", make_portable)
    tables.reflect(sqlite)
    tables.create_all(engine)
    with sqlite.connect() as source, engine.begin() as target:
        for table in tables.sorted_tables:
            for row in source.execute(table.select()).mappings().all():
                target.execute(table.insert(), row)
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


def structure(engine):
    inspector = sa.inspect(engine)
    parts = set(columns(engine))
    for table in inspector.get_table_names():
        parts.add((table, "primary key", *inspector.get_pk_constraint(table)["constrained_columns"]))
        for column in inspector.get_columns(table):
            parts.add((table, column["name"], str(column["type"]), column["default"]))
        for index in inspector.get_indexes(table):
            parts.add((table, "index", index["name"], bool(index["unique"]), *index["column_names"]))
        for unique in inspector.get_unique_constraints(table):
            parts.add((table, "unique", *unique["column_names"]))
        for key in inspector.get_foreign_keys(table):
            target = (key["referred_table"], *key["referred_columns"], key["options"].get("ondelete"))
            parts.add((table, "foreign key", *key["constrained_columns"], *target))
    return parts


def execute(engine, statement, **values):
    with engine.begin() as connection:
        connection.execute(sa.text(statement), values)


def wrapped(value, version):
    return json.dumps({"version": version, "value": value})


@every_version
def test_a_migrated_store_has_the_tables_keys_and_indexes_of_a_new_one(released):
    opened(released).database.close()
    migrated = structure(released)
    schema.metadata.drop_all(released)
    opened(released).database.close()
    assert migrated == structure(released)
    assert ("ton_decisions", "foreign key", "run", "ton_runs", "id", "CASCADE") in migrated


@every_version
def test_a_released_store_opens_whole_and_takes_new_work(released, version):
    with closing((store := opened(released)).database):
        (run,) = store.owned_by("command line")
        assert (run.choices, run.sign_in_only, run.link_ends_at) == (Choices(), False, None)
        written = json.loads((STORED / f"v{version}/summary.json").read_text(encoding="utf-8"))
        scores = RunHandle(store, run.link, "guest").result(run.margin).summary()["scores"]
        assert scores == pytest.approx(written["scores"])
        assert store.job(run).table().frame.shape == (344, 8)
        assert store.drafts.save("ann", UnlaunchedUpload("a.csv", b"x", "{}"))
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


def summary_of(store):
    """Open the store's one run as a server that has just started would."""
    (run,) = store.owned_by("command line")
    forget(run)
    return RunHandle(store, run.link, "command line").result(run.margin).summary()


@pytest.mark.parametrize("version", [2, 3])
def test_choices_that_were_stored_without_their_models_are_fitted_once(released, version, monkeypatch):
    goal = {"event": "Adelie", "gain": 5.0, "cost": 1.0, "capacity": None, "sensitivity": None}
    choices = {"goal": goal, "size": None, "refit_all": False}
    execute(released, "UPDATE ton_runs SET margin = 0.05, decision = :choices", choices=wrapped(choices, version))
    with closing((store := opened(released)).database):
        first = summary_of(store)
    assert (first["decision"]["event"], first["verdict"]["margin"]) == ("Adelie", 0.05)

    forbid_fitting(monkeypatch)
    with closing((store := opened(released)).database):
        assert summary_of(store) == first


@pytest.mark.parametrize("version", [3])
def test_a_policy_and_an_edit_get_their_models_even_if_they_would_be_refused_today(released, monkeypatch):
    choices = {
        "goal": {"event": "Adelie", "gain": None, "cost": None, "capacity": 0.4, "sensitivity": None},
        "size": None,
        "refit_all": False,
        "policy": "bill_length_mm < 43\nbody_mass_g < 3\n",
        "edit": "version 1\nbill_length_mm < 43: 5 for Adelie\nflipper_length_mm >= 207: 6 for Gentoo\n",
        "editing": {"step": 1, "earlier": [""], "tries": 1},
    }
    execute(released, "UPDATE ton_runs SET decision = :choices", choices=wrapped(choices, 3))
    with closing((store := opened(released)).database):
        first = summary_of(store)
        (run,) = store.owned_by("command line")
        result = support.stored_result(store, run)
        rows = store.job(run).table().frame
    assert first["policy"] and first["edited"]
    assert ((result.model("policy").predict(rows) == "Adelie") == (rows["bill_length_mm"] < 43)).all()

    forbid_fitting(monkeypatch)
    with closing((store := opened(released)).database):
        assert summary_of(store) == first


@pytest.mark.parametrize("version", [2, 3])
def test_a_run_with_its_own_margin_is_not_fitted_and_has_no_caveat(released, monkeypatch):
    execute(released, "UPDATE ton_runs SET margin = 0.1")
    forbid_fitting(monkeypatch)
    with closing((store := opened(released)).database):
        summary = summary_of(store)
    assert summary["verdict"]["margin"] == 0.1
    assert "anew" not in " ".join(summary["notices"])


@pytest.mark.parametrize("version", [2, 3])
def test_a_draft_that_was_started_from_a_run_keeps_that_runs_source_and_margin(released):
    with released.connect() as connection:
        old_source = connection.scalar(sa.text("SELECT source FROM ton_runs"))
    old_files = {"run 1": {"run_source": old_source, "margin": 0.05}, "other": {"run_source": None, "margin": None}}
    choices = json.dumps({"version": 1, "files": old_files})
    statement = "INSERT INTO ton_drafts VALUES ('1', :owner, 'penguins.csv', 1, :choices, :now)"
    execute(released, statement, owner=hashed("ann"), choices=choices, now=time.time())
    execute(released, "INSERT INTO ton_draft_files VALUES ('1', :data)", data=b"x")
    with closing((store := opened(released)).database):
        files = StoredChoices.model_validate_json(store.drafts.load("ann").choices).files
        assert decode(Source, files["run 1"].run_source) == store.owned_by("command line")[0].source
        assert decode(Choices, files["run 1"].run_choices) == Choices(margin=0.05)


@every_version
@pytest.mark.parametrize(("step", "output"), [(-1, "{}"), (0, "{"), (-2, "[]"), (-2, '{"version":3,"value":{}}')])
def test_a_damaged_run_can_be_listed_and_deleted_and_says_what_is_wrong(released, step, output):
    execute(released, "UPDATE ton_tasks SET output = :output WHERE step = :step", output=output, step=step)
    with closing((store := opened(released)).database):
        (run,) = store.owned_by("command line")
        assert (run.margin, run.source.file_name, store.settings(run).target) == (0.02, "penguins.csv", "species")
        with pytest.raises(InputError, match="damaged in the store"):
            summary_of(store)
        store.delete(run, "command line")
