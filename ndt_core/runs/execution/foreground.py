"""A run that the calling process works on itself, as the command line does."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from typing import NamedTuple

from ndt_core.analysis.compiling import on_compiling
from ndt_core.analysis.pool import ProcessPool
from ndt_core.analysis.posing import pose_problem
from ndt_core.analysis.request import Request
from ndt_core.analysis.result import Result
from ndt_core.analysis.source import Source
from ndt_core.decision.refitter import Refitter
from ndt_core.errors import InputError
from ndt_core.runs.decisions import JobDecisions
from ndt_core.runs.execution.worker import Worker
from ndt_core.runs.jobs.cost import forecast
from ndt_core.runs.jobs.job import Job
from ndt_core.runs.store import Store
from ndt_core.stopping import ctrl_c_between_steps, stop_if_asked
from ndt_core.study.holdout.rows import prepare_holdout
from ndt_core.study.problem import Problem
from ndt_core.tables.table import Table

_POLL_SECONDS = 0.2
_LONG_SECONDS = 3  # a run that takes longer repays processes, which then load while this one does


class FinishedRun(NamedTuple):
    """A command's result, and the rows of its test file if it has one."""

    result: Result
    test_table: Table | None


def _forecast_text(job: Job, problem: Problem, depth: int | None) -> str:
    """Return the forecast for what is left of the job, as a sentence."""
    if depth is None:
        return f"Forecast: about {forecast(problem, 1)} at depth 1, and longer if deeper. Choosing the depth…"
    whole = forecast(problem, depth)
    progress = job.progress()
    share_left = 1 - progress.done / progress.most
    return f"Forecast: about {replace(whole, seconds=whole.seconds * share_left)} at depth {depth}."


@contextmanager
def _reporting(
    job: Job, problem: Problem, report: Callable[[int, int], None], announce: Callable[[str], None]
) -> Iterator[None]:
    """Announce the forecast, and again once an automatic depth is chosen. Report each advance during the block."""
    stored_plan = job.plan()
    depth = stored_plan.depth if stored_plan else problem.settings.depth
    is_over = threading.Event()

    def watch() -> None:
        knows_depth = depth is not None
        reported = (0, 0)
        is_last_look = False
        while not is_last_look:
            is_last_look = is_over.wait(_POLL_SECONDS)
            with suppress(InputError):  # The working thread meets the same error, and raises it.
                plan = None if knows_depth else job.plan()
                if plan is not None:
                    announce(_forecast_text(job, problem, plan.depth))
                    knows_depth = True
                progress = job.progress()
                if progress.done and (progress.done, progress.most) != reported:
                    reported = (progress.done, progress.most)
                    report(*reported)

    if job.progress().state != "done":
        announce(_forecast_text(job, problem, depth))
    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        is_over.set()
        watcher.join()


def run_here(
    table: Table,
    request: Request,
    source: Source,
    report: Callable[[int, int], None],
    announce: Callable[[str], None],
    scheduler: str | None = None,
    file_key: str | None = None,
) -> FinishedRun:
    """Find the run in the store, or compute what is missing of it.

    `report` is given the repetitions done and the most that there can be, and `announce` sentences such as the
    forecast. The run can later be found by its `file_key`.
    """
    problem, choices, test = pose_problem(table, request.settings, request.choices, request.test_source, source.options)
    store = Store()
    with closing(store.database), closing(ProcessPool()) as processes:
        run = store.launch_by_command(table, problem, source, choices, file_key, test)
        job = store.job(run)
        progress = job.progress()
        if progress.state != "done" and not scheduler and forecast(problem, 1).seconds > _LONG_SECONDS:
            processes.start_for(problem)

        with ctrl_c_between_steps(), _reporting(job, problem, report, announce), on_compiling(announce):
            while progress.state not in ("done", "failed"):
                stop_if_asked()
                if not Worker(job, processes, scheduler, loaded=(table, problem)).run():
                    time.sleep(_POLL_SECONDS)  # Another process holds what is left.
                progress = job.progress()
        if progress.error:
            raise InputError(progress.error)

        # If the study was there already, these choices may be new to it, and their models are fitted now.
        decisions = JobDecisions(store.database, job.id)

        def get_refitter() -> Refitter:
            holdout = prepare_holdout(test, table, problem) if test else None
            return Refitter(problem, decisions.study.plan).tested_on(holdout)

        decision = decisions.of_run(run, get_refitter)
        return FinishedRun(Result(decisions.study, decision, source), test.table if test else None)


def stored_result(file_key: str) -> Result | None:
    """Return the result that `run_here` gave under this key, if it is still stored. It needs no table."""
    store = Store()
    with closing(store.database):
        run = store.finished_by_command(file_key)
        if run is None:
            return None
        decisions = JobDecisions(store.database, run.job)
        decision = decisions.stored_for(run)
        if decision.choices != run.choices:  # They were refused, or the command was stopped.
            return None
        return Result(decisions.study, decision, run.source)
