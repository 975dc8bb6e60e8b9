"""Finished and half-finished runs that take little time, for tests of storage and access."""

import time
from dataclasses import replace
from functools import cache

from ndt_core import analyze
from ndt_core.analysis.analyze import analyze_table
from ndt_core.analysis.ledger import PLAN
from ndt_core.analysis.source import Source
from ndt_core.reading.reader import load_table
from ndt_core.runs.schema import tasks
from ndt_core.study.problem import make_problem
from ndt_core.study.repetition import run_repetition
from tests import support
from tests.runs import quick

SECRET_CELL = "Jo Smith"


@cache
def private_result():
    """A result and its table, with a notice that quotes `SECRET_CELL`."""
    frame = support.plane().astype({"a": object})
    frame.loc[5, "a"] = SECRET_CELL
    data = frame.to_csv(index=False).encode()
    table = load_table(data)
    result = analyze(data, "y", depth=2, repeats=2)
    return replace(result, source=Source("plane.csv", notices=table.notices)), table


@cache
def eight_repetitions():
    """A real result, and its records as a worker saves them, with their scores by row."""
    result = analyze_table(quick.TABLE, settings := replace(quick.SETTINGS, repeats=8))
    problem = make_problem(quick.TABLE, settings)
    return result, [run_repetition(problem, result.plan, index) for index in range(8)]


def finish_repetitions(store, run, indices):
    """Save the plan and these repetitions of a run of `quick.TABLE`. Those past the eighth are copies."""
    job, (result, records) = store.job(run), eight_repetitions()
    job.finish(PLAN, replace(result.plan, settings=store.settings(run)))
    with store.database.writing() as connection:
        connection.execute(tasks.update().where(tasks.c.job == run.job).values(started_at=time.time()))
    for index in indices:
        job.finish(index, replace(records[index % 8], index=index))
