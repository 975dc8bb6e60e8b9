"""The one store and the one queue that all of a server's visitors share."""

import atexit
import os
import threading
from typing import TYPE_CHECKING

from ndt_core.runs.database import default_url
from ndt_core.runs.execution.queue import Queue

if TYPE_CHECKING:
    from ndt_core.runs.store import Store

_lock = threading.Lock()
_stores: dict[str, "Store"] = {}
_queues: dict[str, Queue] = {}


def store() -> "Store":
    from ndt_core.runs.store import Store  # slow to import, and the queue must start first

    with _lock:
        if (url := default_url()) not in _stores:
            _stores[url] = Store(url)
        return _stores[url]


def queue() -> Queue:
    with _lock:
        if (url := default_url()) not in _queues:
            _queues[url] = Queue(url, os.environ.get("TREE_OR_NOT_SCHEDULER"))
        return _queues[url]


@atexit.register
def close() -> None:
    with _lock:
        while _queues:
            _queues.popitem()[1].close()
        while _stores:
            _stores.popitem()[1].database.close()
