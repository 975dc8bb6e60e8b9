"""The store's tables, its version and its migrations.

A *job* is one computation: a table and settings. A *run* is one analyst's handle on a job, with its
own name and link. Runs of the same table and settings share a job, which is the cache. A *draft* is
what an analyst has on the Data page and has not launched yet.
"""

from collections.abc import Callable
from typing import Any

import sqlalchemy as sa

from ndt_core.errors import StoreError

VERSION = 3

metadata = sa.MetaData()
about = sa.Table("ton_about", metadata, sa.Column("version", sa.Integer, nullable=False))
jobs = sa.Table(
    "ton_jobs",
    metadata,
    sa.Column("id", sa.String(32), primary_key=True),
    sa.Column("cache_key", sa.String(64), unique=True),  # none unless a launch may reuse it
    sa.Column("settings", sa.Text, nullable=False),
    sa.Column("sample_rows", sa.Integer, nullable=False),
    sa.Column("state", sa.String(8), nullable=False),  # open, done or failed
    sa.Column("error", sa.Text),
    sa.Column("queued_at", sa.Double, index=True),  # none unless it waits for the server's worker
    sa.Column("preview", sa.Text),
    sa.Column("method", sa.Integer, nullable=False, server_default="1"),  # the METHOD that made its records
    sa.Column("undirected_key", sa.String(64)),  # its cache key, had it no directions
)
uploads = sa.Table(
    "ton_uploads",
    metadata,
    sa.Column("job", sa.ForeignKey(jobs.c.id, ondelete="CASCADE"), primary_key=True),
    sa.Column("parquet", sa.LargeBinary, nullable=False),
)
tasks = sa.Table(
    "ton_tasks",
    metadata,
    sa.Column("job", sa.ForeignKey(jobs.c.id, ondelete="CASCADE"), primary_key=True),
    sa.Column("step", sa.Integer, primary_key=True, autoincrement=False),  # a repetition, PLAN or FINAL_MODELS
    sa.Column("worker", sa.String(32)),
    sa.Column("leased_until", sa.Double, nullable=False, default=0),
    sa.Column("attempts", sa.Integer, nullable=False, default=0),
    sa.Column("started_at", sa.Double),
    sa.Column("ended_at", sa.Double),
    sa.Column("output", sa.Text),
)
runs = sa.Table(
    "ton_runs",
    metadata,
    sa.Column("id", sa.String(32), primary_key=True),
    sa.Column("link", sa.String(32), unique=True, nullable=False),
    sa.Column("owner", sa.String(64), index=True, nullable=False),  # a hash of a browser's secret or an account
    sa.Column("job", sa.ForeignKey(jobs.c.id), index=True, nullable=False),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("source", sa.Text, nullable=False),
    sa.Column("shares_rows", sa.Boolean, nullable=False, default=False),
    sa.Column("cancelled", sa.Boolean, nullable=False, default=False),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("margin", sa.Double, nullable=False, server_default="0.02"),
    sa.Column("decision", sa.Text),
    sa.Column("sign_in_only", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("link_ends_at", sa.Double),
    sa.Column("cancelled_after", sa.Integer, nullable=False, server_default="0"),  # repetitions done by then
    sa.Column("import_key", sa.String(64)),  # a hash of what was imported, so that it is imported once
)
drafts = sa.Table(
    "ton_drafts",
    metadata,
    sa.Column("id", sa.String(32), primary_key=True),
    sa.Column("owner", sa.String(64), unique=True, nullable=False),
    sa.Column("file_name", sa.Text, nullable=False),
    sa.Column("size", sa.BigInteger, nullable=False),
    sa.Column("choices", sa.Text, nullable=False),
    sa.Column("saved_at", sa.Double, nullable=False),
)
# Apart from the choices, since SQLite writes a whole row again to change a part of it.
draft_files = sa.Table(
    "ton_draft_files",
    metadata,
    sa.Column("draft", sa.ForeignKey(drafts.c.id, ondelete="CASCADE"), primary_key=True),
    sa.Column("data", sa.LargeBinary, nullable=False),
)
sign_ins = sa.Table(
    "ton_sign_ins",
    metadata,
    sa.Column("id", sa.String(64), primary_key=True),
    sa.Column("browser", sa.String(64), index=True, nullable=False),  # a hash of its secret
    sa.Column("seen_at", sa.Double, nullable=False),
    sa.Column("ended", sa.Boolean, nullable=False, default=False),
)
# They lead the run's owner, and nobody else, to its new link.
revoked_links = sa.Table(
    "ton_revoked_links",
    metadata,
    sa.Column("link", sa.String(32), primary_key=True),
    sa.Column("run", sa.ForeignKey(runs.c.id, ondelete="CASCADE"), index=True, nullable=False),
)
answers = sa.Table(
    "ton_answers",
    metadata,
    sa.Column("key", sa.String(64), primary_key=True),
    sa.Column("job", sa.ForeignKey(jobs.c.id, ondelete="CASCADE"), index=True, nullable=False),
    sa.Column("text", sa.Text, nullable=False),
    sa.Column("kept_at", sa.Double, nullable=False),
)

PLAN, FINAL_MODELS = -1, -2


def repetitions_done() -> sa.ScalarSelect[int]:
    """For a statement on `runs`: how many repetitions of the run's job have ended."""
    ended = (tasks.c.job == runs.c.job, tasks.c.step >= 0, tasks.c.ended_at.is_not(None))
    return sa.select(sa.func.count()).where(*ended).scalar_subquery()


def _add_columns(connection: sa.Connection, *columns: sa.Column[Any]) -> None:
    for column in columns:
        definition = sa.schema.CreateColumn(column).compile(connection)
        connection.exec_driver_sql(f"ALTER TABLE {column.table.name} ADD COLUMN {definition}")


def _to_version_2(connection: sa.Connection) -> None:
    added = ("margin", "decision", "sign_in_only", "link_ends_at", "cancelled_after", "import_key")
    _add_columns(connection, jobs.c.method, *(runs.c[name] for name in added))
    metadata.create_all(connection, [drafts, draft_files])
    # Version 1 showed a cancelled run as finished once its job was, so such a run stays finished.
    finished = runs.c.job.in_(sa.select(jobs.c.id).where(jobs.c.state == "done"))
    connection.execute(runs.update().where(finished).values(cancelled=False))
    connection.execute(runs.update().where(runs.c.cancelled).values(cancelled_after=repetitions_done()))


def _to_version_3(connection: sa.Connection) -> None:
    _add_columns(connection, jobs.c.undirected_key)
    metadata.create_all(connection, [sign_ins, revoked_links, answers])


# MIGRATIONS[n] takes the tables from version n to n + 1. The JSON in them has a version of its own.
MIGRATIONS: dict[int, Callable[[sa.Connection], None]] = {1: _to_version_2, 2: _to_version_3}


def bring_up_to_date(connection: sa.Connection) -> None:
    """Inside one transaction, so that a failed migration leaves the store as it was."""
    if not sa.inspect(connection).has_table(about.name):
        metadata.create_all(connection)
        connection.execute(about.insert().values(version=VERSION))
    found = connection.execute(sa.select(about.c.version)).scalar_one()
    if found > VERSION:
        raise StoreError(
            f"The store has format version {found}, and this installation reads up to {VERSION}. Upgrade tree-or-not."
        )
    for version in range(found, VERSION):
        MIGRATIONS[version](connection)
        connection.execute(about.update().values(version=version + 1))
