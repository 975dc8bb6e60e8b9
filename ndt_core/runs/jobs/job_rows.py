"""Adding, queueing, cutting short and removing jobs, inside a transaction of the store's."""

import time
from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from ndt_core.analysis.ledger import DECISION, PLAN
from ndt_core.errors import InputError
from ndt_core.limits import limit
from ndt_core.notices import Notice
from ndt_core.runs.codec import decode
from ndt_core.runs.run import hashed, new_id
from ndt_core.runs.schema import jobs, runs, tasks, uploads
from ndt_core.stored import to_json
from ndt_core.study.plan import METHOD, Plan
from ndt_core.study.settings import Settings

FEWEST_TO_KEEP = 8  # repetitions, for a provisional answer and for stopping early


def add_job(connection: sa.Connection, settings: Settings, sample_rows: int, parquet: bytes | None, **more: Any) -> str:
    job = new_id()
    values = {"id": job, "settings": to_json(settings), "sample_rows": sample_rows, "state": "open", "method": METHOD}
    connection.execute(jobs.insert().values(values | more))
    if parquet is not None:
        connection.execute(uploads.insert().values(job=job, parquet=parquet))
    return job


def restart_outdated(connection: sa.Connection, *conditions: Any) -> None:
    """Empty the unfinished jobs that another version of the method began, so that no result mixes the two."""
    outdated = sa.select(jobs.c.id).where(jobs.c.state != "done", jobs.c.method != METHOD, *conditions)
    for job in connection.scalars(outdated).all():
        blank = dict.fromkeys(("worker", "started_at", "ended_at", "output"))
        connection.execute(tasks.update().where(tasks.c.job == job).values(leased_until=0, attempts=0, **blank))
        connection.execute(
            jobs.update()
            .where(jobs.c.id == job)
            .values(method=METHOD, cache_key=None, undirected_key=None, preview=None)
        )
        connection.execute(runs.update().where(runs.c.job == job).values(cancelled_after=0))


def reopen(connection: sa.Connection, job: str) -> None:
    """Make an unfinished job ready for more work. One that failed gets another go."""
    restart_outdated(connection, jobs.c.id == job)
    failed = jobs.update().where(jobs.c.id == job, jobs.c.state == "failed").values(state="open", error=None)
    if connection.execute(failed).rowcount:
        connection.execute(tasks.update().where(tasks.c.job == job).values(attempts=0))


def enqueue(connection: sa.Connection, job: str, owner: str) -> None:
    """Put an unfinished job in the queue, if there is room in it and in the owner's share of it."""
    unfinished = (jobs.c.id == job, jobs.c.state == "open")
    if connection.scalar(sa.select(jobs.c.id).where(*unfinished)) is None:
        return
    idle = jobs.update().where(*unfinished, jobs.c.queued_at.is_(None))
    added = connection.execute(idle.values(queued_at=time.time())).rowcount
    queued = sa.select(sa.func.count()).where(jobs.c.queued_at.is_not(None))
    own = sa.select(runs.c.job).where(runs.c.owner == hashed(owner), sa.not_(runs.c.cancelled))
    if connection.execute(queued.where(jobs.c.id.in_(own))).scalar_one() > (most := limit("MAX_QUEUE_PER_OWNER")):
        raise InputError(
            f"Your share of the queue is full: it holds {most} of your runs at a time. Your choices are kept; launch "
            "again when one has finished, or cancel one on the Runs page."
        )
    if added and connection.execute(queued).scalar_one() > (most := limit("MAX_QUEUE")):
        raise InputError(
            f"The queue is full: it holds {most} runs. Your choices are kept; launch again in a few minutes."
        )


def cut_short(connection: sa.Connection, job: str, most: int | None = None) -> str:
    """A new, queued job of the first repetitions of `job`, up to the first that has not ended, and `most` at most.

    Only its decision is left to make. If every repetition has ended, `job` itself is returned.
    """
    about = connection.execute(jobs.select().where(jobs.c.id == job)).one()
    ended = tasks.select().where(tasks.c.job == job, tasks.c.ended_at.is_not(None))
    steps = {task["step"]: dict(task) for task in connection.execute(ended).mappings()}
    settings = decode(Settings, about.settings)
    kept = next(index for index in range(settings.repeats + 1) if index not in steps or index == most)
    if kept == settings.repeats:
        return job
    if about.method != METHOD:
        raise InputError("An earlier version of Tree or Not began this run. Resume it, and it starts afresh.")
    if kept < FEWEST_TO_KEEP:
        raise InputError(f"A run can be kept once its first {FEWEST_TO_KEEP} repetitions are done. Let it go on.")

    words = (
        "This run was stopped after #kept of $repetitions. Its intervals are wider for that, and "
        "do not allow for stopping when the answer looked right."
    )
    notice = Notice("stopped early", words, None, {"kept": kept, "repetitions": settings.repeats})
    plan, settings = decode(Plan, steps[PLAN]["output"]), replace(settings, repeats=kept)
    steps[PLAN]["output"] = to_json(replace(plan, settings=settings, notices=(*plan.notices, notice)))
    # It takes the longer job's place in the queue.
    short = add_job(connection, settings, about.sample_rows, None, queued_at=(about.queued_at or time.time()) - 1e-3)
    table = sa.select(sa.literal(short), uploads.c.parquet).where(uploads.c.job == job)
    connection.execute(uploads.insert().from_select(["job", "parquet"], table))
    connection.execute(tasks.insert(), [steps[step] | {"job": short} for step in (PLAN, *range(kept))])
    connection.execute(tasks.insert().values(job=short, step=DECISION))
    return short


def drop_unwanted(connection: sa.Connection) -> None:
    """Stop the jobs whose runs are all cancelled, and delete those with no run, rows and all."""
    wanted = sa.select(runs.c.job).where(sa.not_(runs.c.cancelled))
    connection.execute(
        jobs.update().where(jobs.c.queued_at.is_not(None), jobs.c.id.not_in(wanted)).values(queued_at=None)
    )
    connection.execute(jobs.delete().where(jobs.c.id.not_in(sa.select(runs.c.job))))
