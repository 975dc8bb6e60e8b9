"""A job's tasks: who works on which, and what each gave."""

import json
import time
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, TypeVar

import sqlalchemy as sa

from ndt_core.analysis.ledger import DECISION, PLAN
from ndt_core.decision.decision import Decision
from ndt_core.errors import InputError
from ndt_core.runs.codec import Conclusion, completed, decode, decode_content
from ndt_core.runs.database import Database
from ndt_core.runs.jobs.order import waiting_jobs
from ndt_core.runs.schema import jobs, tasks, uploads
from ndt_core.stored import to_json
from ndt_core.study.differences import RowVariance
from ndt_core.study.plan import METHOD, Plan
from ndt_core.study.problem import Problem, make_problem
from ndt_core.study.record import Record
from ndt_core.study.scoreboard import Scoreboard
from ndt_core.study.settings import Settings
from ndt_core.study.study import Study
from ndt_core.tables.storage import parse_table
from ndt_core.tables.table import Table

Output = TypeVar("Output", Plan, Record)

LEASE_SECONDS = 10.0
MAX_ATTEMPTS = 4
_KEEPS_CRASHING = (
    "This run keeps stopping its worker, most likely for lack of memory. Use fewer rows or columns, or a "
    "shallower tree."
)


class JobGoneError(InputError):
    """The job was deleted while someone was reading it or working on it."""

    def __init__(self) -> None:
        super().__init__("This run has been deleted. Launch it again to get it back.")


@dataclass(frozen=True)
class Progress:
    state: str  # waiting, running, done or failed
    done: int
    total: int
    ahead: int  # runs before it in the queue
    seconds_left: float | None
    error: str | None
    has_curve: bool


def _is_wanted(job_row: Any, queued_only: bool) -> bool:
    return job_row.state == "open" and not (queued_only and job_row.queued_at is None)


def _seconds_left(repetitions: list[Any], now: float) -> float | None:
    """Estimate the time left from a repetition's length and how many run at once, so a pause does not skew it."""
    spans = [task.ended_at - task.started_at for task in repetitions if task.ended_at]
    busy = [now - task.started_at for task in repetitions if not task.ended_at and task.leased_until > now]
    if not spans:
        return None
    work = (len(repetitions) - len(spans)) * sum(spans) / len(spans) - sum(busy)
    return max(work, 0) / max(len(busy), 1)


class Job:
    """One computation in the store, as a plan, the repetitions and the decision. Each is a task."""

    def __init__(self, database: Database, job_id: str) -> None:
        self.database, self.id = database, job_id
        self._its_tasks, self._its_row = tasks.c.job == job_id, jobs.c.id == job_id

    def _read_row(self, connection: sa.Connection) -> Any:
        if (row := connection.execute(jobs.select().where(self._its_row)).first()) is None:
            raise JobGoneError
        return row

    def progress(self) -> Progress:
        timing = sa.select(tasks.c.step, tasks.c.started_at, tasks.c.ended_at, tasks.c.leased_until).where(
            self._its_tasks
        )
        with self.database.reading() as connection:
            job_row, queue, steps = (
                self._read_row(connection),
                waiting_jobs(connection),
                connection.execute(timing).all(),
            )
        now, repetitions = time.time(), [task for task in steps if task.step >= 0]
        ahead = queue.index(self.id) if self.id in queue else 0
        busy = any(not task.ended_at and task.leased_until > now for task in steps)
        state = job_row.state if job_row.state != "open" else "waiting" if ahead and not busy else "running"
        done = sum(task.ended_at is not None for task in repetitions)
        left = _seconds_left(repetitions, now)
        return Progress(state, done, len(repetitions), ahead, left, job_row.error, bool(done or job_row.preview))

    def table(self) -> Table | None:
        """The job's table, or None for a run that was imported without its rows."""
        with self.database.reading() as connection:
            data = connection.scalar(sa.select(uploads.c.parquet).where(uploads.c.job == self.id))
        return None if data is None else parse_table(data)

    def problem(self, table: Table) -> Problem:
        with self.database.reading() as connection:
            job_row = self._read_row(connection)
        classes = plan.classes if (plan := self.plan()) else ()
        return make_problem(table, decode(Settings, job_row.settings), job_row.sample_rows, classes)

    def _outputs(self, *only: Any) -> dict[int, str]:
        query = sa.select(tasks.c.step, tasks.c.output).where(self._its_tasks, tasks.c.ended_at.is_not(None), *only)
        with self.database.reading() as connection:
            return {row.step: row.output for row in connection.execute(query.order_by(tasks.c.step))}

    def plan(self) -> Plan | None:
        found = self._outputs(tasks.c.step == PLAN)
        return decode(Plan, found[PLAN]) if found else None

    def earlier(self, kind: type[Output], step: int) -> Output | None:
        """What this task gave in another job that differs only in its directions, if there is one."""
        own = jobs.alias()
        key = sa.select(own.c.undirected_key).where(own.c.id == self.id).scalar_subquery()
        alike = sa.select(jobs.c.id).where(jobs.c.undirected_key == key, jobs.c.method == METHOD)
        ended = (tasks.c.job.in_(alike), tasks.c.step == step, tasks.c.ended_at.is_not(None))
        with self.database.reading() as connection:
            text = connection.scalar(sa.select(tasks.c.output).where(*ended).limit(1))
        return None if text is None else decode(kind, text)

    def records(self) -> list[Record]:
        """Return the records of the repetitions that have ended."""
        return [decode(Record, text) for text in self._outputs(tasks.c.step >= 0).values()]

    def board(self) -> Scoreboard | None:
        """Return the scores of the repetitions so far. Until one has ended, they are any preview of the first."""
        records = self.records()
        if not records:
            with self.database.reading() as connection:
                preview = self._read_row(connection).preview
            if preview is None:
                return None
            records = [decode(Record, preview)]
        plan = self.plan()
        return Scoreboard(plan, records) if plan else None

    def _conclusion(self) -> dict[str, Any]:
        """Return the last step's `Conclusion` as parsed JSON, so that its models are loaded only if they are needed."""
        outputs = self._outputs(tasks.c.step == DECISION)
        if not outputs:
            raise JobGoneError
        return json.loads(outputs[DECISION])

    def study(self) -> Study:
        """Return the study of a finished job."""
        stored_variance = self._conclusion()["row_variance"]
        variance = None if stored_variance is None else decode_content(RowVariance, stored_variance)
        records = self.records()
        plan = self.plan()
        if plan is None:
            raise JobGoneError
        return Study(plan, tuple(records), variance)

    def decision(self, study: Study) -> Decision:
        """Return the decision that a finished job ended with."""
        return completed(study, decode_content(Decision, self._conclusion()["decision"]))

    def is_wanted(self, queued_only: bool) -> bool:
        """Whether work on it should go on: it is not deleted, over or, with `queued_only`, cancelled."""
        with self.database.reading() as connection:
            found = connection.execute(sa.select(jobs.c.state, jobs.c.queued_at).where(self._its_row)).first()
        return found is not None and _is_wanted(found, queued_only)

    def claim(self, worker: str, queued_only: bool) -> int | None:
        """Lease the next step that is free: the plan, then the repetitions, then the decision."""
        unfinished = sa.select(tasks.c.step, tasks.c.leased_until, tasks.c.attempts).where(
            self._its_tasks, tasks.c.ended_at.is_(None)
        )
        with self.database.writing() as connection:
            job_row, now = self._read_row(connection), time.time()
            if not _is_wanted(job_row, queued_only):
                return None
            left = {task.step: task for task in connection.execute(unfinished)}
            due = [PLAN] if PLAN in left else sorted(left.keys() - {DECISION}) or list(left)
            step = next((step for step in due if left[step].leased_until < now), None)
            if step is None:
                return None
            if left[step].attempts >= MAX_ATTEMPTS:
                self._end(connection, _KEEPS_CRASHING)
                return None
            connection.execute(
                tasks.update()
                .where(self._its_tasks, tasks.c.step == step)
                .values(worker=worker, leased_until=now + LEASE_SECONDS, started_at=now, attempts=tasks.c.attempts + 1)
            )
            return step

    def renew(self, worker: str) -> None:
        """Extend the leases that the worker holds."""
        held = (self._its_tasks, tasks.c.worker == worker, tasks.c.ended_at.is_(None))
        with self.database.writing() as connection:
            connection.execute(tasks.update().where(*held).values(leased_until=time.time() + LEASE_SECONDS))

    def release(self, worker: str, steps: Collection[int]) -> None:
        """Hand back the steps that the worker claimed. They are no failed attempts, even if another has them by now."""
        unended = (self._its_tasks, tasks.c.step.in_(steps), tasks.c.ended_at.is_(None))
        with self.database.writing() as connection:
            connection.execute(
                tasks.update().where(*unended, tasks.c.attempts > 0).values(attempts=tasks.c.attempts - 1)
            )
            connection.execute(
                tasks.update().where(*unended, tasks.c.worker == worker).values(worker=None, leased_until=0)
            )

    def set_preview(self, record: Record) -> None:
        """Keep the first repetition's sweep, so that a curve can be drawn before any repetition has ended."""
        with self.database.writing() as connection:
            connection.execute(jobs.update().where(self._its_row).values(preview=to_json(record)))

    def finish(self, step: int, output: Plan | Record | Conclusion) -> None:
        """Store a task's output. The conclusion ends the job."""
        text, open_step = to_json(output), (self._its_tasks, tasks.c.step == step, tasks.c.ended_at.is_(None))
        with self.database.writing() as connection:
            connection.execute(tasks.update().where(*open_step).values(output=text, ended_at=time.time()))
            if step == DECISION:
                self._end(connection, None)

    def fail(self, message: str) -> None:
        with self.database.writing() as connection:
            self._end(connection, message)

    def _end(self, connection: sa.Connection, error: str | None) -> None:
        values = {"state": "failed" if error else "done", "error": error, "queued_at": None, "preview": None}
        connection.execute(jobs.update().where(self._its_row, jobs.c.state != "done").values(values))
