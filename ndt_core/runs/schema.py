"""The store's tables, its version and its migrations.

A *job* is one computation: a table and settings. A *run* is one analyst's handle on a job, with its
own name and link. Runs of the same table and settings share a job, which is the cache.
"""

from collections.abc import Callable

import sqlalchemy as sa

from ndt_core.errors import StoreError

VERSION = 1
# MIGRATIONS[n] takes a store from version n to n + 1: its tables, and the JSON in them.
MIGRATIONS: dict[int, Callable[[sa.Connection], None]] = {}

metadata = sa.MetaData()
about = sa.Table("ton_about", metadata, sa.Column("version", sa.Integer, nullable=False))
jobs = sa.Table(
    "ton_jobs",
    metadata,
    sa.Column("id", sa.String(32), primary_key=True),
    sa.Column("cache_key", sa.String(64), unique=True),  # none if imported: a file must not fill the cache
    sa.Column("settings", sa.Text, nullable=False),
    sa.Column("sample_rows", sa.Integer, nullable=False),
    sa.Column("state", sa.String(8), nullable=False),  # open, done or failed
    sa.Column("error", sa.Text),
    sa.Column("queued_at", sa.Double, index=True),  # none unless it waits for the server's worker
    sa.Column("preview", sa.Text),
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
    sa.Column("owner", sa.String(64), index=True, nullable=False),  # a hash of the browser's secret
    sa.Column("job", sa.ForeignKey(jobs.c.id), index=True, nullable=False),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("source", sa.Text, nullable=False),
    sa.Column("shares_rows", sa.Boolean, nullable=False, default=False),
    sa.Column("cancelled", sa.Boolean, nullable=False, default=False),
    sa.Column("created_at", sa.Double, nullable=False),
)

PLAN, FINAL_MODELS = -1, -2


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
