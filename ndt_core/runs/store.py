"""Analysts' runs: launching, links, and what only an owner may do."""

import hashlib
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from ndt_core.analysis.ledger import DECISION, PLAN
from ndt_core.analysis.result import Result
from ndt_core.analysis.source import Source
from ndt_core.decision.choices import Choices, check_margin
from ndt_core.decision.decision import Decision
from ndt_core.errors import InputError
from ndt_core.limits import limit
from ndt_core.runs.accounts import is_account
from ndt_core.runs.codec import Conclusion, decode
from ndt_core.runs.database import Database
from ndt_core.runs.decisions import write_decision
from ndt_core.runs.drafts import Drafts, move_draft
from ndt_core.runs.jobs import job_rows
from ndt_core.runs.jobs.cost import check_size
from ndt_core.runs.jobs.job import Job, JobGoneError
from ndt_core.runs.run import Run, find_runs, hashed, new_id, run_at
from ndt_core.runs.schema import jobs, repetitions_done, revoked_links, runs, tasks
from ndt_core.runs.sign_ins import SignIns
from ndt_core.stored import to_json
from ndt_core.study.plan import METHOD, check_splits
from ndt_core.study.problem import Problem
from ndt_core.study.settings import Settings
from ndt_core.tables.storage import fingerprint, table_bytes
from ndt_core.tables.table import Table

COMMAND_LINE = "command line"  # the owner of the command's runs. No browser's secret has a space
_NAME_LENGTH = 200


class Store:
    """The runs in one database.

    An `owner` or a `visitor` is the secret that a browser holds, or an account from `accounts.owner_for`. With
    `accounts_only`, only accounts can launch, import or resume a run.
    """

    def __init__(self, url: str | None = None, accounts_only: bool = False) -> None:
        self.database, self._accounts_only = Database(url), accounts_only
        self.drafts, self.sign_ins = Drafts(self.database), SignIns(self.database)
        with self.database.writing() as connection:  # a worker takes up queued jobs without anyone resuming them
            job_rows.restart_outdated(connection, jobs.c.queued_at.is_not(None), jobs.c.method < METHOD)
        self.remove_expired()

    def job(self, run: Run) -> Job:
        return Job(self.database, run.job)

    def settings(self, run: Run) -> Settings:
        with self.database.reading() as connection:
            if (text := connection.scalar(sa.select(jobs.c.settings).where(jobs.c.id == run.job))) is None:
                raise JobGoneError
        return decode(Settings, text)

    @contextmanager
    def _with_job(self, table: Table, problem: Problem, is_queued: bool) -> Iterator[tuple[sa.Connection, str, bool]]:
        """Find the job for a table and settings, or add it. Gives a transaction, the job, and whether it is done."""
        settings = problem.settings
        settings.check()
        check_splits(problem)
        of_table = f"{METHOD} {fingerprint(table)} {problem.sample_rows}"
        cache_key = hashed(f"{of_table} {to_json(settings)}")
        undirected_key = hashed(f"{of_table} {to_json(settings.without_directions)}")

        # The slow work comes before the lock is taken.
        with self.database.reading() as connection:
            state = connection.scalar(sa.select(jobs.c.state).where(jobs.c.cache_key == cache_key))
        if is_queued and state != "done":
            check_size(problem)
        parquet = table_bytes(table) if state is None else None

        with self.database.writing() as connection:
            job = connection.scalar(sa.select(jobs.c.id).where(jobs.c.cache_key == cache_key))
            if job is None:
                job = job_rows.add_job(
                    connection,
                    settings,
                    problem.sample_rows,
                    parquet or table_bytes(table),  # The job that was there may just have been deleted.
                    cache_key=cache_key,
                    undirected_key=undirected_key,
                )
                steps = (PLAN, DECISION, *range(settings.repeats))
                connection.execute(tasks.insert(), [{"job": job, "step": step} for step in steps])
            job_rows.reopen(connection, job)
            yield connection, job, state == "done"

    def launch(
        self,
        table: Table,
        problem: Problem,
        source: Source,
        owner: str,
        margin: float | None = None,
        choices: Choices | None = None,
    ) -> Run:
        """Find the run in the cache, or add it to the server's queue.

        A run that the owner already has keeps its margin unless one is given, and its choices if it has made any.
        """
        self._check_may_launch(owner)
        if margin is not None:
            check_margin(margin)
        with self._with_job(table, problem, is_queued=True) as (connection, job, is_done):
            same = (runs.c.job == job, runs.c.owner == hashed(owner), runs.c.source == to_json(source))
            if not find_runs(connection, owner, *same):
                _add_run(connection, job, _name_for(problem, source), source, owner, Choices())
            run = find_runs(connection, owner, *same)[0]

            if choices is None or run.choices != Choices(margin=run.margin):
                choices = run.choices
            choices = replace(choices, margin=margin or run.margin)
            _update(connection, run, cancelled=False, choices=to_json(choices))
            job_rows.enqueue(connection, job, owner)
            return replace(find_runs(connection, owner, *same)[0], reused=is_done)

    def launch_by_command(
        self, table: Table, problem: Problem, source: Source, choices: Choices, file_key: str | None = None
    ) -> Run:
        """Find or add the run of a command, which works on it itself. Other choices make another run of the job."""
        with self._with_job(table, problem, is_queued=False) as (connection, job, _):
            same = (
                runs.c.job == job,
                runs.c.owner == hashed(COMMAND_LINE),
                runs.c.source == to_json(source),
                runs.c.choices == to_json(choices),
            )
            if not find_runs(connection, COMMAND_LINE, *same):
                _add_run(connection, job, _name_for(problem, source), source, COMMAND_LINE, choices)
            connection.execute(runs.update().where(*same).values(file_key=file_key))
            return find_runs(connection, COMMAND_LINE, *same)[0]

    def finished_by_command(self, file_key: str) -> Run | None:
        """Return the finished run that a command with this key has launched, if there is one."""
        is_done = runs.c.job.in_(sa.select(jobs.c.id).where(jobs.c.state == "done"))
        with self.database.reading() as connection:
            finished = find_runs(connection, COMMAND_LINE, runs.c.file_key == file_key, is_done)
        return finished[0] if finished else None

    def adopt(self, result: Result, parquet: bytes | None, name: str, owner: str) -> Run:
        """Add a finished run that was made elsewhere, unless the owner has imported the very same one."""
        self._check_may_launch(owner)
        study = result.study
        outputs: dict[int, Any] = {PLAN: study.plan, DECISION: Conclusion(study.row_variance, result.decision)}
        outputs |= {record.index: record for record in study.records}
        ended_tasks = [
            {"step": step, "output": to_json(output), "started_at": 1, "ended_at": 1}
            for step, output in outputs.items()
        ]
        table_hash = hashlib.sha256(parquet or b"").hexdigest()
        import_key = hashed(repr((ended_tasks, to_json(result.source), name, table_hash)))
        same = (runs.c.import_key == import_key, runs.c.owner == hashed(owner))
        with self.database.writing() as connection:
            imported = find_runs(connection, owner, *same)
            if imported:
                return replace(imported[0], reused=True)
            # It gets no cache key: a file must not decide what others' launches find.
            plan = study.plan
            job = job_rows.add_job(connection, plan.settings, plan.sample_rows, parquet, state="done")
            connection.execute(tasks.insert().values(job=job), ended_tasks)
            _add_run(connection, job, name, result.source, owner, result.decision.choices, import_key=import_key)
            return find_runs(connection, owner, *same)[0]

    def open(self, link: str, visitor: str) -> Run | None:
        """The run at a link, or None if there is none or the link does not open for this visitor."""
        run = self._at(link, visitor)
        return run if run and (is_account(visitor) or run.owned or not run.sign_in_only) else None

    def opens_for_accounts(self, link: str) -> bool:
        """Whether signing in would help a visitor whom `open` refuses."""
        return self._at(link, "") is not None

    def _at(self, link: str, visitor: str) -> Run | None:
        if not (link.isascii() and link.isalnum()):
            return None
        with self.database.reading() as connection:
            return run_at(connection, visitor, link)

    def owned_by(self, owner: str) -> list[Run]:
        with self.database.reading() as connection:
            return find_runs(connection, owner, runs.c.owner == hashed(owner))

    def claim(self, browser: str, account: str) -> None:
        """Move a browser's runs and its draft to the account that has signed in there."""
        with self.database.writing() as connection:
            connection.execute(runs.update().where(runs.c.owner == hashed(browser)).values(owner=hashed(account)))
            move_draft(connection, browser, account)

    def _check_may_launch(self, owner: str) -> None:
        if self._accounts_only and not is_account(owner):
            raise InputError("This server runs analyses only for allowed accounts. Sign in with one.")

    @contextmanager
    def _changing(self, run: Run, owner: str) -> Iterator[tuple[sa.Connection, Run]]:
        """A transaction, and the run as it is now, once the owner is known to be its owner."""
        with self.database.writing() as connection:
            if not (found := find_runs(connection, owner, runs.c.id == run.id, runs.c.owner == hashed(owner))):
                raise InputError(
                    "Only the browser or account that made a run can change it, and only until it is deleted."
                )
            yield connection, found[0]

    def _change(self, run: Run, owner: str, **values: Any) -> None:
        with self._changing(run, owner) as (connection, _):
            _update(connection, run, **values)

    def rename(self, run: Run, owner: str, name: str) -> None:
        self._change(run, owner, name=_tidy(name))

    def set_choices(self, run: Run, owner: str, choices: Choices, decision: Decision | None) -> None:
        """Keep the owner's choices and their decision. Without one, the run goes by its job's, or has them waiting."""
        stored_decision = None if decision is None else to_json(decision)
        with self._changing(run, owner) as (connection, _):
            _update(connection, run, choices=to_json(choices))
            write_decision(connection, run.id, stored_decision)

    def share_rows(self, run: Run, owner: str, shared: bool) -> None:
        self._change(run, owner, shares_rows=shared)

    def require_sign_in(self, run: Run, owner: str, required: bool) -> None:
        self._change(run, owner, sign_in_only=required)

    def end_link(self, run: Run, owner: str, at: float | None) -> None:
        """From the Unix time `at`, the link opens for the owner alone. None lets it last."""
        self._change(run, owner, link_ends_at=at)

    def revoke_link(self, run: Run, owner: str) -> str:
        """The old link stops working for all but the owner. Returns the new one."""
        with self._changing(run, owner) as (connection, now):
            connection.execute(revoked_links.insert().values(link=now.link, run=now.id))
            _update(connection, run, link=(link := new_id()))
        return link

    def cancel(self, run: Run, owner: str) -> None:
        """Stop a run where it is. One that has finished meanwhile stays finished."""
        with self._changing(run, owner) as (connection, now):
            if not now.cancelled and connection.scalar(sa.select(jobs.c.state).where(jobs.c.id == now.job)) != "done":
                _update(connection, run, cancelled=True, cancelled_after=repetitions_done())
                job_rows.drop_unwanted(connection)

    def resume(self, run: Run, owner: str) -> None:
        self._check_may_launch(owner)
        with self._changing(run, owner) as (connection, now):
            _update(connection, run, cancelled=False)
            job_rows.reopen(connection, now.job)
            job_rows.enqueue(connection, now.job, owner)

    def stop_early(self, run: Run, owner: str) -> None:
        """Keep an unfinished run as a run of its first repetitions. Other owners' runs of its job go on."""
        self._check_may_launch(owner)
        with self._changing(run, owner) as (connection, now):
            job = job_rows.cut_short(connection, now.job, now.cancelled_after if now.cancelled else None)
            _update(connection, run, job=job, cancelled=False)
            job_rows.drop_unwanted(connection)
            job_rows.reopen(connection, job)
            job_rows.enqueue(connection, job, owner)

    def delete(self, run: Run, owner: str) -> None:
        with self._changing(run, owner) as (connection, _):
            connection.execute(runs.delete().where(runs.c.id == run.id))
            job_rows.drop_unwanted(connection)
        self.database.forget_deleted()

    def remove_expired(self) -> None:
        self.drafts.remove_expired()
        if days := limit("KEEP_DAYS"):
            with self.database.writing() as connection:
                removed = connection.execute(
                    runs.delete().where(runs.c.created_at < time.time() - days * 86_400)
                ).rowcount
                job_rows.drop_unwanted(connection)
            if removed:
                self.database.forget_deleted()


def _tidy(name: str) -> str:
    if not (tidy := " ".join(name.replace("\0", "").split())[:_NAME_LENGTH]):
        raise InputError("A run's name cannot be blank. Type one.")
    return tidy


def _name_for(problem: Problem, source: Source) -> str:
    return f"{problem.settings.target} in {source.file_name}"


def _add_run(
    connection: sa.Connection, job: str, name: str, source: Source, owner: str, choices: Choices, **more: Any
) -> None:
    connection.execute(
        runs.insert().values(
            id=new_id(),
            link=new_id(),
            created_at=time.time(),
            job=job,
            name=_tidy(name),
            source=to_json(source),
            owner=hashed(owner),
            choices=to_json(choices),
            **more,
        )
    )


def _update(connection: sa.Connection, run: Run, **values: Any) -> None:
    connection.execute(runs.update().where(runs.c.id == run.id).values(values))
