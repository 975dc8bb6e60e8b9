"""The order of the server's queue: owners take turns, so that none can starve the others."""

from collections import Counter
from typing import Any, NamedTuple

import sqlalchemy as sa

from ndt_core.analysis.ledger import DECISION, PLAN
from ndt_core.runs.schema import jobs, runs, tasks


class _QueuePlace(NamedTuple):
    """A job's place for one owner who wants it. Places are sorted by these fields in turn, the lowest first."""

    is_unbegun: bool
    turn: int  # how many of the owner's jobs come before it
    owner_in_line_since: float
    queued_at: float
    job_id: str


def waiting_jobs(connection: sa.Connection) -> list[str]:
    """Return the ids of the queued jobs, in the order in which they will be done.

    A job that has been begun comes first. Then comes each owner's oldest job, then each owner's second
    oldest, and so on. An owner who has just been served goes to the back of the line. A job that
    several owners want takes the best of their places.
    """
    queued = _queued_jobs_with_owners(connection)
    if len(queued) < 2:
        return [job.id for job in queued]

    last_served = _last_served(connection, {job.owner for job in queued})
    in_line_since: dict[str, float] = {}
    n_jobs_placed: Counter[str] = Counter()
    places = []
    for job in queued:
        if job.owner not in in_line_since:
            in_line_since[job.owner] = max(job.queued_at, last_served.get(job.owner, 0.0))
        place = _QueuePlace(
            is_unbegun=not job.is_begun,
            turn=n_jobs_placed[job.owner],
            owner_in_line_since=in_line_since[job.owner],
            queued_at=job.queued_at,
            job_id=job.id,
        )
        places.append(place)
        n_jobs_placed[job.owner] += 1

    # Of a job's several places, only the first stays.
    return list(dict.fromkeys(place.job_id for place in sorted(places)))


def _queued_jobs_with_owners(connection: sa.Connection) -> list[sa.Row[Any]]:
    """Return a row for each queued job and each owner who wants it. Begun jobs come first, and then the oldest."""
    is_begun = sa.exists().where(tasks.c.job == jobs.c.id, tasks.c.started_at >= jobs.c.queued_at)
    run_wants_job = sa.and_(runs.c.job == jobs.c.id, sa.not_(runs.c.cancelled))
    owner = sa.func.coalesce(runs.c.owner, "")
    query = (
        sa.select(jobs.c.id, jobs.c.queued_at, owner.label("owner"), is_begun.label("is_begun"))
        .select_from(jobs.outerjoin(runs, run_wants_job))
        .where(jobs.c.queued_at.is_not(None))
        .distinct()
    )
    return sorted(connection.execute(query), key=lambda job: (not job.is_begun, job.queued_at, job.id))


def _last_served(connection: sa.Connection, owners: set[str]) -> dict[str, float]:
    """Return when a worker last began or finished off a job of each of these owners."""
    query = (
        sa.select(runs.c.owner, sa.func.max(tasks.c.started_at))
        .join(tasks, tasks.c.job == runs.c.job)
        .where(runs.c.owner.in_(owners), tasks.c.step.in_((PLAN, DECISION)))
        .group_by(runs.c.owner)
    )
    return {owner: started_at or 0.0 for owner, started_at in connection.execute(query)}
