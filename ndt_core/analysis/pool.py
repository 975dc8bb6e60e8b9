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
from functools import partial
from multiprocessing import Pipe, parent_process
from typing import Any, TypeVar

from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from ndt_core.analysis.preloading import preload
from ndt_core.parallel.child import follow_parent
from ndt_core.parallel.interruptible import result_of
from ndt_core.parallel.threads import worker_count
from ndt_core.stopping import Interrupted
from ndt_core.study.plan import Plan
from ndt_core.study.problem import Problem
from ndt_core.study.record import Record
from ndt_core.study.repetition import run_repetition

log = logging.getLogger(__name__)
T = TypeVar("T")

_MOST_PROCESSES = 3  # Each takes about 300 MB.
_SECONDS_TO_START = 1.5  # about as long as a process takes to start, so it must save more than this
_IDLE_SECONDS = 300  # for which the processes of `lasting_pool` wait for the next analysis
_MOST_CELLS = 2_000_000  # A larger table is slow to send, and threads do well on it.
_COULD_NOT_START = "A worker process could not start, so threads do its share: %r"

_environment_lock = threading.Lock()


def _suits_a_process(problem: Problem) -> bool:
    n_cells = len(problem.rows) * len(problem.cells)
    return problem.settings.engine == "lanes" and n_cells <= _MOST_CELLS


def _waiting_clock() -> float:
    """Read a clock, in seconds, that runs only while this thread is not at work, as when another has Python's lock."""
    return time.perf_counter() - time.thread_time()


def _child_variables() -> dict[str, str]:
    """Return the environment variables that a new process needs."""
    # When this process is killed, loky's resource trackers clear up its semaphores. That needs no warning.
    warning_filters = "ignore:resource_tracker"
    if os.environ.get("PYTHONWARNINGS"):
        warning_filters = f"{os.environ['PYTHONWARNINGS']},{warning_filters}"
    return {
        # A file in the working folder must not stand in for a module of the same name.
        "PYTHONSAFEPATH": "1",
        "PYTHONPATH": os.pathsep.join(folder for folder in sys.path if folder),
        "PYTHONWARNINGS": warning_filters,
    }


@contextmanager
def _child_environment() -> Iterator[dict[str, str]]:
    """Set the variables that a new process needs, for as long as it takes to start one.

    They go into this process's own environment too, as loky's resource trackers can get them no other way.
    """
    with _environment_lock:
        variables = _child_variables()
        old_values = {name: os.environ[name] for name in variables if name in os.environ}
        os.environ.update(variables)
        try:
            yield variables
        finally:
            for name in variables.keys() - old_values.keys():
                del os.environ[name]
            os.environ.update(old_values)


class ProcessPool:
    """A few processes, which start only on `start`, or once a run's threads wait long enough to repay them."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._started = False
        self._closed = False
        # Nothing is sent through this pipe. The processes end when it closes; see `follow_parent`.
        self._lifeline_reader, self._lifeline_writer = Pipe(duplex=False)
        # Each process has an executor of its own, since loky ends all of an executor's processes when one dies.
        self._executors: list[ProcessPoolExecutor] = []
        self._free: list[ProcessPoolExecutor] = []  # those that have loaded, and have no work

    # Starting and ending the processes

    def start(self) -> None:
        """Start the processes now. Each joins in once it has loaded, so nobody waits for them."""
        with self._lock:
            if self._started:
                return
            self._started = True
            n_processes = min(worker_count() - 1, _MOST_PROCESSES)  # This process is a worker too.
            for _ in range(n_processes):
                self._add_process()

    def start_for(self, problem: Problem) -> None:
        """Start the processes if they could help with this problem."""
        # A sweep alone is all kernel, which threads do as well.
        if _suits_a_process(problem) and not problem.settings.sweep_only:
            self.start()

    def _add_process(self) -> None:
        with self._lock, _child_environment() as environment:
            if self._closed:
                return
            try:
                executor = ProcessPoolExecutor(
                    max_workers=1, initializer=follow_parent, initargs=(self._lifeline_reader,), env=environment
                )
                loading = executor.submit(preload, len(self._executors))
            except (OSError, NotImplementedError, AssertionError) as error:  # A daemonic process raises the last.
                log.warning(_COULD_NOT_START, error)
                return
            self._executors.append(executor)
        loading.add_done_callback(partial(self._admit_process, executor))

    def _admit_process(self, executor: ProcessPoolExecutor, loading: Future[None]) -> None:
        """Let a process take work, if its first task went well."""
        error = loading.exception()
        if error is None:
            self._free.append(executor)
        elif not self._closed:  # It is not replaced, as the next would most likely fail in the same way.
            log.warning(_COULD_NOT_START, error)

    def _replace_process(self, executor: ProcessPoolExecutor) -> None:
        with self._lock:
            if self._closed:
                return
            self._executors.remove(executor)
            executor.shutdown(kill_workers=True)
            self._add_process()

    def close(self) -> None:
        """End the processes at once, whatever they are doing."""
        with self._lock:
            self._closed = True
            executors = self._executors
            self._executors = []
            self._free = []
        for executor in executors:
            executor.shutdown(kill_workers=True)
        self._lifeline_reader.close()
        self._lifeline_writer.close()

    # Lending work to them

    def run(
        self,
        problem: Problem,
        plan: Plan,
        index: int,
        preview: Callable[[Record], None] | None = None,
        earlier: Record | None = None,
    ) -> Record:
        """Do one repetition, in a free process or else in this thread. One with a `preview` stays here."""
        if preview is None:
            record = self._in_process(run_repetition, problem, plan, index, None, earlier)
            if record is not None:
                return record

        waited_before = _waiting_clock()
        record = run_repetition(problem, plan, index, preview, earlier)
        seconds_waited = _waiting_clock() - waited_before

        # Start the processes if this thread would wait longer, in the repetitions that are left to it, than that takes.
        n_threads = worker_count()
        n_left_for_thread = (plan.settings.most_repeats - index - n_threads) / n_threads
        is_telling = index >= n_threads  # The first repetitions also load the kernels, so they say little.
        if is_telling and seconds_waited * n_left_for_thread > _SECONDS_TO_START:
            self.start_for(problem)
        return record

    def lend(self, function: Callable[..., T], problem: Problem, *arguments: Any) -> T:
        """Call a function of the problem, in a free process or else in this thread. It must not return None."""
        result = self._in_process(function, problem, *arguments)
        if result is None:
            return function(problem, *arguments)
        return result

    def _in_process(self, function: Callable[..., T], problem: Problem, *arguments: Any) -> T | None:
        """Return the function's result, or None if no process is free or the one that took the work died."""
        with self._lock:
            if self._closed or not self._free or not _suits_a_process(problem) or worker_count() == 1:
                return None
            executor = self._free.pop()
        try:
            result: T = result_of(executor.submit(function, problem, *arguments))
        except BrokenProcessPool as error:
            log.error("A worker process died and is replaced. Its work is done again. %s", error)
            self._replace_process(executor)
            return None
        except Interrupted:
            self._replace_process(executor)  # or it would work on for nobody
            raise
        except Exception:  # The function failed, and the process is none the worse.
            self._free.append(executor)
            raise
        self._free.append(executor)
        return result


# The pools that wait for an analysis, each with the timer that will close it. Whoever takes an entry out of this list
# owns its pool. That is a single operation on the list, so it needs no lock.
_idle: list[tuple[ProcessPool, threading.Timer]] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)  # A copy of this process could not talk to their processes.


def _take_pool() -> ProcessPool:
    """Return a pool that is idle, or else a new one."""
    try:
        pool, timer = _idle.pop()
    except IndexError:
        return ProcessPool()
    timer.cancel()
    return pool


def _leave_idle(pool: ProcessPool) -> None:
    """Keep a pool for the next analysis, and close it if none comes in time."""

    def close_if_still_idle() -> None:
        try:
            _idle.remove((pool, timer))
        except ValueError:  # The next analysis has just taken it.
            return
        pool.close()

    timer = threading.Timer(_IDLE_SECONDS, close_if_still_idle)
    timer.daemon = True
    _idle.append((pool, timer))
    timer.start()


@contextmanager
def lasting_pool() -> Iterator[ProcessPool]:
    """Give a pool that stays for a while after its block, so that the next analysis finds its processes started."""
    pool = _take_pool()
    try:
        yield pool
    except BaseException:
        pool.close()
        raise
    if parent_process() is None:
        _leave_idle(pool)
    else:  # This is a worker of `multiprocessing`, which cannot end before its own children have.
        pool.close()
