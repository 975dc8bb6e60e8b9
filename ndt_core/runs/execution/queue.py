"""Starts the server's worker process, and keeps it alive.

A process of its own keeps the pages responsive, and a run that exhausts its memory cannot take the
server with it. `queue_worker` is what runs in it.
"""

import json
import logging
import os
import subprocess
import sys
import threading
from contextlib import suppress
from typing import NamedTuple

log = logging.getLogger(__name__)

_RESTART_SECONDS = 1.0  # after a crash, so that a worker that cannot start does not spin


class HoldUp(NamedTuple):
    """Why the runs wait. It is a fault if the store cannot be used, and none if the kernels are being compiled."""

    text: str
    is_fault: bool


def _parse_hold_up(line: bytes) -> HoldUp | None:
    """Return what a line from the worker says. The line holds a `HoldUp` as a JSON list, or else null."""
    fields = json.loads(line)
    if fields is None:
        return None
    return HoldUp(*fields)


class Queue:
    """The server's end of the worker process for the store at `url`. Repetitions go to any Dask `scheduler`."""

    def __init__(self, url: str, scheduler: str | None = None) -> None:
        self.hold_up: HoldUp | None = None  # what the worker said last

        # -P keeps the working directory off the worker's import path.
        self._command = [sys.executable, "-P", "-m", f"{__package__}.queue_worker"]
        if scheduler:
            self._command.append(scheduler)
        self._environment = {**os.environ, "TREE_OR_NOT_DATABASE_URL": url}

        self._lock = threading.Lock()  # so that no process is started after `close` has killed the last
        self._closed = threading.Event()
        self._process = self._start_process()
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()

    def _start_process(self) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0, env=self._environment
        )

    def _watch(self) -> None:
        """Read what the worker says, and start another whenever it ends, until the queue is closed."""
        while True:
            with self._process as process:
                for line in process.stdout or ():
                    self.hold_up = _parse_hold_up(line)

            # A worker that has broken off a task ends with code 0, and is replaced at once.
            if process.returncode != 0:
                is_closed = self._closed.wait(_RESTART_SECONDS)
                if not is_closed:
                    log.error("The queue's worker died with exit code %d, and is restarted.", process.returncode)

            with self._lock:
                if self._closed.is_set():
                    return
                self._process = self._start_process()

    def wake(self) -> None:
        """Tell the worker that there is new work, so that it does not wait for its next look."""
        # If the pipe is closed, the worker is being restarted, and will look by itself.
        with suppress(OSError, ValueError):
            if self._process.stdin:
                self._process.stdin.write(b"\n")

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            self._process.kill()
        self._watcher.join()
