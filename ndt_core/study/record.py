"""What one repetition leaves behind. These classes are stored with a run, under the names of their fields."""

from dataclasses import dataclass, field
from typing import Literal

from ndt_core.stored import PackedFloats, PackedInts

# The test rows are nearly all of one class or value; or no three stretches of time have two of those each.
SplitFlaw = Literal["one-sided test", "no usable stretches"]


@dataclass(frozen=True)
class StepScores:
    """One model on a family's path, with its scores by the run's metric."""

    size: int  # the numbers that a reader must take in
    validation: float
    test: float
    questions: int | None = None  # None where they were not counted
    topics: tuple[str, ...] = ()  # of a card's questions


@dataclass(frozen=True)
class ContenderResult:
    """How one model did on the test part. For a tuned family it is the step that did best on validation."""

    metrics: dict[str, float]
    diagnostics: list[list[float]]  # see `Task.diagnostics`
    size: int
    setting: str = ""  # its step in words, such as "depth 3"
    columns: tuple[str, ...] = ()  # those that its conditions test
    path: tuple[StepScores, ...] = ()  # every step of its family, or none where there was nothing to tune
    questions: int | None = None


@dataclass(frozen=True, eq=False)
class RowScores:
    """Each test row's part in each model's score. The intervals are worked out from these, and no result keeps them."""

    rows: PackedInts  # places in the problem
    groups: PackedInts  # rows of one group are not independent
    strata: PackedInts  # the rows' classes, if the metric ignores the classes' shares, and else zeros
    influence: dict[str, PackedFloats]  # see `Metric.by_row`. By contender, and by `gamma_key` for the NDT
    drawn_as: PackedInts | None = None  # the rows' classes, if a sample takes another share of some than of others


def gamma_key(step: int) -> str:
    """Return the name in `RowScores` of the NDT at one gamma, as the gamma that counts may be picked later."""
    return f"ndt {step}"


@dataclass(frozen=True)
class Record:
    """How every contender did in the repetition `index`."""

    index: int
    train_rows: int
    test_rows: int
    outcomes: dict[str, ContenderResult]  # of all but the NDT, whose gamma may be picked later

    # The sweep. Each tuple has an entry for each of the plan's gammas.
    by_gamma: tuple[ContenderResult, ...]
    agreement: tuple[float | None, ...]  # of the NDT with its tree, or None where that is undefined
    validation_pick: int  # the place of the gamma that did best on the validation rows
    best_epochs: tuple[int, ...]  # where early stopping ended

    flaw: SplitFlaw | None = None
    # Under a split by time: the score of the one guess that suits the test rows best. The baseline guesses from the
    # earlier rows, so once the target has moved it is no bar to speak of.
    best_guess: float | None = None

    # These two tell of single rows, so a finished study drops them.
    by_row: RowScores | None = field(default=None, compare=False)
    lasting: dict[str, PackedFloats] = field(default_factory=dict, compare=False)  # see `TrainingData`
