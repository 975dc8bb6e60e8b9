"""Reading a run on someone's behalf. Every read asks the store whether they still may."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

from ndt_core.analysis.result import Result
from ndt_core.decision.acting import as_chosen
from ndt_core.decision.candidate import Candidate
from ndt_core.decision.choices import Choices
from ndt_core.decision.decision import Decision
from ndt_core.decision.naming import checked_words
from ndt_core.decision.own.edited import check_edit
from ndt_core.decision.own.edited_marks import with_marks_dropped
from ndt_core.decision.own.policy import check_policy
from ndt_core.decision.refitter import Refitter
from ndt_core.decision.words_in_use import in_words
from ndt_core.errors import InputError, StoreError
from ndt_core.models.family import Family
from ndt_core.notices import without_cells
from ndt_core.runs.decisions import JobDecisions
from ndt_core.runs.guest_refits import BusyError, GuestRefits
from ndt_core.runs.job_cache import JobCache
from ndt_core.runs.jobs.job import JobGoneError, Progress
from ndt_core.runs.leaving_out import came_before, choices_without, settings_without
from ndt_core.runs.run import Run
from ndt_core.runs.store import Store
from ndt_core.study.holdout.file import HoldoutFile
from ndt_core.study.holdout.joining import join_tables
from ndt_core.study.holdout.rows import check_holdout, prepare_holdout
from ndt_core.study.problem import make_problem
from ndt_core.study.scoreboard import Scoreboard
from ndt_core.study.settings import MARGIN, Settings
from ndt_core.tables.table import Table

T = TypeVar("T")

# All the visitors of a server share these.
_result_cache = JobCache(64)  # studies, decisions and results
_table_cache = JobCache(3)
_tested_table_cache = JobCache(3)  # the same with the rows of a test file
_derived_cache = JobCache(400)  # what the pages work out from finished runs
_unfinished_cache = JobCache(30)  # and from unfinished ones
guest_refits = GuestRefits()


class AccessError(InputError):
    """The link no longer opens its run, or does not give the right to what was asked for."""


class SignInError(AccessError):
    """The link opens only for those who are signed in."""


class RefusedChoicesError(InputError):
    """The run's choices were made before there were models for them, and have turned out not to fit its table."""


_NOT_ABOUT_THE_TABLE = (AccessError, BusyError, JobGoneError, StoreError)  # so they never quote a cell


@dataclass(frozen=True, eq=False)
class LoadedTable:
    """A run's table, what fits models on it, and the rows of its test file if it has one."""

    table: Table
    refitter: Refitter
    test_table: Table | None = None

    def held_out_table(self) -> Table:
        """Return a mended table that holds the held-out rows, each at the place that its problem's `rows` gives."""
        table = self.table
        if self.test_table is not None:
            table = join_tables(self.test_table, table)
        return self.refitter.problem.preparation.mend_table(table)


class Answered(NamedTuple):
    """A finished run's link, with its result."""

    link: str
    result: Result


def forget(run: Run) -> None:
    """Drop a deleted run from this process's memory."""
    for cache in (_result_cache, _table_cache, _tested_table_cache, _derived_cache, _unfinished_cache):
        cache.forget(run.job)


@dataclass(frozen=True)
class RunHandle:
    """One visitor's way into one run.

    It holds the link and none of the data, so a download or a fragment can keep it for as long as a tab stays open.
    Each method raises `AccessError` once the link is revoked or has ended, or the run is deleted.
    """

    store: Store
    link: str
    known_as: str  # the browser's secret, or an account
    sign_in: str | None = None  # by which the visitor is known as an account

    @property
    def visitor(self) -> str:
        """Whom the store takes the visitor for. That is nobody in particular, once they have signed out in any tab."""
        if self.sign_in and self.store.sign_ins.has_ended(self.sign_in):
            return ""
        return self.known_as

    def run(self) -> Run:
        """Return the run as it is now."""
        run = self.store.open(self.link, self.visitor)
        if run is not None:
            return run
        if self.store.opens_for_accounts(self.link):
            raise SignInError("This link opens only for those who are signed in with an address that is allowed here.")
        raise AccessError(
            "This link is unknown here. Its run may have been deleted, or the link revoked or past its end date. Ask "
            "its sender for a new one."
        )

    # What any holder of the link may see

    def settings(self) -> Settings:
        return self.store.settings(self.run())

    def progress(self) -> Progress:
        """Return how far the run is. A cancelled run stands still, even if its job goes on for someone else."""
        run = self.run()
        progress = self.store.job(run).progress()
        if run.cancelled:
            return replace(progress, state="cancelled", done=run.cancelled_after, seconds_left=None, error=None)
        if progress.error and not run.shows_rows:  # The error may quote a cell.
            return replace(progress, error="This run has failed. Its owner can see why.")
        return progress

    def board_so_far(self) -> Scoreboard | None:
        """Return the scores of an unfinished run, or None before the first are in."""
        run = self.run()
        board = self.store.job(run).board()
        if board is None or (run.cancelled and run.cancelled_after == 0):
            return None
        if run.shows_rows and not run.cancelled:
            return board
        plan = board.plan
        if not run.shows_rows:
            plan = replace(plan, notices=without_cells(plan.notices))
        records = board.records[: run.cancelled_after] if run.cancelled else board.records
        return Scoreboard(plan, records)

    def result(self, margin: float) -> Result:
        """Return the finished result. For a visitor without the right to rows, its notices quote no cell."""
        run = self.run()

        def make_result() -> Result:
            study = self._job_decisions(run).study
            result = Result(study, self._decision(run), run.source).at_margin(margin)
            if run.shows_rows:
                return result
            return result.without_cells()

        return _result_cache.get_or_compute(run.job, (run.id, run.shows_rows, margin, run.choices), make_result)

    def refitter(self) -> Refitter | None:
        """Return what fits models on the run's rows, or None if the run was imported without them.

        It is for models and counts, which any holder of the link may see. To show single rows, use `rows`.
        """
        rows = self._load_rows(self.run())
        return None if rows is None else rows.refitter

    def resized(self, family: Family, step: int) -> Candidate:
        """Fit a family at any step of its path, with the run's cut-off and its other choices. It needs the rows."""
        refitter = self.refitter()
        assert refitter is not None
        if refitter.plan.has_outdated_path(family.name):
            raise InputError(
                "This run was made by an earlier method, so it has only the sizes that it kept. For other sizes, start "
                "a new run from it."
            )
        candidate = refitter.refit(family, step)
        choices = self.run().choices
        return in_words(as_chosen(refitter, family, candidate, choices), choices.words)

    # What needs the right to rows

    def rows(self) -> LoadedTable | None:
        """Return the rows to be shown, or None if the visitor has no right to them or the run has none."""
        run = self.run()
        if not run.shows_rows:
            return None
        return self._load_rows(run)

    def table(self) -> Table:
        """Return the whole table, to be downloaded."""
        rows = self.rows()
        if rows is None:
            raise AccessError("This run's rows are not shared with you. Ask its owner to share them.")
        return rows.table

    def test_table(self) -> Table | None:
        """Return the rows of the run's test file, to be downloaded with the table. None if there are none to give."""
        rows = self.rows()
        return None if rows is None else rows.test_table

    # What only the owner may do

    def set_choices(self, **changes: Any) -> None:
        """Change these fields of the run's `Choices`, and keep the models for them. A refusal changes nothing."""
        # Fitting takes a while. If another tab has changed the run meanwhile, the changes are made on top of that.
        is_kept = False
        while not is_kept:
            is_kept = self._try_to_set_choices(changes)

    def _try_to_set_choices(self, changes: dict[str, Any]) -> bool:
        run = self.run()
        if not run.owned:
            raise AccessError("Only the browser or account that made a run can change it.")
        choices = self._checked_choices(run, changes)
        decisions = self._job_decisions(run)

        def revise() -> Decision:
            return decisions.revise(self._decision_to_revise(run), choices, self.refitter)

        decision = _result_cache.get_or_compute(run.job, (run.id, choices), revise)
        # The decision that the job ended with is not stored a second time.
        run_decision = None if decision.choices == decisions.first.choices else decision
        return self.store.set_choices(run, self.visitor, choices, run_decision, only_if_unchanged=True)

    def _checked_choices(self, run: Run, changes: dict[str, Any]) -> Choices:
        """Return the run's choices with the changes made. What can be refused without fitting anything is refused."""
        classes = self._job_decisions(run).study.plan.classes
        choices = replace(run.choices, **changes).among(classes)
        if choices.goal != run.choices.goal and "edit" not in changes:
            choices = with_marks_dropped(choices)
        changes_more_than_margin = replace(choices, margin=run.margin) != run.choices
        if changes_more_than_margin and not run.has_rows:
            raise InputError("This run was imported without its rows, so only its margin can be changed.")
        if run.has_rows and (changes.get("policy") or changes.get("edit") or changes.get("words")):
            refitter = self.refitter()
            assert refitter is not None
            if changes.get("policy"):
                check_policy(refitter.problem, changes["policy"], choices.goal, refitter.holdout)
            if changes.get("edit"):
                check_edit(refitter.problem, changes["edit"], choices)
            if changes.get("words"):
                choices = replace(choices, words=checked_words(refitter.problem, changes["words"]))
        return choices

    def relaunch(self, **changes: Any) -> Run:
        """Queue the owner's run again with these other `Settings`. It keeps its choices, but for any edits."""
        choices = replace(self.run().choices, edit=None, editing=None)
        return self._launch(replace(self.settings(), **changes), choices)

    def relaunch_deriving(self, *definitions: str) -> Run:
        """Queue the owner's run again with further formulas. An edited card stays, as if it came from a file."""
        settings = self.settings()
        settings = replace(settings, derive=(*settings.derive, *definitions))
        return self._launch(settings, replace(self.run().choices, editing=None))

    def relaunch_in_full(self) -> Run:
        """Queue the owner's run again with all the repetitions that it did not need. Those that it has are reused."""
        settings = self.settings()
        return self._launch(replace(settings, repeats=settings.most_repeats), replace(self.run().choices, editing=None))

    def relaunch_without(self, column: str) -> Run:
        """Queue the owner's run again without a column of the file, and without whatever needs that column."""
        settings = settings_without(column, self.settings(), self.table())
        return self._launch(settings, choices_without(column, self._decision(self.run())))

    def _launch(self, settings: Settings, choices: Choices) -> Run:
        run = self.run()
        table = self.table()
        if not run.owned:
            raise AccessError("Only its owner can start a new run from this one.")
        problem = make_problem(table, settings)
        test = None
        if choices.test is not None:
            test = self.store.job(run).test_table(choices.test)
            check_holdout(test, table, problem)
        return self.store.launch(table, problem, run.source, self.visitor, choices, test)

    def earlier_answers(self, margin: float) -> list[Answered]:
        """Return the owner's finished runs from which this one differs by leaving columns out. Others get none.

        The run with the most columns comes first. They are found by their settings, so nothing need be kept of the
        press that made this run, and no link to them is ever shared.
        """
        run = self.run()
        settings = self.settings()
        if not run.owned or not settings.drop:
            return []
        by_columns_dropped: dict[int, Answered] = {}
        for other in self.store.owned_by(self.visitor):  # The newest comes first, and is the one that counts.
            if other.stored_source != run.stored_source:
                continue
            handle = replace(self, link=other.link)
            # Another run that is damaged, or has just been deleted, must not keep this one from opening.
            with suppress(InputError):
                its_settings = handle.settings()
                n_dropped = len(its_settings.drop)
                is_wanted = n_dropped not in by_columns_dropped and came_before(its_settings, settings)
                if is_wanted and handle.progress().state == "done":
                    by_columns_dropped[n_dropped] = Answered(other.link, handle.result(margin))
        return [by_columns_dropped[n_dropped] for n_dropped in sorted(by_columns_dropped)]

    # Keeping what the pages work out

    def cached(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute a value once for all who open the run's job with the same choices, whatever their margins.

        Guests get the same value as owners, so it must hold no rows and no notices.
        """
        run = self.run()
        choices = replace(run.choices, margin=MARGIN)
        with _hiding_cells_in_errors(run):
            return _derived_cache.get_or_compute(run.job, (choices, key), compute)

    def cached_briefly(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute a value of an unfinished run once. In `cached`, the stream of those would push finished runs out."""
        return _unfinished_cache.get_or_compute(self.run().job, key, compute)

    def refit(self, key: Hashable, fit: Callable[[], T]) -> T:
        """Fit a model once, as `cached` would. A guest's fits take turns, and a run allows only so many a minute."""
        run = self.run()
        if run.owned:
            return self.cached(key, fit)

        def fit_in_turn() -> T:
            with guest_refits.turn(run.id):
                return fit()

        return self.cached(key, fit_in_turn)

    # Loading from the store. These check no right, and take a run that has just been opened.

    def _job_decisions(self, run: Run) -> JobDecisions:
        # One is kept for each `Database`, as it goes on reading through the one that it was made with.
        database = self.store.database
        return _result_cache.get_or_compute(run.job, database, lambda: JobDecisions(database, run.job))

    def _decision(self, run: Run) -> Decision:
        """Return the decision for the run's choices. If those are still waiting, their models are fitted now."""

        def find_decision() -> Decision:
            with _hiding_cells_in_errors(run), ExitStack() as until_decided:
                # The refitter is asked for only if models must be fitted, so only then does a guest take a turn.
                def get_refitter() -> Refitter | None:
                    if not run.owned:
                        until_decided.enter_context(guest_refits.turn(run.id))
                    return self.refitter()

                return self._job_decisions(run).of_run(run, get_refitter)

        try:
            return _result_cache.get_or_compute(run.job, (run.id, run.choices), find_decision)
        except _NOT_ABOUT_THE_TABLE:
            raise
        except InputError as error:
            self._job_decisions(run).stored_for(run)  # If the run is damaged instead, this says so.
            raise RefusedChoicesError(str(error)) from None

    def _decision_to_revise(self, run: Run) -> Decision:
        """Return the decision that a change of the run's choices starts from."""
        try:
            return self._decision(run)
        except RefusedChoicesError:  # Its owner must be able to take those back.
            return self._job_decisions(run).stored_for(run)

    def _load_rows(self, run: Run) -> LoadedTable | None:
        def load() -> LoadedTable | None:
            job = self.store.job(run)
            table = job.table()
            if table is None:
                return None
            return LoadedTable(table, Refitter(job.problem(table), self._job_decisions(run).study.plan))

        def add_test_rows(loaded: LoadedTable, file: HoldoutFile) -> LoadedTable:
            test = self.store.job(run).test_table(file)
            holdout = prepare_holdout(test, loaded.table, loaded.refitter.problem)
            return LoadedTable(loaded.table, loaded.refitter.tested_on(holdout), test.table)

        test_file = run.choices.test
        with _hiding_cells_in_errors(run):
            loaded = _table_cache.get_or_compute(run.job, "rows", load)
            if loaded is None or test_file is None:
                return loaded
            return _tested_table_cache.get_or_compute(run.job, test_file, partial(add_test_rows, loaded, test_file))


@contextmanager
def _hiding_cells_in_errors(run: Run) -> Iterator[None]:
    """Keep the block's errors from a visitor without the right to rows, as an error may quote a cell."""
    try:
        yield
    except _NOT_ABOUT_THE_TABLE:
        raise
    except InputError:
        if run.shows_rows:
            raise
        raise InputError("This cannot be worked out from the run's rows. Its owner can see why.") from None
