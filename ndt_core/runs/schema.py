"""The store's tables.

A *job* is one study: a table and settings. A *run* is one analyst's handle on a job, with its own name, link and
choices. One owner's runs of the same table and settings share a job, which is the cache. A job that an earlier release
made may have runs of several owners. A *draft* is what an analyst has on the Data page and has not launched yet.
"""

import sqlalchemy as sa

from ndt_core import migrations
from ndt_core.errors import StoreError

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
    sa.Column("step", sa.Integer, primary_key=True, autoincrement=False),  # a repetition, PLAN or DECISION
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
    sa.Column("choices", sa.Text),  # what its owner has asked of the models
    sa.Column("sign_in_only", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("link_ends_at", sa.Double),
    sa.Column("cancelled_after", sa.Integer, nullable=False, server_default="0"),  # repetitions done by then
    sa.Column("import_key", sa.String(64)),  # a hash of what was imported, so that it is imported once
    sa.Column("file_key", sa.String(64)),  # a hash of a command and its file, which then need not be read again
)

# A run has one only where its choices differ from those of the decision that its job ended with.
decisions = sa.Table(
    "ton_decisions",
    metadata,
    sa.Column("run", sa.ForeignKey(runs.c.id, ondelete="CASCADE"), primary_key=True),
    sa.Column("decision", sa.Text, nullable=False),
)
# A run has one only where its choices name a test file, and it has its rows.
test_tables = sa.Table(
    "ton_test_tables",
    metadata,
    sa.Column("run", sa.ForeignKey(runs.c.id, ondelete="CASCADE"), primary_key=True),
    sa.Column("fingerprint", sa.String(64), nullable=False),  # as the run's choices have it
    sa.Column("parquet", sa.LargeBinary, nullable=False),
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
    sa.Column("test_file", sa.Text),  # a `HoldoutFile`, if the draft has test rows
    sa.Column("test_data", sa.LargeBinary),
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


def repetitions_done() -> sa.ScalarSelect[int]:
    """For a statement on `runs`: how many repetitions of the run's job have ended."""
    ended = (tasks.c.job == runs.c.job, tasks.c.step >= 0, tasks.c.ended_at.is_not(None))
    return sa.select(sa.func.count()).where(*ended).scalar_subquery()


def bring_up_to_date(connection: sa.Connection) -> None:
    """Make the tables, or migrate them. It is one transaction, so a failed migration leaves the store as it was."""
    if not sa.inspect(connection).has_table(about.name):
        metadata.create_all(connection)
        connection.execute(about.insert().values(version=migrations.STORE_VERSION))
        return
    version = connection.execute(sa.select(about.c.version)).scalar_one()
    if version == migrations.STORE_VERSION:
        return
    try:
        migrations.upgrade_store(connection, version)
    except migrations.TooNewError as error:
        raise StoreError(f"The store {error}. Upgrade tree-or-not.") from error
    connection.execute(about.update().values(version=migrations.STORE_VERSION))
