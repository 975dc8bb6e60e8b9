"""Works through one job's tasks on all cores, saving each as it ends.

The calling thread only claims tasks, waits and saves. Other threads compute, so that Ctrl-C or a
cancellation is noticed in the midst of any task.
"""

import logging
import secrets
import threading
import time
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing, contextmanager, suppress
from typing import Any, TypeVar

from ndt_core.errors import InputError, StoreError
from ndt_core.runs.execution.cluster import Cluster
from ndt_core.runs.jobs import job as jobs
from ndt_core.runs.jobs.job import Job, JobGoneError
from ndt_core.runs.schema import FINAL_MODELS, PLAN
from ndt_core.stopping import stop_if_asked
from ndt_core.study.final.final_models import FinalModels, fit_final_models
from ndt_core.study.parallel.interruptible import POLL_SECONDS, InterruptibleThreads
from ndt_core.study.parallel.threads import worker_count
from ndt_core.study.plan import Plan, make_plan
from ndt_core.study.problem import Problem
from ndt_core.study.repetitions.pool import ProcessPool
from ndt_core.study.repetitions.record import Record
from ndt_core.tables.table import Table

log = logging.getLogger(__name__)
T = TypeVar("T")

CHECK_SECONDS = 0.25  # between looks at whether the job is still wanted
GRACE_SECONDS = 0.5  # for a cancelled job's tasks to end by themselves, and so be kept


class _CancelledError(Exception):
    """Nobody wants this worker's tasks any more."""


# The claims that could not be handed back while the store was out. Left alone, each would count as a crash.
_unreleased: list[tuple[Job, str, set[int]]] = []
_release_lock = threading.Lock()


def _release(job: Job) -> None:
    with _release_lock:
        for each in [each for each in _unreleased if each[0].id == job.id]:
            job.release(*each[1:])
            _unreleased.remove(each)


class Worker:
    """One attempt at a job: it lasts until no task of the job is free, or the job fails or is cancelled.

    With `queued_only`, the job is wanted only while it is in the server's queue. `on_saved` is called
    after each task is stored.
    """

    def __init__(
        self,
        job: Job,
        processes: ProcessPool,
        scheduler: str | None = None,
        queued_only: bool = False,
        on_saved: Callable[[], None] = lambda: None,
    ) -> None:
        self._job, self._processes, self._scheduler, self._queued_only = job, processes, scheduler, queued_only
        self._on_saved, self._name, self._threads = on_saved, secrets.token_hex(16), InterruptibleThreads()
        self._checked_at = self._wanted_at = time.monotonic()
        self._claimed = set[int]()

    @property
    def interrupted(self) -> bool:
        """Whether it had to break a task off midway."""
        return self._threads.interrupted

    def run(self) -> bool:
        """Do all of the job that is free now, and say whether there was any.

        A fault in the job fails that job alone. A fault in the store is raised, and fails nothing.
        """
        try:
            _release(self._job)
            if (step := self._claim()) is None:
                return False
            with self._holding_leases(), closing(self._threads):
                self._work(step)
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

    def _work(self, step: int | None) -> None:
        table, problem = self._call(self._load)
        if step == PLAN:
            self._save(PLAN, self._call(make_plan, table, problem, self._job.earlier(Plan, PLAN)))
            step = self._claim()
        if step is not None and step != FINAL_MODELS and (plan := self._job.plan()):
            step = self._repeat(problem, plan, step)
        if step == FINAL_MODELS and (board := self._job.board()):
            self._save(FINAL_MODELS, self._call(fit_final_models, problem, board, self._processes.lend))

    def _load(self) -> tuple[Table, Problem]:
        if (table := self._job.table()) is None:
            raise JobGoneError
        return table, self._job.problem(table)

    def _repeat(self, problem: Problem, plan: Plan, first: int) -> int | None:
        """Do the free repetitions, here or on the cluster. Returns FINAL_MODELS if it went on to claim that."""
        if self._scheduler:
            with closing(Cluster(self._scheduler, problem, plan)) as cluster:
                return self._keep_busy(cluster.run, self._call(cluster.connect), first)

        def run_here(index: int, earlier: Record | None) -> Record:
            return self._processes.run(problem, plan, index, self._job.set_preview if index == 0 else None, earlier)

        return self._keep_busy(run_here, worker_count(), first)

    def _keep_busy(self, run: Callable[[int, Record | None], Record], at_once: int, step: int | None) -> int | None:
        """Keep `at_once` repetitions going, from the claimed `step` on, until none is free."""
        running: dict[Future[Record], int] = {}
        while step != FINAL_MODELS and (step is not None or running):
            if step is not None:
                running[self._threads.start(run, step, self._job.earlier(Record, step))] = step
            if step is None or len(running) == at_once:
                ended = self._first_to_end(running)
                self._save(running.pop(ended), ended.result())
            step = self._claim()
        return step

    def _call(self, function: Callable[..., T], *arguments: Any) -> T:
        return self._first_to_end([self._threads.start(function, *arguments)]).result()

    def _first_to_end(self, futures: Collection[Future[T]]) -> Future[T]:
        while not (ended := wait(futures, POLL_SECONDS, FIRST_COMPLETED).done):
            stop_if_asked()
            self._stop_if_cancelled()
        return ended.pop()

    def _stop_if_cancelled(self) -> None:
        if (now := time.monotonic()) < self._checked_at + CHECK_SECONDS:
            return
        self._checked_at = now
        with suppress(StoreError):  # the store may be back by the time that there is something to save
            if self._job.is_wanted(self._queued_only):
                self._wanted_at = now
            elif now > self._wanted_at + CHECK_SECONDS + GRACE_SECONDS:
                raise _CancelledError

    def _claim(self) -> int | None:
        if (step := self._job.claim(self._name, self._queued_only)) is not None:
            self._wanted_at = time.monotonic()
            self._claimed.add(step)
        return step

    def _save(self, step: int, output: Plan | Record | FinalModels) -> None:
        self._job.finish(step, output)
        self._on_saved()

    @contextmanager
    def _holding_leases(self) -> Iterator[None]:
        """A lease that is not renewed, as after `kill -9`, runs out and frees its task."""
        over = threading.Event()

        def renew() -> None:
            while not over.wait(jobs.LEASE_SECONDS / 5):
                with suppress(StoreError):
                    self._job.renew(self._name)

        renewer = threading.Thread(target=renew, daemon=True)
        renewer.start()
        try:
            yield
        finally:
            over.set()
            renewer.join()
            _unreleased.append((self._job, self._name, self._claimed))
            with suppress(StoreError):
                _release(self._job)
