"""A small cache for what a server keeps in memory of finished runs."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

T = TypeVar("T")


class Recent:
    """The values that were used last, each under its job. Threads may share it."""

    def __init__(self, most: int) -> None:
        self._most, self._lock = most, threading.Lock()
        self._values: OrderedDict[tuple[str, Hashable], Any] = OrderedDict()

    def get(self, job: str, key: Hashable, compute: Callable[[], T]) -> T:
        with self._lock:
            if (job, key) in self._values:
                self._values.move_to_end((job, key))
                return self._values[job, key]
        value = compute()
        with self._lock:
            self._values[job, key] = value
            if len(self._values) > self._most:
                self._values.popitem(last=False)
        return value

    def forget(self, job: str) -> None:
        with self._lock:
            for key in [key for key in self._values if key[0] == job]:
                del self._values[key]
