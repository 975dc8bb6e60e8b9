"""The one store and the one queue that all of a server's visitors share.

The queue must start before the slow imports, so Streamlit and the store are imported only where they are needed.
"""

import atexit
import os
import threading
from typing import TYPE_CHECKING

from ndt_core.errors import InputError
from ndt_core.runs.accounts import allow_list
from ndt_core.runs.database import default_url
from ndt_core.runs.execution.queue import Queue

if TYPE_CHECKING:
    from ndt_core.runs.store import Store

# Each is kept under the URL of its database. Visitors have a thread each, hence the lock.
_stores: dict[str, "Store"] = {}
_queues: dict[str, Queue] = {}
_lock = threading.Lock()


def sign_in_required() -> bool:
    """Return whether only accounts may make runs.

    An allow list alone counts, so that a sign-in that is only half set up lets nobody in.
    """
    return sign_in_offered() or bool(allow_list())


def sign_in_offered() -> bool:
    """Return whether the server's secrets have the `[auth]` section that `st.login` needs."""
    import streamlit as st

    try:
        return "auth" in st.secrets
    except FileNotFoundError as error:
        # Streamlit raises this for a file that cannot be parsed too, and only then gives it a cause.
        if error.__cause__:
            raise InputError("The server's secrets.toml cannot be read. Ask its operator to mend it.") from error
        return False


def store() -> "Store":
    """Return the server's store of runs, which is opened at the first call."""
    from ndt_core.runs.store import Store

    with _lock:
        url = default_url()
        if url not in _stores:
            _stores[url] = Store(url, accounts_only=sign_in_required())
        return _stores[url]


def queue() -> Queue:
    """Return the server's queue of jobs, which is started at the first call."""
    with _lock:
        url = default_url()
        if url not in _queues:
            _queues[url] = Queue(url, os.environ.get("TREE_OR_NOT_SCHEDULER"))
        return _queues[url]


@atexit.register
def close() -> None:
    """Stop every queue, and then close every store."""
    with _lock:
        while _queues:
            _, open_queue = _queues.popitem()
            open_queue.close()
        while _stores:
            _, open_store = _stores.popitem()
            open_store.database.close()
