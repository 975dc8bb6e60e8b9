"""The server's worker process: does the queued jobs, one at a time.

It reads a line when there is work, and writes one when it compiles, or the store fails or recovers.
It ends when its input closes, so it never outlives the server.

The rest of the package takes seconds to import, and by then this process must be listening for the server's end. So
each function imports what it needs.
"""

import json
import os
import signal
import sys
import threading
import time
from typing import TYPE_CHECKING

from ndt_core.runs.execution.queue import HoldUp

if TYPE_CHECKING:
    from ndt_core.runs.store import Store

_POLL_SECONDS = 1.0  # between looks at an empty queue
_PURGE_SECONDS = 3600  # between removals of the expired runs and drafts
_NICENESS = 10  # Pages come first, but other work on the machine must not starve the runs.


def _listen_to_server() -> threading.Event:
    """Start a thread that ends this process with the server. Returns the event that each line from the server sets."""
    # On Windows, loading a library such as numpy hangs for as long as a thread waits on standard input. So the pipe
    # gets another descriptor, and standard input becomes the null device.
    from_server = os.dup(sys.stdin.fileno())
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    woken = threading.Event()

    def listen() -> None:
        while os.read(from_server, 1024):
            woken.set()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C stops the server, and this process with it.
    threading.Thread(target=listen, daemon=True).start()
    return woken


class _ServerChannel:
    """Tells the server what holds the runs up. It takes over standard output, so that no other print gets there."""

    def __init__(self) -> None:
        self._to_server = os.dup(sys.stdout.fileno())
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        self._last_line: str | None = None

    def report(self, hold_up: HoldUp | None) -> None:
        """Send a hold-up, or None for none, unless that is what was sent last."""
        line = f"{json.dumps(hold_up)}\n"
        if line != self._last_line:
            self._last_line = line
            os.write(self._to_server, line.encode())

    def report_all_clear(self) -> None:
        self.report(None)


def _compile_kernels(server: _ServerChannel) -> None:
    from ndt_core.analysis.analyze import warm_up
    from ndt_core.analysis.compiling import on_compiling

    with on_compiling(lambda notice: server.report(HoldUp(notice, is_fault=False))):
        warm_up()
    server.report_all_clear()


class _QueueLoop:
    """Takes the jobs from the queue. It outlasts a store that cannot be used, even from the start."""

    def __init__(self, scheduler: str | None, server: _ServerChannel) -> None:
        from ndt_core.analysis.pool import ProcessPool

        self._scheduler = scheduler
        self._server = server
        self._processes = ProcessPool()
        if not scheduler:
            self._processes.start()
        self._store: Store | None = None
        self._next_purge_at = 0.0
        self._interrupted = False

    def run(self, woken: threading.Event) -> None:
        """Work until a task has to be broken off. A new process then takes over, with the cores and memory free."""
        from ndt_core.errors import StoreError

        while not self._interrupted:
            woken.clear()
            has_worked = False
            try:
                store = self._open_store()
                self._purge_if_due(store)
                has_worked = self._work_on_first_free_job(store)
                self._server.report_all_clear()
            except StoreError as error:
                self._server.report(HoldUp(str(error), is_fault=True))
            if not has_worked and not self._interrupted:
                woken.wait(_POLL_SECONDS)

    def _open_store(self) -> "Store":
        from ndt_core.runs.store import Store

        if self._store is None:
            self._store = Store()
        return self._store

    def _purge_if_due(self, store: "Store") -> None:
        if time.time() > self._next_purge_at:
            store.remove_expired()
            self._next_purge_at = time.time() + _PURGE_SECONDS

    def _work_on_first_free_job(self, store: "Store") -> bool:
        """Work on the first queued job that has a free task, and return whether there was one.

        The jobs after it are left, since the order of the queue may have changed meanwhile.
        """
        from ndt_core.runs.execution.worker import Worker
        from ndt_core.runs.jobs.job import Job
        from ndt_core.runs.jobs.order import waiting_jobs

        with store.database.reading() as connection:
            job_ids = waiting_jobs(connection)
        for job_id in job_ids:
            worker = Worker(
                Job(store.database, job_id),
                self._processes,
                self._scheduler,
                queued_only=True,
                on_saved=self._server.report_all_clear,
            )
            try:
                has_worked = worker.run()
            finally:
                self._interrupted = worker.interrupted
            if has_worked or self._interrupted:
                return has_worked
        return False


def main() -> None:
    """Serve the queue. The command's only argument is the address of any Dask scheduler."""
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    scheduler = sys.argv[1] if len(sys.argv) > 1 else None
    woken = _listen_to_server()
    server = _ServerChannel()
    _compile_kernels(server)
    _QueueLoop(scheduler, server).run(woken)
    os._exit(0)  # without waiting for a thread that is still in compiled code


if __name__ == "__main__":
    main()
