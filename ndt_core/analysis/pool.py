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
from contextlib import contextmanager, suppress
from multiprocessing import Pipe, parent_process
from typing import Any, TypeVar

from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from ndt_core.parallel.child import follow_parent
from ndt_core.parallel.interruptible import result_of
from ndt_core.parallel.threads import single_threaded, worker_count
from ndt_core.stopping import Interrupted
from ndt_core.study.plan import Plan
from ndt_core.study.problem import Problem
from ndt_core.study.record import Record
from ndt_core.study.repetition import run_repetition

log = logging.getLogger(__name__)
T = TypeVar("T")

_MOST_PROCESSES = 3  # each takes about 300 MB
_WORTH_SECONDS = 1.5  # that a thread would still spend waiting; starting a process takes about as long
_IDLE_SECONDS = 300  # for which the processes of `lasting_pool` wait for the next analysis
_MOST_CELLS = 2_000_000  # a larger table is slow to send, and threads do well on it
_environment_lock = threading.Lock()


def _load() -> None:
    """A new process's first task. To find this function, it has to import nearly all that a repetition needs."""
    with single_threaded():  # which imports the rest
        pass


def _suits(problem: Problem) -> bool:
    return problem.settings.engine == "lanes" and len(problem.rows) * len(problem.cells) <= _MOST_CELLS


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

    def start_for(self, problem: Problem) -> None:
        """Start them if they could help with this problem. A sweep alone is all kernel, which threads do as well."""
        if _suits(problem) and not problem.settings.sweep_only:
            self.start()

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

    def run(
        self,
        problem: Problem,
        plan: Plan,
        index: int,
        preview: Callable[[Record], None] | None = None,
        earlier: Record | None = None,
    ) -> Record:
        """Do one repetition, in a free process or else in this thread. One with a `preview` stays here."""
        if preview is None and (record := self._in_process(run_repetition, problem, plan, index, None, earlier)):
            return record
        start = _waited_seconds()
        record, threads = run_repetition(problem, plan, index, preview, earlier), worker_count()
        left = (_waited_seconds() - start) * (plan.settings.repeats - index - threads) / threads
        # The first repetitions also load the kernels, so they say little.
        if index >= threads and left > _WORTH_SECONDS:
            self.start_for(problem)
        return record

    def lend(self, function: Callable[..., T], problem: Problem, *arguments: Any) -> T:
        """Call a function of the problem, in a free process or else in this thread."""
        found = self._in_process(function, problem, *arguments)
        return function(problem, *arguments) if found is None else found

    def _in_process(self, function: Callable[..., T], problem: Problem, *arguments: Any) -> T | None:
        """The function's result, or None if no process is free or the one that took the work died."""
        with self._lock:
            if self._closed or not self._free or not _suits(problem) or worker_count() == 1:
                return None
            executor = self._free.pop()
        try:
            found: T = result_of(executor.submit(function, problem, *arguments))
        except BrokenProcessPool as error:
            log.error("A worker process died and is replaced. Its work is done again. %s", error)
            self._replace(executor)
            return None
        except Interrupted:
            self._replace(executor)  # or it would work on for nobody
            raise
        except Exception:
            self._free.append(executor)
            raise
        self._free.append(executor)
        return found

    def close(self) -> None:
        """End the processes at once, whatever they are doing."""
        with self._lock:
            self._closed, executors, self._executors, self._free = True, self._executors, [], []
        for executor in executors:
            executor.shutdown(kill_workers=True)
        self._lifeline_reader.close()
        self._lifeline_writer.close()


_idle: list[tuple[ProcessPool, threading.Timer]] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)  # a copy of this process could not talk to them


@contextmanager
def lasting_pool() -> Iterator[ProcessPool]:
    """A pool that stays for a while after its block, so that the next analysis finds its processes started."""
    try:
        pool, closer = _idle.pop()
        closer.cancel()
    except IndexError:
        pool = ProcessPool()
    try:
        yield pool
    except BaseException:
        pool.close()
        raise
    if parent_process():  # a worker of `multiprocessing` cannot end before its own children have
        pool.close()
        return

    def close() -> None:
        with suppress(ValueError):  # the next analysis has just taken it
            _idle.remove(kept)
            pool.close()

    _idle.append(kept := (pool, closer := threading.Timer(_IDLE_SECONDS, close)))
    closer.daemon = True
    closer.start()
