"""One repetition: a pure function of the problem, the plan and its index."""

from collections.abc import Callable
from dataclasses import dataclass

from ndt_core.arrays import Floats, Ints
from ndt_core.study.contenders import CONTENDERS
from ndt_core.study.learners import Fitted, readable
from ndt_core.study.metrics import METRICS, confusion, from_confusion, predicted, roc_auc
from ndt_core.study.parallel.threads import single_threaded
from ndt_core.study.plan import Plan
from ndt_core.study.problem import Problem
from ndt_core.study.repetitions.fold import Fold
from ndt_core.study.repetitions.sweep import Sweep, sweep


@dataclass(frozen=True)
class Step:
    size: int
    validation: float
    test: float


@dataclass(frozen=True)
class Outcome:
    """How one model did on the test part."""

    metrics: dict[str, float]
    confusion: list[list[int]]
    size: int
    choice: str = ""
    columns: tuple[str, ...] = ()
    ladder: tuple[Step, ...] = ()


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


def _graded(truth: Ints, scores: Floats) -> tuple[dict[str, float], list[list[int]]]:
    counts = confusion(truth, predicted(scores), scores.shape[1])
    found = {name: roc_auc(truth, scores) if name == "roc_auc" else from_confusion(name, counts) for name in METRICS}
    return {name: float(value) for name, value in found.items()}, counts.tolist()


def _outcome(fold: Fold, fitted: Fitted) -> Outcome:
    test, steps = fitted.design.test, []
    if ladder := fitted.ladder:
        on_test = fold.score(test, ladder.scores(test.values))
        steps = list(map(Step, ladder.sizes, ladder.on_validation.tolist(), on_test.tolist()))
    graded = _graded(test.labels, fitted.scores(test.values))
    return Outcome(*graded, fitted.size, fitted.choice, fitted.columns, tuple(steps))


def fit_rivals(fold: Fold, plan: Plan) -> dict[str, Fitted]:
    if plan.settings.sweep_only:
        return {}
    return {name: each.fit(fold, plan) for name, each in CONTENDERS.items() if each.fit}


def record_of(fold: Fold, swept: Sweep, rivals: dict[str, Fitted]) -> Record:
    fitted = {"tree": readable(fold.seeded, swept.tree), **rivals}
    size = swept.trained.networks[0].weight_count
    return Record(
        index=fold.index,
        train_rows=len(fold.split.train),
        test_rows=len(fold.split.test),
        outcomes={name: _outcome(fold, each) for name, each in fitted.items()},
        by_gamma=tuple(Outcome(*_graded(fold.seeded.test.labels, scores), size) for scores in swept.test_scores),
        agreement=swept.agreement,
        validation_pick=swept.validation_pick,
        best_epochs=tuple(swept.trained.best_epochs.tolist()),
    )


@single_threaded()
def run_repetition(problem: Problem, plan: Plan, index: int, preview: Callable[[Record], None] | None = None) -> Record:
    """`preview` is given the sweep as soon as it ends, so that a curve can be drawn early."""
    fold = Fold(problem, index)
    swept = sweep(fold, plan)
    if preview:
        preview(record_of(fold, swept, {}))
    return record_of(fold, swept, fit_rivals(fold, plan))
