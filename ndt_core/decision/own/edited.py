"""An edited card as a model of its own, with what the edits cost."""

import math
from dataclasses import replace

import numpy as np

from ndt_core.decision.acting import as_chosen, with_goal
from ndt_core.decision.candidate import EDITED, OWN_IDENTITIES, Candidate
from ndt_core.decision.decision import Decision
from ndt_core.decision.own.columns import encoder_for, reader_for
from ndt_core.decision.own.comparing import comparable_candidates, compare
from ndt_core.decision.refitter import Refitter
from ndt_core.errors import InputError
from ndt_core.models.design import target_scaling
from ndt_core.models.families.scorecard.fit import TrainingSet
from ndt_core.models.forms.card import Card, from_zero, turned
from ndt_core.models.registry import SCORECARD
from ndt_core.models.reversals import broken_directions
from ndt_core.models.rules_file.changes import changes, distance
from ndt_core.models.rules_file.fitting import card_of, fit_line, with_fitted_points
from ndt_core.models.rules_file.lines import RuleLine
from ndt_core.models.rules_file.reading import RulesFile
from ndt_core.models.training_data import TrainingData
from ndt_core.study.directing import direction_sentences
from ndt_core.study.problem import Problem
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tasks.decision_rule import DecisionRule
from ndt_core.wording import count, listing

_IDENTITY = OWN_IDENTITIES[EDITED]


def read_edit(problem: Problem, text: str) -> tuple[RulesFile, Encoder]:
    """The rules, and all the columns that a card of this run may read."""
    encoder = encoder_for(problem, with_left_out=False, rules=text)
    rules = reader_for(problem, encoder).read(text)
    if problem.classes:
        rules.each_point = None  # How totals become chances is fitted again for an edited card.
    if len(problem.classes) > 2 and not rules.by_class and any(any(line.points or ()) for line in rules.lines):
        raise InputError(
            'With more than two classes, each line of a card names its classes, as in "2 for a, 1 for b", or has a ?.'
        )
    return rules, encoder


def _pointed(rules: RulesFile, data: TrainingData, shown: DecisionRule) -> Card:
    """The card with all its points, towards the class that they are shown for."""
    classes, scaling, lesson = data.task.classes, target_scaling(data), TrainingSet.of(data)
    width, directions = len(classes) if len(classes) > 2 else 1, data.directions
    lines = [RuleLine(each.tests, each.points and each.points * (width // len(each.points))) for each in rules.lines]
    towards = classes.index(rules.towards) if rules.towards and len(classes) == 2 else shown.favoured(0)
    if len(classes) == 2 and not towards:
        lesson = replace(lesson, y=1 - lesson.y)
        directions = replace(directions, signs={name: -sign for name, sign in directions.signs.items()})
    slope = rules.each_point / float(scaling.scale[0]) if rules.each_point and scaling else None
    card = card_of(with_fitted_points(lines, width, lesson, slope, directions), width, lesson.columns, not classes)
    return card if towards == shown.favoured(0) else replace(card, blocks=from_zero(turned(card.blocks))[0])


def _on_the_line_of(base: Card, card: Card, columns: Columns) -> Card | None:
    """The card with the scores of `base`, if the edits move no row against another, so that its pass mark stays."""
    if any(block.bands.column not in columns.inputs for block in base.blocks):
        return None
    kept = replace(base, blocks=card.blocks)
    shifts = np.unique(base.totals(columns) - kept.totals(columns), axis=0)
    if len(shifts) > 1 or (len(base.start) > 1 and shifts.any()):
        return None
    return replace(kept, intercept=base.intercept + base.slope * int(shifts[0, 0]))


def _lined(card: Card, base: Card, rules: RulesFile, data: TrainingData, shown: DecisionRule) -> Card:
    """The card as it is kept, with the line from its total to its score fitted on the training rows."""
    if len(shown.classes) == 2 and not shown.favoured(0):
        card = replace(card, blocks=turned(card.blocks))
    columns = data.train.columns
    if rules.each_point in (None, base.slope) and (kept := _on_the_line_of(base, card, columns)):
        return kept
    totals = card.totals(columns)
    slope, offsets = fit_line(TrainingSet.of(data), totals)
    if scaling := target_scaling(data):
        slope = rules.each_point or float(f"{slope * scaling.scale[0]:.2g}")
        start = float(np.average(data.train.targets - slope * totals[:, 0], weights=data.train.weights))
        return replace(card, slope=slope, intercept=round(start, 1 - math.floor(math.log10(slope))) + 0.0)
    if len(card.start) == 1:
        return replace(card, slope=float(f"{slope:.6g}"), intercept=float(f"{offsets[0]:.6g}"))
    starts = np.rint((offsets - offsets.min()) / slope).clip(0, 10_000).astype(int)
    return replace(card, start=tuple(starts.tolist()), slope=float(f"{slope:.4g}"))


def _nearest_step(refitter: Refitter, decision: Decision, card: Card, shown: DecisionRule, encoder: Encoder) -> int:
    """Return the step of the run's card from which this one differs least. A tie goes to the one that is offered."""
    path = refitter.plan.family(SCORECARD.name).kept_path(refitter.fold.data)
    offered = decision.offered.get(SCORECARD.name)

    def remoteness(step: int) -> tuple[tuple[int, int], bool]:
        is_offered = offered is not None and step == offered.step
        return distance(path.model(step).facing(shown)[0], card, encoder), not is_offered

    return min(range(len(path.sizes)), key=remoteness)


def _with_remarks(problem: Problem, edited: Candidate, base: Candidate, edits: list[str]) -> Candidate:
    """Return the edited card with what its reader should know: the directions that it obeys, and the edits."""
    remarks = direction_sentences(problem.settings, problem.classes, edited.model.encoder.by_name)
    if edits:
        remarks.append(f"This card was edited from the scorecard of {count(base.model.questions, 'question')}.")
        remarks.extend(edits)
    return replace(edited, model=replace(edited.model, remarks=tuple(remarks)), edits=tuple(edits))


def edited_candidate(refitter: Refitter, decision: Decision, text: str, policy: Candidate | None) -> Candidate:
    """Return the card that the rules in `text` describe, compared with the decision's candidates and any policy."""
    problem = refitter.problem
    choices = decision.choices
    goal = choices.goal
    family = refitter.plan.family(SCORECARD.name)

    # Read the card, and fit any points that were left open.
    rules, encoder = read_edit(problem, text)
    fitter = refitter.on_all_rows() if choices.refit_all else refitter
    asked_about = (test.bands.column for line in rules.lines for test in line.tests)
    card_fitter = fitter.reading(encoder.for_columns(asked_about))
    plain_rule = card_fitter.fold.data.decision_rule
    shown = plain_rule.acting(goal.event if goal else None)
    card = _pointed(rules, card_fitter.fold.data, shown)

    # Find the run's card that it was edited from, and what has changed since.
    step = choices.editing.step if choices.editing else _nearest_step(fitter, decision, card, shown, encoder)
    base = decision.at(family.name, step) or as_chosen(refitter, family, refitter.refit(family, step), choices)
    assert isinstance(base.model.form, Card)
    edits = changes(base.model.form.facing(shown)[0], card, encoder)

    if not edits and rules.each_point in (None, base.model.form.slope):
        edited = replace(base, model=replace(base.model, identity=_IDENTITY))
    else:
        card = _lined(card, base.model.form, rules, card_fitter.fold.data, shown)
        edited = card_fitter.describe(card, card_fitter.with_ranges(card, plain_rule), step, _IDENTITY)
        edited = with_goal(fitter, family, edited, goal)
        disobeyed = broken_directions(card, edited.model.words, problem.directions)
        if disobeyed:
            raise InputError(
                f"These points go against the direction that you set for {listing(disobeyed)}. Put them in that "
                "order, have them fitted, or start a new run without that direction."
            )
    edited = _with_remarks(problem, edited, base, edits)
    edited = replace(edited, tries=max(len(edits), choices.editing.tries if choices.editing else 0))
    if choices.refit_all:  # No rows are left to judge it on.
        return edited

    assert edited.model.training is not None
    rivals = comparable_candidates(refitter, decision)
    return replace(
        edited,
        score=edited.model.training.promised[problem.metric],
        gains={rival.key: compare(refitter, rival, edited, goal) for rival in rivals},
        cost=compare(refitter, base, edited, goal),
        over_policy=compare(refitter, edited, policy, goal) if policy else None,
    )
