"""Where the conductor finds its next step, and leaves what each step gave."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from ndt_core.analysis.result import Result
from ndt_core.analysis.source import Source
from ndt_core.decision.choices import Choices
from ndt_core.decision.decision import Decision
from ndt_core.errors import InputError
from ndt_core.study.plan import Plan
from ndt_core.study.problem import Problem
from ndt_core.study.record import Record
from ndt_core.study.study import Study
from ndt_core.tables.table import Table

# An analysis has these two steps, and between them one for each repetition. Those are numbered from 0.
PLAN = -1
DECISION = -2


class Ledger(ABC):
    """The steps of one analysis. `MemoryLedger` keeps them for `analyze`, and the store's ledger for everyone else.

    Several conductors may work from one stored ledger, so a step is claimed before it is begun.
    """

    # It is given the first repetition's sweep as soon as that ends, so that a curve can be drawn early.
    preview: Callable[[Record], None] | None = None

    @abstractmethod
    def load(self) -> tuple[Table, Problem]:
        """Return what is to be analysed. This may be slow."""

    @abstractmethod
    def claim(self) -> int | None:
        """Take the next step that can be begun, or return None if there is none just now.

        The repetitions wait for the plan, and the decision waits for all the repetitions.
        """

    @abstractmethod
    def save(self, step: int, output: Plan | Record) -> None:
        """Keep the plan, or one repetition's record."""

    @abstractmethod
    def plan(self) -> Plan:
        """Return the plan that has been saved."""

    @abstractmethod
    def records(self) -> list[Record]:
        """Return the records that have been saved."""

    @abstractmethod
    def waiting_choices(self) -> list[Choices]:
        """Return the choices that analysts have made before the study was finished."""

    @abstractmethod
    def save_chosen(self, choices: Choices, outcome: Decision | InputError) -> None:
        """Keep the decision for some waiting choices, or take note of why there is none."""

    @abstractmethod
    def finish(self, study: Study, decision: Decision) -> None:
        """Keep the study, and the decision for an analyst who has chosen nothing. That ends the analysis."""

    def earlier_plan(self) -> Plan | None:
        """Return the plan of an analysis that differs only in its directions, if there is one to save work by."""
        return None

    def earlier_record(self, index: int) -> Record | None:
        """Return the same repetition of such an analysis."""
        return None

    def stop_if_unwanted(self) -> None:
        """Raise an exception if the work should stop. The conductor calls this several times a second."""
        return


class MemoryLedger(Ledger):
    """An analysis for one analyst, of which nothing is stored."""

    def __init__(self, table: Table, problem: Problem, choices: Choices) -> None:
        self._table = table
        self._problem = problem
        self._choices = choices
        self._unclaimed = [PLAN, *range(problem.settings.repeats), DECISION]
        self._plan: Plan | None = None
        self._records: list[Record] = []
        self._chosen: Decision | None = None
        self.result: Result | None = None

    def load(self) -> tuple[Table, Problem]:
        return self._table, self._problem

    def claim(self) -> int | None:
        repetitions_are_running = len(self._records) < self._problem.settings.repeats
        if not self._unclaimed or (self._unclaimed[0] == DECISION and repetitions_are_running):
            return None
        return self._unclaimed.pop(0)

    def save(self, step: int, output: Plan | Record) -> None:
        if isinstance(output, Plan):
            self._plan = output
        else:
            self._records.append(output)

    def plan(self) -> Plan:
        assert self._plan is not None
        return self._plan

    def records(self) -> list[Record]:
        return self._records

    def waiting_choices(self) -> list[Choices]:
        return [self._choices]

    def save_chosen(self, choices: Choices, outcome: Decision | InputError) -> None:
        if isinstance(outcome, InputError):
            raise outcome
        self._chosen = outcome

    def finish(self, study: Study, decision: Decision) -> None:
        self.result = Result(study, self._chosen or decision, Source(notices=self._table.notices))
