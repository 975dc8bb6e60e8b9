"""One repetition: a pure function of the problem, the plan and its index."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.models.family import Contender, Path
from ndt_core.models.registry import NDT, SEED_TREE, freed
from ndt_core.parallel.threads import single_threaded
from ndt_core.study.fold import Fold, make_fold
from ndt_core.study.plan import Plan
from ndt_core.study.problem import Problem
from ndt_core.study.record import Outcome, Record, RowScores, Step, gamma_key
from ndt_core.study.splits import draw_split


@dataclass(frozen=True, eq=False)
class Sweep:
    tree: Path
    networks: Path  # a step for each gamma
    test_scores: Floats  # [gamma, row, output]
    agreement: tuple[float | None, ...]
    validation_pick: int


def sweep(fold: Fold) -> Sweep:
    """The body of the paper's Algorithm 1: one seed tree, relaxed at every gamma."""
    tree = SEED_TREE.fit_path(fold.data)
    networks = NDT.fit_path(fold.data)  # the tree as a network, trained once for each gamma

    (tree_scores,), test_scores = tree.scores(fold.test.columns), fold.test_scores(networks)
    agreement = tuple(fold.problem.task.agreement(tree_scores, scores, fold.test.importance) for scores in test_scores)
    pick = int(fold.validate(networks).argmax())  # ties go to the sharper
    return Sweep(tree, networks, test_scores, agreement, pick)


def fit_rivals(fold: Fold, plan: Plan) -> dict[str, Path]:
    """The path of every contender that the sweep does not give. None of them sees the test part."""
    rivals = (name for name, each in plan.contenders.items() if each.role not in ("seed", "smoothed"))
    return {name: plan.family(name).kept_path(fold.data) for name in rivals}


def _graded(fold: Fold, scores: Floats) -> tuple[dict[str, float], list[list[float]]]:
    task, truth, weights = fold.problem.task, fold.test.targets, fold.test.importance
    return task.grade(truth, scores, weights), task.diagnostics(truth, scores, weights)


def _tuned(fold: Fold, contender: Contender, path: Path) -> tuple[Outcome, Floats]:
    """The outcome and the test scores of the step that is best on validation. A tie goes to the simpler."""
    scores, step, steps = fold.test_scores(path), 0, []
    if len(path.sizes) > 1:
        on_validation, on_test = fold.validate(path), fold.measure(fold.test, scores)
        topics = path.topics or [()] * len(path.sizes)
        steps = list(map(Step, path.sizes, on_validation.tolist(), on_test.tolist(), path.questions, topics))
        step = int(on_validation.argmax())
    features = path.model(step).features if contender.asks_questions else ()
    columns = tuple(sorted({feature.column for feature in features}))
    outcome = Outcome(
        *_graded(fold, scores[step]), path.sizes[step], path.settings[step], columns, tuple(steps), path.questions[step]
    )
    return outcome, scores[step]


def _row_scores(fold: Fold, scores: dict[str, Floats]) -> RowScores | None:
    """None under a time split, where rows are not independent and the intervals come from the repetitions."""
    problem, rows = fold.problem, fold.split.test
    if problem.times is not None:
        return None
    metric = problem.task.metrics[problem.metric]
    return RowScores(
        rows,
        rows if problem.groups is None else problem.groups[rows],
        problem.strata[rows] if metric.within_classes else np.zeros_like(rows),
        {
            name: metric.by_row(fold.test.targets, each, fold.test.importance).astype(np.float32)
            for name, each in scores.items()
        },
    )


def record_of(fold: Fold, plan: Plan, index: int, swept: Sweep, rivals: dict[str, Path]) -> Record:
    paths = {SEED_TREE.name: swept.tree, **rivals}
    tuned = {name: _tuned(fold, plan.contenders[name], path) for name, path in paths.items()}
    networks, gammas = swept.networks, range(len(swept.test_scores))
    may_be_picked = [swept.validation_pick] if fold.problem.protocol.picks_on_validation else gammas
    scores = {name: each for name, (_, each) in tuned.items()}
    return Record(
        index=index,
        train_rows=len(fold.split.train),
        test_rows=len(fold.split.test),
        outcomes={name: outcome for name, (outcome, _) in tuned.items()},
        by_gamma=tuple(
            Outcome(
                *_graded(fold, swept.test_scores[step]),
                networks.sizes[step],
                networks.settings[step],
                questions=networks.questions[step],
            )
            for step in gammas
        ),
        agreement=swept.agreement,
        validation_pick=swept.validation_pick,
        best_epochs=networks.epochs,
        by_row=_row_scores(fold, scores | {gamma_key(step): swept.test_scores[step] for step in may_be_picked}),
        lasting=fold.data.lasting,
    )


def _redirected(fold: Fold, plan: Plan, earlier: Record) -> Record:
    """Only the contenders that obey directions are fitted. The others' outcomes are those that they had before."""
    fold.data.lasting.update(earlier.lasting)
    own = {name: each for name, each in plan.contenders.items() if each.role != "smoothed"}
    fitted = {
        name: _tuned(fold, each, plan.family(name).kept_path(fold.data)) for name, each in own.items() if each.directed
    }
    families = {name: each.frees or name for name, each in own.items()}
    before = {name: freed(each) if freed(each) in earlier.outcomes else each for name, each in families.items()}
    outcomes = {name: fitted[name][0] if name in fitted else earlier.outcomes[before[name]] for name in own}
    by_row = _row_scores(fold, {name: scores for name, (_, scores) in fitted.items()})
    if by_row and earlier.by_row:
        known = earlier.by_row.influence
        influence = {name: by_row.influence[name] if name in fitted else known[before[name]] for name in own}
        of_sweep = {key: each for key, each in known.items() if key not in earlier.outcomes}
        by_row = replace(by_row, influence=influence | of_sweep)
    return replace(earlier, outcomes=outcomes, by_row=by_row)


@single_threaded()
def run_repetition(
    problem: Problem,
    plan: Plan,
    index: int,
    preview: Callable[[Record], None] | None = None,
    earlier: Record | None = None,
) -> Record:
    """`preview` is given the sweep as soon as it ends, so that a curve can be drawn early.

    `earlier` is the same repetition of a run that differs only in its directions. It saves work, and changes nothing.
    """
    fold = make_fold(problem, index, draw_split(problem, index), plan.depth, plan.architectures)
    if earlier:
        return _redirected(fold, plan, earlier)
    swept = sweep(fold)
    if preview:
        preview(record_of(fold, plan, index, swept, {}))
    return record_of(fold, plan, index, swept, fit_rivals(fold, plan))
