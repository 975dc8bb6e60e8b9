"""Gini, KS, weights of evidence and information values of a two-class card, for the report and the Trees page."""

import math
from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from ndt_core.analysis.result import Result
from ndt_core.arrays import Floats
from ndt_core.decision.candidate import Candidate
from ndt_core.decision.card_measures import is_two_class_card
from ndt_core.models.words.sheet import word_questions
from ndt_core.numerals import percent
from ndt_core.views.templating import render
from ndt_core.wording import quote

NOT_ASKED = "not asked"
_LEAST_WEIGHT = 1e-9  # of the rows that are not asked. Less is left over from subtracting equal sums.


@dataclass(frozen=True)
class AnswerEvidence:
    """One answer. With no events, or nothing else, it has no weight of evidence, and adds no information."""

    words: str
    rows: float
    events: float
    weight_of_evidence: float | None
    information_value: float


@dataclass(frozen=True)
class QuestionEvidence:
    """One question, with those of its answers that some row gave."""

    title: str
    answers: tuple[AnswerEvidence, ...]

    @property
    def information_value(self) -> float:
        return sum(answer.information_value for answer in self.answers)


def gini(candidate: Candidate) -> float | None:
    """Return twice the ROC AUC on the held-out rows, less 1, if that was measured."""
    area = candidate.held_out.get("roc_auc", math.nan)
    if math.isnan(area):
        return None
    return 2 * area - 1


def _answer_evidence(words: str, tally: Floats, whole: Floats, event: int) -> AnswerEvidence:
    """Return an answer's evidence, from how many rows of each class gave it, and how many there are in the `whole`."""
    rows = float(tally.sum())
    events = float(tally[event])
    if tally.min() < _LEAST_WEIGHT:
        return AnswerEvidence(words, rows, events, weight_of_evidence=None, information_value=0.0)
    shares = tally / whole
    weight_of_evidence = math.log(shares[1 - event] / shares[event])
    information_value = float(shares[1 - event] - shares[event]) * weight_of_evidence
    return AnswerEvidence(words, rows, events, weight_of_evidence, information_value)


def question_evidence(candidate: Candidate) -> list[QuestionEvidence]:
    """Return the evidence of each of a two-class card's questions, on the rows that it was fitted on."""
    model = candidate.model
    event = model.decision_rule.favoured(0)
    tallies = np.array(candidate.support[0], float)
    if candidate.measures and candidate.measures.weighted_tallies:
        tallies = np.array(candidate.measures.weighted_tallies)
    whole = tallies[0]

    questions = []
    for question in word_questions(model.description.tables, model.words.encoder):
        title = question.title
        worded_tallies = [(line.words, tallies[line.node]) for line in question.lines]
        if question.only_if:
            # The rows that skip a question are one more answer, so that each class's shares add up to 1.
            title += f", only if {' and '.join(question.only_if)}"
            skipping = whole - sum(tally for _, tally in worded_tallies)
            worded_tallies.append((NOT_ASKED, skipping.clip(min=0)))
        given = [(words, tally) for words, tally in worded_tallies if tally.sum() >= _LEAST_WEIGHT]
        questions.append(QuestionEvidence(title, tuple(_answer_evidence(*pair, whole, event) for pair in given)))
    return questions


def _decimals(value: float) -> str:
    return f"{round(value, 3) + 0.0:.3f}".replace("-", "−")  # never −0.000


def _separation_sentence(result: Result, candidate: Candidate) -> str:
    coefficient = gini(candidate)
    if coefficient is None:
        return "There are no held-out rows of both classes to judge this card on, so it has no Gini or KS."
    sentence = f"On the {result.decision.held_out_in_words}, Gini is {_decimals(coefficient)}"
    if candidate.measures is None or candidate.measures.ks is None:
        return f"{sentence}. The release that made this run did not measure KS."
    return f"{sentence} and KS is {_decimals(candidate.measures.ks)}."


def _reading(result: Result, candidate: Candidate) -> str:
    words = candidate.model.words
    event = words.class_labels[candidate.model.decision_rule.favoured(0)]
    rows = "the card was fitted on"
    if result.plan.drawn_shares:
        rows = "the card's fitted rows were drawn from"
    sentences = [
        f"The table counts the rows that {rows}. An event is a row whose {words.target_label} is {quote(event)}.",
        "The weight of evidence (WoE) is ln(the answer's share of the non-events ÷ its share of the events), so it is "
        "above 0 where events are rarer than usual.",
        "The information value (IV) is the difference of those shares times the WoE, and a question's is the sum.",
        "An answer with only events, or with none, has no WoE and adds nothing.",
    ]
    weight = result.plan.preparation.column_as("weight")
    if weight:
        sentences.append(f"In all these figures a row counts by {quote(words.column_label(weight))}, which averages 1.")
    return " ".join(sentences)


def card_statistics_html(result: Result, candidate: Candidate) -> Markup:
    """Return the statistics of one of a run's two-class cards. Any other model has none, and gives no text."""
    if not is_two_class_card(candidate.model) or not candidate.model.description.tables:
        return Markup()
    html = render(
        "card_statistics.html",
        separation=_separation_sentence(result, candidate),
        reading=_reading(result, candidate),
        questions=question_evidence(candidate),
        decimals=_decimals,
        percent=percent,
        short=candidate.model.words.abbreviate,
    )
    return Markup(html)
