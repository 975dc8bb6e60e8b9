"""Threads whose work can be broken off, so that Ctrl-C and Cancel need not wait for a long fit.

A thread stops when it next looks at its flag, as it does between epochs, rounds and fits. Whoever waits for it is
free at once.
"""

import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any, TypeVar

from ndt_core.stopping import stop_flags, stop_if_asked

Item = TypeVar("Item")
T = TypeVar("T")

POLL_SECONDS = 0.1  # An endless wait cannot be interrupted in a thread, nor on Windows in the main one.
_LAST_WAIT_SECONDS = 0.3  # for which `close` waits for all the threads that it has told to stop


def result_of(future: Future[T]) -> T:
    """Return `future.result()`, after a wait that can be interrupted."""
    while not wait([future], POLL_SECONDS).done:
        stop_if_asked()
    return future.result()


def _wait_until_at_most(n_running: int, running: set[Future[T]]) -> None:
    """Remove futures from `running` as they end, until few enough are left. Raise the error of any that failed."""
    while len(running) > n_running:
        stop_if_asked()
        for future in wait(running, POLL_SECONDS, FIRST_COMPLETED).done:
            running.remove(future)
            future.result()


class InterruptibleThreads:
    """Runs functions in threads of their own, and interrupts those still at work when it is closed."""

    def __init__(self) -> None:
        self.interrupted = False  # whether closing broke any work off
        self._closed = threading.Event()
        self._threads: dict[Future[Any], threading.Thread] = {}

    def start(self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        """Call a function in a new thread. It is told to stop on `close`, and whenever the calling thread is."""
        future: Future[T] = Future()
        flags = (*stop_flags.get(), self._closed)

        def run() -> None:
            stop_flags.set(flags)
            try:
                stop_if_asked()
                future.set_result(function(*arguments))
            except BaseException as error:  # `Interrupted` is no `Exception`, and must end the future too.
                future.set_exception(error)

        thread = threading.Thread(target=run, daemon=True)
        self._threads = self._threads_at_work()  # Let go of the results that have been delivered.
        self._threads[future] = thread
        thread.start()
        return future

    def map(self, function: Callable[[Item], T], items: Iterable[Item], at_once: int) -> list[T]:
        """Return the function's result for each item, in order. The first error is raised as soon as it happens."""
        futures = []
        running: set[Future[T]] = set()
        for item in items:
            _wait_until_at_most(at_once - 1, running)
            future = self.start(function, item)
            futures.append(future)
            running.add(future)
        _wait_until_at_most(0, running)
        return [future.result() for future in futures]

    def close(self) -> None:
        """Tell the threads to stop, and wait a moment for them. One that is in compiled code may work on."""
        self._closed.set()
        at_work = self._threads_at_work()
        if at_work:
            self.interrupted = True
        deadline = time.monotonic() + _LAST_WAIT_SECONDS
        for thread in at_work.values():
            # Ctrl-C may have come while a thread was being started, and such a thread cannot be joined.
            if thread.is_alive():
                thread.join(max(deadline - time.monotonic(), 0))

    def _threads_at_work(self) -> dict[Future[Any], threading.Thread]:
        return {future: thread for future, thread in self._threads.items() if not future.done()}
