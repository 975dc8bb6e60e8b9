"""Repetitions take a core each, so the libraries beneath them must keep to one thread."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from typing import TypeVar

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

from ndt_core.limits import limit
from ndt_core.parallel.interruptible import InterruptibleThreads

Item = TypeVar("Item")
T = TypeVar("T")


def worker_count() -> int:
    """Return how many repetitions run at once: by default the cores that the affinity and a container's quota allow."""
    return limit("WORKERS") or cpu_count()


@cache
def _thread_controller() -> ThreadpoolController:
    """Return the controller of the threads that BLAS and OpenMP use."""
    # It knows only the libraries that are loaded when it is made, so load those that a fit imports late.
    import sklearn.linear_model  # noqa: F401

    return ThreadpoolController()


class _BlasLimit:
    """Keeps BLAS to one thread for as long as anybody is inside this context.

    BLAS has one setting for the whole process. So the first to enter sets it, and the last to leave restores it.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._n_users = 0
        self._restore = ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if self._n_users == 0:
                self._restore.enter_context(_thread_controller().select(user_api="blas").limit(limits=1))
            self._n_users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._n_users -= 1
            if self._n_users == 0:
                self._restore.close()


_blas_limit = _BlasLimit()


@contextmanager
def single_threaded() -> Iterator[None]:
    """Keep BLAS and OpenMP to one thread for the length of a block or a call."""
    # OpenMP has a setting for each thread, so its users need not be counted.
    with _blas_limit, _thread_controller().select(user_api="openmp").limit(limits=1):
        yield


def side_by_side(function: Callable[[Item], T], items: Iterable[Item]) -> list[T]:
    """Return the function's result for each item, worked out on a core each."""
    with closing(InterruptibleThreads()) as threads:
        return threads.map(single_threaded()(function), items, at_once=worker_count())
