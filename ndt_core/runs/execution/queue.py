"""The server's worker process, and the thread that keeps it alive.

A process of its own keeps the pages responsive, and a run that exhausts its memory cannot take the
server with it. It reads a line when there is work, writes one when the store fails or recovers, and
ends when its input closes, so it never outlives the server.
"""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress

_POLL_SECONDS = 1.0


class Queue:
    def __init__(self, url: str, scheduler: str | None = None) -> None:
        self.trouble = ""  # the worker's plain message while it cannot use the store
        self._command = [sys.executable, "-P", "-m", __name__, *([scheduler] if scheduler else [])]
        self._environment = {**os.environ, "TREE_OR_NOT_DATABASE_URL": url}
        self._closed = False
        self._process = self._start()
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()

    def _start(self) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0, env=self._environment
        )

    def _watch(self) -> None:
        while True:
            with self._process as process:
                for line in process.stdout or ():
                    self.trouble = line.decode(errors="replace").strip()
            time.sleep(0 if self._closed else _POLL_SECONDS)
            if self._closed:
                return
            self._process = self._start()

    def wake(self) -> None:
        with suppress(OSError, ValueError):  # it is being restarted, and will look by itself
            if self._process.stdin:
                self._process.stdin.write(b"\n")

    def close(self) -> None:
        self._closed = True
        self._process.kill()
        self._watcher.join()


def _serve(scheduler: str | None) -> None:
    woken = threading.Event()

    def listen() -> None:
        while os.read(sys.stdin.fileno(), 1024):
            woken.set()
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(10)  # pages come first, but other work on the machine must not starve the runs

    # Imported here, as the server starts this process before it loads any of them itself.
    from ndt_core.errors import StoreError
    from ndt_core.runs.execution.jobs import Job, waiting_jobs
    from ndt_core.runs.execution.worker import work_on
    from ndt_core.runs.store import Store
    from ndt_core.study.analysis import warm_up
    from ndt_core.study.parallel.pool import ProcessPool

    warm_up()
    helpers = ProcessPool()
    if not scheduler:
        helpers.start()
    store, trouble, next_purge = None, None, 0.0
    while True:
        woken.clear()
        try:
            store = store or Store()
            if time.time() > next_purge:
                store.remove_expired()
                next_purge = time.time() + 3600
            with store.database.reading() as connection:
                waiting = waiting_jobs(connection)
            worked = any(work_on(Job(store.database, job), helpers, scheduler, queued_only=True) for job in waiting)
            now = ""
        except StoreError as error:
            worked, now = False, str(error)
        if now != trouble:
            print(trouble := now, flush=True)
        if not worked:
            woken.wait(_POLL_SECONDS)


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        _serve(sys.argv[1] if len(sys.argv) > 1 else None)
