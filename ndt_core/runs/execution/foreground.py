"""A run that the calling process works on itself, as the command line does."""

import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress

from ndt_core.errors import InputError
from ndt_core.runs.execution.jobs import Job
from ndt_core.runs.execution.worker import work_on
from ndt_core.runs.store import Store
from ndt_core.study.parallel.pool import ProcessPool
from ndt_core.study.result import Result
from ndt_core.study.settings import Settings
from ndt_core.study.source import Source
from ndt_core.tables.table import Table

_OWNER = "command line"  # no browser's secret has a space
_POLL_SECONDS = 0.2


def _watch(job: Job, report: Callable[[int, int], None], over: threading.Event) -> None:
    said, last = 0, False
    while not last:
        last = over.wait(_POLL_SECONDS)
        with suppress(InputError):  # the working thread meets the same error, and raises it
            if (progress := job.progress()).done > said:
                report(said := progress.done, progress.total)


def run_here(
    table: Table, settings: Settings, source: Source, scheduler: str | None, report: Callable[[int, int], None]
) -> Result:
    store = Store()
    with closing(store.database), closing(ProcessPool()) as helpers:
        job, over = store.job(store.launch(table, settings, source, _OWNER, queue=False)), threading.Event()
        watcher = threading.Thread(target=_watch, args=(job, report, over), daemon=True)
        watcher.start()
        try:
            while (progress := job.progress()).state not in ("done", "failed"):
                if not work_on(job, helpers, scheduler):
                    time.sleep(_POLL_SECONDS)  # another process holds what is left
        finally:
            over.set()
            watcher.join()
        if progress.error:
            raise InputError(progress.error)
        return job.result(source)
