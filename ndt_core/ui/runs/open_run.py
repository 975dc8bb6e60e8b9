"""The open run, and what a server keeps in memory of finished ones."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import streamlit as st

from ndt_core.runs.store import Run
from ndt_core.study.contenders import ADTREES
from ndt_core.study.final.refitter import FinalModel, Refitter
from ndt_core.study.result import Result
from ndt_core.study.source import Source
from ndt_core.tables.table import Table
from ndt_core.ui import identity, links, services
from ndt_core.ui.paths import page_file
from ndt_core.ui.runs import progress

T = TypeVar("T")


class _Recent:
    """The last few values, each under its job."""

    def __init__(self, most: int) -> None:
        self._most, self._lock = most, threading.Lock()
        self._values: OrderedDict[tuple[str, Hashable], Any] = OrderedDict()

    def get(self, job: str, key: Hashable, compute: Callable[[], T]) -> T:
        with self._lock:
            if (job, key) in self._values:
                self._values.move_to_end((job, key))
                return self._values[job, key]
        value = compute()
        with self._lock:
            self._values[job, key] = value
            if len(self._values) > self._most:
                self._values.popitem(last=False)
        return value

    def forget(self, job: str) -> None:
        with self._lock:
            for key in [key for key in self._values if key[0] == job]:
                del self._values[key]


_results, _tables, _views = _Recent(32), _Recent(3), _Recent(300)


def forget(run: Run) -> None:
    for recent in (_results, _tables, _views):
        recent.forget(run.job)


@dataclass(frozen=True, eq=False)
class OpenRun:
    run: Run
    result: Result

    def cached(self, key: Hashable, compute: Callable[[], T]) -> T:
        """For all who open this job, so `key` must say whether the value holds rows."""
        return _views.get(self.run.job, key, compute)

    def rows(self) -> tuple[Table, Refitter] | None:
        """Loaded on first use. `None` if the run was imported without them."""

        def load() -> tuple[Table, Refitter] | None:
            job = services.store().job(self.run)
            table = job.table()
            return (table, Refitter(job.problem(table), self.result.plan.depth)) if table else None

        return _tables.get(self.run.job, "rows", load)

    def size(self, name: str) -> tuple[int, int]:
        """The rounds and terms that this visitor has chosen for an ADTree."""
        return st.session_state.get(f"size {self.run.job} {name}", self.result.board.default_size(name))

    def set_size(self, name: str, size: tuple[int, int]) -> None:
        st.session_state[f"size {self.run.job} {name}"] = size

    def shown(self, name: str) -> FinalModel | None:
        """The run's own model, or an ADTree refitted at the chosen size."""
        kept = self.result.showcase.models.get(name)
        if name not in ADTREES or (kept and self.size(name) == self.result.board.default_size(name)):
            return kept
        rows, size = self.rows(), self.size(name)
        return self.cached(("adtree", size), lambda: rows[1].adtree(*size)) if rows else None


def open_finished(run: Run) -> OpenRun:
    result = _results.get(run.job, "result", lambda: services.store().job(run).result(Source()))
    return OpenRun(run, replace(result, source=run.source, margin=links.margin()))


def current_run(title: str) -> Run | None:
    """Or else a page that says what to do next."""
    link = links.current()
    if run := link and services.store().open(link, identity.owner()):
        return run
    st.title(title, anchor=False)
    if link:
        st.warning(
            "This link is unknown here. Its run may have been deleted, or the link revoked. Ask "
            "its sender for a new one."
        )
    else:
        st.info("No run is open yet. Upload a table or pick a sample, then launch it.")
    st.page_link(page_file("data"), label="Start a run", icon=":material/table:")
    st.page_link(page_file("runs"), label="Open one of your runs", icon=":material/history:")
    return None


def finished(run: Run) -> OpenRun | None:
    """Or else its progress."""
    if services.store().job(run).progress().state == "done":
        return open_finished(run)
    progress.show(run)
    return None
