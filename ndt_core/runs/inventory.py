"""Lists and deletes all that a store holds, whoever owns it. This is for the operator, who has the database itself.

It decodes no run and imports little, so it is quick, and it serves for a damaged run too.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from ndt_core.errors import InputError
from ndt_core.runs.database import Database
from ndt_core.runs.run import COMMAND_LINE, hashed
from ndt_core.runs.schema import decisions, drafts, jobs, runs, tasks, test_tables, uploads
from ndt_core.wording import count, quote


@dataclass(frozen=True)
class ListedRun:
    """What the operator is told of a run. Its link is a secret, and is not among that."""

    id: str
    name: str
    created_at: float
    state: str  # done, failed, cancelled, queued or unfinished
    by_command: bool  # or else in the dashboard
    n_bytes: int  # of its table, study, models and test rows. Runs that share the first two each count them


def _total_length(column: sa.Column[Any], belongs_to_run: sa.ColumnElement[bool]) -> sa.ScalarSelect[int]:
    """For a statement on `runs`: the length of all that a run has in one column of another table."""
    total = sa.func.coalesce(sa.func.sum(sa.func.length(column)), 0)
    return sa.select(total).where(belongs_to_run).scalar_subquery()


def _state_of(row: Any) -> str:
    if row.cancelled:
        return "cancelled"
    if row.state != "open":
        return str(row.state)
    if row.queued_at is not None:
        return "queued"
    return "unfinished"


def list_runs(database: Database) -> list[ListedRun]:
    """Return every run in the store, the newest first."""
    n_bytes = (
        _total_length(uploads.c.parquet, uploads.c.job == runs.c.job)
        + _total_length(tasks.c.output, tasks.c.job == runs.c.job)
        + _total_length(decisions.c.decision, decisions.c.run == runs.c.id)
        + _total_length(test_tables.c.parquet, test_tables.c.run == runs.c.id)
    )
    of_run = (runs.c.id, runs.c.name, runs.c.created_at, runs.c.owner, runs.c.cancelled)
    query = sa.select(*of_run, jobs.c.state, jobs.c.queued_at, n_bytes.label("n_bytes")).join_from(runs, jobs)
    with database.reading() as connection:
        rows = connection.execute(query.order_by(runs.c.created_at.desc())).all()
    return [
        ListedRun(
            id=row.id,
            name=row.name,
            created_at=row.created_at,
            state=_state_of(row),
            by_command=row.owner == hashed(COMMAND_LINE),
            n_bytes=int(row.n_bytes),
        )
        for row in rows
    ]


def list_drafts(database: Database) -> list[str]:
    """Return the id of every draft in the store."""
    with database.reading() as connection:
        return list(connection.scalars(sa.select(drafts.c.id)))


def find_run(listed: Sequence[ListedRun], start_of_id: str) -> ListedRun:
    """Return the one run whose id starts so, or raise an `InputError`."""
    start = start_of_id.strip().lower()
    matches = [run for run in listed if run.id.startswith(start)]
    if not start or not matches:
        raise InputError(f"No run has the id {quote(start_of_id)}. `tree-or-not runs` lists the ids.")
    if len(matches) > 1:
        raise InputError(
            f"The ids of {count(len(matches), 'run')} start with {quote(start)}. Give more of the id; "
            "`tree-or-not runs --json` shows all of it."
        )
    return matches[0]


def delete_for_good(database: Database, run_ids: Sequence[str], draft_ids: Sequence[str]) -> None:
    """Delete these runs and drafts, with each table and study that no other run has, and free their room."""
    with database.writing() as connection:
        for run_id in run_ids:
            connection.execute(runs.delete().where(runs.c.id == run_id))
        for draft_id in draft_ids:
            connection.execute(drafts.delete().where(drafts.c.id == draft_id))
        drop_unwanted_jobs(connection)
    database.shrink()


def drop_unwanted_jobs(connection: sa.Connection) -> None:
    """Stop the jobs whose runs are all cancelled, and delete those with no run, rows and all."""
    wanted_jobs = sa.select(runs.c.job).where(sa.not_(runs.c.cancelled))
    is_queued_in_vain = (jobs.c.queued_at.is_not(None), jobs.c.id.not_in(wanted_jobs))
    connection.execute(jobs.update().where(*is_queued_in_vain).values(queued_at=None))
    connection.execute(jobs.delete().where(jobs.c.id.not_in(sa.select(runs.c.job))))
