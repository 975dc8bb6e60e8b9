"""Lets long work notice that nobody waits for it any more."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# The stop flags of the thread's own task, and of the tasks that it is a part of. Any one of them stops the thread.
stop_flags = ContextVar[tuple[threading.Event, ...]]("flags", default=())


class Interrupted(BaseException):
    """Ends a thread's work. Like `KeyboardInterrupt`, it passes through `except Exception`."""


def stop_if_asked() -> None:
    """Raise `Interrupted` if one of the thread's stop flags is set. Long work calls this between its steps."""
    if any(flag.is_set() for flag in stop_flags.get()):
        raise Interrupted


@contextmanager
def ctrl_c_between_steps() -> Iterator[None]:
    """Make Ctrl-C wait for the next `stop_if_asked`, and then raise `KeyboardInterrupt` from this block.

    Python would raise it between any two instructions: after a task is claimed but before that is noted, or inside a
    lock or a transaction. Clearing up from there can fail, and would fail the run. A second Ctrl-C acts at once.
    """
    is_main_thread = threading.current_thread() is threading.main_thread()
    if not is_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        # Ctrl-C does not reach this thread, or the program deals with it in its own way.
        yield
        return

    pressed = threading.Event()

    def note_press(*_: object) -> None:
        # Python's own handler takes over again, so that a second press does not wait.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        pressed.set()

    token = stop_flags.set((*stop_flags.get(), pressed))
    signal.signal(signal.SIGINT, note_press)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        stop_flags.reset(token)
        if pressed.is_set():
            raise KeyboardInterrupt
