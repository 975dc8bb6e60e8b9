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

POLL_SECONDS = 0.1  # an endless wait cannot be interrupted in a thread, nor on Windows in the main one
_LAST_WAIT_SECONDS = 0.3


def result_of(future: Future[T]) -> T:
    """Like `future.result()`, but the wait can be interrupted."""
    while not wait([future], POLL_SECONDS).done:
        stop_if_asked()
    return future.result()


class InterruptibleThreads:
    """Runs functions in threads of their own, and interrupts those still at work when it is closed."""

    def __init__(self) -> None:
        self.interrupted = False  # whether closing broke any work off
        self._closed, self._running = threading.Event(), dict[Future[Any], threading.Thread]()

    def start(self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        future, own = Future[T](), (*stop_flags.get(), self._closed)

        def run() -> None:
            stop_flags.set(own)
            try:
                stop_if_asked()
                future.set_result(function(*arguments))
            except BaseException as error:
                future.set_exception(error)

        self._running = {each: thread for each, thread in self._running.items() if not each.done()}
        self._running[future] = threading.Thread(target=run, daemon=True)
        self._running[future].start()
        return future

    def call(self, function: Callable[..., T], *arguments: Any) -> T:
        """Run one function and wait for it, ready for Ctrl-C all the while."""
        return result_of(self.start(function, *arguments))

    def map(self, function: Callable[[Item], T], items: Iterable[Item], at_once: int) -> list[T]:
        """The function's result for each item, in order. The first error is raised as soon as it happens."""
        futures: list[Future[T]] = []
        running: set[Future[T]] = set()

        def wait_until_at_most(count: int) -> None:
            while len(running) > count:
                stop_if_asked()
                for future in wait(running, POLL_SECONDS, FIRST_COMPLETED).done:
                    running.remove(future)
                    future.result()

        for item in items:
            wait_until_at_most(at_once - 1)
            futures.append(self.start(function, item))
            running.add(futures[-1])
        wait_until_at_most(0)
        return [future.result() for future in futures]

    def close(self) -> None:
        self._closed.set()
        running = [thread for future, thread in self._running.items() if not future.done()]
        if running:
            self.interrupted = True
        deadline = time.monotonic() + _LAST_WAIT_SECONDS
        for thread in running:
            # Ctrl-C may have come while a thread was being started, and such a thread cannot be joined.
            if thread.is_alive():
                thread.join(max(deadline - time.monotonic(), 0))
