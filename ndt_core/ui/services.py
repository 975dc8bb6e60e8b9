"""The one store and the one queue that all of a server's visitors share."""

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

_lock = threading.Lock()
_stores: dict[str, "Store"] = {}
_queues: dict[str, Queue] = {}


def sign_in_required() -> bool:
    """Whether the operator has set up sign-in. An allow list alone counts, so that half a set-up lets nobody in."""
    return sign_in_offered() or bool(allow_list())


def sign_in_offered() -> bool:
    import streamlit as st  # slow to import, and the queue must start first

    try:
        return "auth" in st.secrets
    except FileNotFoundError as error:
        if error.__cause__:  # the file is there, but cannot be parsed
            raise InputError("The server's secrets.toml cannot be read. Ask its operator to mend it.") from error
        return False


def store() -> "Store":
    from ndt_core.runs.store import Store  # slow to import, and the queue must start first

    with _lock:
        if (url := default_url()) not in _stores:
            _stores[url] = Store(url, accounts_only=sign_in_required())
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
