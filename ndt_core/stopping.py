"""Lets long work notice that nobody waits for it any more."""

import threading
from contextvars import ContextVar

# Those of the thread's own task, and of the tasks that it is a part of.
flags = ContextVar[tuple[threading.Event, ...]]("flags", default=())


class Interrupted(BaseException):
    """Ends a thread's work. Like `KeyboardInterrupt`, it passes through `except Exception`."""


def stop_if_asked() -> None:
    """Call it between the steps of anything long."""
    if any(flag.is_set() for flag in flags.get()):
        raise Interrupted
