"""A linear model's coefficients and odds ratios, in the analyst's units."""

import math

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats
from ndt_core.exports.model import Model
from ndt_core.exports.worded import worded
from ndt_core.models.rule_list import cutoff_sentence, favoured_class, sum_sentence
from ndt_core.models.weighted import LinearModel
from ndt_core.models.words.linear_terms import linear_terms
from ndt_core.models.words.values import number, signed
from ndt_core.tasks.decision_rule import ClassRule
from ndt_core.views.figure import Listing
from ndt_core.views.text.names import abbreviator


def compared_classes(decision: ClassRule, which: int) -> tuple[int, int]:
    """The class that odds are given for, and the one that they are against: the first of the others."""
    favoured = favoured_class(decision, which)
    return favoured, 0 if favoured else 1


def contrast(model: Model, which: int) -> Floats:
    """The weights that make of a model's scores the one number that is shown: a log-odds, or the prediction."""
    if not isinstance(model.decision, ClassRule):
        return np.ones(1)
    (favoured, against), unit = compared_classes(model.decision, which), np.eye(len(model.classes))
    return unit[favoured] - unit[against]


def _reading(model: Model, which: int) -> str:
    decision, caution = model.decision, "Columns that move together share their effect, so no term proves a cause."
    if not isinstance(decision, ClassRule):
        return f"Add up the terms that fit a row. {sum_sentence(decision, model.target)} {caution}"
    favoured, against = (model.classes[label] for label in compared_classes(decision, which))
    outcome = sum_sentence(decision, model.target, scale=1) if len(model.classes) == 2 else cutoff_sentence(decision)
    return (
        f"An odds ratio multiplies the odds of {favoured} against {against}, with the other columns held still. The "
        f"coefficients are their logarithms, and add up. {outcome} {caution}"
    )


def coefficient_table(model: Model, which: int = 0) -> Listing:
    """Every term, for the class at place `which` where there are more than two."""
    assert isinstance(model.predictor, LinearModel)
    start, terms = linear_terms(model.predictor, worded(model).encoder, contrast(model, which))
    abbreviate = abbreviator(model)
    frame = pd.DataFrame(
        {
            "Term": ["to start with", *(abbreviate(term.words) for term in terms)],
            "Coefficient": [number(start, 4), *(signed(term.weight, 4) for term in terms)],
            "Odds ratio": ["", *(number(math.exp(min(term.weight, 700)), 4) for term in terms)],
            "Note": ["", *(abbreviate(term.note) for term in terms)],
        }
    )
    if model.classes:
        return Listing("Coefficients and odds ratios", _reading(model, which), frame)
    return Listing("Coefficients", _reading(model, which), frame.drop(columns="Odds ratio"))
