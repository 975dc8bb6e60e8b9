"""What each total of a card of two classes means, in words. The decision rule is asked about every one."""

from itertools import groupby
from typing import NamedTuple

from ndt_core.models.description.description import Description
from ndt_core.models.description.totals import listed_totals
from ndt_core.models.words.sheet import TotalRange, points_text
from ndt_core.models.words.total_bands import TotalBand, chances_text, total_bands, total_text, totals_text
from ndt_core.numerals import number, percent
from ndt_core.tasks.class_rule import ClassRule
from ndt_core.tasks.decision_rule import DecisionRule

_FORMULA_DIGITS = 7  # so that a score which is worked out from them is right to a hundredth of a point


class _Stretch(NamedTuple):
    """Consecutive totals with one outcome."""

    lowest: int
    highest: int
    outcome: str


class TotalsWording:
    """Words the totals of one card. Its `rule` has the analyst's names for the classes and the actions."""

    def __init__(self, description: Description, rule: DecisionRule) -> None:
        assert isinstance(rule, ClassRule)
        self._scale = description.score_scale
        self._noun = "total" if self._scale is None else "score"
        self._totals = listed_totals(description)

        favoured = rule.favoured(0)
        scores = description.scores_of(self._totals[:, None])
        self._event = rule.classes[favoured]
        self._chances = rule.probabilities(scores)[:, favoured]
        self._predicts_event = rule.choose(scores) == favoured
        if rule.cutoff is None:
            self._outcomes = [f"predict {label}" for label in rule.predict(scores)]
            self._outcome_of_event = f"predict {self._event}"
        else:
            self._outcomes = rule.named_actions(scores).tolist()
            self._outcome_of_event = rule.actions.act

    def ranges(self) -> tuple[TotalRange, ...]:
        """Return every total, with those joined that read alike."""
        chances = map(percent, self._chances.tolist())
        readings = zip(chances, self._outcomes, self._predicts_event.tolist(), strict=True)
        ranges = []
        lowest = int(self._totals[0])
        for (chance, outcome, passes), run in groupby(readings):
            highest = lowest + len(list(run)) - 1
            ranges.append(TotalRange(lowest, highest, chance, outcome, passes))
            lowest = highest + 1
        return tuple(ranges)

    def bands(self) -> tuple[TotalBand, ...]:
        """Return the totals in about ten bands."""
        return total_bands(self._totals, self._chances, self._outcomes)

    def chances_between(self, lowest: int, highest: int) -> str:
        """Return the chances that the card gives to a stretch of its totals."""
        return chances_text(self._chances[(self._totals >= lowest) & (self._totals <= highest)])

    def _stretches(self) -> list[_Stretch]:
        stretches = []
        lowest = int(self._totals[0])
        for outcome, run in groupby(self._outcomes):
            highest = lowest + len(list(run)) - 1
            stretches.append(_Stretch(lowest, highest, outcome))
            lowest = highest + 1
        return stretches

    def verdict(self) -> str:
        """Say what is done or predicted at each total, from the highest down."""
        *lower, top = self._stretches()
        if not lower:
            return f"Whatever the {self._noun}, {top.outcome}."
        sentences = [f"From {points_text(top.lowest)} on, {top.outcome}."]
        for stretch in reversed(lower):
            totals = totals_text(stretch.lowest, stretch.highest, among=self._totals)
            sentences.append(f"With {totals}, {stretch.outcome}.")
        return " ".join(sentences)

    def acting_totals(self) -> str:
        """Say where the card acts, as in "a total of 21 or more". Say nothing if no mark parts its totals."""
        stretches = self._stretches()
        if len(stretches) == 1:
            return ""
        if stretches[-1].outcome == self._outcome_of_event:
            return f"a {self._noun} of {total_text(stretches[-1].lowest)} or more"
        if stretches[0].outcome == self._outcome_of_event:
            return f"a {self._noun} of {total_text(stretches[0].highest)} or less"
        return ""

    def scale_sentence(self) -> str:
        """Say what a score means, or nothing for a card that is on no scale."""
        scale = self._scale
        if scale is None:
            return ""
        offset = number(scale.offset, _FORMULA_DIGITS)
        factor = number(scale.factor, _FORMULA_DIGITS)
        return (
            f"A score of {number(scale.score)} means odds of {number(scale.odds)} to 1 against {self._event}, and "
            f"every {number(scale.points_to_double)} points more double them: score = {offset} + {factor} × ln(odds)."
        )
