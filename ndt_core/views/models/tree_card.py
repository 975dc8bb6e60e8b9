"""An ADTree as a scorecard: whole points, and a table from their total to the risk and the action."""

import math
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from markupsafe import Markup
from scipy.special import expit

from ndt_core.decision.candidate import Candidate
from ndt_core.models.forms.tree_points import Points, Printed, whole_points
from ndt_core.models.model import Model
from ndt_core.models.words.phrases import GAP_CONVENTION
from ndt_core.numerals import number, percent
from ndt_core.views.templating import render
from ndt_core.wording import count

_RISK_EDGES = (0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.98)
_ROOMY_LINES = 75  # a card with more is printed in three columns of smaller type


@dataclass(frozen=True)
class Band:
    """The totals from `lowest` to `highest`, the risks at those two, and what to do."""

    lowest: int
    highest: int
    risks: tuple[float, float]
    action: str


@dataclass(frozen=True, eq=False)
class Scorecard:
    model: Model
    label: int  # the class that the points speak for
    points: Points
    start: int  # every row's first points; not 0 only where the totals of several classes' cards are compared
    pass_mark: int | None  # the lowest total at which that class is predicted, where this card alone decides
    bands: tuple[Band, ...]
    printed: Printed | None


def scorecard(final: Candidate, which: int = 0) -> Scorecard:
    """The card of an ADTree for two classes, or of one class's tree."""
    model, decision = final.model, final.model.decision
    label, points, alone = (
        decision.favoured(which),
        whole_points(model.form, model.words, which),
        len(model.classes) == 2,
    )
    start, shift = 0 if alone else round(points.at_zero), decision.weight_shift(label, final.support[which][0])
    totals, mark, words = points.possible, None, ("", "")
    if alone:
        mark = points.plain_mark(decision)
        words = (model.classes[1 - label], model.classes[label]) if decision.cutoff is None else ("leave", "act")
    passes = totals >= (len(totals) if mark is None else mark)
    risks, bands = expit((points.at_zero + totals) / points.per_log_odds - shift), []
    for (_, passed), run in groupby(totals.tolist(), lambda n: (np.searchsorted(_RISK_EDGES, risks[n]), passes[n])):
        own = list(run)
        bands.append(Band(start + own[0], start + own[-1], (risks[own[0]], risks[own[-1]]), words[int(passed)]))
    return Scorecard(model, label, points, start, mark, tuple(bands), None)


def rounding_cost(card: Scorecard) -> str:
    """The most that rounding can change, and what it does change."""
    error = card.points.error + abs(card.points.at_zero - card.start) * (card.pass_mark is None)
    # The logistic curve is steepest at one half, where its slope is a quarter.
    most, risk = math.ceil(10 * error) / 10, math.ceil(1000 * error / card.points.per_log_odds / 4) / 10
    text = f"Rounding moves a total by at most {number(most)}, and a risk by at most {number(risk)} percentage points."
    if card.printed is None:
        return f"{text} A row that close to a tie or to the pass mark may get another answer than the model gives."
    text += " The pass mark is the one that best reproduces the model." * (card.pass_mark is not None)
    checked = f"{card.printed.differing:,} of the {count(card.printed.rows, 'row')} checked"
    return f"{text} The paper gives another answer than the model for {checked}."


def _reading(card: Scorecard) -> str:
    model, decision = card.model, card.model.decision
    sentences = ["Take one answer from each question, add up the points, and look up the total."]
    if any(question.only_if for question in card.points.questions):
        sentences += ['Skip a question whose "only if" does not hold.', GAP_CONVENTION]
    sentences += [f"Every {card.points.doubling} points double the odds.", decision.cutoff_sentence()]
    if card.pass_mark is None:
        sentences.append(f"The risk is this card's own estimate of {model.classes[card.label]} against the rest.")
        sentences.append(
            "The class whose card has the highest total is predicted."
            if decision.cutoff is None
            else "The cut-off is for the chance that all classes' cards give together, so score a file to apply it."
        )
    return " ".join(filter(None, sentences))


def _band_row(band: Band) -> tuple[str, str, str]:
    totals = dict.fromkeys(map(number, (band.lowest, band.highest)))
    return " to ".join(totals), " to ".join(dict.fromkeys(map(percent, band.risks))), band.action


def tree_card_html(final: Candidate, which: int = 0) -> Markup:
    """The card as a part of a page."""
    card = scorecard(final, which)
    model, questions = card.model, card.points.questions
    texts = [text for each in questions for text in (*each.only_if, each.title, each.note, *dict(each.answers)) if text]
    return Markup(
        render(
            "tree_card.html",
            card=card,
            towards=f"{model.target}: {model.classes[card.label]}",
            reading=_reading(card),
            bands=list(map(_band_row, card.bands)),
            acts=model.decision.cutoff is not None,
            rounding=rounding_cost(card),
            dense=sum(1 + len(text) // 55 for text in texts) > _ROOMY_LINES,
            short=model.words.abbreviate,
        )
    )
