"""Runs that take no time, for tests of the queue: one real result is made once, and then replayed."""

from contextlib import closing
from dataclasses import replace
from functools import cache

import sqlalchemy as sa

from ndt_core.analysis import conductor, pool
from ndt_core.analysis.analyze import analyze_table
from ndt_core.analysis.source import Source
from ndt_core.decision.choices import Choices
from ndt_core.reading.reader import table_from_frame
from ndt_core.runs import run_rows
from ndt_core.runs.execution import worker
from ndt_core.runs.jobs import job_rows
from ndt_core.runs.jobs.job import Job
from ndt_core.study.settings import Settings
from ndt_core.study.study import Study
from tests import support
from tests.support import launch_on

TABLE = table_from_frame(support.plane(120))
SETTINGS = Settings("y", depth=2, repeats=3)


@cache
def real_result():
    return analyze_table(TABLE, SETTINGS)


def replay(monkeypatch):
    """Make every task of a worker return the real result's part at once."""
    result = real_result()
    monkeypatch.setattr(
        conductor, "make_plan", lambda table, problem, *_: replace(result.plan, settings=problem.settings)
    )
    monkeypatch.setattr(Study, "of", lambda plan, records: replace(result.study, plan=plan, records=records))
    monkeypatch.setattr(pool, "run_repetition", lambda problem, plan, index, *_: result.study.records[index])
    monkeypatch.setattr(
        conductor, "decide", lambda study, refitter, choices, *_: replace(result.decision, choices=choices)
    )


def launch(store, owner="ann", **options):
    return launch_on(store, TABLE, replace(SETTINGS, **options), Source(f"{owner}.csv"), owner)


def join(store, run, owner, **choices):
    """Give another owner a run of the same job, as the stores of earlier releases hold them."""
    with store.database.writing() as connection:
        joined = run_rows.add_run(connection, owner, run.job, run.name, Source(f"{owner}.csv"), Choices(**choices))
        job_rows.enqueue(connection, run.job, owner)
    return joined


def job_of(store, run):
    return Job(store.database, run.job)


def work_on(job, **options):
    with closing(pool.ProcessPool()) as processes:
        return worker.Worker(job, processes, **options).run()


def finish(store, run):
    assert work_on(job_of(store, run), queued_only=True)
    return support.stored_result(store, run)


def count(store, table):
    with store.database.reading() as connection:
        return connection.scalar(sa.select(sa.func.count()).select_from(table))
