"""An edited card as a model of its own, with what the edits cost."""

from dataclasses import replace

import numpy as np

from ndt_core.decision.acting import as_chosen, with_goal
from ndt_core.decision.candidate import EDITED, OWN_IDENTITIES, Candidate
from ndt_core.decision.choices import Choices
from ndt_core.decision.decision import Decision
from ndt_core.decision.own.card_fitters import card_fitter_for
from ndt_core.decision.own.columns import check_unambiguous, columns_asked_about, encoder_for, reader_for
from ndt_core.decision.own.comparing import comparable_candidates, compare
from ndt_core.decision.refitter import Refitter
from ndt_core.errors import InputError
from ndt_core.models.forms.card import Card
from ndt_core.models.forms.form import Form
from ndt_core.models.registry import SCORECARD
from ndt_core.models.reversals import broken_directions
from ndt_core.models.rules_file.changes import changes, distance
from ndt_core.models.rules_file.reach import refuse_idle_lines
from ndt_core.models.rules_file.reading import RulesFile
from ndt_core.models.rules_file.writing import ALL_ROWS
from ndt_core.models.words.vocabulary import Vocabulary
from ndt_core.study.directing import direction_sentences
from ndt_core.study.fold import make_fold
from ndt_core.study.problem import Problem
from ndt_core.study.splits import RowSplit
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tasks.decision_rule import DecisionRule
from ndt_core.wording import count, listing

_IDENTITY = OWN_IDENTITIES[EDITED]


def _read_edit(problem: Problem, text: str) -> tuple[RulesFile, Encoder]:
    """Return the rules of an edited card, and the encoder of all the columns that a card of this run may read."""
    encoder = encoder_for(problem, with_left_out=False, rules=text)
    rules = reader_for(problem, encoder).read(text)
    gives_points = any(any(line.points) for line in rules.lines if line.points is not None)
    if len(problem.classes) > 2 and gives_points and not rules.by_class:
        raise InputError(
            'With more than two classes, each line of a card names its classes, as in "2 for a, 1 for b", or has a ?.'
        )
    return rules, encoder


def check_edit(problem: Problem, text: str, choices: Choices) -> None:
    """Refuse an edited card that the analyst has just handed over, as far as that needs no study."""
    check_unambiguous(problem, text)
    rules, encoder = _read_edit(problem, text)
    if rules.fitted_on_all_rows and not (choices.refit_all or choices.test):
        raise InputError(
            "This card was exported with --refit-all or --test. It has learnt from the held-out rows, so a score on "
            "those would flatter it. Give --refit-all here too, or --test, or edit the card of a run with neither. If "
            f'it has seen none of these rows, remove its line "{ALL_ROWS}".'
        )
    encoder = encoder.for_columns(columns_asked_about(rules))
    all_rows = np.arange(len(problem.targets))
    refuse_idle_lines(text, rules, encoder.encode(problem.cells, all_rows))
    if problem.directions.signs.keys().isdisjoint(encoder.by_name):
        return

    # Typed points go against a direction whichever rows the open ones are fitted on, and a card needs no seed tree.
    no_rows = all_rows[:0]
    split = RowSplit(train=all_rows, validation=no_rows, test=no_rows)
    data = make_fold(problem, 0, split, depth=1, encoder=encoder).data
    card_fitter = card_fitter_for(data)
    shown = data.decision_rule.acting(choices.goal.event if choices.goal else None)
    card = card_fitter.fit_edited_line(card_fitter.fit_edited_points(rules, shown), None, rules, shown)
    _check_directions(problem, card, Vocabulary(problem.target, encoder, shown))


def _base_step(refitter: Refitter, decision: Decision, card: Card, shown: DecisionRule, encoder: Encoder) -> int:
    """Return the step of the run's card that this one was edited from.

    A page says which that was. For a file it is the card that differs least, and of several the one that is offered.
    """
    if decision.choices.editing:
        return decision.choices.editing.step
    path = refitter.plan.family(SCORECARD.name).kept_path(refitter.fold.data)
    offered = decision.offered.get(SCORECARD.name)

    def remoteness(step: int) -> tuple[tuple[int, int], bool]:
        is_offered = offered is not None and step == offered.step
        return distance(path.model(step).facing(shown).card, card, encoder), not is_offered

    return min(range(len(path.sizes)), key=remoteness)


def _check_directions(problem: Problem, card: Form, words: Vocabulary) -> None:
    """Refuse an edited card whose points go against one of the run's directions."""
    disobeyed = broken_directions(card, words, problem.directions)
    if disobeyed:
        raise InputError(
            f"These points go against the direction that you set for {listing(disobeyed)}. Put them in that "
            "order, have them fitted, or start a new run without that direction."
        )


def _with_remarks(problem: Problem, edited: Candidate, base: Candidate, edits: list[str]) -> Candidate:
    """Return the edited card with what its reader should know: the directions that it obeys, and the edits."""
    remarks = direction_sentences(problem.settings, problem.classes, edited.model.encoder.by_name)
    if edits:
        remarks.append(f"This card was edited from the scorecard of {count(base.model.questions, 'question')}.")
        remarks.extend(edits)
    return replace(edited, model=replace(edited.model, remarks=tuple(remarks)), edits=tuple(edits))


def _with_comparisons(
    refitter: Refitter, decision: Decision, edited: Candidate, base: Candidate, policy: Candidate | None
) -> Candidate:
    """Return the edited card with its held-out score, and with how it stands against the other models."""
    goal = decision.choices.goal
    rivals = comparable_candidates(refitter, decision)
    gains = {rival.key: compare(refitter, rival, edited, goal) for rival in rivals}
    over_policy = None
    if policy is not None:
        over_policy = compare(refitter, edited, policy, goal)
    assert edited.model.training is not None
    return replace(
        edited,
        score=edited.model.training.promised[refitter.problem.metric],
        gains=gains,
        cost=compare(refitter, base, edited, goal),
        over_policy=over_policy,
    )


def edited_candidate(refitter: Refitter, decision: Decision, text: str, policy: Candidate | None) -> Candidate:
    """Return the card that the rules in `text` describe, compared with the decision's candidates and any policy."""
    problem = refitter.problem
    choices = decision.choices
    goal = choices.goal
    family = refitter.plan.family(SCORECARD.name)
    rules, encoder = _read_edit(problem, text)

    # The card learns from the same rows as the decision's other models, but reads only the columns that it asks about.
    final_refitter = refitter.on_all_rows() if choices.refit_all else refitter
    card_refitter = final_refitter.reading(encoder.for_columns(columns_asked_about(rules)))
    card_fitter = card_fitter_for(card_refitter.fold.data)
    plain_rule = card_refitter.fold.data.decision_rule
    shown = plain_rule.acting(goal.event if goal else None)
    card = card_fitter.fit_edited_points(rules, shown)

    # Find the run's card that it was edited from, and what has changed since.
    step = _base_step(final_refitter, decision, card, shown, encoder)
    base = decision.at(family.name, step)
    if base is None:
        base = as_chosen(refitter, family, refitter.refit(family, step), choices)
    base_card = base.model.form
    assert isinstance(base_card, Card)
    edits = changes(base_card.facing(shown).card, card, encoder)

    if edits or card_fitter.sets_another_slope(rules, base_card):
        card = card_fitter.fit_edited_line(card, base_card, rules, shown)
        edited = card_refitter.describe(card, card_refitter.with_ranges(card, plain_rule), step, _IDENTITY)
        edited = with_goal(final_refitter, family, edited, goal)
        _check_directions(problem, edited.model.form, edited.model.words)
    else:
        edited = replace(base, model=replace(base.model, identity=_IDENTITY))

    tries = len(edits)
    if choices.editing:
        tries = max(tries, choices.editing.tries)
    edited = replace(_with_remarks(problem, edited, base, edits), tries=tries)
    if choices.refit_all:  # No rows are left to judge it on.
        return edited
    return _with_comparisons(refitter, decision, edited, base, policy)
