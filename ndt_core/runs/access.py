"""Reading a run on someone's behalf. Every read asks the store whether they still may."""

import threading
import time
from collections import deque
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from cachetools import LRUCache, cached

from ndt_core.errors import InputError, StoreError
from ndt_core.limits import limit
from ndt_core.models.family import Family
from ndt_core.runs.formats.codec import decode, decode_source, encode
from ndt_core.runs.jobs.job import JobGoneError, Progress
from ndt_core.runs.run import Run
from ndt_core.runs.store import Store
from ndt_core.study.applying import apply_choices
from ndt_core.study.evidence.scoreboard import Scoreboard
from ndt_core.study.final.choices import Choices
from ndt_core.study.final.deciding import Finisher
from ndt_core.study.final.refitter import FinalModel, Refitter
from ndt_core.study.own.table import check_unambiguous
from ndt_core.study.result import Result
from ndt_core.study.settings import Settings
from ndt_core.study.source import Source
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
            result = self._as_chosen(run, run.decision)
            result = replace(result, source=decode_source(run.stored_source, result.plan), margin=margin)
            return result if run.shows_rows else result.without_cells()

        return _kept(_results, run.job, (run.id, run.shows_rows, margin, run.decision), adapt)

    def set_choices(self, **changes: Any) -> None:
        """Keep these `Choices` of the owner with the run. They are worked out first, so bad ones change nothing."""
        run = self.run()
        result = self._as_chosen(run, run.decision)
        decision = encode(replace(result.final.choices, **changes).among(result.plan.classes))
        if run.owned:
            if changes.get("policy") and (rows := self._loaded(run)):
                check_unambiguous(rows.refitter.problem, changes["policy"])
            self._as_chosen(run, decision)
        self.store.set_decision(run, self.visitor, decision)

    def relaunch(self, **changes: Any) -> Run:
        """Queue the owner's run again with these other `Settings`. It keeps its choices, but for any edits."""
        run, table = self.run(), self.table()
        if not run.owned:
            raise AccessError("Only its owner can start a new run from this one.")
        choices = replace(self._as_chosen(run, run.decision).final.choices, edit=None, editing=None)
        new = self.store.launch(table, replace(self.settings(), **changes), run.source, self.visitor, margin=run.margin)
        if new.decision is None and choices != Choices():
            self.store.set_decision(new, self.visitor, encode(choices))
        return new

    def with_choices(self, family: Family, final: FinalModel) -> FinalModel:
        """A model that `refitter` has just fitted, with the run's cut-off and any other choice for final models."""
        run, refitter = self.run(), self.refitter()
        assert refitter is not None
        return Finisher(refitter, self._as_chosen(run, run.decision).final.choices)(family, final)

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
        """Compute once for all who open this job with the same goal. The value must hold no rows and no notices."""
        run = self.run()
        with _guarding_errors(run):
            return _kept(_derived, run.job, (run.decision, key), compute)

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

    def _stored(self, run: Run) -> Result:
        return _kept(_results, run.job, "stored", lambda: self.store.job(run).result(Source()))

    def _as_chosen(self, run: Run, decision: str | None) -> Result:
        """The stored result, with the choices that the owner has made since, as `Run.decision` holds them."""
        stored = self._stored(run)
        if decision is None or not run.has_rows:
            return stored

        def apply() -> Result:
            rows, choices = self._loaded(run), decode(Choices, decision)
            # An edit starts from the result with all the other choices, groups from that with the policy, and so on.
            steps = (replace(choices, edit=None, editing=None), replace(choices, by=()), choices.for_contenders)
            simpler = next((each for each in steps if each != choices), choices)
            start = stored if choices in (simpler, stored.final.choices) else self._as_chosen(run, encode(simpler))
            return apply_choices(start, rows.refitter, choices) if rows else stored

        return _kept(_results, run.job, ("chosen", decision), apply)

    def _loaded(self, run: Run) -> Rows | None:
        def load() -> Rows | None:
            job = self.store.job(run)
            table = job.table()
            return Rows(table, Refitter(job.problem(table), self._stored(run).plan)) if table else None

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
