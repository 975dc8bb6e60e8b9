"""Has the conductor work on a stored job: its steps are leased, saved as they end, and its faults noted."""

import logging
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from ndt_core.analysis.conductor import Conductor
from ndt_core.analysis.ledger import DECISION, PLAN, Ledger
from ndt_core.analysis.pool import ProcessPool
from ndt_core.decision.choices import Choices
from ndt_core.decision.decision import Decision
from ndt_core.errors import InputError, StoreError
from ndt_core.runs.decisions import choices_of_runs, keep_for_runs
from ndt_core.runs.jobs import job as jobs
from ndt_core.runs.jobs.job import Job, JobGoneError
from ndt_core.study.holdout.file import HoldoutFile
from ndt_core.study.holdout.reading import HoldoutTable
from ndt_core.study.plan import Plan
from ndt_core.study.problem import Problem
from ndt_core.study.record import Record
from ndt_core.study.study import Study
from ndt_core.tables.table import Table

log = logging.getLogger(__name__)

CHECK_SECONDS = 0.25  # between looks at whether the job is still wanted
GRACE_SECONDS = 0.5  # for a cancelled job's steps to end by themselves, and so be kept
_RENEWALS_IN_A_LEASE = 5


class _CancelledError(BaseException):
    """Nobody wants this worker's steps any more. Like `KeyboardInterrupt`, it passes through `except Exception`."""


@dataclass(frozen=True)
class _Claims:
    job: str
    worker: str
    steps: set[int]


# The claims that could not be handed back while the store was out. Left alone, each would count as a crash.
_unreleased: list[_Claims] = []
_release_lock = threading.Lock()


def _release(job: Job) -> None:
    with _release_lock:
        for claims in [claims for claims in _unreleased if claims.job == job.id]:
            job.release(claims.worker, claims.steps)
            _unreleased.remove(claims)


class StoredLedger(Ledger):
    """The steps of a job in the store. A claim is a lease, which runs out unless it is renewed, as after `kill -9`."""

    def __init__(
        self, job: Job, queued_only: bool, on_saved: Callable[[], None], loaded: tuple[Table, Problem] | None
    ) -> None:
        self.preview = job.set_preview
        self._job = job
        self._queued_only = queued_only
        self._on_saved = on_saved
        self._loaded = loaded
        self._claims = _Claims(job.id, worker=secrets.token_hex(16), steps=set())
        self._checked_at = time.monotonic()
        self._wanted_at = time.monotonic()

    def load(self) -> tuple[Table, Problem]:
        if self._loaded is not None:
            return self._loaded
        table = self._job.table()
        if table is None:
            raise JobGoneError
        return table, self._job.problem(table)

    def load_test(self, file: HoldoutFile) -> HoldoutTable:
        return self._job.test_table(file)

    def claim(self) -> int | None:
        step = self._job.claim(self._claims.worker, self._queued_only)
        if step is not None:
            self._wanted_at = time.monotonic()
            self._claims.steps.add(step)
        return step

    def go_on_to(self, n_repeats: int) -> None:
        self._job.go_on_to(n_repeats, self._claims.worker)
        self._claims.steps.discard(DECISION)

    def save(self, step: int, output: Plan | Record) -> None:
        self._job.finish(step, output)
        self._on_saved()

    def plan(self) -> Plan:
        plan = self._job.plan()
        if plan is None:
            raise JobGoneError
        return plan

    def records(self) -> list[Record]:
        records = self._job.records()
        if not records:
            raise JobGoneError
        return records

    def waiting_choices(self) -> list[Choices]:
        return choices_of_runs(self._job)

    def save_chosen(self, choices: Choices, outcome: Decision | Exception) -> None:
        """Choices that were refused go on waiting. Their owner meets the same refusal on opening the run."""
        if isinstance(outcome, Decision):
            keep_for_runs(self._job, choices, outcome)
        elif not isinstance(outcome, InputError):
            log.error("Job %s failed on one run's choices", self._job.id, exc_info=outcome)

    def finish(self, study: Study, decision: Decision) -> None:
        self._job.conclude(study, decision)
        self._on_saved()

    def earlier_plan(self) -> Plan | None:
        return self._job.earlier(Plan, PLAN)

    def earlier_record(self, index: int) -> Record | None:
        return self._job.earlier(Record, index)

    def stop_if_unwanted(self) -> None:
        now = time.monotonic()
        if now < self._checked_at + CHECK_SECONDS:
            return
        self._checked_at = now
        with suppress(StoreError):  # The store may be back by the time that there is something to save.
            if self._job.is_wanted(self._queued_only):
                self._wanted_at = now
            elif now > self._wanted_at + CHECK_SECONDS + GRACE_SECONDS:
                raise _CancelledError

    @contextmanager
    def holding_leases(self) -> Iterator[None]:
        """Renew the leases for the length of a block, and then hand back those whose steps have not ended."""
        is_over = threading.Event()

        def renew() -> None:
            while not is_over.wait(jobs.LEASE_SECONDS / _RENEWALS_IN_A_LEASE):
                with suppress(StoreError):
                    self._job.renew(self._claims.worker)

        renewer = threading.Thread(target=renew, daemon=True)
        renewer.start()
        try:
            yield
        finally:
            is_over.set()
            renewer.join()
            if self._claims.steps:
                _unreleased.append(self._claims)
                with suppress(StoreError):
                    _release(self._job)


class Worker:
    """One attempt at a job. It lasts until no step of the job is free, or the job fails or is cancelled.

    With `queued_only`, the job is wanted only while it is in the server's queue. `on_saved` is called after each step
    is stored. A caller that has the job's table and problem at hand gives them as `loaded`.
    """

    def __init__(
        self,
        job: Job,
        processes: ProcessPool,
        scheduler: str | None = None,
        queued_only: bool = False,
        on_saved: Callable[[], None] = lambda: None,
        loaded: tuple[Table, Problem] | None = None,
    ) -> None:
        self._job = job
        self._ledger = StoredLedger(job, queued_only, on_saved, loaded)
        self._conductor = Conductor(self._ledger, processes, scheduler)

    @property
    def interrupted(self) -> bool:
        """Whether it had to break a step off midway."""
        return self._conductor.interrupted

    def run(self) -> bool:
        """Do all of the job that is free now, and say whether there was any.

        A fault in the job fails that job alone. A fault in the store is raised, and fails nothing.
        """
        try:
            _release(self._job)
            with self._ledger.holding_leases():
                return self._conductor.run()
        except StoreError:
            raise
        except JobGoneError:
            return False
        except _CancelledError:
            pass
        except InputError as error:
            self._job.fail(str(error))
        except MemoryError:
            self._job.fail("This run ran out of memory. Use fewer rows or columns, or a shallower tree.")
        except Exception:
            log.exception("Job %s failed", self._job.id)
            self._job.fail(
                "This run hit a fault in Tree or Not itself, and the log has the details. Try other settings."
            )
        return True
