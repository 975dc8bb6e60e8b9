"""Ties a process of the pool to its parent. It imports nothing slow, as it must run first."""

import os
import signal
import threading
from contextlib import suppress
from multiprocessing.connection import Connection


def follow_parent(lifeline: Connection) -> None:
    """End this process when the parent's end of the pipe closes, as it does even on `kill -9`."""

    def exit_when_closed() -> None:
        # The parent never sends anything, so this waits until the pipe closes.
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches every process, and the parent deals with it.
    threading.Thread(target=exit_when_closed, daemon=True).start()
