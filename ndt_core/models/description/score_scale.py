"""The lenders' scale, on which a card's total is a score: `score = offset + factor * ln(odds against the bad class)`.

The command's help imports this, so it is light.
"""

import math
import re
from dataclasses import dataclass

from ndt_core.errors import InputError
from ndt_core.wording import number_label, quote

USUAL_SCALE = "600:50:20"

# Points are whole. Below the least, rounding would change the card. Above the most, its totals are too many to list.
_LEAST_POINTS_TO_DOUBLE = 5
_MOST_POINTS_TO_DOUBLE = 200
_LARGEST_SCORE = 10_000
_LONGEST_ODDS = 1_000_000
_LONGEST_LOG_ODDS = 700  # EXP overflows soon after

_NUMBER = r"\s*([-+]?(?:\d+\.?\d*|\.\d+))\s*"
_THREE_NUMBERS = re.compile(f"{_NUMBER}:{_NUMBER}:{_NUMBER}")


@dataclass(frozen=True)
class ScoreScale:
    """At `score`, the odds are `odds` to 1 against the bad class. Each further `points_to_double` double them.

    `bad` is the place of that class, among two.

    >>> scale = ScoreScale.parse("600:50:20", bad=1)
    >>> round(scale.offset, 2), round(scale.factor, 2), round(1 / scale.chance_at(620))
    (487.12, 28.85, 101)
    """

    score: float
    odds: float
    points_to_double: float
    bad: int

    @classmethod
    def parse(cls, text: str, bad: int = 1) -> "ScoreScale":
        """Return the scale that a text such as "600:50:20" gives, or raise an `InputError` that says what is wrong."""
        match = _THREE_NUMBERS.fullmatch(text.replace("−", "-"))
        if match is None:
            raise InputError(
                f"The scale {quote(text)} is not three plain numbers with colons between them. Give a score, the odds "
                f"against the event at that score, and the points that double the odds, as in {USUAL_SCALE}."
            )
        score, odds, points_to_double = map(float, match.groups())
        scale = cls(score, odds, points_to_double, bad)
        scale.check()
        return scale

    def check(self) -> None:
        """Refuse a scale on which no card can be printed."""
        if not abs(self.score) <= _LARGEST_SCORE:
            raise InputError(
                f"The scale's score is {self.score:g}. Give one from −{_LARGEST_SCORE:,} to {_LARGEST_SCORE:,}, as in "
                f"{USUAL_SCALE}."
            )
        if not 1 / _LONGEST_ODDS <= self.odds <= _LONGEST_ODDS:
            raise InputError(
                f"The scale's odds are {self.odds:g}. Give a number above 0 and up to {_LONGEST_ODDS:,}, such as 50 "
                "for 50 to 1 against the event."
            )
        if _LEAST_POINTS_TO_DOUBLE <= self.points_to_double <= _MOST_POINTS_TO_DOUBLE:
            return
        fault = "finer than any card can tell"
        if self.points_to_double < _LEAST_POINTS_TO_DOUBLE:
            fault = "too coarse for whole points"
        raise InputError(
            f"A scale whose points to double the odds are {self.points_to_double:g} is {fault}. Give from "
            f"{_LEAST_POINTS_TO_DOUBLE} to {_MOST_POINTS_TO_DOUBLE} as its last number, as in {USUAL_SCALE}."
        )

    @property
    def text(self) -> str:
        """The scale as it is typed."""
        numbers = (self.score, self.odds, self.points_to_double)
        # `parse` reads no exponent, which the shortest text of a very small number would have.
        return ":".join(f"{value:.12f}" if "e" in repr(value) else number_label(value) for value in numbers)

    @property
    def good(self) -> int:
        """The place of the class that a high score speaks for."""
        return 1 - self.bad

    @property
    def sign(self) -> int:
        """1 if a high score speaks for the second class, towards which every card is fitted, and else -1."""
        return 1 if self.good == 1 else -1

    @property
    def factor(self) -> float:
        """The points for one unit of log-odds."""
        return self.points_to_double / math.log(2)

    @property
    def offset(self) -> float:
        """The score at even odds."""
        return self.score - self.factor * math.log(self.odds)

    def log_odds_at(self, score: float) -> float:
        """Return the log-odds against the bad class at a score."""
        return (score - self.offset) / self.factor

    def chance_at(self, score: float) -> float:
        """Return the chance of the bad class at a score."""
        return 1 / (1 + math.exp(min(self.log_odds_at(score), _LONGEST_LOG_ODDS)))
