"""Finding, adding and changing the rows of the table of runs, on a connection of the store's."""

import secrets
import time
from typing import Any

import sqlalchemy as sa

from ndt_core.analysis.source import Source
from ndt_core.decision.choices import Choices
from ndt_core.errors import InputError
from ndt_core.runs.run import Run, hashed, new_id
from ndt_core.runs.schema import revoked_links, runs, test_tables, uploads
from ndt_core.stored import to_json

_MAX_NAME_LENGTH = 200


def _select_runs(*conditions: sa.ColumnElement[bool]) -> sa.Select[Any]:
    """Return the query for the runs that meet the conditions, the newest first."""
    has_rows = sa.exists().where(uploads.c.job == runs.c.job).label("has_rows")
    return sa.select(runs, has_rows).where(*conditions).order_by(runs.c.created_at.desc())


# Every read of a run asks this, and building a query takes longer than answering it.
_RUN_AT_LINK = _select_runs(
    runs.c.link == sa.bindparam("link"),
    sa.or_(
        runs.c.link_ends_at.is_(None),
        runs.c.link_ends_at > sa.bindparam("now"),
        runs.c.owner == sa.bindparam("owner"),
    ),
)


def _run_from_row(row: sa.Row[Any], visitor: str) -> Run:
    return Run(
        id=row.id,
        link=row.link,
        job=row.job,
        name=row.name,
        stored_source=row.source,
        created_at=row.created_at,
        stored_choices=row.choices,
        has_rows=row.has_rows,
        shares_rows=row.shares_rows,
        sign_in_only=row.sign_in_only,
        link_ends_at=row.link_ends_at,
        cancelled=row.cancelled,
        cancelled_after=row.cancelled_after,
        owned=secrets.compare_digest(row.owner, hashed(visitor)),
    )


def owned_runs(connection: sa.Connection, owner: str, *conditions: sa.ColumnElement[bool]) -> list[Run]:
    """Return the owner's runs that meet the conditions, the newest first."""
    query = _select_runs(runs.c.owner == hashed(owner), *conditions)
    return [_run_from_row(row, owner) for row in connection.execute(query)]


def find_owned_run(connection: sa.Connection, owner: str, *conditions: sa.ColumnElement[bool]) -> Run | None:
    """Return the owner's newest run that meets the conditions, or None if there is none."""
    matches = owned_runs(connection, owner, *conditions)
    return matches[0] if matches else None


def read_owned_run(connection: sa.Connection, owner: str, run_id: str) -> Run:
    """Return the run of this id. It is refused if it is someone else's, or has been deleted."""
    run = find_owned_run(connection, owner, runs.c.id == run_id)
    if run is None:
        raise InputError("Only the browser or account that made a run can change it, and only until it is deleted.")
    return run


def find_run_at(connection: sa.Connection, visitor: str, link: str) -> Run | None:
    """Return the run at a link, or None. A link that has ended or is revoked still leads the run's owner to it."""
    parameters = {"link": link, "now": time.time(), "owner": hashed(visitor)}
    row = connection.execute(_RUN_AT_LINK, parameters).first()
    if row is not None:
        return _run_from_row(row, visitor)
    formerly_at_link = sa.select(revoked_links.c.run).where(revoked_links.c.link == link)
    return find_owned_run(connection, visitor, runs.c.id.in_(formerly_at_link))


def add_run(
    connection: sa.Connection,
    owner: str,
    job_id: str,
    name: str,
    source: Source,
    choices: Choices,
    import_key: str | None = None,
    test_parquet: bytes | None = None,
) -> Run:
    """Add a run of the job, with a link of its own, and return it. `test_parquet` is what `choices.test` names."""
    run_id = new_id()
    connection.execute(
        runs.insert().values(
            id=run_id,
            link=new_id(),
            created_at=time.time(),
            job=job_id,
            name=tidy_name(name),
            source=to_json(source),
            owner=hashed(owner),
            choices=to_json(choices),
            import_key=import_key,
        )
    )
    if choices.test is not None and test_parquet is not None:
        values = {"run": run_id, "fingerprint": choices.test.fingerprint, "parquet": test_parquet}
        connection.execute(test_tables.insert().values(values))
    return read_owned_run(connection, owner, run_id)


def update_run(connection: sa.Connection, run: Run, **values: Any) -> None:
    """Set these columns of the run's row."""
    connection.execute(runs.update().where(runs.c.id == run.id).values(values))


def tidy_name(name: str) -> str:
    """Return a run's name on one line, and cut to length. A blank name is refused."""
    words = name.replace("\0", "").split()
    if not words:
        raise InputError("A run's name cannot be blank. Type one.")
    return " ".join(words)[:_MAX_NAME_LENGTH]
