"""The order of the server's queue: owners take turns, so that none can starve the others."""

from collections import Counter

import sqlalchemy as sa

from ndt_core.analysis.ledger import DECISION, PLAN
from ndt_core.runs.schema import jobs, runs, tasks


def _last_served(connection: sa.Connection, owners: set[str]) -> dict[str, float]:
    """When a worker last began or finished off a job of each of these owners."""
    query = (
        sa.select(runs.c.owner, sa.func.max(tasks.c.started_at))
        .join(tasks, tasks.c.job == runs.c.job)
        .where(runs.c.owner.in_(owners), tasks.c.step.in_((PLAN, DECISION)))
        .group_by(runs.c.owner)
    )
    return {owner: moment or 0.0 for owner, moment in connection.execute(query)}


def waiting_jobs(connection: sa.Connection) -> list[str]:
    """The queued jobs, in the order in which they will be done.

    A job that has been begun comes first. Then comes each owner's oldest job, then each owner's second
    oldest, and so on. An owner who has just been served goes to the back of the line. A job that
    several owners want takes the best of their places.
    """
    begun = sa.exists().where(tasks.c.job == jobs.c.id, tasks.c.started_at >= jobs.c.queued_at)
    wanted_by = sa.and_(runs.c.job == jobs.c.id, sa.not_(runs.c.cancelled))
    query = (
        sa.select(jobs.c.id, jobs.c.queued_at, sa.func.coalesce(runs.c.owner, "").label("owner"), begun.label("begun"))
        .select_from(jobs.outerjoin(runs, wanted_by))
        .where(jobs.c.queued_at.is_not(None))
        .distinct()
    )
    queued = sorted(connection.execute(query), key=lambda row: (not row.begun, row.queued_at, row.id))
    if len(queued) < 2:
        return [row.id for row in queued]

    last_served = _last_served(connection, {row.owner for row in queued})
    in_line_since: dict[str, float] = {}
    turns: Counter[str] = Counter()
    places = []
    for row in queued:
        since = in_line_since.setdefault(row.owner, max(row.queued_at, last_served.get(row.owner, 0.0)))
        places.append((not row.begun, turns[row.owner], since, row.queued_at, row.id))
        turns[row.owner] += 1
    return list(dict.fromkeys(job for *_, job in sorted(places)))
