"""Where the conductor finds its next step, and leaves what each step gave."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from ndt_core.analysis.result import Result
from ndt_core.analysis.source import Source
from ndt_core.decision.choices import Choices
from ndt_core.decision.decision import Decision
from ndt_core.study.holdout.file import HoldoutFile
from ndt_core.study.holdout.reading import HoldoutTable
from ndt_core.study.plan import Plan
from ndt_core.study.problem import Problem
from ndt_core.study.record import Record
from ndt_core.study.settling import possible_lengths
from ndt_core.study.study import Study
from ndt_core.tables.table import Table

# An analysis has these two steps, and between them one for each repetition. Those are numbered from 0.
PLAN = -1
DECISION = -2


class Ledger(ABC):
    """The steps of one analysis, which `conductor.py` describes.

    `MemoryLedger` keeps them for `analyze`. `StoredLedger`, in `runs/execution/worker.py`, keeps them in the store for
    the command and the queue, and several conductors may work on one of its analyses. So a step is claimed before it
    is begun, and no two get the same. A stored claim is handed back when its conductor stops, and runs out by itself
    after a crash. If that lets a step be done twice, the first output to be saved stays.

    `load`, `load_test` and `preview` are called from other threads, and all else from the conductor's own.
    """

    # It is given the first repetition's record early, when that holds only the seed tree and its smoothed forms, so
    # that a curve can be drawn. A repetition on a Dask cluster gives none.
    preview: Callable[[Record], None] | None = None

    @abstractmethod
    def load(self) -> tuple[Table, Problem]:
        """Return what is to be analysed. This may be slow."""

    @abstractmethod
    def load_test(self, file: HoldoutFile) -> HoldoutTable:
        """Return the rows of a test file that some waiting choices name."""

    @abstractmethod
    def claim(self) -> int | None:
        """Take the next step that can be begun, or return None if there is none just now.

        The repetitions wait for the plan, and the decision waits for all the repetitions.
        """

    @abstractmethod
    def go_on_to(self, n_repeats: int) -> None:
        """Add the repetitions that are lacking to this number, and hand back the claim on the decision."""

    @abstractmethod
    def save(self, step: int, output: Plan | Record) -> None:
        """Keep the plan, or one repetition's record."""

    @abstractmethod
    def plan(self) -> Plan:
        """Return the plan that has been saved."""

    @abstractmethod
    def records(self) -> list[Record]:
        """Return the records that have been saved, in the order of their repetitions."""

    @abstractmethod
    def waiting_choices(self) -> list[Choices]:
        """Return the choices that analysts have made before the study was finished."""

    @abstractmethod
    def save_chosen(self, choices: Choices, outcome: Decision | Exception) -> None:
        """Keep the decision for some waiting choices, or take note of why there is none."""

    @abstractmethod
    def finish(self, study: Study, decision: Decision) -> None:
        """Keep the study, and the decision for an analyst who has chosen nothing. That ends the analysis.

        Any repetitions that were done past the study's last are forgotten.
        """

    def earlier_plan(self) -> Plan | None:
        """Return the plan of an earlier analysis whose work can be used again, if there is one.

        That is one which differs only in its number of repetitions, its card's shape, or its *directions*: the columns
        with which a prediction may only rise or fall.
        """
        return None

    def earlier_record(self, index: int) -> Record | None:
        """Return the same repetition of such an analysis."""
        return None

    def stop_if_unwanted(self) -> None:
        """Raise an exception if the work should stop. The conductor calls this while it waits."""
        return


class MemoryLedger(Ledger):
    """An analysis for one analyst, of which nothing is stored.

    It serves a single conductor, which saves the plan before it asks for another step.
    """

    def __init__(self, table: Table, problem: Problem, choices: Choices, test: HoldoutTable | None = None) -> None:
        self._table = table
        self._test = test
        self._problem = problem
        self._choices = choices
        self._n_repeats = min(possible_lengths(problem.settings))
        self._unclaimed = [PLAN, *range(self._n_repeats), DECISION]
        self._plan: Plan | None = None
        self._records: list[Record] = []
        self._chosen: Decision | None = None
        self.result: Result | None = None

    def load(self) -> tuple[Table, Problem]:
        return self._table, self._problem

    def load_test(self, file: HoldoutFile) -> HoldoutTable:
        assert self._test is not None
        return self._test

    def claim(self) -> int | None:
        repetitions_are_running = len(self._records) < self._n_repeats
        if not self._unclaimed or (self._unclaimed[0] == DECISION and repetitions_are_running):
            return None
        return self._unclaimed.pop(0)

    def go_on_to(self, n_repeats: int) -> None:
        self._unclaimed = [*range(self._n_repeats, n_repeats), DECISION]
        self._n_repeats = n_repeats

    def save(self, step: int, output: Plan | Record) -> None:
        if isinstance(output, Plan):
            self._plan = output
        else:
            self._records.append(output)

    def plan(self) -> Plan:
        assert self._plan is not None
        return self._plan

    def records(self) -> list[Record]:
        return sorted(self._records, key=lambda record: record.index)

    def waiting_choices(self) -> list[Choices]:
        return [self._choices]

    def save_chosen(self, choices: Choices, outcome: Decision | Exception) -> None:
        if isinstance(outcome, Exception):
            raise outcome
        self._chosen = outcome

    def finish(self, study: Study, decision: Decision) -> None:
        self.result = Result(study, self._chosen or decision, Source(notices=self._table.notices))
