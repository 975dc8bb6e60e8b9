"""Puts a run's scorecards on the lenders' scale, before their cut-offs are set and anything is measured."""

from dataclasses import replace
from functools import partial

from ndt_core.decision.candidate import Candidate
from ndt_core.decision.choices import Choices
from ndt_core.decision.refitter import Refitter
from ndt_core.errors import InputError
from ndt_core.models.description.score_scale import ScoreScale
from ndt_core.models.family import Family
from ndt_core.models.forms.card import Card
from ndt_core.models.forms.scaled_card import scaled_card
from ndt_core.models.model import Model
from ndt_core.models.registry import SCORECARD
from ndt_core.models.reversals import broken_directions
from ndt_core.study.problem import Problem
from ndt_core.tasks.class_rule import ClassRule
from ndt_core.tasks.task import Task


def check_scaling(problem: Problem, choices: Choices) -> None:
    """Refuse a scale for a run that will have no card of two classes."""
    if choices.scaled is None:
        return
    if not problem.classes:
        raise InputError(
            "A scale gives the odds of an event, and this target is a number. Cut it into two classes, or give no "
            "scale."
        )
    if len(problem.classes) > 2:
        raise InputError(
            f"A scale is for two classes, a good and a bad one, and this target has {len(problem.classes)}. Set the "
            "bad ones against the others, as with --positive, or give no scale."
        )
    if problem.settings.sweep_only:
        raise InputError("A sweep alone has no card to put on a scale. Run every contender, or give no scale.")


def bad_class(task: Task, choices: Choices) -> int:
    """Return the place of the class that counts as bad: the event, or else the rarer of the two."""
    if choices.goal:
        return task.classes.index(choices.goal.event)
    first, second = task.class_counts.values()
    return 0 if first < second else 1


def chosen_scale(problem: Problem, choices: Choices) -> ScoreScale | None:
    """Return the scale that the analyst has asked for, if any."""
    if choices.scaled is None:
        return None
    return ScoreScale.parse(choices.scaled, bad_class(problem.task, choices))


def event_of_scale(model: Model) -> str | None:
    """Return the bad class of a scaled card, which is its event even where the run has no goal. Others have none."""
    if not isinstance(model.form, Card) or model.form.score_scale is None:
        return None
    return model.classes[model.form.score_scale.bad]


def card_on_scale(refitter: Refitter, card: Card, scale: ScoreScale | None) -> Card:
    """Return a card that was fitted on the refitter's rows, on the scale if there is one. A checklist has none."""
    if scale is None or card.score_scale == scale or card.name != Card.name:
        return card
    data = refitter.fold.data
    assert isinstance(data.decision_rule, ClassRule)
    encoder = refitter.fold.encoder.for_columns(feature.column for feature in card.features)
    words = Model(refitter.problem.target, encoder, card, data.decision_rule).words

    def obeys_directions(rounded: Card) -> bool:
        return not broken_directions(rounded, words, refitter.problem.directions)

    train = data.train
    make_card = partial(
        scaled_card, card, scale, data.decision_rule, train.columns, train.sample_weight, obeys_directions
    )
    # The same card is handed out each time, which is how a comparison knows an edited card that has no edits left.
    return data.shared(("scaled card", card, scale), make_card)


def on_scale(refitter: Refitter, candidate: Candidate, scale: ScoreScale | None) -> Candidate:
    """Return a card as it is on the scale, with its own held-out scores. It has no event or cut-off yet."""
    model = candidate.model
    assert isinstance(model.form, Card)
    if scale is None or model.form.score_scale == scale:
        return candidate
    if not refitter.plan.is_current:  # An earlier method may have encoded the columns otherwise.
        refitter = refitter.reading(model.encoder)

    card = card_on_scale(refitter, model.form, scale)
    measured = refitter.describe(card, refitter.fold.data.decision_rule, candidate.step, model.identity)
    return replace(
        candidate,
        model=replace(measured.model, remarks=model.remarks),
        held_out=measured.held_out,
        diagnostics=measured.diagnostics,
        calibration=measured.calibration,
        subgroups=(),
    )


def as_scaled(refitter: Refitter, family: Family, candidate: Candidate, choices: Choices) -> Candidate:
    """Return a fitted scorecard on the scale that the choices ask for, or on none. Any other model stays as it is."""
    card = candidate.model.form
    if family.name != SCORECARD.name or not isinstance(card, Card):
        return candidate
    scale = chosen_scale(refitter.problem, choices)
    if card.score_scale not in (None, scale):
        # Points that were rounded for one scale are not rounded again for another.
        candidate = replace(refitter.refit_like(family, candidate), ranking=candidate.ranking)
    return on_scale(refitter, candidate, scale)
