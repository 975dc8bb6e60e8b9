"""Reading a run on someone's behalf. Every read asks the store whether they still may."""

import threading
import time
from collections import deque
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from cachetools import LRUCache, cached

from ndt_core.analysis.result import Result
from ndt_core.decision.acting import as_chosen
from ndt_core.decision.candidate import Candidate
from ndt_core.decision.choices import MARGIN
from ndt_core.decision.decision import Decision
from ndt_core.decision.own.columns import check_unambiguous
from ndt_core.decision.refitter import Refitter
from ndt_core.errors import InputError, StoreError
from ndt_core.limits import limit
from ndt_core.models.family import Family
from ndt_core.runs.decisions import JobDecisions
from ndt_core.runs.jobs.job import JobGoneError, Progress
from ndt_core.runs.run import Run
from ndt_core.runs.store import Store
from ndt_core.study.problem import make_problem
from ndt_core.study.scoreboard import Scoreboard
from ndt_core.study.settings import Settings
from ndt_core.tables.table import Table

T = TypeVar("T")
_Cache = LRUCache[tuple[str, Hashable], Any]  # what a server keeps in memory, each value under its job
_results, _tables, _derived, _passing = _Cache(64), _Cache(3), _Cache(400), _Cache(30)
_lock = threading.Lock()
_PATIENCE_SECONDS = 30  # of a guest who waits for a turn to fit


class AccessError(InputError):
    """The link no longer opens its run, or does not give the right to what was asked for."""


class SignInError(AccessError):
    """The link opens only for those who are signed in."""


class BusyError(InputError):
    """Guests must wait before they can fit more."""


class GuestRefits:
    """Bounds the fitting that guests cause. Those of one run share its allowance, as any can become a new visitor."""

    def __init__(self) -> None:
        self._fitting = threading.Lock()
        self._begun: deque[tuple[float, str]] = deque()  # when each fit of the last minute began, and its run

    @contextmanager
    def turn(self, run_id: str) -> Iterator[None]:
        """Wait until no other guest is fitting, and count this fit against the run's allowance."""
        if not self._fitting.acquire(timeout=_PATIENCE_SECONDS):
            raise BusyError("The server is busy refitting models for other guests. Try again in a minute.")
        try:
            now = time.monotonic()
            while self._begun and self._begun[0][0] < now - 60:
                self._begun.popleft()
            if sum(run == run_id for _, run in self._begun) >= limit("GUEST_REFITS_PER_MINUTE"):
                raise BusyError(
                    "Guests have refitted this run's models as often as this server allows for now. Go back to the "
                    "size that the run chose, or try again in a minute."
                )
            self._begun.append((now, run_id))
            yield
        finally:
            self._fitting.release()


guest_refits = GuestRefits()


@dataclass(frozen=True, eq=False)
class Rows:
    """A run's table, and what fits models on it."""

    table: Table
    refitter: Refitter


def forget(run: Run) -> None:
    """Drop a deleted run from this process's memory."""
    with _lock:
        for cache in (_results, _tables, _derived, _passing):
            for key in [key for key in cache if key[0] == run.job]:
                del cache[key]


def _kept(cache: _Cache, job: str, key: Hashable, compute: Callable[[], T]) -> T:
    return cached(cache, lambda: (job, key), _lock)(compute)()


@dataclass(frozen=True)
class RunHandle:
    """One visitor's way into one run.

    It holds the link and none of the data, so a download or a fragment can keep it for as long as a tab stays open.
    Each method raises `AccessError` once the link is revoked or has ended, or the run is deleted.
    """

    store: Store
    link: str
    known_as: str
    sign_in: str | None = None  # by which the visitor is known as an account

    @property
    def visitor(self) -> str:
        """Nobody in particular, once they have signed out in any tab."""
        return "" if self.sign_in and self.store.sign_ins.has_ended(self.sign_in) else self.known_as

    def run(self) -> Run:
        """The run as it is now."""
        if run := self.store.open(self.link, self.visitor):
            return run
        if self.store.opens_for_accounts(self.link):
            raise SignInError("This link opens only for those who are signed in with an address that is allowed here.")
        raise AccessError(
            "This link is unknown here. Its run may have been deleted, or the link revoked or past its end date. Ask "
            "its sender for a new one."
        )

    def settings(self) -> Settings:
        return self.store.settings(self.run())

    def progress(self) -> Progress:
        """A cancelled run has the state "cancelled", and stands still even if its job goes on for someone else."""
        run = self.run()
        progress = self.store.job(run).progress()
        if run.cancelled:
            return replace(progress, state="cancelled", done=run.cancelled_after, seconds_left=None, error=None)
        if progress.error and not run.shows_rows:
            return replace(progress, error="This run has failed. Its owner can see why.")
        return progress

    def board_so_far(self) -> Scoreboard | None:
        """The scores of an unfinished run, or None before the first are in."""
        run = self.run()
        board = self.store.job(run).board()
        if board and run.cancelled:
            return Scoreboard(board.plan, board.records[: run.cancelled_after]) if run.cancelled_after else None
        return board

    def result(self, margin: float) -> Result:
        """The finished result. For a visitor without the right to rows, its notices quote no cell."""
        run = self.run()

        def adapt() -> Result:
            result = Result(self._decisions(run).study, self._decision(run), run.source).at_margin(margin)
            return result if run.shows_rows else result.without_cells()

        return _kept(_results, run.job, (run.id, run.shows_rows, margin, run.choices), adapt)

    def set_choices(self, **changes: Any) -> None:
        """Keep these `Choices` of the owner with the run, and their models. Choices that are refused change nothing."""
        run = self.run()
        if not run.owned:
            raise AccessError("Only the browser or account that made a run can change it.")
        decisions = self._decisions(run)
        choices = replace(run.choices, **changes).among(decisions.study.plan.classes)
        if not run.has_rows and replace(choices, margin=run.margin) != run.choices:
            raise InputError("This run was imported without its rows, so only its margin can be changed.")
        if changes.get("policy"):
            refitter = self.refitter()
            assert refitter is not None
            check_unambiguous(refitter.problem, changes["policy"])

        def revise() -> Decision:
            return decisions.revise(self._decision(run), choices, self.refitter)

        decision = _kept(_results, run.job, (run.id, choices), revise)
        is_its_own = decision.choices != decisions.first.choices
        self.store.set_choices(run, self.visitor, choices, decision if is_its_own else None)

    def relaunch(self, **changes: Any) -> Run:
        """Queue the owner's run again with these other `Settings`. It keeps its choices, but for any edits."""
        run = self.run()
        table = self.table()
        if not run.owned:
            raise AccessError("Only its owner can start a new run from this one.")
        problem = make_problem(table, replace(self.settings(), **changes))
        choices = replace(run.choices, edit=None, editing=None)
        return self.store.launch(table, problem, run.source, self.visitor, run.margin, choices)

    def resized(self, family: Family, step: int) -> Candidate:
        """Fit a family at any step of its path, with the run's cut-off and its other choices. It needs the rows."""
        refitter = self.refitter()
        assert refitter is not None
        if not refitter.plan.is_current and family.name in refitter.plan.contenders:
            raise InputError(
                "This run was made by an earlier method, so it has only the sizes that it kept. For other sizes, start "
                "a new run from it."
            )
        return as_chosen(refitter, family, refitter.refit(family, step), self.run().choices)

    def rows(self) -> Rows | None:
        """The rows, to be shown. None if this visitor has no right to them, or the run was imported without."""
        run = self.run()
        return self._loaded(run) if run.shows_rows else None

    def table(self) -> Table:
        """The whole table, to be downloaded."""
        if (rows := self.rows()) is None:
            raise AccessError("This run's rows are not shared with you. Ask its owner to share them.")
        return rows.table

    def refitter(self) -> Refitter | None:
        """For models and counts, which any holder of the link may see. To show single rows, use `rows`."""
        rows = self._loaded(self.run())
        return rows.refitter if rows else None

    def cached(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute once for all who open this job with the same choices. The value must hold no rows and no notices."""
        run = self.run()
        with _guarding_errors(run):
            return _kept(_derived, run.job, (replace(run.choices, margin=MARGIN), key), compute)

    def cached_briefly(self, key: Hashable, compute: Callable[[], T]) -> T:
        """As `cached`, for the stream of values from an unfinished run, which would push finished runs out."""
        return _kept(_passing, self.run().job, key, compute)

    def refit(self, key: Hashable, fit: Callable[[], T]) -> T:
        """As `cached`, for fitting a model. A guest's fits take turns, and a run allows only so many a minute."""
        run = self.run()

        def fit_in_turn() -> T:
            with guest_refits.turn(run.id):
                return fit()

        return self.cached(key, fit if run.owned else fit_in_turn)

    def _decisions(self, run: Run) -> JobDecisions:
        # It is kept for each store's connection, which it reads through.
        return _kept(_results, run.job, self.store.database, lambda: JobDecisions(self.store.database, run.job))

    def _decision(self, run: Run) -> Decision:
        """Return the decision for the choices that the run has now."""

        def find() -> Decision:
            with _guarding_errors(run):
                return self._decisions(run).of_run(run, self.refitter)

        return _kept(_results, run.job, (run.id, run.choices), find)

    def _loaded(self, run: Run) -> Rows | None:
        def load() -> Rows | None:
            job = self.store.job(run)
            table = job.table()
            return Rows(table, Refitter(job.problem(table), self._decisions(run).study.plan)) if table else None

        with _guarding_errors(run):
            return _kept(_tables, run.job, "rows", load)


@contextmanager
def _guarding_errors(run: Run) -> Iterator[None]:
    """An error may quote a cell, so a visitor without the right to rows is told only of those that are ours."""
    try:
        yield
    except (AccessError, BusyError, JobGoneError, StoreError):
        raise
    except InputError:
        if run.shows_rows:
            raise
        raise InputError("This cannot be worked out from the run's rows. Its owner can see why.") from None
