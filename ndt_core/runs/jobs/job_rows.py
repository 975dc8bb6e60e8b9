"""Adding, queueing and cutting short jobs, inside a transaction of the store's."""

import time
from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from ndt_core.analysis.ledger import DECISION, PLAN
from ndt_core.analysis.result import Result
from ndt_core.errors import InputError
from ndt_core.limits import limit
from ndt_core.notices import Notice
from ndt_core.runs.codec import Conclusion, decode
from ndt_core.runs.run import hashed, new_id
from ndt_core.runs.schema import jobs, runs, tasks, uploads
from ndt_core.stored import to_json
from ndt_core.study.plan import METHOD, Plan
from ndt_core.study.problem import Problem
from ndt_core.study.settings import Settings
from ndt_core.study.settling import possible_lengths

FEWEST_TO_KEEP = 8  # repetitions, for a provisional answer and for stopping early
_HEAD_START_SECONDS = 1e-3  # of a job that was cut short, so that it takes the longer job's place in the queue

_STOPPED_EARLY = (
    "This run was stopped after #kept of $repetitions. Its intervals are wider for that, and "
    "do not allow for stopping when the answer looked right."
)

TaskRow = dict[str, Any]  # values for the table of tasks, by column


def _insert_job(
    connection: sa.Connection, settings: Settings, sample_rows: int, parquet: bytes | None, **columns: Any
) -> str:
    """Add a job that has no tasks yet, with any table, and return its id. `columns` are further values for its row."""
    job_id = new_id()
    values = {"id": job_id, "settings": to_json(settings), "sample_rows": sample_rows, "method": METHOD}
    connection.execute(jobs.insert().values(values | columns))
    if parquet is not None:
        connection.execute(uploads.insert().values(job=job_id, parquet=parquet))
    return job_id


def add_open_job(
    connection: sa.Connection, problem: Problem, parquet: bytes, cache_key: str, undirected_key: str
) -> str:
    """Add a job with all its tasks still to be done, and return its id. It is not queued."""
    job_id = _insert_job(
        connection,
        problem.settings,
        problem.sample_rows,
        parquet,
        state="open",
        cache_key=cache_key,
        undirected_key=undirected_key,
    )
    steps = (PLAN, DECISION, *range(min(possible_lengths(problem.settings))))
    connection.execute(tasks.insert(), [{"job": job_id, "step": step} for step in steps])
    return job_id


def ended_tasks_of(result: Result) -> list[TaskRow]:
    """Return the tasks of a job that has ended with this result."""
    study = result.study
    outputs: dict[int, Any] = {PLAN: study.plan, DECISION: Conclusion.of(study, result.decision)}
    for record in study.records:
        outputs[record.index] = record
    # The real times are unknown. Any time marks a task as ended.
    return [
        {"step": step, "output": to_json(output), "started_at": 1, "ended_at": 1} for step, output in outputs.items()
    ]


def add_imported_job(connection: sa.Connection, plan: Plan, parquet: bytes | None, ended_tasks: list[TaskRow]) -> str:
    """Add a finished job that was made elsewhere, and return its id."""
    # It gets no cache key: a file must not decide what others' launches find.
    job_id = _insert_job(connection, plan.settings, plan.sample_rows, parquet, state="done")
    connection.execute(tasks.insert().values(job=job_id), ended_tasks)
    return job_id


def restart_outdated(connection: sa.Connection, *conditions: sa.ColumnElement[bool]) -> None:
    """Empty the unfinished jobs that another version of the method began, so that no result mixes the two.

    Only jobs that meet the `conditions` are looked at.
    """
    outdated = sa.select(jobs.c.id).where(jobs.c.state != "done", jobs.c.method != METHOD, *conditions)
    for job_id in connection.scalars(outdated).all():
        connection.execute(
            tasks.update()
            .where(tasks.c.job == job_id)
            .values(worker=None, leased_until=0, attempts=0, started_at=None, ended_at=None, output=None)
        )
        # The job's keys were made with the other method's number, so they go.
        connection.execute(
            jobs.update()
            .where(jobs.c.id == job_id)
            .values(method=METHOD, cache_key=None, undirected_key=None, preview=None)
        )
        connection.execute(runs.update().where(runs.c.job == job_id).values(cancelled_after=0))


def reopen(connection: sa.Connection, job_id: str) -> None:
    """Make an unfinished job ready for more work. One that failed gets another go."""
    restart_outdated(connection, jobs.c.id == job_id)
    reopening = jobs.update().where(jobs.c.id == job_id, jobs.c.state == "failed").values(state="open", error=None)
    had_failed = connection.execute(reopening).rowcount > 0
    if had_failed:
        connection.execute(tasks.update().where(tasks.c.job == job_id).values(attempts=0))


def enqueue(connection: sa.Connection, job_id: str, owner: str) -> None:
    """Put an unfinished job in the queue, if there is room in the queue and in the owner's share of it.

    The job is queued first and counted after. A refusal rolls the caller's whole transaction back.
    """
    job = connection.execute(sa.select(jobs.c.state, jobs.c.queued_at).where(jobs.c.id == job_id)).first()
    if job is None or job.state != "open":
        return
    is_new_to_queue = job.queued_at is None
    if is_new_to_queue:
        connection.execute(jobs.update().where(jobs.c.id == job_id).values(queued_at=time.time()))

    owners_jobs = sa.select(runs.c.job).where(runs.c.owner == hashed(owner), sa.not_(runs.c.cancelled))
    share = limit("MAX_QUEUE_PER_OWNER")
    if _count_queued(connection, jobs.c.id.in_(owners_jobs)) > share:
        raise InputError(
            f"Your share of the queue is full: it holds {share} of your runs at a time. Your choices are kept; launch "
            "again when one has finished, or cancel one on the Runs page."
        )
    capacity = limit("MAX_QUEUE")
    if is_new_to_queue and _count_queued(connection) > capacity:
        raise InputError(
            f"The queue is full: it holds {capacity} runs. Your choices are kept; launch again in a few minutes."
        )


def _count_queued(connection: sa.Connection, *conditions: sa.ColumnElement[bool]) -> int:
    query = sa.select(sa.func.count()).where(jobs.c.queued_at.is_not(None), *conditions)
    return connection.execute(query).scalar_one()


def cut_short(connection: sa.Connection, job_id: str, max_repeats: int | None = None) -> str:
    """Add a queued job of a job's first repetitions, and return its id. Only its decision is left to make.

    The repetitions are those before the first that has not ended, and at most `max_repeats`. If that is all of them,
    nothing is added and `job_id` itself is returned.
    """
    job = connection.execute(jobs.select().where(jobs.c.id == job_id)).one()
    settings = decode(Settings, job.settings)
    query = tasks.select().where(tasks.c.job == job_id, tasks.c.ended_at.is_not(None))
    ended_tasks = {task["step"]: dict(task) for task in connection.execute(query).mappings()}

    # Count the repetitions that can be kept.
    n_kept = 0
    while n_kept in ended_tasks and n_kept != max_repeats:
        n_kept += 1
    is_whole_study = job.state == "done" and n_kept not in ended_tasks
    if n_kept == settings.most_repeats or is_whole_study:
        return job_id
    if job.method != METHOD:
        raise InputError("An earlier version of Tree or Not began this run. Resume it, and it starts afresh.")
    if n_kept < FEWEST_TO_KEEP:
        raise InputError(f"A run can be kept once its first {FEWEST_TO_KEEP} repetitions are done. Let it go on.")

    # The shorter job's plan has fewer repetitions, and says why.
    short_settings = replace(settings, repeats=n_kept)
    notice = Notice("stopped early", _STOPPED_EARLY, counts={"kept": n_kept, "repetitions": settings.most_repeats})
    plan = decode(Plan, ended_tasks[PLAN]["output"])
    ended_tasks[PLAN]["output"] = to_json(replace(plan, settings=short_settings, notices=(*plan.notices, notice)))

    # Add the job. Its table is copied within the database.
    queued_at = (job.queued_at or time.time()) - _HEAD_START_SECONDS
    short_id = _insert_job(connection, short_settings, job.sample_rows, None, state="open", queued_at=queued_at)
    upload = sa.select(sa.literal(short_id), uploads.c.parquet).where(uploads.c.job == job_id)
    connection.execute(uploads.insert().from_select(["job", "parquet"], upload))
    kept_tasks = [ended_tasks[step] | {"job": short_id} for step in (PLAN, *range(n_kept))]
    connection.execute(tasks.insert(), kept_tasks)
    connection.execute(tasks.insert().values(job=short_id, step=DECISION))
    return short_id
