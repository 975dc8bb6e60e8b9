"""A study: what the repetitions found. Once it is finished, it never changes."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from ndt_core.study.differences import PairedTest, RowVariance
from ndt_core.study.plan import Plan
from ndt_core.study.record import Record
from ndt_core.study.scoreboard import Scoreboard


@dataclass(frozen=True, eq=False)
class Study:
    """The plan and a record of each repetition. It holds no row's target or score, so it can be shared."""

    plan: Plan
    records: tuple[Record, ...]
    row_variance: RowVariance | None  # all that the intervals need of the rows. None if they are not independent
    # The records alone give these too, but SciPy's statistics take longer to load than all the rest of opening a run.
    paired_tests: tuple[PairedTest, ...] = ()

    def __post_init__(self) -> None:
        without_rows = tuple(replace(record, by_row=None, lasting={}) for record in self.records)
        object.__setattr__(self, "records", without_rows)

    @classmethod
    def of(cls, plan: Plan, records: Iterable[Record]) -> "Study":
        """Return the study of these records, which still have their rows' scores."""
        board = Scoreboard(plan, records)
        return cls(plan, tuple(board.records), board.variance, tuple(board.paired_tests()))

    @cached_property
    def board(self) -> Scoreboard:
        return Scoreboard(self.plan, self.records, self.row_variance, self.paired_tests)
