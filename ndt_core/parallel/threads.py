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

_lock = threading.Lock()
_users = 0
_restore = ExitStack()


def worker_count() -> int:
    """How many repetitions run at once: by default the cores that the affinity and a container's quota allow."""
    return limit("WORKERS") or cpu_count()


@cache
def _pools() -> ThreadpoolController:
    """The controller knows only the libraries that are loaded, so this loads those that a fit imports late."""
    import sklearn.linear_model  # noqa: F401

    return ThreadpoolController()


@contextmanager
def single_threaded() -> Iterator[None]:
    """Keep BLAS and OpenMP to one thread for the length of a block or a call.

    BLAS has one setting for the whole process, which the last user restores. OpenMP has one for each thread.
    """
    global _users
    with _lock:
        if not _users:
            _restore.enter_context(_pools().select(user_api="blas").limit(limits=1))
        _users += 1
    try:
        with _pools().select(user_api="openmp").limit(limits=1):
            yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _restore.close()


def side_by_side(function: Callable[[Item], T], items: Iterable[Item]) -> list[T]:
    """The function's result for each item, worked out on a core each."""
    with closing(InterruptibleThreads()) as threads:
        return threads.map(single_threaded()(function), items, worker_count())
