"""Turns the rules that an analyst wrote into a card, and fits whatever they leave open.

For a number a card's total is a prediction, and for classes it is set against a pass mark. So there is a fitter for
each, and `card_fitter_for` picks between them.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import replace

import numpy as np

from ndt_core.decision.goal import Goal
from ndt_core.decision.own.multiplying import fit_multiplying_points, multiplies, typed_slope, with_multiplying_line
from ndt_core.models.design import target_matrix, target_scaling, under_loss
from ndt_core.models.directions import Directions
from ndt_core.models.families.scorecard.fit import TrainingSet
from ndt_core.models.forms.card import Card, from_zero, turned
from ndt_core.models.rules_file.fitting import card_of, fit_line, with_fitted_points
from ndt_core.models.rules_file.lines import RuleLine
from ndt_core.models.rules_file.reading import RulesFile
from ndt_core.models.training_data import TrainingData
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tasks.class_rule import ClassRule
from ndt_core.tasks.decision_rule import DecisionRule
from ndt_core.tasks.estimate import NORMAL_QUANTILE
from ndt_core.tasks.losses import SquaredLoss

_NO_DIRECTIONS = Directions()  # Today's policy is not held to the run's directions.
_USUAL_PASS_MARK = 1  # so that a list of knock-out rules is a policy as it stands
_MOST_FITTED_POINTS = 10_000  # of a pass mark, or of a class's start
_LONGEST_ODDS = 20  # as log-odds, so that a pass mark still parts the probabilities


def _to_digits(value: float, n_digits: int) -> float:
    """Return a value rounded to this many significant digits."""
    return float(f"{value:.{n_digits}g}")


def on_the_line_of(base: Card, card: Card, columns: Columns) -> Card | None:
    """Return the card with the scores of `base`, so that its pass mark stays, or None if no such scores exist.

    They exist if the edits move none of the rows against another.
    """
    if any(block.bands.column not in columns.inputs for block in base.blocks):
        return None
    on_old_line = replace(base, blocks=card.blocks)
    shifts = np.unique(base.totals(columns) - on_old_line.totals(columns), axis=0)  # [distinct shift, output]
    if len(shifts) > 1:
        return None
    # A single total that moves alike for all rows is made good by the intercept. Several totals share one intercept.
    if len(base.start) > 1 and shifts.any():
        return None
    return replace(on_old_line, intercept=base.intercept + base.slope * int(shifts[0, 0]))


class CardFitter(ABC):
    """Fits the analyst's cards on the training rows of `data`.

    A card has *points*, and a *line* from its total to its score: `intercept + slope * total`. In the methods, `shown`
    is the decision rule under which the analyst sees the card. Of two classes, it says which one points count towards.
    """

    def __init__(self, data: TrainingData) -> None:
        self._data = data
        self._columns = data.train.columns

    # Today's policy

    def complete_policy(self, rules: RulesFile, goal: Goal | None) -> RulesFile:
        """Return the rules with anything settled that must stay the same when they are fitted on other rows."""
        return rules

    @abstractmethod
    def fit_policy(self, rules: RulesFile, goal: Goal | None) -> tuple[Card, DecisionRule]:
        """Return the policy as a card, and the decision rule by which that card predicts just what the rules say."""

    def policy_learns(self, rules: RulesFile) -> bool:
        """Return whether what the policy predicts depends on the rows that it is fitted on."""
        return any(line.points is None for line in rules.lines)

    def _at_real_shares(self) -> TrainingSet:
        """Return the training rows with the analyst's own weights, and with none for the classes."""
        train = self._data.train
        sample_weight = train.sample_weight
        if sample_weight is None:
            sample_weight = np.ones(len(train))
        return TrainingSet.of(self._data, (self._columns, target_matrix(self._data, train), sample_weight))

    # An edited card

    @abstractmethod
    def fit_edited_points(self, rules: RulesFile, shown: DecisionRule) -> Card:
        """Return the edited card as it is shown, with all its points but with no line yet."""

    @abstractmethod
    def fit_edited_line(self, card: Card, base: Card | None, rules: RulesFile, shown: DecisionRule) -> Card:
        """Return the card of `fit_edited_points` as it is kept, with its line. It was edited from any `base`."""

    @abstractmethod
    def sets_another_slope(self, rules: RulesFile, base: Card) -> bool:
        """Return whether the edit gives a point another worth than it has in `base`."""


class NumberCardFitter(CardFitter):
    """For a number. The rules may give the line themselves, with "start at" and "each point adds".

    A card that adds is fitted by least squares, whatever the run's loss. `multiplying.py` fits one that multiplies.
    """

    def __init__(self, data: TrainingData) -> None:
        super().__init__(under_loss(data, SquaredLoss()))
        self._run_data = data

    @property
    def _target_scale(self) -> float:
        """The target's scale. Points are fitted to the standardised target, so a slope is divided by this for them."""
        scaling = target_scaling(self._data)
        assert scaling is not None
        return float(scaling.scale[0])

    def _fit_points(
        self, rules: RulesFile, training_set: TrainingSet, slope: float | None, directions: Directions
    ) -> Card:
        """Return the card with all its points. Any `slope` is in the target's own units."""
        standardised_slope = slope / self._target_scale if slope else None
        lines = with_fitted_points(rules.lines, 1, training_set, standardised_slope, directions)
        return card_of(lines, 1, self._columns, is_number=True)

    def fit_policy(self, rules: RulesFile, goal: Goal | None) -> tuple[Card, DecisionRule]:
        rule = self._run_data.decision_rule
        has_start_alone = rules.start_at is not None and rules.each_point is None
        if multiplies(rules, self._run_data) and not has_start_alone:
            card = fit_multiplying_points(rules, self._run_data, _NO_DIRECTIONS)
            return with_multiplying_line(card, rules, self._run_data, rules.start_at), rule

        train = self._data.train
        training_set = self._at_real_shares()
        slope = rules.each_point
        if not slope and rules.start_at is not None:
            slope = 1.0  # With a start alone, a point adds 1.
        card = self._fit_points(rules, training_set, slope, _NO_DIRECTIONS)

        # Fit as much of the line as the rules do not give.
        totals = card.totals(self._columns)
        if not slope:
            standardised_slope, _ = fit_line(training_set, totals)
            slope = _to_digits(standardised_slope * self._target_scale, 3)
        intercept = rules.start_at
        if intercept is None:
            mean_residual = float(np.average(train.targets - slope * totals[:, 0], weights=train.sample_weight))
            intercept = _to_digits(mean_residual, 6)
        return replace(card, slope=slope, intercept=intercept), rule

    def policy_learns(self, rules: RulesFile) -> bool:
        return super().policy_learns(rules) or rules.start_at is None

    def fit_edited_points(self, rules: RulesFile, shown: DecisionRule) -> Card:
        if multiplies(rules, self._run_data):
            return fit_multiplying_points(rules, self._run_data, self._data.directions)
        return self._fit_points(rules, TrainingSet.of(self._data), rules.each_point, self._data.directions)

    def fit_edited_line(self, card: Card, base: Card | None, rules: RulesFile, shown: DecisionRule) -> Card:
        if base is not None and not self.sets_another_slope(rules, base):
            with_old_scores = on_the_line_of(base, card, self._columns)
            if with_old_scores is not None:
                return with_old_scores
        if multiplies(rules, self._run_data, base):
            return with_multiplying_line(card, rules, self._run_data)

        train = self._data.train
        totals = card.totals(self._columns)
        slope = rules.each_point
        if not slope:
            standardised_slope, _ = fit_line(TrainingSet.of(self._data), totals)
            slope = _to_digits(standardised_slope * self._target_scale, 2)

        # The intercept is rounded at the place of the slope's second digit.
        mean_residual = float(np.average(train.targets - slope * totals[:, 0], weights=train.training_weight))
        decimals = 1 - math.floor(math.log10(slope))
        return replace(card, slope=slope, intercept=round(mean_residual, decimals) + 0.0)  # never -0.0

    def sets_another_slope(self, rules: RulesFile, base: Card) -> bool:
        if rules.each_point is None:
            return False
        return rules.adds_percent != base.multiplies or typed_slope(rules) != base.slope


class ClassCardFitter(CardFitter):
    """For classes. A card for two has one total, towards the second. With more, each class has a total of its own."""

    def __init__(self, data: TrainingData) -> None:
        super().__init__(data)
        self._classes = data.task.classes
        self._is_binary = len(self._classes) == 2

    def _fit_points(self, lines: list[RuleLine], width: int, training_set: TrainingSet, directions: Directions) -> Card:
        """Return the card with all its points, which has `width` totals."""
        lines = with_fitted_points(lines, width, training_set, None, directions)
        return card_of(lines, width, self._columns, is_number=False)

    # Today's policy

    def complete_policy(self, rules: RulesFile, goal: Goal | None) -> RulesFile:
        if self._is_binary and rules.towards is None:
            return replace(rules, towards=self._class_picked_out(rules, goal))
        return rules

    def _class_picked_out(self, rules: RulesFile, goal: Goal | None) -> str:
        """Return the one of two classes that is commoner where the points are high.

        Where the rows leave that in doubt it is the event. With no event and no sign at all, it is the rarer class.
        """
        typed_lines = [RuleLine(line.tests, line.points or (0,)) for line in rules.lines]
        totals = card_of(typed_lines, 1, self._columns, is_number=False).totals(self._columns)[:, 0]
        is_second = self._data.train.targets == 1
        lead_of_second = totals[is_second].mean() - totals[~is_second].mean()
        standard_error = totals.std() * math.sqrt(1 / is_second.sum() + 1 / (~is_second).sum())
        if goal and abs(lead_of_second) <= NORMAL_QUANTILE * standard_error:
            return goal.event
        if lead_of_second == 0:  # as where all the points are still open
            return self._classes[int(is_second.mean() <= 0.5)]
        return self._classes[int(lead_of_second > 0)]

    def fit_policy(self, rules: RulesFile, goal: Goal | None) -> tuple[Card, DecisionRule]:
        # The card's highest score is that of the class which the rules predict.
        event = None
        if rules.towards is not None:
            event = self._classes.index(rules.towards)
        if event is None or rules.by_class:
            card = self._fit_points(rules.lines, len(self._classes), self._at_real_shares(), _NO_DIRECTIONS)
            card = replace(card, start=rules.starts or card.start)
        else:
            card = self._card_with_pass_mark(rules, event)

        # The training rows only give each total its probability. A slope keeps the order of the scores.
        slope, offsets = fit_line(self._at_real_shares(), card.totals(self._columns), rules.each_point)
        slope = rules.each_point or slope  # to the last digit
        if rules.offsets:
            offsets = np.array(rules.offsets)
        card = replace(card, slope=slope, intercept=slope * card.intercept)

        # Offsets would change that order, so they go into the class weights. Probabilities are the softmax of
        # `score - log(weight)`, so a weight of `exp(-shift)` adds `shift` to a class's log-odds.
        shifts = offsets
        if self._is_binary:
            shifts = np.append(0, offsets - card.intercept)
        class_weights = np.exp(-shifts.clip(-_LONGEST_ODDS, _LONGEST_ODDS))
        rule = ClassRule(self._classes, tuple(class_weights.tolist()))
        return card, self._with_event_and_cutoff(rule, rules, goal)

    def _card_with_pass_mark(self, rules: RulesFile, event: int) -> Card:
        """Return a card whose highest score is the event's just where the rules' total reaches the pass mark."""
        # The points are fitted for the event against all the other classes as one.
        is_of_class = target_matrix(self._data, self._data.train).T  # [class, row]
        training_set = replace(self._at_real_shares(), y=is_of_class[[event]])
        card = self._fit_points(rules.lines, 1, training_set, _NO_DIRECTIONS)
        pass_mark = self._pass_mark(rules, card, training_set)

        if not self._is_binary:
            return self._with_a_total_for_each_class(card, event, pass_mark)
        # The score is for the second class, and is zero half a point below the pass mark.
        if event == 1:
            return replace(card, intercept=0.5 - pass_mark)
        return replace(card, blocks=turned(card.blocks), intercept=pass_mark - 0.5)

    def _pass_mark(self, rules: RulesFile, card: Card, training_set: TrainingSet) -> int:
        """Return the total from which the policy acts. It is fitted only if the rules give no number at all."""
        if rules.act_from is not None:
            return int(rules.act_from)
        if any(line.points is not None for line in rules.lines):
            return _USUAL_PASS_MARK
        # Take the lowest total whose log-odds reach zero, with the classes weighted as they are for every model.
        with_class_weights = replace(training_set, sample_weight=self._data.train.training_weight)
        slope, offsets = fit_line(with_class_weights, card.totals(self._columns))
        return int(np.clip(math.ceil(-offsets[0] / slope), -_MOST_FITTED_POINTS, _MOST_FITTED_POINTS))

    def _with_a_total_for_each_class(self, card: Card, event: int, pass_mark: int) -> Card:
        """Return a card on which the event gets all the points, and wins just where they reach the pass mark."""
        n_classes = len(self._classes)
        event_flags = np.eye(n_classes, dtype=np.intp)[event]
        blocks = tuple(
            replace(block, points=block.points * event_flags, usual=block.usual * event_flags) for block in card.blocks
        )

        # The rows that are not acted on get the commonest other class.
        class_counts = np.bincount(self._data.train.targets, minlength=n_classes)
        class_counts[event] = -1
        fallback = int(class_counts.argmax())

        # That class starts at the pass mark, and the rest below it. A tie goes to the first class, so a fallback that
        # comes before the event starts one point lower.
        start = np.full(n_classes, pass_mark - 2)
        start[event] = 0
        start[fallback] = pass_mark - 1 if fallback < event else pass_mark
        start -= start.min()
        return Card(blocks, start=tuple(start.tolist()), slope=1.0, intercept=0.0, is_number=False)

    def _with_event_and_cutoff(self, rule: ClassRule, rules: RulesFile, goal: Goal | None) -> ClassRule:
        """Return the decision rule with the event and the cut-off of the policy."""
        if rules.cut:
            rule = rule.acting(rules.cut.event, rules.cut.cutoff)
        elif goal:
            rule = rule.acting(goal.event)
        else:
            rule = rule.acting(rules.towards)
        if self._is_binary:
            # A score of zero is half a point from the pass mark, so no total lies on this cut-off.
            rule = replace(rule, cutoff=float(rule.probabilities(np.zeros(2))[rule.event]))
        return rule

    # An edited card

    def fit_edited_points(self, rules: RulesFile, shown: DecisionRule) -> Card:
        training_set = TrainingSet.of(self._data)
        directions = self._data.directions
        if not self._is_binary:
            lines = [self._with_points_for_each_class(line) for line in rules.lines]
            return self._fit_points(lines, len(self._classes), training_set, directions)

        # Open points are fitted towards the class that the typed ones count towards.
        shown_class = shown.favoured(0)
        typed_class = shown_class
        if rules.towards:
            typed_class = self._classes.index(rules.towards)
        if typed_class == 0:
            training_set = replace(training_set, y=1 - training_set.y)
            directions = replace(directions, signs={column: -sign for column, sign in directions.signs.items()})
        card = self._fit_points(rules.lines, 1, training_set, directions)
        if typed_class == shown_class:
            return card
        blocks, _ = from_zero(turned(card.blocks))
        return replace(card, blocks=blocks)

    def _with_points_for_each_class(self, line: RuleLine) -> RuleLine:
        """Return the line with its points repeated for each class, if it names no class. Such points are 0."""
        if line.points is None or len(line.points) != 1:
            return line
        return RuleLine(line.tests, line.points * len(self._classes))

    def fit_edited_line(self, card: Card, base: Card | None, rules: RulesFile, shown: DecisionRule) -> Card:
        if self._is_binary and shown.favoured(0) == 0:
            card = replace(card, blocks=turned(card.blocks))
        if base is not None:
            with_old_scores = on_the_line_of(base, card, self._columns)
            if with_old_scores is not None:
                return with_old_scores

        slope, offsets = fit_line(TrainingSet.of(self._data), card.totals(self._columns))
        if self._is_binary:
            return replace(card, slope=_to_digits(slope, 6), intercept=_to_digits(offsets[0], 6))
        # The classes share one line, so each one's offset becomes whole points to start with.
        starts = np.rint((offsets - offsets.min()) / slope).clip(0, _MOST_FITTED_POINTS).astype(int)
        return replace(card, start=tuple(starts.tolist()), slope=_to_digits(slope, 4))

    def sets_another_slope(self, rules: RulesFile, base: Card) -> bool:
        return False  # How an edited card's totals become probabilities is fitted, whatever the rules say.


def card_fitter_for(data: TrainingData) -> CardFitter:
    """Return the fitter that suits the target of these rows."""
    if data.task.classes:
        return ClassCardFitter(data)
    return NumberCardFitter(data)
