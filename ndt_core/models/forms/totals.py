"""What follows from a card's total. The decision rule is asked about every total, so that paper agrees with it."""

import math
from itertools import groupby

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.models.forms.sheet import TotalRange, points_text
from ndt_core.models.words.vocabulary import Vocabulary
from ndt_core.numerals import number, percent


def total_ranges(words: Vocabulary, first: int, scores: Floats) -> tuple[TotalRange, ...]:
    """From the `scores[total, output]` of the totals from `first` on. A number has a formula instead."""
    decision = words.decision
    if not decision.classes:
        return ()
    label, found = decision.favoured(0), list[TotalRange]()
    chosen = decision.choose(scores)
    by_class = {each: scores[first] for each, first in zip(*np.unique(chosen, return_index=True), strict=True)}
    said = {each: decision.action(own) or f"predict {decision.predict(own)}" for each, own in by_class.items()}
    outcomes = map(said.__getitem__, chosen.tolist())
    chances = map(percent, decision.probabilities(scores)[:, label].tolist())
    for reads, run in groupby(zip(chances, outcomes, (chosen == label).tolist(), strict=True)):
        lowest = found[-1].highest + 1 if found else first
        found.append(TotalRange(lowest, lowest + len(list(run)) - 1, *reads))
    return tuple(found)


def outcome_sentences(words: Vocabulary, ranges: tuple[TotalRange, ...], slope: float, intercept: float) -> list[str]:
    decision = words.decision
    if not decision.classes:
        line = f"{number(intercept)}, plus {number(slope)} for each point"
        return [f"The predicted {words.target} is {line}{decision.bound_words()}."]
    if not ranges:
        doubling = f"A lead of {number(math.log(2) / slope, 3)} points doubles a class's odds." if slope > 0 else ""
        cutoff = decision.cutoff_sentence()
        highest = "the class with the highest total is predicted, or the first of those that tie."
        return list(filter(None, (cutoff, f"Elsewhere, {highest}" if cutoff else highest.capitalize(), doubling)))
    passing = [each for each in ranges if each.passes]
    if len(passing) in (0, len(ranges)):
        return [f"Whatever the total, {ranges[0].outcome}."]
    return [f"From {points_text(passing[0].lowest)} on, {passing[0].outcome}. Below that, {ranges[0].outcome}."]
