"""Picks the sizes at which each family is kept as a candidate. No held-out row has a say."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import median_low

from ndt_core.arrays import Floats
from ndt_core.decision.candidate import Candidate
from ndt_core.decision.cutoffs import ENOUGH_OF_THE_CAPACITY
from ndt_core.decision.goal import Goal
from ndt_core.decision.refitter import Refitter
from ndt_core.decision.worth import worth_by_step
from ndt_core.errors import InputError
from ndt_core.models.family import Family
from ndt_core.parallel.threads import side_by_side
from ndt_core.study.scoreboard import Scoreboard

ByFamily = dict[str, tuple[Candidate, ...]]  # under each contender's name, smallest first

_WORTH_A_STEP = 0.001  # what a larger model must add to the score
_STEPS_IN_THE_BEST_WORTH = 200  # For a goal, a larger model must add this part of the best model's worth.
_SERVES = 0.95  # A model serves a goal if it has this share of the best model's worth.


def _validated_candidate(refitter: Refitter, family: Family, step: int) -> Candidate:
    """Return the family's model at one step, with how well that step ranks rows in cross-validation."""
    paths = refitter.cross_validation.paths(family)
    epochs = 0
    if paths[0].epochs:
        epochs = median_low(path.epochs[step] for path in paths)
    ranking = float(refitter.cross_validation.mean_ranking(family)[step])
    return replace(refitter.refit(family, step, epochs), ranking=ranking)


def _improving_steps(merit: Floats, worthwhile: float) -> list[int]:
    """Return the first step, and each later one whose merit beats that of the last one kept by `worthwhile`."""
    steps = [0]
    for step, value in enumerate(merit):
        if value > merit[steps[-1]] + worthwhile:
            steps.append(step)
    return steps


def _steps_by_score(refitter: Refitter, family: Family) -> list[int]:
    """Return the steps that improve on the score and the ranking together, which is steadier than the score alone."""
    validation = refitter.cross_validation
    merit = (validation.mean_metric(family) + validation.mean_ranking(family)) / 2
    return _improving_steps(merit, _WORTH_A_STEP)


def _best_step_with_the_same_model(refitter: Refitter, board: Scoreboard, family: Family, step: int) -> int:
    """Return the step that scores best in the repetitions, of this one and the next few whose model has the same size.

    The final fit has more rows than a repetition, so it may be complete at an earlier step. Under that step's score it
    would seem to fall short of its own family, and a black box could be taken in its place.
    """
    path = family.kept_path(refitter.fold.data)
    test_scores = board.path_scores(family.name)
    best = step
    for later in range(step + 1, len(test_scores)):
        if (path.sizes[later], path.questions[later]) != (path.sizes[step], path.questions[step]):
            break
        if test_scores[later] > test_scores[best] + _WORTH_A_STEP:
            best = later
    return best


def _candidates_at(refitter: Refitter, board: Scoreboard, family: Family, steps: list[int]) -> tuple[Candidate, ...]:
    """Return the family's models at these rising steps, of which the last is its best, smallest first."""
    best_step = steps[-1]
    if family.trained:
        steps = [best_step]
    else:
        best_step = _best_step_with_the_same_model(refitter, board, family, best_step)
        steps = [*steps[:-1], best_step]
        # Any smaller step that stands out in the repetitions is kept too, so that none is overlooked.
        test_scores = board.path_scores(family.name)[:best_step]
        steps = sorted({*steps, *_improving_steps(test_scores, _WORTH_A_STEP)})

    # Going down from the best, a model is worth keeping only if it really is smaller than the last one kept.
    kept = [_validated_candidate(refitter, family, best_step)]
    for step in reversed(steps[:-1]):
        candidate = _validated_candidate(refitter, family, step)
        larger = kept[-1].model
        if candidate.model.size < larger.size or candidate.model.questions < larger.questions:
            kept.append(candidate)
    return tuple(reversed(kept))


def best_candidate(refitter: Refitter, family: Family) -> Candidate:
    """Return the family's model at its best size, where there is no goal."""
    return _validated_candidate(refitter, family, _steps_by_score(refitter, family)[-1])


def sized_by_score(refitter: Refitter, board: Scoreboard, families: Sequence[Family]) -> ByFamily:
    """Return the candidates of these families where there is no goal."""
    refitter.prepare(families)

    def candidates_of(family: Family) -> tuple[Candidate, ...]:
        return _candidates_at(refitter, board, family, _steps_by_score(refitter, family))

    candidates = side_by_side(candidates_of, families)
    return {family.name: kept for family, kept in zip(families, candidates, strict=True)}


def sized_by_goal(
    refitter: Refitter, board: Scoreboard, families: Sequence[Family], goal: Goal, kept: ByFamily | None = None
) -> ByFamily:
    """Return the candidates of these families for a goal.

    A model that gets the classes right may still be too coarse to act on, so its sizes are picked by their worth.
    Those picked by score are kept too, as the answer is about the score, and worth may be flat where that still rises.
    Candidates that must be `kept` as they are, are only judged: each by what today's learner is worth at its size.
    """
    refitter.prepare(families)
    paths = {family: worth_by_step(refitter, family, goal) for family in families}
    if not any(path.capacity_used.any() for path in paths.values()):
        raise InputError(
            f"A capacity of {goal.capacity:g} would act on no row: under every model, more rows than that share the "
            "highest probability. Give a larger capacity."
        )
    has_directions = bool(refitter.problem.directions)
    best_worth = max(path.worth.max() for family, path in paths.items() if family.directed == has_directions)
    worthwhile = abs(best_worth) / _STEPS_IN_THE_BEST_WORTH

    by_family = {}
    for family, path in paths.items():
        if kept is None:
            steps = {*_improving_steps(path.worth, worthwhile), *_steps_by_score(refitter, family)}
            candidates = _candidates_at(refitter, board, family, sorted(steps))
        else:
            candidates = kept[family.name]
        marked = []
        for candidate in candidates:
            step = refitter.step_like(family, candidate)
            serves_goal = bool(best_worth <= 0 or path.worth[step] >= _SERVES * best_worth)
            # A model that catches about as many events as any has no need of the rest of the capacity.
            used = float(path.capacity_used[step])
            uses_capacity = used >= ENOUGH_OF_THE_CAPACITY or (serves_goal and used > 0)
            marked.append(replace(candidate, serves_goal=serves_goal, uses_capacity=uses_capacity))
        by_family[family.name] = tuple(marked)
    return by_family
