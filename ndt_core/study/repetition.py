"""One repetition: a pure function of the problem, the plan and its index."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.models.family import Contender, ModelPath
from ndt_core.models.registry import NDT, SEED_TREE, freed, unshaped
from ndt_core.parallel.threads import single_threaded
from ndt_core.study.fold import Fold, make_fold
from ndt_core.study.plan import Plan
from ndt_core.study.problem import Problem
from ndt_core.study.record import ContenderResult, Record, RowScores, StepScores, gamma_key
from ndt_core.study.splits import draw_split, split_flaw


@dataclass(frozen=True, eq=False)
class Sweep:
    """One seed tree, and its smoothed form at every gamma."""

    tree: ModelPath
    networks: ModelPath  # a step for each gamma
    test_scores: Floats  # [gamma, row, output]
    agreement: tuple[float | None, ...]  # of each network with the tree, on the test rows
    validation_pick: int  # the step that does best on the validation rows


class _TunedModel(NamedTuple):
    """The step of one family's path that does best on the validation rows."""

    outcome: ContenderResult
    test_scores: Floats  # [row, output]


def sweep(fold: Fold) -> Sweep:
    """Fit one seed tree, and relax it at every gamma. This is the body of the paper's Algorithm 1."""
    tree = SEED_TREE.fit_path(fold.data)
    networks = NDT.fit_path(fold.data)  # the tree as a network, trained once for each gamma

    (tree_scores,) = tree.scores(fold.test.columns)
    test_scores = fold.test_scores(networks)
    task = fold.problem.task
    agreement = tuple(task.agreement(tree_scores, scores, fold.test.sample_weight) for scores in test_scores)
    validation_pick = int(fold.validate(networks).argmax())  # A tie goes to the sharper.
    return Sweep(tree, networks, test_scores, agreement, validation_pick)


def fit_rivals(fold: Fold, plan: Plan) -> dict[str, ModelPath]:
    """Return the path of every contender that the sweep does not give. None of them sees the test part."""
    paths = {}
    for name, contender in plan.contenders.items():
        if contender.role not in ("seed", "smoothed"):
            paths[name] = plan.family(name).kept_path(fold.data)
    return paths


def _grade_step(fold: Fold, path: ModelPath, step: int, test_scores: Floats) -> ContenderResult:
    """Return the outcome of one step of a path, given its `test_scores[row, output]`."""
    task = fold.problem.task
    test = fold.test
    return ContenderResult(
        metrics=task.grade(test.targets, test_scores, test.sample_weight),
        diagnostics=task.diagnostics(test.targets, test_scores, test.sample_weight),
        size=path.sizes[step],
        setting=path.settings[step],
        questions=path.questions[step],
    )


def _list_steps(path: ModelPath, on_validation: Floats, on_test: Floats) -> tuple[StepScores, ...]:
    """Return what a record keeps of each step of a path, given the run's metric for each."""
    return tuple(
        StepScores(
            size=size,
            validation=float(on_validation[step]),
            test=float(on_test[step]),
            questions=path.questions[step],
            topics=path.topics[step] if path.topics else (),
        )
        for step, size in enumerate(path.sizes)
    )


def _tune(fold: Fold, contender: Contender, path: ModelPath) -> _TunedModel:
    """Pick the step of a path that does best on the validation rows, and grade it on the test rows."""
    test_scores = fold.test_scores(path)  # [step, row, output]
    best_step = 0
    steps: tuple[StepScores, ...] = ()
    if len(path.sizes) > 1:
        on_validation = fold.validate(path)
        best_step = int(on_validation.argmax())  # A tie goes to the simpler.
        steps = _list_steps(path, on_validation, on_test=fold.measure(fold.test, test_scores))

    columns: set[str] = set()
    if contender.asks_questions:
        columns = {feature.column for feature in path.model(best_step).features}
    outcome = _grade_step(fold, path, best_step, test_scores[best_step])
    return _TunedModel(replace(outcome, columns=tuple(sorted(columns)), path=steps), test_scores[best_step])


def _row_scores(fold: Fold, test_scores: dict[str, Floats]) -> RowScores | None:
    """Return each test row's influence on the metric of each of the named models.

    Under a split by time there is none: rows are not independent, so the intervals come from the repetitions.
    """
    problem = fold.problem
    if problem.times is not None:
        return None
    metric = problem.task.metrics[problem.metric]
    influence = {}
    for name, scores in test_scores.items():
        influence[name] = metric.by_row(fold.test.targets, scores, fold.test.sample_weight).astype(np.float32)

    rows = fold.split.test
    groups = rows  # Each row is a group of its own, unless the problem has groups.
    if problem.groups is not None:
        groups = problem.groups[rows]
    strata = np.zeros_like(rows)
    if metric.within_classes:
        strata = problem.strata[rows]
    drawn_as = None
    if problem.drawn_shares:
        drawn_as = problem.strata[rows]
    return RowScores(rows, groups, strata, influence, drawn_as)


def _best_guess(fold: Fold) -> float | None:
    """Return the score of the one guess that suits the test rows best, if those are later than the others."""
    if fold.problem.times is None:
        return None
    test = fold.test
    guess = fold.problem.task.baseline(test.targets, test.sample_weight)
    score = float(fold.measure(test, np.tile(guess, (len(test), 1))))
    # For a number the guess is the mean, while by absolute errors it is the median that scores 0.
    return max(score, 0.0)


def record_of(fold: Fold, plan: Plan, index: int, swept: Sweep, rivals: dict[str, ModelPath]) -> Record:
    """Grade the sweep and the rivals on the test rows, and return the record of the repetition `index`."""
    paths = {SEED_TREE.name: swept.tree, **rivals}
    tuned = {name: _tune(fold, plan.contenders[name], path) for name, path in paths.items()}
    by_gamma = tuple(_grade_step(fold, swept.networks, step, scores) for step, scores in enumerate(swept.test_scores))

    # Rows' scores are kept for every model that may compete. If the NDT's gamma is picked later, any gamma may.
    test_scores = {name: model.test_scores for name, model in tuned.items()}
    for step, scores in enumerate(swept.test_scores):
        if step == swept.validation_pick or not fold.problem.protocol.picks_on_validation:
            test_scores[gamma_key(step)] = scores

    return Record(
        index=index,
        train_rows=len(fold.split.train),
        test_rows=len(fold.split.test),
        outcomes={name: model.outcome for name, model in tuned.items()},
        by_gamma=by_gamma,
        agreement=swept.agreement,
        validation_pick=swept.validation_pick,
        best_epochs=swept.networks.epochs,
        flaw=split_flaw(fold.problem, index),
        best_guess=_best_guess(fold),
        by_row=_row_scores(fold, test_scores),
        lasting=fold.data.lasting,
    )


def _name_in_earlier_record(contender: Contender, earlier: Record) -> str:
    """Return the name under which an earlier record holds a contender's family, fitted with no directions or shape."""
    family_name = contender.frees or contender.name
    for name in (freed(family_name), unshaped(family_name)):
        if name in earlier.outcomes:
            return name
    return family_name


def _record_for_other_directions(fold: Fold, plan: Plan, earlier: Record) -> Record:
    """Fit only the contenders that obey directions or have a shape, and take all else from the `earlier` record."""
    fold.data.lasting.update(earlier.lasting)
    outcomes = {}
    refitted_scores = {}
    earlier_names = {}
    for name, contender in plan.contenders.items():
        if contender.role == "smoothed":  # Its outcomes are in `by_gamma`, which stays as it is.
            continue
        if contender.directed or contender.shape:
            model = _tune(fold, contender, plan.family(name).kept_path(fold.data))
            outcomes[name] = model.outcome
            refitted_scores[name] = model.test_scores
        else:
            earlier_names[name] = _name_in_earlier_record(contender, earlier)
            outcomes[name] = earlier.outcomes[earlier_names[name]]

    by_row = _row_scores(fold, refitted_scores)
    if by_row is None or earlier.by_row is None:
        return replace(earlier, outcomes=outcomes, by_row=by_row)

    # Put the rows' scores together in the same way. The NDT's come last, as in a fresh record.
    influence = {}
    for name in outcomes:
        if name in refitted_scores:
            influence[name] = by_row.influence[name]
        else:
            influence[name] = earlier.by_row.influence[earlier_names[name]]
    for key, values in earlier.by_row.influence.items():
        if key not in earlier.outcomes:
            influence[key] = values
    return replace(earlier, outcomes=outcomes, by_row=replace(by_row, influence=influence))


@single_threaded()
def run_repetition(
    problem: Problem,
    plan: Plan,
    index: int,
    preview: Callable[[Record], None] | None = None,
    earlier: Record | None = None,
) -> Record:
    """Draw the split of the repetition `index`, fit every contender on it, and return how they did.

    `preview` is given a record of the sweep as soon as that ends, so that a curve can be drawn early. `earlier` is the
    same repetition of a run that differs only in its directions and shape. It saves work, and changes nothing.
    """
    fold = make_fold(problem, index, draw_split(problem, index), plan.depth, plan.architectures)
    if earlier is not None:
        return _record_for_other_directions(fold, plan, earlier)
    swept = sweep(fold)
    if preview is not None:
        preview(record_of(fold, plan, index, swept, rivals={}))
    return record_of(fold, plan, index, swept, fit_rivals(fold, plan))
