"""A job's tasks: who works on which, and what each gave.

A task is one step of one job. Its `step` is `PLAN`, `DECISION` or the index of a repetition. A worker holds a task by a
lease, and a task whose lease has run out is free for any other worker.
"""

import json
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import sqlalchemy as sa

from ndt_core.analysis.ledger import DECISION, PLAN
from ndt_core.decision.decision import Decision
from ndt_core.errors import InputError
from ndt_core.runs.codec import Conclusion, decode, decode_content
from ndt_core.runs.database import Database
from ndt_core.runs.jobs.order import waiting_jobs
from ndt_core.runs.schema import jobs, runs, tasks, test_tables, uploads
from ndt_core.stored import to_json
from ndt_core.study.differences import PairedTest, RowVariance
from ndt_core.study.holdout.file import HoldoutFile
from ndt_core.study.holdout.reading import HoldoutTable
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
MAX_ATTEMPTS = 4  # at one task. An attempt counts if its worker neither ended the task nor handed it back
_KEEPS_CRASHING = (
    "This run keeps stopping its worker, most likely for lack of memory. Use fewer rows or columns, or a "
    "shallower tree."
)

# Conditions on the table of tasks.
_HAS_ENDED = tasks.c.ended_at.is_not(None)
_HAS_NOT_ENDED = tasks.c.ended_at.is_(None)
_IS_REPETITION = tasks.c.step >= 0


class JobGoneError(InputError):
    """The job was deleted while someone was reading it or working on it."""

    def __init__(self) -> None:
        super().__init__("This run has been deleted. Launch it again to get it back.")


@dataclass(frozen=True)
class Progress:
    """How far a job has come."""

    state: str  # waiting, running, done or failed. A `RunHandle` may also say cancelled
    done: int  # repetitions
    total: int  # those that there are so far. If the answer is not settled by then, there will be more
    most: int  # that there can be in the end
    ahead: int  # runs before it in the queue
    seconds_left: float | None  # until `total` are done
    error: str | None
    has_curve: bool  # whether a repetition has ended, or the first has left its preview


class Job:
    """One computation in the store, as a plan, the repetitions and the decision. Each is a task."""

    def __init__(self, database: Database, job_id: str) -> None:
        self.database = database
        self.id = job_id
        self._is_this_job = jobs.c.id == job_id
        self._is_its_task = tasks.c.job == job_id

    def _read_row(self, connection: sa.Connection) -> Any:
        row = connection.execute(jobs.select().where(self._is_this_job)).first()
        if row is None:
            raise JobGoneError
        return row

    # What the job was given

    def settings(self) -> Settings:
        with self.database.reading() as connection:
            text = connection.scalar(sa.select(jobs.c.settings).where(self._is_this_job))
        if text is None:
            raise JobGoneError
        return decode(Settings, text)

    def table(self) -> Table | None:
        """Return the job's table, or None for a run that was imported without its rows."""
        with self.database.reading() as connection:
            parquet = connection.scalar(sa.select(uploads.c.parquet).where(uploads.c.job == self.id))
        if parquet is None:
            return None
        return parse_table(parquet)

    def test_table(self, file: HoldoutFile) -> HoldoutTable:
        """Return the rows of a test file that one of the job's runs keeps."""
        query = sa.select(test_tables.c.parquet).join_from(test_tables, runs)
        query = query.where(runs.c.job == self.id, test_tables.c.fingerprint == file.fingerprint)
        with self.database.reading() as connection:
            parquet = connection.scalar(query.limit(1))
        if parquet is None:
            raise JobGoneError
        return HoldoutTable(file, parse_table(parquet))

    def problem(self, table: Table) -> Problem:
        """Return the problem that the job's settings make of its table, with the plan's classes if there is a plan."""
        with self.database.reading() as connection:
            job_row = self._read_row(connection)
        settings = decode(Settings, job_row.settings)
        plan = self.plan()
        if plan is None:
            return make_problem(table, settings, job_row.sample_rows)
        return make_problem(table, settings, job_row.sample_rows, plan.classes, plan.preparation)

    # What the job has given so far

    def progress(self) -> Progress:
        timings = sa.select(tasks.c.step, tasks.c.started_at, tasks.c.ended_at, tasks.c.leased_until)
        with self.database.reading() as connection:
            job_row = self._read_row(connection)
            queue = waiting_jobs(connection)
            all_tasks = connection.execute(timings.where(self._is_its_task)).all()
        now = time.time()

        n_ahead = queue.index(self.id) if self.id in queue else 0
        if job_row.state != "open":
            state = job_row.state
        elif n_ahead and not any(_is_in_progress(task, now) for task in all_tasks):
            state = "waiting"
        else:
            state = "running"

        repetitions = [task for task in all_tasks if task.step >= 0]
        n_done = sum(task.ended_at is not None for task in repetitions)
        return Progress(
            state=state,
            done=n_done,
            total=len(repetitions),
            most=len(repetitions) if state == "done" else decode(Settings, job_row.settings).most_repeats,
            ahead=n_ahead,
            seconds_left=_estimate_seconds_left(repetitions, now),
            error=job_row.error,
            has_curve=bool(n_done or job_row.preview),
        )

    def _outputs_where(self, condition: sa.ColumnElement[bool]) -> Sequence[str]:
        """Return the JSON of the ended tasks that meet the condition, in the order of their steps."""
        query = sa.select(tasks.c.output).where(self._is_its_task, _HAS_ENDED, condition).order_by(tasks.c.step)
        with self.database.reading() as connection:
            return connection.scalars(query).all()

    def plan(self) -> Plan | None:
        """Return the plan, or None until it has been made."""
        outputs = self._outputs_where(tasks.c.step == PLAN)
        if not outputs:
            return None
        return decode(Plan, outputs[0])

    def records(self) -> list[Record]:
        """Return the records of the repetitions that have ended."""
        return [decode(Record, text) for text in self._outputs_where(_IS_REPETITION)]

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
        if plan is None:
            return None
        return Scoreboard(plan, records)

    def _conclusion(self) -> dict[str, Any]:
        """Return the last step's `Conclusion` as parsed JSON, so that its models are loaded only if they are needed."""
        outputs = self._outputs_where(tasks.c.step == DECISION)
        if not outputs:
            raise JobGoneError
        return json.loads(outputs[0])

    def study(self) -> Study:
        """Return the study of a finished job."""
        conclusion = self._conclusion()
        stored_variance = conclusion["row_variance"]
        paired_tests = tuple(decode_content(PairedTest, test) for test in conclusion.get("paired_tests", ()))
        variance = None if stored_variance is None else decode_content(RowVariance, stored_variance)
        # The plan is read last. If it is still there, the job was not deleted before its records were read.
        records = self.records()
        plan = self.plan()
        if plan is None:
            raise JobGoneError
        return Study(plan, tuple(records), variance, paired_tests)

    def decision(self) -> Decision:
        """Return the decision that a finished job ended with."""
        stored_decision = self._conclusion()["decision"]
        return decode_content(Decision, stored_decision)

    def earlier(self, kind: type[Output], step: int) -> Output | None:
        """Return what a step gave in another job that differs from this one only as `Settings.unconstrained` allows."""
        this_job = jobs.alias()
        undirected_key = sa.select(this_job.c.undirected_key).where(this_job.c.id == self.id).scalar_subquery()
        similar_jobs = sa.select(jobs.c.id).where(jobs.c.undirected_key == undirected_key, jobs.c.method == METHOD)
        query = sa.select(tasks.c.output).where(tasks.c.job.in_(similar_jobs), tasks.c.step == step, _HAS_ENDED)
        with self.database.reading() as connection:
            text = connection.scalar(query.limit(1))
        if text is None:
            return None
        return decode(kind, text)

    # Working on the job

    def is_wanted(self, queued_only: bool) -> bool:
        """Return whether work on the job should go on: it is not deleted, over or, with `queued_only`, cancelled."""
        query = sa.select(jobs.c.state, jobs.c.queued_at).where(self._is_this_job)
        with self.database.reading() as connection:
            job_row = connection.execute(query).first()
        return job_row is not None and _is_wanted(job_row, queued_only)

    def claim(self, worker: str, queued_only: bool) -> int | None:
        """Lease the next step that is free, and return it. A job whose step keeps killing its worker is failed."""
        unended = sa.select(tasks.c.step, tasks.c.leased_until, tasks.c.attempts).where(
            self._is_its_task, _HAS_NOT_ENDED
        )
        with self.database.writing() as connection:
            if not _is_wanted(self._read_row(connection), queued_only):
                return None
            now = time.time()
            task = _next_free_task(connection.execute(unended).all(), now)
            if task is None:
                return None
            if task.attempts >= MAX_ATTEMPTS:
                self._end(connection, error=_KEEPS_CRASHING)
                return None
            connection.execute(
                tasks.update()
                .where(self._is_its_task, tasks.c.step == task.step)
                .values(worker=worker, leased_until=now + LEASE_SECONDS, started_at=now, attempts=task.attempts + 1)
            )
            return task.step

    def renew(self, worker: str) -> None:
        """Extend the leases that the worker holds."""
        update = tasks.update().where(self._is_its_task, tasks.c.worker == worker, _HAS_NOT_ENDED)
        with self.database.writing() as connection:
            connection.execute(update.values(leased_until=time.time() + LEASE_SECONDS))

    def release(self, worker: str, steps: Collection[int]) -> None:
        """Hand back the steps that the worker claimed. They are no failed attempts, even if another has them by now."""
        update = tasks.update().where(self._is_its_task, tasks.c.step.in_(steps), _HAS_NOT_ENDED)
        with self.database.writing() as connection:
            connection.execute(update.where(tasks.c.attempts > 0).values(attempts=tasks.c.attempts - 1))
            connection.execute(update.where(tasks.c.worker == worker).values(worker=None, leased_until=0))

    def set_preview(self, record: Record) -> None:
        """Keep the first repetition's sweep, so that a curve can be drawn before any repetition has ended."""
        with self.database.writing() as connection:
            connection.execute(jobs.update().where(self._is_this_job).values(preview=to_json(record)))

    def finish(self, step: int, output: Plan | Record) -> None:
        """Store a task's output, unless another worker has ended the task first."""
        text = to_json(output)
        with self.database.writing() as connection:
            self._store_output(connection, step, text)

    def go_on_to(self, n_repeats: int, worker: str) -> None:
        """Add the repetitions that are lacking to this number, and hand back the worker's claim on the decision."""
        count_repetitions = sa.select(sa.func.count()).where(self._is_its_task, _IS_REPETITION)
        decision_task = tasks.update().where(self._is_its_task, tasks.c.step == DECISION, tasks.c.worker == worker)
        with self.database.writing() as connection:
            if self._read_row(connection).state == "done":  # Another worker has taken the decision over, and made it.
                return
            new_steps = range(connection.execute(count_repetitions).scalar_one(), n_repeats)
            if new_steps:
                connection.execute(tasks.insert(), [{"job": self.id, "step": step} for step in new_steps])
            connection.execute(decision_task.values(worker=None, leased_until=0, attempts=0))

    def conclude(self, study: Study, decision: Decision) -> None:
        """Store the last task's output, and end the job. Repetitions past the study's last are removed."""
        text = to_json(Conclusion.of(study, decision))
        with self.database.writing() as connection:
            self._store_output(connection, DECISION, text)
            connection.execute(tasks.delete().where(self._is_its_task, tasks.c.step >= len(study.records)))
            self._end(connection, error=None)

    def _store_output(self, connection: sa.Connection, step: int, text: str) -> None:
        update = tasks.update().where(self._is_its_task, tasks.c.step == step, _HAS_NOT_ENDED)
        connection.execute(update.values(output=text, ended_at=time.time()))

    def fail(self, message: str) -> None:
        with self.database.writing() as connection:
            self._end(connection, error=message)

    def _end(self, connection: sa.Connection, error: str | None) -> None:
        """Take the job out of the queue, as failed or else as done. A job that is done stays so."""
        state = "failed" if error else "done"
        update = jobs.update().where(self._is_this_job, jobs.c.state != "done")
        connection.execute(update.values(state=state, error=error, queued_at=None, preview=None))


def _is_wanted(job_row: Any, queued_only: bool) -> bool:
    if queued_only and job_row.queued_at is None:
        return False
    return job_row.state == "open"


def _is_in_progress(task: Any, now: float) -> bool:
    return not task.ended_at and task.leased_until > now


def _next_free_task(unended_tasks: Sequence[Any], now: float) -> Any:
    """Return the first task that can be begun and that nobody holds, or None if there is none.

    The repetitions wait for the plan to end, and the decision waits for all the repetitions.
    """
    by_step = {task.step: task for task in unended_tasks}
    repetition_steps = sorted(by_step.keys() - {PLAN, DECISION})
    if PLAN in by_step:
        due_steps = [PLAN]
    elif repetition_steps:
        due_steps = repetition_steps
    else:
        due_steps = list(by_step)  # at most the decision

    for step in due_steps:
        if by_step[step].leased_until < now:
            return by_step[step]
    return None


def _estimate_seconds_left(repetitions: list[Any], now: float) -> float | None:
    """Estimate the time left from a repetition's length and how many run at once, so a pause does not skew it."""
    durations = [task.ended_at - task.started_at for task in repetitions if task.ended_at]
    if not durations:
        return None
    seconds_so_far = [now - task.started_at for task in repetitions if _is_in_progress(task, now)]
    n_unended = len(repetitions) - len(durations)
    work_seconds = n_unended * sum(durations) / len(durations) - sum(seconds_so_far)
    n_at_once = max(len(seconds_so_far), 1)
    return max(work_seconds, 0) / n_at_once
