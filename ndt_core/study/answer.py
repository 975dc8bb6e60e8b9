"""Are plain rules enough? The answer comes from the price of plain rules and the smallest gain worth having."""

import math
from dataclasses import dataclass
from typing import Literal

from scipy import special

from ndt_core.models.family import Kind
from ndt_core.study.differences import spread_factor
from ndt_core.study.scoreboard import Scoreboard
from ndt_core.tasks.estimate import NORMAL_QUANTILE, Estimate

Answer = Literal["yes", "probably_yes", "probably_no", "no", "no_signal"]
ENOUGH_REPEATS = 30
FEWEST_FOR_A_FIRM_ANSWER = 3
# The chance of finding a signal in noise, shared among the models. Each of eight must gain 2.6 standard errors.
_FALSE_SIGNAL = 8 * special.ndtr(-1.6 * NORMAL_QUANTILE)


@dataclass(frozen=True)
class Price:
    """What the best rival scores above the best model whose every decision tests one column."""

    gain: Estimate
    rules: str
    rival: str


def strictness(models: int) -> float:
    """Any of several models may beat the baseline by chance, so its interval is widened by this, after Bonferroni."""
    return max(float(-special.ndtri(_FALSE_SIGNAL / models)) / NORMAL_QUANTILE, 1)


class Judge:
    """Reads a scoreboard at one margin."""

    def __init__(self, board: Scoreboard, margin: float) -> None:
        self.board, self.margin, self.ranking = board, margin, board.plan.task.ranking_metric
        (self.baseline,) = board.of_kind("baseline")
        self.models = board.models
        self.best = max((name for name in self.models if name in (*board.rules, *board.rivals)), key=board.mean)
        rules = max(board.rules, key=board.mean)
        self.gains = {name: board.gain(name, rules) for name in board.rivals}
        rival = max(self.gains, key=lambda name: (self.is_clear(self.gains[name]), board.mean(name)))
        self.price = Price(self.gains[rival], rules, rival)
        self.metric_sees_signal = any(map(self._beats_baseline, self.models))
        self.ranks_well = any(map(self._ranks_well, self.models))
        self.too_few_repeats = self._too_few_repeats()
        self.answer = self._answer()

    def is_clear(self, gain: Estimate) -> bool:
        return gain.low > 0 and gain.mean >= self.margin

    def is_good_enough(self, score: float) -> bool:
        return self.board.mean(self.best) - score < self.margin

    def _beats_baseline(self, name: str) -> bool:
        gain = self.board.gain(name, self.baseline)
        return gain.mean > gain.half_width * (strictness(len(self.models)) if self.board.variance else 1)

    def _ranks_well(self, name: str) -> bool:
        """ROC AUC sees a signal that accuracy misses where a class is rare, or where the classes' shares drift."""
        if self.ranking is None:
            return False
        return self.board.gain_by_repetitions(name, self.baseline, self.ranking).low >= self.margin

    @property
    def metric_is_blind(self) -> bool:
        """The models rank the rows well, yet by the run's metric none gains much over the baseline."""
        gain = self.board.mean(self.best) - self.board.mean(self.baseline)
        ranking = max(self.board.mean(name, self.ranking) for name in self.models) if self.ranks_well else 0
        return self.ranks_well and gain < self.margin and ranking - 0.5 > 2 * self.margin

    def _too_few_repeats(self) -> bool:
        """Whether there is no interval to speak of, or a signal would show with more repetitions."""
        repeats, ratio = len(self.board.records), self.board.test_to_train
        if repeats < FEWEST_FOR_A_FIRM_ANSWER:
            return True
        if self.metric_sees_signal or self.ranks_well or repeats >= ENOUGH_REPEATS:
            return False
        narrowing = spread_factor(ENOUGH_REPEATS, ratio) / spread_factor(repeats, ratio)
        gains = (self.board.gain_by_repetitions(name, self.baseline) for name in self.models)
        return any(gain.mean > narrowing * gain.half_width for gain in gains)

    def _answer(self) -> Answer:
        price = self.price.gain.mean
        if not self.too_few_repeats:
            if not (self.metric_sees_signal or self.ranks_well):
                return "no_signal"
            if self.metric_is_blind:
                price = self.ranking_price
            elif self.is_clear(self.price.gain):
                return "no"
            elif all(gain.high < self.margin for gain in self.gains.values()):
                return "yes"
        return "probably_yes" if price < self.margin else "probably_no"

    @property
    def ranking_price(self) -> float:
        """The price of plain rules in ROC AUC."""
        rules, rivals = (
            max(self.board.mean(name, self.ranking) for name in names) for names in (self.board.rules, self.gains)
        )
        return rivals - rules

    @property
    def says_no(self) -> bool:
        return self.answer in ("no", "probably_no")

    @property
    def seed_tree_will_do(self) -> bool:
        """It will not only if it is the margin behind the best model, and more rules clearly do better."""
        more = self.board.gain(self.price.rules, self.board.seed_tree)
        return self.is_good_enough(self.board.mean(self.board.seed_tree)) or (not self.says_no and more.low <= 0)

    def remedy_model(self, taken: str) -> str | None:
        """The plainest kind of rival that is within the margin of the best and recovers at least half of the price.

        Slanted rules and a linear model are as plain as each other, so of those it is the better, unless the
        model to take is the linear one.
        """
        if not self.says_no or self.metric_is_blind:
            return None
        price, board = self.price.gain.mean, self.board
        tiers: tuple[tuple[Kind, ...], ...] = (("slanted", "linear"), ("smooth",))
        for kinds in tiers:
            good = [name for name in board.of_kind(*kinds) if self.is_good_enough(board.mean(name))]
            if remedies := [name for name in good if self.gains[name].mean >= price / 2]:
                return (
                    taken if taken in remedies and taken in board.of_kind("linear") else max(remedies, key=board.mean)
                )
        return self.price.rival

    @property
    def rows_to_settle(self) -> int:
        """An interval narrows with the root of the rows, and must clear zero for a no, or the margin for a yes."""
        if self.answer == "probably_no":
            shrink = self.price.gain.half_width / self.price.gain.mean
        else:
            rooms = ((gain, max(self.margin - gain.mean, self.margin / 4)) for gain in self.gains.values())
            shrink = max(gain.half_width / room for gain, room in rooms)
        rows = self.board.plan.sample_rows * max(shrink**2, 1.5)
        return int(round(rows, 1 - int(math.log10(rows))))
