"""Fits what the analyst's rules leave open on a card that multiplies, on which each point adds a percentage."""

import math
from dataclasses import replace

from ndt_core.errors import InputError
from ndt_core.models.design import under_loss
from ndt_core.models.directions import Directions
from ndt_core.models.families.scorecard.fit import TrainingSet
from ndt_core.models.families.scorecard.whole_points import fit_log_start
from ndt_core.models.forms.card import Card
from ndt_core.models.rules_file.fitting import card_of, fit_line, with_fitted_points
from ndt_core.models.rules_file.reading import RulesFile
from ndt_core.models.training_data import TrainingData
from ndt_core.tasks.links import logarithm_of_percent, percent_of
from ndt_core.tasks.losses import PoissonLoss

_DIGITS_OF_A_PERCENTAGE = 2


def multiplies(rules: RulesFile, data: TrainingData, base: Card | None = None) -> bool:
    """Return whether a card for a number multiplies: as its rules say, or as its `base` does, or as the run's must."""
    if rules.each_point is not None:
        return rules.adds_percent
    if base is not None:
        return base.multiplies
    return data.task.losses_to_try(data.train.targets)[0].model_link == "log"


def typed_slope(rules: RulesFile) -> float | None:
    """Return what the rules say that a point adds to the number, or to its logarithm if they give a percentage."""
    if rules.each_point is not None and rules.adds_percent:
        return logarithm_of_percent(rules.each_point)
    return rules.each_point


def _training_set(data: TrainingData) -> TrainingSet:
    if data.train.targets.min() < 0:
        raise InputError(
            "The target has negative values, so a point cannot add a percentage. Give a plain number, without the %."
        )
    return TrainingSet.of(under_loss(data, PoissonLoss()))


def fit_multiplying_points(rules: RulesFile, data: TrainingData, directions: Directions) -> Card:
    """Return the card with all its points, but with no line yet."""
    lines = with_fitted_points(rules.lines, 1, _training_set(data), typed_slope(rules), directions)
    return card_of(lines, 1, data.train.columns, is_number=True)


def with_multiplying_line(card: Card, rules: RulesFile, data: TrainingData, start: float | None = None) -> Card:
    """Return the card with its line. What a point adds is fitted unless the rules give it, and so is the `start`."""
    train = data.train
    totals = card.totals(train.columns)
    slope = typed_slope(rules)
    if slope is None:
        fitted_slope, _ = fit_line(_training_set(data), totals)
        percent = float(f"{percent_of(fitted_slope):.{_DIGITS_OF_A_PERCENTAGE}g}")
        slope = logarithm_of_percent(percent)

    if start is None:
        intercept = fit_log_start(train.targets, totals[:, 0], slope, train.sample_weight)
    elif start > 0:
        intercept = math.log(start)
    else:
        raise InputError('Percentages need an amount to multiply. Give a number above 0 after "start at".')
    return replace(card, slope=slope, intercept=intercept, multiplies=True)
