"""Works through one job's tasks on all cores, saving each as it ends."""

import logging
import secrets
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial

from ndt_core.errors import InputError, StoreError
from ndt_core.runs.execution import jobs
from ndt_core.runs.execution.cluster import Cluster
from ndt_core.runs.execution.jobs import Job, JobGoneError
from ndt_core.runs.schema import FINAL_MODELS, PLAN
from ndt_core.study.final.final_models import fit_final_models
from ndt_core.study.parallel.pool import ProcessPool
from ndt_core.study.parallel.threads import worker_count
from ndt_core.study.plan import Plan, make_plan
from ndt_core.study.problem import Problem
from ndt_core.study.repetitions.repetition import Record, run_repetition

log = logging.getLogger(__name__)


class _Shift:
    """One worker's stay on one job."""

    def __init__(self, job: Job, helpers: ProcessPool, queued_only: bool, scheduler: str | None) -> None:
        self.job, self.helpers, self.name, self.scheduler = job, helpers, secrets.token_hex(16), scheduler
        self.claim = partial(job.claim, self.name, queued_only)
        self.stopping = threading.Event()

    @contextmanager
    def holding_leases(self) -> Iterator[None]:
        """A lease that is not renewed, as after `kill -9`, runs out and frees its task."""
        over = threading.Event()

        def renew() -> None:
            while not over.wait(jobs.LEASE_SECONDS / 5):
                with suppress(StoreError):
                    self.job.renew(self.name)

        heart = threading.Thread(target=renew, daemon=True)
        heart.start()
        try:
            yield
        finally:
            over.set()
            heart.join()
            with suppress(StoreError):
                self.job.release(self.name)

    def work(self, step: int | None) -> None:
        if (table := self.job.table()) is None:
            raise JobGoneError
        problem = self.job.problem(table)
        if step == PLAN:
            self.job.finish(PLAN, make_plan(table, problem))
            step = self.claim()
        if step is not None and step != FINAL_MODELS and (plan := self.job.plan()):
            step = self.repeat(problem, plan, step)
        if step == FINAL_MODELS and (board := self.job.board()):
            self.job.finish(FINAL_MODELS, fit_final_models(problem, board))

    def repeat(self, problem: Problem, plan: Plan, first: int) -> int | None:
        """Returns FINAL_MODELS if one of the threads went on to claim it."""

        def here(index: int) -> Record:
            if index == 0:
                return run_repetition(problem, plan, index, self.job.set_preview)
            return self.helpers.run(problem, plan, index)

        with ExitStack() as stack:
            threads = worker_count()
            run: Callable[[int], Record] = here
            if self.scheduler:
                cluster = stack.enter_context(closing(Cluster(self.scheduler)))
                threads, run = cluster.threads, cluster.runner(problem, plan)
            pool = stack.enter_context(ThreadPoolExecutor(threads))
            stack.callback(self.stopping.set)
            loops = [pool.submit(self.loop, run, None if thread else first) for thread in range(threads)]
            wait(loops, return_when=FIRST_EXCEPTION)
        return FINAL_MODELS if FINAL_MODELS in [loop.result() for loop in loops] else None

    def loop(self, run: Callable[[int], Record], step: int | None) -> int | None:
        step = self.claim() if step is None else step
        while step is not None and step != FINAL_MODELS:
            self.job.finish(step, run(step))
            step = None if self.stopping.is_set() else self.claim()
        return step


def work_on(job: Job, helpers: ProcessPool, scheduler: str | None = None, queued_only: bool = False) -> bool:
    """Do all of the job that is free now, and say whether there was any.

    A fault in the job fails that job alone. A fault in the store is raised, and fails nothing.
    """
    shift = _Shift(job, helpers, queued_only, scheduler)
    try:
        if (step := shift.claim()) is None:
            return False
        with shift.holding_leases():
            shift.work(step)
    except StoreError:
        raise
    except JobGoneError:
        return False
    except InputError as error:
        job.fail(str(error))
    except MemoryError:
        job.fail("This run ran out of memory. Use fewer rows or columns, or a shallower tree.")
    except Exception:
        log.exception("Job %s failed", job.id)
        job.fail("This run hit a fault in Tree or Not itself, and the log has the details. Try other settings.")
    return True
