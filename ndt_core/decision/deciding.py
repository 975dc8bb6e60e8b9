"""Makes a decision from a study, its rows and the analyst's choices."""

from dataclasses import replace
from itertools import chain

from ndt_core.decision.acting import as_chosen, before_refitting, money_price
from ndt_core.decision.candidate import CHECKLIST, Candidate
from ndt_core.decision.choices import Choices
from ndt_core.decision.decision import Decision
from ndt_core.decision.goal import Goal
from ndt_core.decision.leaf_losses import leaf_losses
from ndt_core.decision.naming import checked_words
from ndt_core.decision.own.checklist import check_checklist, checklist_before_refitting, checklist_candidate
from ndt_core.decision.own.edited import check_edit, edited_candidate
from ndt_core.decision.own.policy import check_policy, policy_candidate
from ndt_core.decision.recommending import at_margin, with_recommendation
from ndt_core.decision.refitter import Refitter
from ndt_core.decision.reliance import Reliance, columns_leant_on
from ndt_core.decision.scaling import check_scaling
from ndt_core.decision.sizing import ByFamily, sized_by_goal, sized_by_score
from ndt_core.decision.stakes import check_stakes
from ndt_core.decision.subgroups import group_columns, subgroups_of
from ndt_core.decision.suggesting import check_suggesting, suggestions_for
from ndt_core.decision.words_in_use import with_words
from ndt_core.errors import InputError
from ndt_core.parallel.threads import side_by_side
from ndt_core.study.holdout.rows import Holdout
from ndt_core.study.problem import Problem
from ndt_core.study.shaping import check_room
from ndt_core.study.study import Study

_FITTED_SHARE = 0.75  # of the rows that a repetition draws


def check_choices(problem: Problem, choices: Choices, holdout: Holdout | None = None) -> Choices:
    """Refuse choices that the analyst has just given, as far as that needs no study.

    Returns them with the event spelt as the class is.
    """
    choices = _checked_but_for_rules(problem, choices)
    _check_capacity(problem, choices.goal)
    check_stakes(problem, choices.goal, holdout)
    if choices.policy:
        check_policy(problem, choices.policy, choices.goal, holdout)
    if holdout is not None:
        holdout.require(group_columns(problem, choices.by))
    if choices.checklist:
        check_checklist(problem, choices)
    if choices.edit:
        check_edit(problem, choices.edit, choices)
    return replace(choices, words=checked_words(problem, choices.words))


def _checked_but_for_rules(problem: Problem, choices: Choices) -> Choices:
    """Return the choices with the event spelt as the class is, after every check that reads no rules file."""
    choices = choices.among(problem.classes)
    if problem.settings.sweep_only and (choices.policy or choices.edit):
        raise InputError(
            "A sweep alone has no model to take and no card, for a policy or an edit. Run every contender."
        )
    check_scaling(problem, choices)
    check_suggesting(problem, choices)
    check_room(problem, choices.questions)
    group_columns(problem, choices.by)  # It refuses a column that makes no groups.
    return choices


def _check_capacity(problem: Problem, goal: Goal | None) -> None:
    """Refuse a capacity that is less than one of the rows on which a cut-off is set."""
    if goal is None or goal.capacity is None:
        return
    n_fitted = int(_FITTED_SHARE * problem.sample_rows)
    if goal.capacity * n_fitted >= 1:
        return
    remedy = "Give a larger capacity"
    if problem.sample_rows < len(problem.targets):
        remedy += ", or ask for all rows"
    raise InputError(
        f"A capacity of {goal.capacity:g} would act on no row: it is less than one of the {n_fitted:,} or so that a "
        f"model learns from. {remedy}."
    )


def decide(study: Study, refitter: Refitter, choices: Choices, earlier: Decision | None = None) -> Decision:
    """Return the candidates and the recommendation for these choices.

    `earlier` is a decision on the same study, under any choices. Whatever still holds of it is kept and not fitted
    again, which saves time, and leaves a stored run with its own models. If the choices name a test file, the
    `refitter` must be the one that is tested on it.
    """
    choices = _checked_but_for_rules(refitter.problem, choices)
    if earlier is None:
        earlier = _first_decision(study, refitter.untested)
    if choices.test != earlier.choices.test:
        earlier = _judged_on_test_file(study, refitter, earlier)

    # First the fitted candidates, and which of them to take.
    if choices.for_fitting == earlier.choices.for_fitting:
        earlier = at_margin(study, earlier, choices.margin)
        fitted = tuple(candidate for candidate in earlier.candidates if not candidate.is_own)
        decision = replace(earlier, choices=choices, candidates=fitted)
    else:
        decision = _refitted_decision(study, refitter, choices, earlier)

    # Then the analyst's own models, which are compared with those.
    own = _own_candidates(study, refitter, decision, earlier)

    # Last the results by group. Every candidate gets them, so that another margin needs no rows.
    candidates = [_with_subgroups(refitter, candidate, choices) for candidate in (*decision.candidates, *own)]
    suggestions = suggestions_for(refitter, choices, earlier)
    return with_words(replace(decision, candidates=tuple(candidates), suggestions=suggestions), choices.words)


def _in_one_list(by_family: ByFamily) -> tuple[Candidate, ...]:
    return tuple(chain.from_iterable(by_family.values()))


def _sweep_candidates(study: Study, refitter: Refitter) -> ByFamily:
    """Return the seed tree and its smoothed form. A sweep alone has no sizes to pick, and needs no tuning."""
    board = study.board
    # The first repetition's validation rows are among the fitted ones, so its gamma has seen no held-out row.
    first = study.records[0]
    step = first.validation_pick
    seed_tree = refitter.refit(study.plan.family(board.seed_tree), 0)
    smoothed = refitter.refit(study.plan.family(board.smoothed), step, first.best_epochs[step])
    return {board.seed_tree: (seed_tree,), board.smoothed: (smoothed,)}


def _rests_on(study: Study, refitter: Refitter, by_family: ByFamily) -> tuple[Reliance, ...]:
    """Return the columns that the contender with the highest mean score leans on most, at its best size."""
    strongest = max(by_family, key=study.board.mean)
    return columns_leant_on(by_family[strongest][-1].model.form, refitter.fold.data)


def _first_decision(study: Study, refitter: Refitter) -> Decision:
    """Return the decision for an analyst who has chosen nothing."""
    board = study.board
    guess = None
    if study.plan.settings.sweep_only:
        by_family = _sweep_candidates(study, refitter)
    else:
        strongest = max(board.models, key=board.mean)
        (baseline,) = board.of_kind("baseline")
        families = [study.plan.family(baseline)]
        for name, contender in board.contenders.items():
            # A contender that is not usually exported is kept too where it is the best of all.
            if contender.exported or (name == strongest and not contender.frees):
                families.append(study.plan.family(name))
        by_family = sized_by_score(refitter, board, families)
        (guess,) = by_family.pop(baseline)
    return _decision_among(study, refitter, by_family, guess)


def _judged_on_test_file(study: Study, refitter: Refitter, earlier: Decision) -> Decision:
    """Return the first decision with each of its models fitted on every row, at the same size, and judged afresh."""
    assert refitter.holdout is not None
    if earlier.choices.for_fitting != Choices():
        earlier = _first_decision(study, refitter.untested)

    def refitted_family(name: str) -> tuple[Candidate, ...]:
        return tuple(_on_fitted_rows(refitter, candidate) for candidate in earlier.by_family[name])

    names = list(earlier.by_family)
    by_family = dict(zip(names, side_by_side(refitted_family, names), strict=True))
    guess = earlier.guess and _on_fitted_rows(refitter, earlier.guess)
    decision = _decision_among(study, refitter, by_family, guess)
    return replace(decision, choices=Choices(test=refitter.holdout.file), test_notices=refitter.holdout.notices)


def _decision_among(study: Study, refitter: Refitter, by_family: ByFamily, guess: Candidate | None) -> Decision:
    """Return the decision among these candidates, for an analyst with no goal and no limit on length."""
    board = study.board
    fold = refitter.fold
    decision = Decision(
        choices=Choices(),
        candidates=_in_one_list(by_family),
        fitted_rows=len(fold.split.train),
        held_out_rows=len(fold.test),
        leaves=leaf_losses(fold, by_family[board.seed_tree][-1].model, by_family[board.smoothed][-1].model),
        guess=guess,
        rests_on=_rests_on(study, refitter, by_family),
    )
    return with_recommendation(study, decision)


def _on_fitted_rows(refitter: Refitter, candidate: Candidate) -> Candidate:
    """Fit a candidate again on the refitter's rows. Its ranking came from cross-validation, and so still holds."""
    refitted = refitter.refit_like(refitter.plan.family(candidate.name), candidate)
    return replace(refitted, ranking=candidate.ranking)


def _sized_candidates(study: Study, refitter: Refitter, goal: Goal | None, earlier: Decision) -> ByFamily:
    """Return the candidates at the sizes that suit the goal, fitted on the refitter's rows."""
    plan = study.plan
    by_family = earlier.by_family
    if earlier.choices.refit_all:
        by_family = {name: (_on_fitted_rows(refitter, earlier.best(name)),) for name in by_family}

    earlier_sizes_hold = goal is None and earlier.choices.goal is None and not earlier.choices.refit_all
    if earlier_sizes_hold or plan.settings.sweep_only:
        return by_family
    families = [plan.family(name) for name in by_family if not plan.contenders[name].trained]

    # The repetitions of an outdated study scored other learners than today's, so its own models have to stay.
    if goal is not None:
        kept = None if plan.is_current else by_family
        return by_family | sized_by_goal(refitter, study.board, families, goal, kept)
    if plan.is_current:
        return by_family | sized_by_score(refitter, study.board, families)
    return by_family


def _refitted_decision(study: Study, refitter: Refitter, choices: Choices, earlier: Decision) -> Decision:
    """Return the fitted candidates for another goal or length, or for all rows, with their recommendation."""
    _check_capacity(refitter.problem, choices.goal)
    check_stakes(refitter.problem, choices.goal, refitter.holdout)
    sized = _in_one_list(_sized_candidates(study, refitter, choices.goal, earlier))
    decision = replace(earlier, choices=choices, candidates=sized)
    price = money_price(refitter, study.board, decision)
    chosen = [as_chosen(refitter, study.plan.family(candidate.name), candidate, choices) for candidate in sized]
    guess = earlier.guess
    if guess is not None:
        baseline = study.plan.family(guess.name)
        guess = as_chosen(refitter, baseline, refitter.refit_like(baseline, guess), choices)
    return with_recommendation(study, replace(decision, candidates=tuple(chosen), money_price=price, guess=guess))


def _own_candidates(study: Study, refitter: Refitter, decision: Decision, earlier: Decision) -> list[Candidate]:
    """Return the checklist, the edited card and today's policy, as far as the decision's choices hold any."""
    choices = decision.choices
    before = earlier.choices
    same_policy = choices.for_fitting == before.for_fitting and choices.policy == before.policy
    # A checklist is compared with the policy, and a card may be edited from the checklist. Each lasts while those do.
    same_checklist = same_policy and choices.checklist == before.checklist
    same_edit = same_checklist and choices.edit == before.edit and choices.editing == before.editing

    policy = None
    if same_policy:
        policy = earlier.policy
    elif choices.policy:
        policy = policy_candidate(study, refitter, decision, choices.policy)

    checklist = None
    if same_checklist:
        checklist = earlier.checklist
    elif choices.checklist:
        checklist = checklist_candidate(refitter, decision, policy)

    edited = None
    if same_edit:
        edited = earlier.edited
    elif choices.edit:
        if checklist is not None:
            decision = replace(decision, candidates=(*decision.candidates, checklist))
        edited = edited_candidate(refitter, decision, choices.edit, policy)
    return [candidate for candidate in (checklist, edited, policy) if candidate is not None]


def _with_subgroups(refitter: Refitter, candidate: Candidate, choices: Choices) -> Candidate:
    """Return the candidate with its results for the columns in `choices.by`, and for no others."""
    columns = group_columns(refitter.problem, choices.by)
    has_seen_all_rows = candidate.is_own and candidate.score is None
    if candidate.breaks or has_seen_all_rows:
        columns = ()
    if columns == tuple(breakdown.column for breakdown in candidate.subgroups):
        return candidate
    if not columns:
        return replace(candidate, subgroups=())

    judged = candidate
    if candidate.name == CHECKLIST:
        judged = checklist_before_refitting(refitter, candidate, choices)
    elif not candidate.is_own:
        judged = before_refitting(refitter, candidate, choices)
    return replace(candidate, subgroups=subgroups_of(refitter, judged, columns))
