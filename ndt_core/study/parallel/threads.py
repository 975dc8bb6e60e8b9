"""Repetitions take a core each, so the libraries beneath them must keep to one thread."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

from ndt_core.limits import limit

_lock = threading.Lock()
_users = 0
_restore = ExitStack()


def worker_count() -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return limit("WORKERS") or cores or 1


@cache
def _pools() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def single_threaded() -> Iterator[None]:
    """BLAS has one setting for the process, which the last user restores. OpenMP has one a thread."""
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
