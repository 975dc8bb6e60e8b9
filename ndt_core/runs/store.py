"""Analysts' runs: launching, links, and what only an owner may do.

Each change is one transaction. `run_rows` and `jobs.job_rows` hold the statements that the changes are made of.
"""

import hashlib
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import sqlalchemy as sa

from ndt_core.analysis.result import Result
from ndt_core.analysis.source import Source
from ndt_core.decision.choices import Choices
from ndt_core.decision.decision import Decision
from ndt_core.errors import InputError
from ndt_core.limits import limit
from ndt_core.runs import run_rows
from ndt_core.runs.accounts import is_account
from ndt_core.runs.database import Database
from ndt_core.runs.decisions import write_decision
from ndt_core.runs.drafts import Drafts, move_draft
from ndt_core.runs.inventory import drop_unwanted_jobs
from ndt_core.runs.jobs import job_rows
from ndt_core.runs.jobs.cost import check_size
from ndt_core.runs.jobs.job import Job
from ndt_core.runs.naming import first_name
from ndt_core.runs.run import COMMAND_LINE, Run, hashed, new_id
from ndt_core.runs.schema import jobs, repetitions_done, revoked_links, runs
from ndt_core.runs.sign_ins import SignIns
from ndt_core.stored import to_json
from ndt_core.study.holdout.reading import HoldoutTable
from ndt_core.study.plan import METHOD, check_splits
from ndt_core.study.problem import Problem, check_answered
from ndt_core.study.settings import Settings
from ndt_core.tables.storage import fingerprint, table_bytes
from ndt_core.tables.table import Table

_SECONDS_PER_DAY = 86_400


class _JobRequest(NamedTuple):
    """What a launch needs to find or add its job. It is slow to work out, so that is done before the lock is taken."""

    table: Table
    problem: Problem
    cache_key: str
    undirected_key: str
    parquet: bytes | None  # None if the store had the job already
    is_done: bool  # whether the store had the job, and it was finished


class Store:
    """The runs in one database.

    An `owner` or a `visitor` is the secret that a browser holds, or an account from `accounts.owner_for`. With
    `accounts_only`, only accounts can launch, import or resume a run.
    """

    def __init__(self, url: str | None = None, accounts_only: bool = False) -> None:
        self.database = Database(url)
        self.drafts = Drafts(self.database)
        self.sign_ins = SignIns(self.database)
        self._accounts_only = accounts_only

        # A worker takes up queued jobs without anyone resuming them, so the outdated ones must be emptied first.
        with self.database.writing() as connection:
            job_rows.restart_outdated(connection, jobs.c.queued_at.is_not(None), jobs.c.method < METHOD)
        self.remove_expired()

    # Finding runs

    def open(self, link: str, visitor: str) -> Run | None:
        """Return the run at a link, or None if there is none or the link does not open for this visitor."""
        run = self._find_at(link, visitor)
        if run is None:
            return None
        if run.sign_in_only and not run.owned and not is_account(visitor):
            return None
        return run

    def opens_for_accounts(self, link: str) -> bool:
        """Return whether signing in would help a visitor whom `open` refuses."""
        return self._find_at(link, visitor="") is not None

    def _find_at(self, link: str, visitor: str) -> Run | None:
        if not (link.isascii() and link.isalnum()):
            return None
        with self.database.reading() as connection:
            return run_rows.find_run_at(connection, visitor, link)

    def owned_by(self, owner: str) -> list[Run]:
        """Return the owner's runs, the newest first."""
        with self.database.reading() as connection:
            return run_rows.owned_runs(connection, owner)

    def finished_by_command(self, file_key: str) -> Run | None:
        """Return the finished run that a command with this key has launched, if there is one."""
        is_done = runs.c.job.in_(sa.select(jobs.c.id).where(jobs.c.state == "done"))
        with self.database.reading() as connection:
            return run_rows.find_owned_run(connection, COMMAND_LINE, runs.c.file_key == file_key, is_done)

    def job(self, run: Run) -> Job:
        return Job(self.database, run.job)

    def settings(self, run: Run) -> Settings:
        return self.job(run).settings()

    # Adding runs

    def launch(
        self,
        table: Table,
        problem: Problem,
        source: Source,
        owner: str,
        choices: Choices | None = None,
        test: HoldoutTable | None = None,
    ) -> Run:
        """Find the run in the owner's cache, or add it to the server's queue.

        With no `choices`, a run that the owner already has is found whatever it has chosen since. Other choices make
        another run of the same job, so that neither set is lost. So does each `test` file, which has been checked.
        """
        self._check_may_launch(owner)
        if choices is not None:
            choices.check()
        request = self._prepare_job(table, problem, owner, is_for_queue=True)
        test_file = test.file if test else None
        test_parquet = table_bytes(test.table) if test else None

        with self.database.writing() as connection:
            job_id = _find_or_add_job(connection, request)
            alike = run_rows.owned_runs(connection, owner, runs.c.job == job_id, runs.c.source == to_json(source))
            alike = [other for other in alike if other.choices.test == test_file]
            if choices is not None:
                choices = replace(choices, test=test_file)
                alike = [other for other in alike if _is_same_but_for_undoing(other.choices, choices)]
            if alike:
                run = alike[0]
                run_rows.update_run(connection, run, cancelled=False)
            else:
                first_choices = choices or Choices(test=test_file)
                name = first_name(connection, owner, problem.settings, source, first_choices)
                run = run_rows.add_run(connection, owner, job_id, name, source, first_choices, None, test_parquet)
            job_rows.enqueue(connection, job_id, owner)
            run = run_rows.read_owned_run(connection, owner, run.id)
        needs_own_models = not alike and run.choices != Choices()
        return replace(run, reused=request.is_done and not needs_own_models)

    def launch_by_command(
        self,
        table: Table,
        problem: Problem,
        source: Source,
        choices: Choices,
        file_key: str | None = None,
        test: HoldoutTable | None = None,
    ) -> Run:
        """Find or add the run of a command, which works on it itself. Other choices make another run of the job."""
        request = self._prepare_job(table, problem, COMMAND_LINE, is_for_queue=False)
        test_parquet = table_bytes(test.table) if test else None
        with self.database.writing() as connection:
            job_id = _find_or_add_job(connection, request)
            is_same = (runs.c.job == job_id, runs.c.source == to_json(source), runs.c.choices == to_json(choices))
            run = run_rows.find_owned_run(connection, COMMAND_LINE, *is_same)
            if run is None:
                name = first_name(connection, COMMAND_LINE, problem.settings, source, choices)
                run = run_rows.add_run(connection, COMMAND_LINE, job_id, name, source, choices, None, test_parquet)
            run_rows.update_run(connection, run, file_key=file_key)
        return run

    def _prepare_job(self, table: Table, problem: Problem, owner: str, is_for_queue: bool) -> _JobRequest:
        """Refuse a job that cannot be done, and do the slow part of finding or adding it."""
        settings = problem.settings
        settings.check()
        check_answered(problem)
        check_splits(problem)

        # Each owner has a cache of their own. A run that ended at once would tell that someone else has this table.
        table_key = f"{METHOD} {hashed(owner)} {fingerprint(table)} {problem.sample_rows}"
        cache_key = hashed(f"{table_key} {to_json(settings)}")
        undirected_key = hashed(f"{table_key} {to_json(settings.unconstrained)}")
        with self.database.reading() as connection:
            state = connection.scalar(sa.select(jobs.c.state).where(jobs.c.cache_key == cache_key))

        is_done = state == "done"
        if is_for_queue and not is_done:
            check_size(problem)
        parquet = table_bytes(table) if state is None else None
        return _JobRequest(table, problem, cache_key, undirected_key, parquet, is_done)

    def import_run(
        self, result: Result, parquet: bytes | None, name: str, owner: str, test_parquet: bytes | None = None
    ) -> Run:
        """Add a finished run that was made elsewhere, unless the owner has imported the very same one."""
        self._check_may_launch(owner)
        ended_tasks = job_rows.ended_tasks_of(result)
        table_hash = hashlib.sha256(parquet or b"").hexdigest()
        import_key = hashed(repr((ended_tasks, to_json(result.source), name, table_hash)))

        with self.database.writing() as connection:
            imported = run_rows.find_owned_run(connection, owner, runs.c.import_key == import_key)
            if imported is not None:
                return replace(imported, reused=True)
            job_id = job_rows.add_imported_job(connection, result.plan, parquet, ended_tasks)
            choices = result.decision.choices
            return run_rows.add_run(connection, owner, job_id, name, result.source, choices, import_key, test_parquet)

    def _check_may_launch(self, owner: str) -> None:
        if self._accounts_only and not is_account(owner):
            raise InputError("This server runs analyses only for allowed accounts. Sign in with one.")

    # What only a run's owner may do

    @contextmanager
    def _changing(self, run: Run, owner: str) -> Iterator[tuple[sa.Connection, Run]]:
        """Give a transaction, and the run as it is within it. Anyone but the run's owner is refused."""
        with self.database.writing() as connection:
            yield connection, run_rows.read_owned_run(connection, owner, run.id)

    def _set_columns(self, run: Run, owner: str, **values: Any) -> None:
        with self._changing(run, owner) as (connection, current):
            run_rows.update_run(connection, current, **values)

    def rename(self, run: Run, owner: str, name: str) -> None:
        self._set_columns(run, owner, name=run_rows.tidy_name(name))

    def set_choices(
        self, run: Run, owner: str, choices: Choices, decision: Decision | None, only_if_unchanged: bool = False
    ) -> bool:
        """Keep the owner's choices and their decision. Without one, the run goes by its job's, or has them waiting.

        Returns whether they were kept. With `only_if_unchanged`, they are not if the run has got other choices or
        another job since `run` was read.
        """
        stored_decision = None if decision is None else to_json(decision)
        with self._changing(run, owner) as (connection, current):
            has_changed = current.stored_choices != run.stored_choices or current.job != run.job
            if only_if_unchanged and has_changed:
                return False
            run_rows.update_run(connection, current, choices=to_json(choices))
            write_decision(connection, run.id, stored_decision)
        return True

    def share_rows(self, run: Run, owner: str, shared: bool) -> None:
        self._set_columns(run, owner, shares_rows=shared)

    def require_sign_in(self, run: Run, owner: str, required: bool) -> None:
        self._set_columns(run, owner, sign_in_only=required)

    def end_link(self, run: Run, owner: str, at: float | None) -> None:
        """Let the run's link open for its owner alone from the Unix time `at`. With None, the link lasts."""
        self._set_columns(run, owner, link_ends_at=at)

    def revoke_link(self, run: Run, owner: str) -> str:
        """Give the run another link, and return that. The old link stops working for all but the owner."""
        new_link = new_id()
        with self._changing(run, owner) as (connection, current):
            connection.execute(revoked_links.insert().values(link=current.link, run=current.id))
            run_rows.update_run(connection, current, link=new_link)
        return new_link

    def cancel(self, run: Run, owner: str) -> None:
        """Stop a run where it is. One that has finished meanwhile stays finished."""
        with self._changing(run, owner) as (connection, current):
            state = connection.scalar(sa.select(jobs.c.state).where(jobs.c.id == current.job))
            if current.cancelled or state == "done":
                return
            run_rows.update_run(connection, current, cancelled=True, cancelled_after=repetitions_done())
            drop_unwanted_jobs(connection)

    def resume(self, run: Run, owner: str) -> None:
        """Put a cancelled or failed run back in the queue."""
        self._check_may_launch(owner)
        with self._changing(run, owner) as (connection, current):
            run_rows.update_run(connection, current, cancelled=False)
            job_rows.reopen(connection, current.job)
            job_rows.enqueue(connection, current.job, owner)

    def stop_early(self, run: Run, owner: str) -> None:
        """Keep an unfinished run as a run of its first repetitions. Other runs of its job go on."""
        self._check_may_launch(owner)
        with self._changing(run, owner) as (connection, current):
            # A cancelled run stands still, even if its job has gone on for someone else.
            max_repeats = current.cancelled_after if current.cancelled else None
            short_job_id = job_rows.cut_short(connection, current.job, max_repeats)
            run_rows.update_run(connection, current, job=short_job_id, cancelled=False)
            if short_job_id != current.job:
                # If the longer job has ended for someone else, it has left this run a decision on the longer study.
                write_decision(connection, current.id, None)
            drop_unwanted_jobs(connection)
            job_rows.reopen(connection, short_job_id)
            job_rows.enqueue(connection, short_job_id, owner)

    def delete(self, run: Run, owner: str) -> None:
        """Delete a run. Its test rows go with it. So do its job and its table, unless another run has the same job."""
        with self._changing(run, owner) as (connection, current):
            connection.execute(runs.delete().where(runs.c.id == current.id))
            drop_unwanted_jobs(connection)
        self.database.forget_deleted()

    # Changes to many runs at once

    def move_to_account(self, browser: str, account: str) -> None:
        """Move a browser's runs and its draft to the account that has signed in there."""
        with self.database.writing() as connection:
            connection.execute(runs.update().where(runs.c.owner == hashed(browser)).values(owner=hashed(account)))
            move_draft(connection, browser, account)

    def remove_expired(self) -> None:
        """Delete the drafts and the runs that are older than the server keeps."""
        self.drafts.remove_expired()
        keep_days = limit("KEEP_DAYS")
        if not keep_days:
            return
        with self.database.writing() as connection:
            is_expired = runs.c.created_at < time.time() - keep_days * _SECONDS_PER_DAY
            n_removed = connection.execute(runs.delete().where(is_expired)).rowcount
            drop_unwanted_jobs(connection)
        if n_removed:
            self.database.forget_deleted()


def _find_or_add_job(connection: sa.Connection, request: _JobRequest) -> str:
    """Return the id of the requested job. If that is unfinished, it is made ready for more work."""
    job_id: str | None = connection.scalar(sa.select(jobs.c.id).where(jobs.c.cache_key == request.cache_key))
    if job_id is None:
        # The job that was there a moment ago may just have been deleted.
        parquet = request.parquet or table_bytes(request.table)
        job_id = job_rows.add_open_job(connection, request.problem, parquet, request.cache_key, request.undirected_key)
    job_rows.reopen(connection, job_id)
    return job_id


def _is_same_but_for_undoing(first: Choices, second: Choices) -> bool:
    """Return whether two sets of choices differ at most in the steps by which their edited card came about."""
    return replace(first, editing=None) == replace(second, editing=None)
