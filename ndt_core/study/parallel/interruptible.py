"""Threads whose work can be broken off, so that Ctrl-C and Cancel need not wait for a long fit.

A thread is interrupted as Ctrl-C interrupts the main one: by an exception, which it meets as soon as it
is back in Python code. Whoever waits for it is free at once, even if a compiled routine keeps it longer.
"""

import ctypes
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any, TypeVar

Item = TypeVar("Item")
T = TypeVar("T")

POLL_SECONDS = 0.1  # an endless wait cannot be interrupted in a thread, nor on Windows in the main one
_LAST_WAIT_SECONDS = 0.3


class Interrupted(BaseException):
    """Ends a thread's work. Like `KeyboardInterrupt`, it passes through `except Exception`."""


def result_of(future: Future[T]) -> T:
    """Like `future.result()`, but the wait can be interrupted."""
    while not wait([future], POLL_SECONDS).done:
        pass
    return future.result()


class InterruptibleThreads:
    """Runs functions in threads of their own, and interrupts those still at work when it is closed."""

    def __init__(self) -> None:
        self.interrupted = False  # whether closing broke any work off
        self._lock, self._closed = threading.Lock(), False
        self._running: dict[int, threading.Thread] = {}

    def start(self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        future: Future[T] = Future()
        threading.Thread(target=self._run, args=(future, function, arguments), daemon=True).start()
        return future

    def _run(self, future: Future[T], function: Callable[..., T], arguments: tuple[Any, ...]) -> None:
        try:
            with self._lock:
                if self._closed:
                    raise Interrupted
                self._running[threading.get_ident()] = threading.current_thread()
            try:
                result = function(*arguments)
            finally:
                with self._lock:
                    self._running.pop(threading.get_ident(), None)
            future.set_result(result)
        except BaseException as error:
            if not future.done():
                future.set_exception(error)

    def call(self, function: Callable[..., T], *arguments: Any) -> T:
        """Run one function and wait for it, ready for Ctrl-C all the while."""
        return result_of(self.start(function, *arguments))

    def map(self, function: Callable[[Item], T], items: Iterable[Item], at_once: int) -> list[T]:
        """The function's result for each item, in order. The first error is raised as soon as it happens."""
        futures: list[Future[T]] = []
        running: set[Future[T]] = set()

        def wait_until_at_most(count: int) -> None:
            while len(running) > count:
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
        with self._lock:
            self._closed, running, self._running = True, self._running, {}
            for identifier in running:
                self.interrupted = True
                ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(identifier), ctypes.py_object(Interrupted))
        deadline = time.monotonic() + _LAST_WAIT_SECONDS
        for thread in running.values():
            thread.join(max(deadline - time.monotonic(), 0))
