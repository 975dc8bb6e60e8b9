"""Fits a rules file whose points are on the lenders' scale, as an edited card or as today's policy.

On a scale, a point's worth is fixed. So typed points stay as they are, and only the base points may be fitted.
"""

import math
from dataclasses import replace

import numpy as np

from ndt_core.decision.candidate import Candidate
from ndt_core.decision.choices import Choices
from ndt_core.decision.goal import Goal
from ndt_core.decision.own.card_fitters import CardFitter, card_fitter_for, on_the_line_of
from ndt_core.decision.refitter import Refitter
from ndt_core.decision.scaling import card_on_scale, chosen_scale
from ndt_core.errors import InputError
from ndt_core.models.description.score_scale import ScoreScale
from ndt_core.models.directions import Directions
from ndt_core.models.families.scorecard.fit import TrainingSet
from ndt_core.models.family import Family
from ndt_core.models.forms.card import Card
from ndt_core.models.forms.scaled_card import line_of, with_base_points
from ndt_core.models.model import Model
from ndt_core.models.rules_file.fitting import card_of, fit_line, with_fitted_points
from ndt_core.models.rules_file.reading import RulesFile
from ndt_core.models.training_data import TrainingData
from ndt_core.numerals import number
from ndt_core.study.problem import Problem
from ndt_core.tasks.class_rule import ClassRule
from ndt_core.tasks.decision_rule import DecisionRule
from ndt_core.wording import quote

_LONGEST_ODDS = 25  # as log-odds, so that a pass mark still parts the probabilities


def scale_of_edit(problem: Problem, choices: Choices, rules: RulesFile) -> ScoreScale | None:
    """Return the scale on which an edited card is shown: the run's, or else any that its own points are on."""
    if choices.scaled is not None or rules.scale is None:
        return chosen_scale(problem, choices)
    if choices.goal is None:
        return rules.scale
    return replace(rules.scale, bad=problem.classes.index(choices.goal.event))


def base_in_typed_points(refitter: Refitter, family: Family, base: Candidate, rules: RulesFile) -> Card:
    """Return the card that some rules were edited from, on their own scale or on none, so that the two compare."""
    if base.model.description.score_scale not in (None, rules.scale):
        base = refitter.refit_like(family, base)
    assert isinstance(base.model.form, Card)
    return card_on_scale(refitter, base.model.form, rules.scale)


def gives_other_base_points(rules: RulesFile, base: Model) -> bool:
    """Return whether the rules give base points of the analyst's own, and not those of `base`."""
    if rules.base_points is None or rules.scale != base.description.score_scale:
        return False
    return bool(rules.base_points != base.description.start[0])


def with_base_points_kept(card: Card, rules: RulesFile, base: Model, is_retouch: bool) -> Card:
    """Return an edited card on a scale with the base points that were typed, or with those of `base` after a retouch.

    Other base points would shift every row's score. After any larger edit the card keeps those that were fitted.
    """
    assert isinstance(base.form, Card) and card.score_scale is not None
    if gives_other_base_points(rules, base):
        assert rules.base_points is not None
        return replace(card, start=(card.score_scale.sign * rules.base_points,))
    if is_retouch:
        return replace(card, start=base.form.start)
    return card


def base_points_change(rules: RulesFile, base: Model, edited: Model) -> list[str]:
    """Say how the base points of an edited card on a scale were moved, if they were. That shifts every score."""
    before = base.description.start[0]
    after = edited.description.start[0]
    if edited.description.score_scale is None or before == after:
        return []
    if gives_other_base_points(rules, base):
        return [f"Set the base points to {number(after)}, from {number(before)}."]
    return [f"The base points went from {number(before)} to {number(after)}, so that the scale's odds still hold."]


def check_scaled_policy(rules: RulesFile, classes: tuple[str, ...], goal: Goal | None) -> None:
    """Refuse a scaled policy that would act on another class than the run does."""
    if rules.scale is None or goal is None or goal.event == classes[rules.scale.bad]:
        return
    raise InputError(
        f"On the policy's scale {quote(classes[rules.scale.bad])} is the bad class, and the event is "
        f"{quote(goal.event)}. Make them the same class."
    )


class ScaledCardFitter(CardFitter):
    """For points that count towards the good class, on the `scale` that the rules name."""

    def __init__(self, data: TrainingData, scale: ScoreScale) -> None:
        super().__init__(data)
        assert isinstance(data.decision_rule, ClassRule)
        self._rule = data.decision_rule
        self._scale = scale

    def _fit_points(self, rules: RulesFile, training_set: TrainingSet, directions: Directions) -> Card:
        """Return the card as it is shown, with all its points but with no base points."""
        if self._scale.good == 0:
            training_set = replace(training_set, y=1 - training_set.y)
            directions = replace(directions, signs={column: -sign for column, sign in directions.signs.items()})
        lines = with_fitted_points(rules.lines, 1, training_set, 1 / self._scale.factor, directions)
        return card_of(lines, 1, self._columns, is_number=False)

    def _as_kept(self, shown_card: Card) -> Card:
        """Return the card with its points towards the second class."""
        if self._scale.sign == -1:
            return shown_card.turned()
        return shown_card

    def _with_fitted_base(self, card: Card) -> Card:
        _, offsets = fit_line(TrainingSet.of(self._data), card.totals(self._columns), 1 / self._scale.factor)
        return with_base_points(replace(card, intercept=float(offsets[0])), self._scale, self._rule)

    # Today's policy

    def fit_policy(self, rules: RulesFile, goal: Goal | None) -> tuple[Card, DecisionRule]:
        scale = self._scale
        card = self._as_kept(self._fit_points(rules, self._at_real_shares(), Directions()))
        if rules.base_points is None:
            card = self._with_fitted_base(card)
        else:
            card = replace(card, start=(scale.sign * rules.base_points,))

        # A policy is scored by the class with its highest score. So the class weights are those at which the two
        # classes tie half a point below the pass mark. With no pass mark they are the run's own.
        rule = self._rule
        if rules.act_below is not None:
            log_odds = np.clip(scale.log_odds_at(rules.act_below - 0.5), -_LONGEST_ODDS, _LONGEST_ODDS)
            rule = replace(rule, class_weights=(1.0, math.exp(-scale.sign * log_odds)))
        slope, intercept = line_of(scale, rule)
        card = replace(card, slope=slope, intercept=intercept, score_scale=scale)
        cutoff = float(rule.probabilities(np.zeros(2))[scale.bad])
        return card, rule.acting(rule.classes[scale.bad], cutoff)

    def policy_learns(self, rules: RulesFile) -> bool:
        return super().policy_learns(rules) or rules.base_points is None or rules.act_below is None

    # An edited card

    def fit_edited_points(self, rules: RulesFile, shown: DecisionRule) -> Card:
        return self._fit_points(rules, TrainingSet.of(self._data), self._data.directions)

    def fit_edited_line(self, card: Card, base: Card | None, rules: RulesFile, shown: DecisionRule) -> Card:
        card = self._as_kept(card)
        if base is not None:
            with_old_scores = on_the_line_of(base, card, self._columns)
            if with_old_scores is not None:
                return with_base_points(with_old_scores, self._scale, self._rule)
        return self._with_fitted_base(card)

    def sets_another_slope(self, rules: RulesFile, base: Card) -> bool:
        return False  # The card that it came from is put on the same scale before they are compared.


def fitter_for_rules(data: TrainingData, rules: RulesFile) -> CardFitter:
    """Return the fitter that suits some rules, and the target of these rows."""
    if rules.scale is not None:
        return ScaledCardFitter(data, rules.scale)
    return card_fitter_for(data)
