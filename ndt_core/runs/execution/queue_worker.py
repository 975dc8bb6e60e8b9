"""The server's worker process: does the queued jobs, one at a time.

It reads a line when there is work, and writes one when it compiles, or the store fails or recovers.
It ends when its input closes, so it never outlives the server.
"""

import json
import os
import signal
import sys
import threading
import time
from collections.abc import Callable

from ndt_core.runs.execution.queue import HoldUp

_POLL_SECONDS = 1.0
_PURGE_SECONDS = 3600


def _listen_to_server() -> threading.Event:
    """Returns the event that each line from the server sets."""
    woken, channel = threading.Event(), os.dup(sys.stdin.fileno())
    # On Windows, loading a library such as numpy hangs for as long as a thread waits on standard input.
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())

    def listen() -> None:
        while os.read(channel, 1024):
            woken.set()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C stops the server, and this process with it
    threading.Thread(target=listen, daemon=True).start()
    return woken


def _channel_to_server() -> Callable[[HoldUp | None], None]:
    """Returns the function that tells the server what holds the runs up, if anything does."""
    channel, last = os.dup(sys.stdout.fileno()), None
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # so that nothing else that prints reaches the server

    def tell(hold_up: HoldUp | None) -> None:
        nonlocal last
        if (line := f"{json.dumps(hold_up)}\n") != last:
            last = line
            os.write(channel, line.encode())

    return tell


def _work_through_queue(scheduler: str | None, woken: threading.Event, tell: Callable[[HoldUp | None], None]) -> None:
    """Returns only after a task was broken off. A new process then takes over, with the cores and memory free."""
    # These take seconds to import, and by then this process must be listening for the server's end.
    from ndt_core.analysis.analyze import warm_up
    from ndt_core.analysis.pool import ProcessPool
    from ndt_core.errors import StoreError
    from ndt_core.runs.execution.compiling import on_compiling
    from ndt_core.runs.execution.worker import Worker
    from ndt_core.runs.jobs.job import Job
    from ndt_core.runs.jobs.order import waiting_jobs
    from ndt_core.runs.store import Store

    with on_compiling(lambda notice: tell(HoldUp(notice, is_fault=False))):
        warm_up()
    tell(None)
    processes = ProcessPool()
    if not scheduler:
        processes.start()
    store, next_purge, interrupted = None, 0.0, False
    while not interrupted:
        woken.clear()
        worked = False
        try:
            store = store or Store()
            if time.time() > next_purge:
                store.remove_expired()
                next_purge = time.time() + _PURGE_SECONDS
            with store.database.reading() as connection:
                waiting = waiting_jobs(connection)
            for job in waiting:
                worker = Worker(Job(store.database, job), processes, scheduler, True, on_saved=lambda: tell(None))
                try:
                    worked = worker.run()
                finally:
                    interrupted = worker.interrupted
                if worked or interrupted:
                    break  # the order may have changed meanwhile
            tell(None)
        except StoreError as error:
            tell(HoldUp(str(error), is_fault=True))
        if not (worked or interrupted):
            woken.wait(_POLL_SECONDS)


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(10)  # pages come first, but other work on the machine must not starve the runs
    _work_through_queue(sys.argv[1] if len(sys.argv) > 1 else None, _listen_to_server(), _channel_to_server())
    os._exit(0)  # without waiting for a thread that is still in compiled code
