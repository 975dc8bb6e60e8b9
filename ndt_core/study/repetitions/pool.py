"""Lends repetitions to a few other processes.

The kernels release Python's lock, but on a small table much of the time goes to code that holds it,
and threads alone then gain little. A process is only ever a shortcut: while none is free, or if one
dies, the calling thread does the repetition itself. Only this process and its children see the pickles.

The processes are loky's. Unlike those of `multiprocessing` they do not run the main script again, so
they work without a main guard, in a notebook and under Streamlit.
"""

import logging
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from multiprocessing import Pipe

from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from ndt_core.stopping import Interrupted
from ndt_core.study.parallel.child import follow_parent
from ndt_core.study.parallel.interruptible import result_of
from ndt_core.study.parallel.threads import worker_count
from ndt_core.study.plan import Plan
from ndt_core.study.problem import Problem
from ndt_core.study.repetitions.record import Record
from ndt_core.study.repetitions.repetition import run_repetition

log = logging.getLogger(__name__)

_MOST_PROCESSES = 3  # each takes about 300 MB
_WORTH_SECONDS = 4  # that a thread would still spend waiting; starting a process takes nearly as long
_MOST_CELLS = 2_000_000  # a larger table is slow to send, and threads do well on it
_environment_lock = threading.Lock()


def _load() -> None:
    """A new process's first task. To find this function, it has to import all that a repetition needs."""


def _waited_seconds() -> float:
    """A clock that runs only while this thread is not at work, as when another holds Python's lock."""
    return time.perf_counter() - time.thread_time()


@contextmanager
def _child_environment() -> Iterator[dict[str, str]]:
    """Set the variables that a new process needs, for as long as it takes to start one.

    They go into this process's own environment too, as loky's resource trackers can get them no other way.
    """
    with _environment_lock:
        wanted = {
            # A file in the working folder must not stand in for a module of the same name.
            "PYTHONSAFEPATH": "1",
            "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
            # When this process is killed, the trackers clear up its semaphores. That needs no warning.
            "PYTHONWARNINGS": ",".join(filter(None, [os.environ.get("PYTHONWARNINGS"), "ignore:resource_tracker"])),
        }
        before = {name: os.environ[name] for name in wanted if name in os.environ}
        os.environ.update(wanted)
        try:
            yield wanted
        finally:
            for name in wanted.keys() - before.keys():
                del os.environ[name]
            os.environ.update(before)


class ProcessPool:
    """Starts its processes only once a run's threads wait long enough to repay them, or on `start`."""

    def __init__(self) -> None:
        self._lock, self._started, self._closed = threading.RLock(), False, False
        self._lifeline_reader, self._lifeline_writer = Pipe(duplex=False)
        # Each process has an executor of its own, since loky ends all of an executor's processes when one dies.
        self._executors: list[ProcessPoolExecutor] = []
        self._free: list[ProcessPoolExecutor] = []

    def start(self) -> None:
        """Start the processes now. Each joins in once it has loaded, so nobody waits for them."""
        with self._lock:
            if not self._started:
                self._started = True
                for _ in range(min(worker_count() - 1, _MOST_PROCESSES)):
                    self._add_process()

    def _add_process(self) -> None:
        with self._lock, _child_environment() as environment:
            if self._closed:
                return
            try:
                executor = ProcessPoolExecutor(
                    1, initializer=follow_parent, initargs=(self._lifeline_reader,), env=environment
                )
                loading = executor.submit(_load)
            except (OSError, NotImplementedError, AssertionError) as error:  # the last in a daemonic process
                log.warning("A worker process could not start, so threads do its share: %r", error)
                return
            self._executors.append(executor)
        loading.add_done_callback(lambda loaded: self._admit(executor, loaded))

    def _admit(self, executor: ProcessPoolExecutor, loaded: Future[None]) -> None:
        if loaded.exception() is None:
            self._free.append(executor)
        elif not self._closed:  # it is not replaced, as the next would most likely fail in the same way
            log.warning("A worker process could not start, so threads do its share: %r", loaded.exception())

    def _replace(self, executor: ProcessPoolExecutor) -> None:
        with self._lock:
            if not self._closed:
                self._executors.remove(executor)
                executor.shutdown(kill_workers=True)
                self._add_process()

    def run(self, problem: Problem, plan: Plan, index: int, preview: Callable[[Record], None] | None = None) -> Record:
        """Do one repetition, in a free process or else in this thread. One with a `preview` stays here."""
        suits = plan.settings.engine == "lanes" and len(problem.rows) * len(problem.cells) <= _MOST_CELLS
        if suits and preview is None and (record := self._run_in_process(problem, plan, index)) is not None:
            return record
        start = _waited_seconds()
        record, threads = run_repetition(problem, plan, index, preview), worker_count()
        left = (_waited_seconds() - start) * (plan.settings.repeats - index - threads) / threads
        # The first repetitions also load the kernels, so they say little. A sweep alone is all kernel.
        if suits and index >= threads and left > _WORTH_SECONDS and not plan.settings.sweep_only:
            self.start()
        return record

    def _run_in_process(self, problem: Problem, plan: Plan, index: int) -> Record | None:
        """The record, or None if no process is free or the one that took the repetition died."""
        with self._lock:
            if self._closed or not self._free:
                return None
            executor = self._free.pop()
        try:
            record = result_of(executor.submit(run_repetition, problem, plan, index))
        except BrokenProcessPool as error:
            log.error("A worker process died and is replaced. Repetition %d is done again. %s", index, error)
            self._replace(executor)
            return None
        except Interrupted:
            self._replace(executor)  # or it would work on for nobody
            raise
        except Exception:
            self._free.append(executor)
            raise
        self._free.append(executor)
        return record

    def close(self) -> None:
        """End the processes at once, whatever they are doing."""
        with self._lock:
            self._closed, executors, self._executors, self._free = True, self._executors, [], []
        for executor in executors:
            executor.shutdown(kill_workers=True)
        self._lifeline_reader.close()
        self._lifeline_writer.close()
