"""Analysts' runs: launching, links, and what only an owner may do."""

import hashlib
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from ndt_core.errors import InputError
from ndt_core.limits import limit
from ndt_core.runs.codec import decode, encode
from ndt_core.runs.database import Database
from ndt_core.runs.execution.cost import check_size
from ndt_core.runs.execution.jobs import Job
from ndt_core.runs.execution.order import waiting_jobs
from ndt_core.runs.schema import FINAL_MODELS, PLAN, jobs, runs, tasks, uploads
from ndt_core.study.plan import METHOD, check_splits
from ndt_core.study.problem import make_problem
from ndt_core.study.result import Result
from ndt_core.study.settings import Settings
from ndt_core.study.source import Source
from ndt_core.tables.storage import fingerprint, table_bytes
from ndt_core.tables.table import Table

_NAME_LENGTH = 200


@dataclass(frozen=True)
class Run:
    id: str
    link: str
    job: str
    name: str
    source: Source
    created_at: float
    shares_rows: bool
    cancelled: bool
    owned: bool  # by whoever asked for it

    @property
    def shows_rows(self) -> bool:
        return self.owned or self.shares_rows


def _token() -> str:
    return secrets.token_hex(16)


def _hashed(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def _tidy(name: str) -> str:
    if not (tidy := " ".join(name.replace("\0", "").split())[:_NAME_LENGTH]):
        raise InputError("A run's name cannot be blank. Type one.")
    return tidy


def _run(row: Any, owner: str) -> Run:
    source, owned = decode(Source, row.source), secrets.compare_digest(row.owner, _hashed(owner))
    return Run(row.id, row.link, row.job, row.name, source, row.created_at, row.shares_rows, row.cancelled, owned)


class Store:
    """`owner` is always the secret that the analyst's browser holds."""

    def __init__(self, url: str | None = None) -> None:
        self.database = Database(url)
        self.remove_expired()

    def job(self, run: Run) -> Job:
        return Job(self.database, run.job)

    def launch(self, table: Table, settings: Settings, source: Source, owner: str, queue: bool = True) -> Run:
        """Find the run in the cache, or add it. Without `queue`, the caller works on it itself."""
        settings.check()
        problem = make_problem(table, settings)
        check_splits(problem)
        key = _hashed(f"{METHOD} {fingerprint(table)} {problem.sample_rows} {encode(settings)}")
        find = sa.select(jobs.c.id).where(jobs.c.cache_key == key)
        with self.database.reading() as connection:
            state = connection.scalar(sa.select(jobs.c.state).where(jobs.c.cache_key == key))
        if queue and state != "done":
            check_size(problem)
        parquet = None if state else table_bytes(table)  # before the lock is taken

        with self.database.writing() as connection:
            if (job := connection.scalar(find)) is None:
                job = _add_job(connection, settings, problem.sample_rows, parquet or table_bytes(table), cache_key=key)
                steps = (PLAN, FINAL_MODELS, *range(settings.repeats))
                connection.execute(tasks.insert(), [{"job": job, "step": step} for step in steps])
            _reopen(connection, job, queue)
            same = (runs.c.job == job, runs.c.owner == _hashed(owner), runs.c.source == encode(source))
            if not connection.execute(runs.update().where(*same).values(cancelled=False)).rowcount:
                _add_run(connection, job, f"{settings.target} in {source.file_name}", source, owner)
            return _run(connection.execute(runs.select().where(*same)).one(), owner)

    def adopt(self, result: Result, parquet: bytes | None, name: str, owner: str) -> Run:
        """Add a finished run that was made elsewhere."""
        outputs = {
            PLAN: result.plan,
            FINAL_MODELS: result.showcase,
            **{record.index: record for record in result.records},
        }
        rows = [
            {"step": step, "output": encode(output), "started_at": 1, "ended_at": 1} for step, output in outputs.items()
        ]
        with self.database.writing() as connection:
            job = _add_job(connection, result.plan.settings, result.plan.sample_rows, parquet, state="done")
            connection.execute(tasks.insert().values(job=job), rows)
            _add_run(connection, job, name, result.source, owner)
            return _run(connection.execute(runs.select().where(runs.c.job == job)).one(), owner)

    def open(self, link: str, owner: str) -> Run | None:
        if not (link.isascii() and link.isalnum()):
            return None
        with self.database.reading() as connection:
            row = connection.execute(runs.select().where(runs.c.link == link)).first()
        return None if row is None else _run(row, owner)

    def owned_by(self, owner: str) -> list[Run]:
        query = runs.select().where(runs.c.owner == _hashed(owner)).order_by(runs.c.created_at.desc())
        with self.database.reading() as connection:
            return [_run(row, owner) for row in connection.execute(query)]

    @contextmanager
    def _changing(self, run: Run, owner: str, **values: Any) -> Iterator[sa.Connection]:
        with self.database.writing() as connection:
            change = runs.update().where(runs.c.id == run.id, runs.c.owner == _hashed(owner)).values(values)
            if not connection.execute(change).rowcount:
                raise InputError("Only the browser that made a run can change it, and only until it is deleted.")
            yield connection

    def _change(self, run: Run, owner: str, **values: Any) -> None:
        with self._changing(run, owner, **values):
            pass

    def rename(self, run: Run, owner: str, name: str) -> None:
        self._change(run, owner, name=_tidy(name))

    def share_rows(self, run: Run, owner: str, shared: bool) -> None:
        self._change(run, owner, shares_rows=shared)

    def revoke_link(self, run: Run, owner: str) -> str:
        """The old link stops working. Returns the new one."""
        self._change(run, owner, link=(link := _token()))
        return link

    def cancel(self, run: Run, owner: str) -> None:
        with self._changing(run, owner, cancelled=True) as connection:
            _drop_unwanted(connection)

    def resume(self, run: Run, owner: str) -> None:
        with self._changing(run, owner, cancelled=False) as connection:
            _reopen(connection, run.job, queue=True)

    def delete(self, run: Run, owner: str) -> None:
        with self._changing(run, owner, cancelled=True) as connection:
            connection.execute(runs.delete().where(runs.c.id == run.id))
            _drop_unwanted(connection)
        self.database.forget_deleted()

    def remove_expired(self) -> None:
        if days := limit("KEEP_DAYS"):
            with self.database.writing() as connection:
                removed = connection.execute(
                    runs.delete().where(runs.c.created_at < time.time() - days * 86_400)
                ).rowcount
                _drop_unwanted(connection)
            if removed:
                self.database.forget_deleted()


def _add_job(
    connection: sa.Connection, settings: Settings, sample_rows: int, parquet: bytes | None, **more: str
) -> str:
    job = _token()
    values = {"id": job, "settings": encode(settings), "sample_rows": sample_rows, "state": "open", **more}
    connection.execute(jobs.insert().values(values))
    if parquet is not None:
        connection.execute(uploads.insert().values(job=job, parquet=parquet))
    return job


def _add_run(connection: sa.Connection, job: str, name: str, source: Source, owner: str) -> None:
    values = {"job": job, "name": _tidy(name), "source": encode(source), "owner": _hashed(owner)}
    connection.execute(runs.insert().values(id=_token(), link=_token(), created_at=time.time(), **values))


def _reopen(connection: sa.Connection, job: str, queue: bool) -> None:
    """Give a failed job another go, and put an unfinished one in the queue."""
    failed = jobs.update().where(jobs.c.id == job, jobs.c.state == "failed").values(state="open", error=None)
    if connection.execute(failed).rowcount:
        connection.execute(tasks.update().where(tasks.c.job == job).values(attempts=0))
    idle = (jobs.c.id == job, jobs.c.state == "open", jobs.c.queued_at.is_(None))
    if queue and connection.execute(jobs.update().where(*idle).values(queued_at=time.time())).rowcount:
        most = limit("MAX_QUEUE")
        if len(waiting_jobs(connection)) > most:
            raise InputError(
                f"The queue is full: it holds {most} runs. Your choices are kept; launch again in a few minutes."
            )


def _drop_unwanted(connection: sa.Connection) -> None:
    """Stop the jobs whose runs are all cancelled, and delete those with no run, rows and all."""
    wanted = sa.select(runs.c.job).where(sa.not_(runs.c.cancelled))
    connection.execute(
        jobs.update().where(jobs.c.queued_at.is_not(None), jobs.c.id.not_in(wanted)).values(queued_at=None)
    )
    connection.execute(jobs.delete().where(jobs.c.id.not_in(sa.select(runs.c.job))))
