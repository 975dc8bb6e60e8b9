"""The checklist that the analyst asked for, with its count to act from and how it stands against the other models."""

from dataclasses import replace

import numpy as np

from ndt_core.decision.acting import with_goal
from ndt_core.decision.candidate import CHECKLIST, OWN_IDENTITIES, Candidate
from ndt_core.decision.choices import Choices
from ndt_core.decision.decision import Decision
from ndt_core.decision.goal import Goal
from ndt_core.decision.own.checklist_family import ChecklistFamily
from ndt_core.decision.own.comparing import with_standing
from ndt_core.decision.own.pass_marks import cutoff_at, predicting_from
from ndt_core.decision.refitter import Refitter
from ndt_core.errors import InputError
from ndt_core.models.families.checklist.boxes import FEWEST_ROWS_OF_A_BOX
from ndt_core.models.forms.card import Card
from ndt_core.models.model import Identity
from ndt_core.parallel.threads import single_threaded
from ndt_core.study.directing import direction_sentences
from ndt_core.study.events import class_named
from ndt_core.study.fold import Fold, fit_encoder_on, make_fold
from ndt_core.study.problem import Problem
from ndt_core.study.shaping import shape_of
from ndt_core.study.splits import final_split
from ndt_core.tasks.class_rule import ClassRule
from ndt_core.wording import count, quote

_IDENTITY = OWN_IDENTITIES[CHECKLIST]


def _ticked_class(problem: Problem, goal: Goal | None) -> int:
    """Return the place of the class that ticks speak for: the event, or that of the directions, or the rarer one."""
    named = goal.event if goal else problem.settings.towards
    if named is not None:
        return problem.classes.index(class_named(named, problem.classes))
    share_of_second = np.average(problem.targets, weights=problem.weights)
    return int(share_of_second <= 0.5)


def checklist_family(problem: Problem, most_boxes: int, goal: Goal | None) -> ChecklistFamily:
    """Return what fits this run's checklist."""
    return ChecklistFamily(
        _IDENTITY.name,
        _IDENTITY.title,
        _IDENTITY.in_a_sentence,
        kind="rules",
        most_boxes=most_boxes,
        event=_ticked_class(problem, goal),
        required=shape_of(problem).must,
    )


def family_for(problem: Problem, choices: Choices) -> ChecklistFamily:
    """Return what fits the checklist that the choices ask for."""
    assert choices.checklist
    return checklist_family(problem, choices.checklist, choices.goal)


def check_checklist(problem: Problem, choices: Choices) -> None:
    """Refuse to make a checklist of a table that can have none. That needs no study."""
    if problem.settings.sweep_only:
        raise InputError("A sweep alone has no model to take, to set a checklist against. Run every contender.")
    if not problem.classes:
        raise InputError(
            f"A checklist tells two classes apart, and {quote(problem.target)} is a number. Cut it in two with --cut, "
            "or ask for no checklist."
        )
    if len(problem.classes) > 2:
        raise InputError(
            f"A checklist tells two classes apart, and {quote(problem.target)} has "
            f"{count(len(problem.classes), 'class', 'classes')}. Set one against the rest with --positive, or ask for "
            "no checklist."
        )
    split = final_split(problem)
    encoder = fit_encoder_on(problem, split.train, pools_rare_levels=True)
    family_for(problem, choices).check(make_fold(problem, 0, split, depth=1, encoder=encoder).data)


def _best_count(fold: Fold, card: Card, rule: ClassRule) -> int:
    """Return the count from which acting gives the fitted rows their best score.

    A rare event is most often got right by never acting, so the count must be one that enough rows reach.
    """
    train = fold.data.train
    ticks = card.facing(rule).card.totals(train.columns)[:, 0]
    counts = [1, *(mark for mark in range(2, card.questions + 1) if (ticks >= mark).sum() >= FEWEST_ROWS_OF_A_BOX)]

    # These scores only act or leave. Their ROC AUC is their balanced accuracy, so that metric too picks a count.
    scores = np.zeros((len(counts), len(ticks), 2))
    scores[..., rule.favoured(0)] = ticks - np.array(counts)[:, None] + 0.5
    return counts[int(fold.measure(train, np.sign(scores)).argmax())]


def with_count(refitter: Refitter, card: Card, choices: Choices, identity: Identity) -> Candidate:
    """Return a checklist of the refitter's rows as a candidate. It has a count to act from, even with no goal."""
    problem = refitter.problem
    family = family_for(problem, choices)
    rule = refitter.fold.data.decision_rule.acting(problem.classes[family.event])
    assert isinstance(rule, ClassRule)

    mark = _best_count(refitter.fold, card, rule)
    card, rule = predicting_from(mark, card, rule)
    checklist = refitter.describe(card, rule, 0, identity)
    if choices.goal:
        checklist = with_goal(refitter, family, checklist, choices.goal)
    if checklist.model.decision_rule.cutoff is not None:
        return checklist
    rule = replace(rule, cutoff=cutoff_at(mark, card, rule))
    return replace(checklist, model=replace(checklist.model, decision_rule=rule))


@single_threaded()
def _fit(refitter: Refitter, choices: Choices) -> Candidate:
    problem = refitter.problem
    card = family_for(problem, choices).kept_path(refitter.fold.data).model(0)
    checklist = with_count(refitter, card, choices, _IDENTITY)
    guarantees = direction_sentences(problem.settings, problem.classes, checklist.model.encoder.by_name)
    return replace(checklist, model=replace(checklist.model, remarks=tuple(guarantees)))


def checklist_before_refitting(refitter: Refitter, checklist: Candidate, choices: Choices) -> Candidate:
    """Return the checklist as it is without the held-out rows, so that those can judge it."""
    if not choices.refit_all:
        return checklist
    return _fit(refitter, choices)


def checklist_candidate(refitter: Refitter, decision: Decision, policy: Candidate | None) -> Candidate:
    """Return the checklist that the choices ask for, compared with the decision's candidates and any policy."""
    choices = decision.choices
    check_checklist(refitter.problem, choices)  # A page's choices have had no check that needs the rows.
    judged = with_standing(refitter, decision, _fit(refitter, choices), policy)
    if not choices.refit_all:
        return judged

    # No rows are left to measure this checklist on, so it keeps what was measured on the other.
    return replace(
        _fit(refitter.on_all_rows(), choices),
        consequences=judged.consequences,
        score=judged.score,
        gains=judged.gains,
        over_policy=judged.over_policy,
    )
