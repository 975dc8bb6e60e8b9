"""An edited card or rate sheet as a model of its own, with what the edits cost."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ndt_core.decision.acting import as_chosen, with_goal
from ndt_core.decision.candidate import EDITED, OWN_IDENTITIES, Candidate
from ndt_core.decision.choices import Choices
from ndt_core.decision.decision import Decision
from ndt_core.decision.own.card_fitters import card_fitter_for
from ndt_core.decision.own.checklist import family_for
from ndt_core.decision.own.columns import check_unambiguous, columns_asked_about, encoder_for, reader_for
from ndt_core.decision.own.comparing import compare, with_standing
from ndt_core.decision.own.edited_checklist import EDITED_CHECKLIST, boxes_of, edited_checklist, rules_of
from ndt_core.decision.own.edited_marks import gives_another_mark, with_pass_mark
from ndt_core.decision.own.edited_sheet import (
    base_sheet_step,
    columns_read,
    edits_between,
    fit_edited_sheet,
    read_sheet_edit,
)
from ndt_core.decision.own.retouching import only_retouches, with_line_kept
from ndt_core.decision.own.scaled_rules import (
    base_in_typed_points,
    base_points_change,
    fitter_for_rules,
    gives_other_base_points,
    scale_of_edit,
    with_base_points_kept,
)
from ndt_core.decision.refitter import Refitter
from ndt_core.decision.scaling import card_on_scale, on_scale
from ndt_core.errors import InputError
from ndt_core.models.family import Family
from ndt_core.models.forms.card import Card
from ndt_core.models.forms.form import Form
from ndt_core.models.forms.rate_sheet import RateSheet
from ndt_core.models.model import Identity
from ndt_core.models.registry import RATE_SHEET, SCORECARD
from ndt_core.models.reversals import broken_directions
from ndt_core.models.rules_file.changes import changes, distance
from ndt_core.models.rules_file.reach import refuse_idle_lines
from ndt_core.models.rules_file.reading import RulesFile
from ndt_core.models.rules_file.sheet_fitting import SheetFitter
from ndt_core.models.rules_file.sheet_syntax import is_rate_sheet, parse_sheet
from ndt_core.models.rules_file.writing import ALL_ROWS
from ndt_core.models.training_data import TrainingData
from ndt_core.models.words.vocabulary import Vocabulary
from ndt_core.study.directing import direction_sentences
from ndt_core.study.fold import make_fold
from ndt_core.study.problem import Problem
from ndt_core.study.splits import RowSplit
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tasks.decision_rule import DecisionRule
from ndt_core.wording import listing

_IDENTITY = OWN_IDENTITIES[EDITED]
_SHEET_IDENTITY = Identity(EDITED, "Edited sheet", "the edited sheet")


class _Edit(NamedTuple):
    """An edited model, the run's own from which it came, and how the two differ."""

    base: Candidate
    edited: Candidate
    edits: list[str]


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
    """Refuse an edited card or sheet that the analyst has just handed over, as far as that needs no study."""
    if is_rate_sheet(text):
        _check_sheet_edit(problem, text, choices)
    else:
        _check_card_edit(problem, text, choices)


def _refuse_if_it_saw_all_rows(fitted_on_all_rows: bool | None, choices: Choices, noun: str) -> None:
    if fitted_on_all_rows and not (choices.refit_all or choices.test):
        raise InputError(
            f"This {noun} was exported with --refit-all or --test. It has learnt from the held-out rows, so a score on "
            f"those would flatter it. Give --refit-all here too, or --test, or edit the {noun} of a run with neither. "
            f'If it has seen none of these rows, remove its line "{ALL_ROWS}".'
        )


def _all_rows_as_training(problem: Problem, encoder: Encoder) -> TrainingData:
    """Return every row as training data. Any rows will do to tell whether typed numbers go against a direction."""
    all_rows = np.arange(len(problem.targets))
    split = RowSplit(train=all_rows, validation=all_rows[:0], test=all_rows[:0])
    return make_fold(problem, 0, split, depth=1, encoder=encoder).data  # Neither model needs a seed tree.


def _check_card_edit(problem: Problem, text: str, choices: Choices) -> None:
    check_unambiguous(problem, text)
    rules, encoder = _read_edit(problem, text)
    _refuse_if_it_saw_all_rows(rules.fitted_on_all_rows, choices, "card")
    encoder = encoder.for_columns(columns_asked_about(rules))
    refuse_idle_lines(text, rules, encoder.encode(problem.cells, np.arange(len(problem.targets))))
    if problem.directions.signs.keys().isdisjoint(encoder.by_name):
        return

    data = _all_rows_as_training(problem, encoder)
    card_fitter = fitter_for_rules(data, rules)
    shown = data.decision_rule.acting(choices.goal.event if choices.goal else None)
    card = card_fitter.fit_edited_line(card_fitter.fit_edited_points(rules, shown), None, rules, shown)
    _check_directions(problem, card, Vocabulary(problem.target, encoder, shown))


def _check_sheet_edit(problem: Problem, text: str, choices: Choices) -> None:
    typed, encoder = read_sheet_edit(problem, text)
    check_unambiguous(problem, parse_sheet(text).card_text)
    _refuse_if_it_saw_all_rows(typed.fitted_on_all_rows, choices, "sheet")
    encoder = encoder.for_columns(columns_read(typed.lines))
    data = _all_rows_as_training(problem, encoder)
    sheet = SheetFitter(typed, data).completed()
    _check_directions(problem, sheet, Vocabulary(problem.target, encoder, data.decision_rule))


def _base_step(
    refitter: Refitter, decision: Decision, card: Card, shown: DecisionRule, encoder: Encoder, rules: RulesFile
) -> int:
    """Return the step of the run's card that this one was edited from.

    A page says which that was. For a file it is the card that differs least, and of several the one that is offered.
    """
    if decision.choices.editing:
        return decision.choices.editing.step
    path = refitter.plan.family(SCORECARD.name).kept_path(refitter.fold.data)
    offered = decision.offered.get(SCORECARD.name)

    def remoteness(step: int) -> tuple[tuple[int, int], bool]:
        is_offered = offered is not None and step == offered.step
        fitted = card_on_scale(refitter, path.model(step), rules.scale)
        return distance(fitted.facing(shown).card, card, encoder), not is_offered

    return min(range(len(path.sizes)), key=remoteness)


def _check_directions(problem: Problem, form: Form, words: Vocabulary) -> None:
    """Refuse an edited card or sheet that goes against one of the run's directions."""
    disobeyed = broken_directions(form, words, problem.directions)
    if disobeyed:
        numbers = "amounts" if isinstance(form, RateSheet) else "points"
        raise InputError(
            f"These {numbers} go against the direction that you set for {listing(disobeyed)}. Put them in that "
            "order, have them fitted, or start a new run without that direction."
        )


def _with_remarks(problem: Problem, edited: Candidate, base: Candidate, edits: list[str]) -> Candidate:
    """Return the edited card with what its reader should know: the directions that it obeys, and the edits."""
    remarks = direction_sentences(problem.settings, problem.classes, edited.model.encoder.by_name)
    if edits:
        (size,) = base.model.form.size_words(base.model.identity.setting)
        remarks.append(
            f"This {base.model.description.paper_noun} was edited from {base.model.identity.in_a_sentence} of {size}."
        )
        remarks.extend(edits)
    return replace(edited, model=replace(edited.model, remarks=tuple(remarks)), edits=tuple(edits))


def _base_candidate(refitter: Refitter, decision: Decision, family: Family, step: int) -> Candidate:
    """Return the family's unedited model at one step, which is fitted if the decision does not keep it."""
    return decision.at(family.name, step) or as_chosen(refitter, family, refitter.refit(family, step), decision.choices)


def _unedited(base: Candidate, identity: Identity) -> _Edit:
    return _Edit(base, replace(base, model=replace(base.model, identity=identity)), [])


def _edit_checklist(
    refitter: Refitter, decision: Decision, rules: RulesFile, encoder: Encoder, nearest_card: Card
) -> _Edit | None:
    """Return the rules as an edit of the run's checklist, or None if they came from `nearest_card` instead."""
    checklist = decision.checklist
    choices = decision.choices
    if checklist is None or (choices.editing and choices.editing.step != checklist.step):
        return None

    # Both are compared as their rules files read, in which the boxes on one column make one question.
    shown = refitter.fold.data.decision_rule.acting(rules_of(checklist).towards)
    card_refitter = refitter.reading(encoder.for_columns(columns_asked_about(rules)))
    card_fitter = card_fitter_for(card_refitter.fold.data)
    card = card_fitter.fit_edited_points(rules, shown)
    unedited_card = card_fitter_for(refitter.fold.data).fit_edited_points(rules_of(checklist), shown)
    if distance(nearest_card.facing(shown).card, card, encoder) < distance(unedited_card, card, encoder):
        return None
    edits = changes(unedited_card, card, encoder)
    if not edits and not gives_another_mark(rules, checklist.model):
        return _unedited(checklist, EDITED_CHECKLIST)

    boxes = boxes_of(rules)
    if boxes and rules.towards in (None, rules_of(checklist).towards):
        edited = edited_checklist(card_refitter, boxes, choices)
    else:
        card = card_fitter.fit_edited_line(card, None, rules, shown)
        edited = card_refitter.describe(card, shown, checklist.step, _IDENTITY)
        if choices.goal:
            edited = with_goal(refitter, family_for(refitter.problem, choices), edited, choices.goal)
    _check_directions(refitter.problem, edited.model.form, edited.model.words)
    edited, about_the_mark = with_pass_mark(card_refitter, rules, checklist, edited, choices.goal)
    return _Edit(checklist, edited, [*edits, *about_the_mark])


def _edit_card(refitter: Refitter, final_refitter: Refitter, decision: Decision, text: str) -> _Edit:
    problem = refitter.problem
    goal = decision.choices.goal
    family = refitter.plan.family(SCORECARD.name)
    rules, encoder = _read_edit(problem, text)

    # The card reads only the columns that it asks about.
    card_refitter = final_refitter.reading(encoder.for_columns(columns_asked_about(rules)))
    card_fitter = fitter_for_rules(card_refitter.fold.data, rules)
    plain_rule = card_refitter.fold.data.decision_rule
    shown = plain_rule.acting(goal.event if goal else None)
    card = card_fitter.fit_edited_points(rules, shown)

    # Find the run's card that it was edited from, and what has changed since.
    step = _base_step(final_refitter, decision, card, shown, encoder, rules)
    scale = scale_of_edit(problem, decision.choices, rules)
    base = _base_candidate(refitter, decision, family, step)
    base_card = base_in_typed_points(final_refitter, family, base, rules)
    if base.model.description.score_scale != scale:
        base = with_goal(final_refitter, family, on_scale(final_refitter, base, scale), goal)
    edits = changes(base_card.facing(shown).card, card, encoder)
    of_checklist = _edit_checklist(final_refitter, decision, rules, encoder, base_card)
    if of_checklist:
        return of_checklist
    keeps_slope = not card_fitter.sets_another_slope(rules, base_card)
    moves_a_mark = gives_another_mark(rules, base.model) or gives_other_base_points(rules, base.model)
    if not edits and keeps_slope and not moves_a_mark:
        return _unedited(base, _IDENTITY)

    # A retouch must leave every other row as it was. After any larger edit, the line is fitted again.
    is_retouch = keeps_slope and only_retouches(problem, rules, card_refitter.fold.encoder, base.model)
    if scale is None and is_retouch:
        card = with_line_kept(card, base_card, shown)
    else:
        card = card_on_scale(card_refitter, card_fitter.fit_edited_line(card, base_card, rules, shown), scale)
    if scale is not None:
        card = with_base_points_kept(card, rules, base.model, is_retouch)
    edited = card_refitter.describe(card, card_refitter.with_ranges(card, plain_rule), step, _IDENTITY)
    edits += base_points_change(rules, base.model, edited.model)
    edited = with_goal(final_refitter, family, edited, goal)
    _check_directions(problem, edited.model.form, edited.model.words)
    edited, about_the_mark = with_pass_mark(card_refitter, rules, base, edited, goal)
    return _Edit(base, edited, [*edits, *about_the_mark])


def _edit_sheet(refitter: Refitter, final_refitter: Refitter, decision: Decision, text: str) -> _Edit:
    problem = refitter.problem
    family = refitter.plan.family(RATE_SHEET.name)
    typed, encoder = read_sheet_edit(problem, text)

    step = base_sheet_step(family.kept_path(final_refitter.fold.data), decision, typed)
    base = _base_candidate(refitter, decision, family, step)
    base_sheet = base.model.form
    assert isinstance(base_sheet, RateSheet)

    sheet_refitter = final_refitter.reading(encoder.for_columns(columns_read((*typed.lines, *base_sheet.lines))))
    data = sheet_refitter.fold.data
    sheet = fit_edited_sheet(typed, base_sheet, data)
    edits = edits_between(base_sheet, sheet, data, encoder)
    if not edits:
        return _unedited(base, _SHEET_IDENTITY)

    edited = sheet_refitter.describe(
        sheet, sheet_refitter.with_ranges(sheet, data.decision_rule), step, _SHEET_IDENTITY
    )
    _check_directions(problem, sheet, edited.model.words)
    return _Edit(base, edited, edits)


def edited_candidate(refitter: Refitter, decision: Decision, text: str, policy: Candidate | None) -> Candidate:
    """Return the card or the sheet that `text` describes, compared with the decision's candidates and any policy."""
    choices = decision.choices
    # It learns from the same rows as the decision's other models.
    final_refitter = refitter.on_all_rows() if choices.refit_all else refitter
    make_edit = _edit_sheet if is_rate_sheet(text) else _edit_card
    base, edited, edits = make_edit(refitter, final_refitter, decision, text)

    tries = len(edits)
    if choices.editing:
        tries = max(tries, choices.editing.tries)
    edited = replace(_with_remarks(refitter.problem, edited, base, edits), tries=tries)
    if choices.refit_all:  # No rows are left to judge it on.
        return edited
    edited = with_standing(refitter, decision, edited, policy)
    return replace(edited, cost=compare(refitter, base, edited, choices.goal))
