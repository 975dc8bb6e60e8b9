"""What one repetition leaves behind."""

from dataclasses import dataclass, field

from ndt_core.stored import PackedFloats, PackedInts


@dataclass(frozen=True)
class Step:
    """One model on a family's path, with its scores by the run's metric."""

    size: int
    validation: float
    test: float
    questions: int | None = None  # None where they were not counted
    topics: tuple[str, ...] = ()  # of a card's questions


@dataclass(frozen=True)
class Outcome:
    """How one model did on the test part. For a tuned family it is the step that did best on validation."""

    metrics: dict[str, float]
    diagnostics: list[list[float]]  # see `Task.diagnostics`
    size: int
    setting: str = ""
    columns: tuple[str, ...] = ()  # those that its conditions test
    path: tuple[Step, ...] = ()
    questions: int | None = None


@dataclass(frozen=True, eq=False)
class RowScores:
    """Each test row's part in each model's score. The intervals are worked out from these, and no result keeps them."""

    rows: PackedInts  # places in the problem
    groups: PackedInts  # rows of one group are not independent
    strata: PackedInts  # the rows' classes, if the metric ignores the classes' shares, and else zeros
    influence: dict[str, PackedFloats]  # by contender, and by `gamma_key` for the NDT


def gamma_key(step: int) -> str:
    """The NDT's name in `RowScores`, where the gamma may not have been picked yet."""
    return f"ndt {step}"


@dataclass(frozen=True)
class Record:
    index: int
    train_rows: int
    test_rows: int
    outcomes: dict[str, Outcome]  # all but the NDT, whose gamma may be picked later
    by_gamma: tuple[Outcome, ...]
    agreement: tuple[float | None, ...]
    validation_pick: int
    best_epochs: tuple[int, ...]
    by_row: RowScores | None = field(default=None, compare=False)
    lasting: dict[str, PackedFloats] = field(default_factory=dict, compare=False)  # see `TrainingData`
