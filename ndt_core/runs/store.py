"""Analysts' runs: launching, links, and what only an owner may do."""

import hashlib
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from ndt_core.errors import InputError
from ndt_core.limits import limit
from ndt_core.runs.accounts import is_account
from ndt_core.runs.database import Database
from ndt_core.runs.drafts import Drafts, move_draft
from ndt_core.runs.formats.codec import decode, encode
from ndt_core.runs.jobs import job_rows
from ndt_core.runs.jobs.cost import check_size
from ndt_core.runs.jobs.job import Job, JobGoneError
from ndt_core.runs.run import Run, find_runs, hashed, new_id, run_at
from ndt_core.runs.schema import FINAL_MODELS, PLAN, jobs, repetitions_done, revoked_links, runs, tasks
from ndt_core.runs.sign_ins import SignIns
from ndt_core.study.plan import METHOD, check_splits
from ndt_core.study.problem import make_problem
from ndt_core.study.request import MARGIN, check_margin
from ndt_core.study.result import Result
from ndt_core.study.settings import Settings
from ndt_core.study.source import Source
from ndt_core.tables.storage import fingerprint, table_bytes
from ndt_core.tables.table import Table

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

    def launch(
        self,
        table: Table,
        settings: Settings,
        source: Source,
        owner: str,
        queue: bool = True,
        margin: float | None = None,
    ) -> Run:
        """Find the run in the cache, or add it. Without `queue`, the caller works on it itself.

        Without a `margin`, a new run gets the default, and one that the owner already has keeps its own.
        """
        self._check_may_launch(owner)
        settings.check()
        if margin is not None:
            check_margin(margin)
        problem = make_problem(table, settings)
        check_splits(problem)
        start = f"{METHOD} {fingerprint(table)} {problem.sample_rows}"
        key, undirected_key = (hashed(f"{start} {encode(each)}") for each in (settings, settings.without_directions))
        find = sa.select(jobs.c.id).where(jobs.c.cache_key == key)
        with self.database.reading() as connection:
            state = connection.scalar(sa.select(jobs.c.state).where(jobs.c.cache_key == key))
        if queue and state != "done":
            check_size(problem)
        parquet = None if state else table_bytes(table)  # before the lock is taken

        with self.database.writing() as connection:
            if (job := connection.scalar(find)) is None:
                parquet = parquet or table_bytes(table)
                job = job_rows.add_job(
                    connection, settings, problem.sample_rows, parquet, cache_key=key, undirected_key=undirected_key
                )
                steps = (PLAN, FINAL_MODELS, *range(settings.repeats))
                connection.execute(tasks.insert(), [{"job": job, "step": step} for step in steps])
            same = (runs.c.job == job, runs.c.owner == hashed(owner), runs.c.source == encode(source))
            again = runs.update().where(*same).values(cancelled=False, margin=margin or runs.c.margin)
            if not connection.execute(again).rowcount:
                name = f"{settings.target} in {source.file_name}"
                _add_run(connection, job, name, source, owner, margin=margin or MARGIN)
            job_rows.reopen(connection, job)
            if queue:
                job_rows.enqueue(connection, job, owner)
            return replace(find_runs(connection, owner, *same)[0], reused=state == "done")

    def adopt(self, result: Result, parquet: bytes | None, name: str, owner: str) -> Run:
        """Add a finished run that was made elsewhere, unless the owner has imported the very same one."""
        self._check_may_launch(owner)
        check_margin(result.margin)
        outputs: dict[int, Any] = {
            PLAN: result.plan,
            FINAL_MODELS: result.final,
            **{record.index: record for record in result.records},
        }
        rows = [
            {"step": step, "output": encode(output), "started_at": 1, "ended_at": 1} for step, output in outputs.items()
        ]
        table_hash = hashlib.sha256(parquet or b"").hexdigest()
        key = hashed(repr((rows, encode(result.source), result.margin, name, table_hash)))
        same = (runs.c.import_key == key, runs.c.owner == hashed(owner))
        with self.database.writing() as connection:
            if found := find_runs(connection, owner, *same):
                return replace(found[0], reused=True)
            # It gets no cache key: a file must not decide what others' launches find.
            job = job_rows.add_job(connection, result.plan.settings, result.plan.sample_rows, parquet, state="done")
            connection.execute(tasks.insert().values(job=job), rows)
            _add_run(connection, job, name, result.source, owner, margin=result.margin, import_key=key)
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

    def set_margin(self, run: Run, owner: str, margin: float) -> None:
        check_margin(margin)
        self._change(run, owner, margin=margin)

    def set_decision(self, run: Run, owner: str, decision: str | None) -> None:
        """Keep the JSON that says how the owner acts on the scores. None clears it."""
        self._change(run, owner, decision=decision)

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


def _add_run(connection: sa.Connection, job: str, name: str, source: Source, owner: str, **more: Any) -> None:
    values = {"job": job, "name": _tidy(name), "source": encode(source), "owner": hashed(owner), **more}
    connection.execute(runs.insert().values(id=new_id(), link=new_id(), created_at=time.time(), **values))


def _update(connection: sa.Connection, run: Run, **values: Any) -> None:
    connection.execute(runs.update().where(runs.c.id == run.id).values(values))
