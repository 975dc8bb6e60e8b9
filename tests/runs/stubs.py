"""Finished and half-finished runs that take little time, for tests of storage and access."""

import time
from dataclasses import replace
from functools import cache

from ndt_core import analyze
from ndt_core.reading.reader import load_table
from ndt_core.runs.schema import PLAN, tasks
from ndt_core.study.source import Source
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


def finish_repetitions(store, run, indices):
    """Save the plan and these repetitions of a run of `quick.TABLE`, as copies of a real result's."""
    job, real = store.job(run), quick.real_result()
    job.finish(PLAN, replace(real.plan, settings=store.settings(run)))
    with store.database.writing() as connection:
        connection.execute(tasks.update().where(tasks.c.job == run.job).values(started_at=time.time()))
    for index in indices:
        job.finish(index, replace(real.records[index % len(real.records)], index=index))
