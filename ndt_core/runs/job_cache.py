"""What a server keeps in memory about the jobs that are being looked at."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from cachetools import LRUCache

T = TypeVar("T")


class JobCache:
    """The values that were used last. Each is kept under its job, so that all of one job's can be dropped."""

    def __init__(self, max_values: int) -> None:
        self._values: LRUCache[tuple[str, Hashable], Any] = LRUCache(max_values)
        self._lock = threading.Lock()

    def get_or_compute(self, job_id: str, key: Hashable, compute: Callable[[], T]) -> T:
        """Return the job's value under `key`, and compute it first if it is not kept. An error is not kept."""
        full_key = (job_id, key)
        value: T
        with self._lock:
            if full_key in self._values:
                value = self._values[full_key]
                return value

        # The lock is not held meanwhile, so two threads may compute one value. Both get whichever was ready first.
        value = compute()
        with self._lock:
            value = self._values.setdefault(full_key, value)
        return value

    def forget(self, job_id: str) -> None:
        with self._lock:
            for kept_job_id, key in list(self._values):
                if kept_job_id == job_id:
                    del self._values[job_id, key]
