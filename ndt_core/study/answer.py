"""Are plain rules enough? The answer comes from the price of plain rules and the smallest gain worth having.

That smallest gain is the *margin*. docs/results.md says when each answer is given, and docs/method.md why.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import special

from ndt_core.arrays import Floats
from ndt_core.models.family import ModelKind
from ndt_core.study.differences import spread_factor
from ndt_core.study.record import SplitFlaw
from ndt_core.study.scoreboard import Scoreboard
from ndt_core.study.settings import ENOUGH_REPEATS
from ndt_core.tasks.estimate import NORMAL_QUANTILE, Estimate

Answer = Literal["yes", "probably_yes", "probably_no", "no", "no_signal"]
# Why no model can be trusted on new rows, where the cause is not simply that the columns tell nothing.
Obstacle = SplitFlaw | Literal["fails on later rows", "fails on the latest rows"]

_FEWEST_REPEATS_FOR_A_FIRM_ANSWER = 3
_ROC_AUC_BY_CHANCE = 0.5
_SIGNAL_THAT_MUST_LAST = 0.25  # as a share of the usual gain in ROC AUC, which the latest rows must still show

# The chance of finding a signal in noise, which the models share. It is 3.4%: with the usual eight models, each must
# then gain 1.6 half-widths of its interval, or 2.6 standard errors.
_CHANCE_OF_A_FALSE_SIGNAL = 8 * special.ndtr(-1.6 * NORMAL_QUANTILE)

# The kinds of rival that may be a remedy, the plainest first. Slanted rules and a linear model are equally plain.
_REMEDY_TIERS: tuple[tuple[ModelKind, ...], ...] = (("slanted", "linear"), ("smooth",))

_LEAST_GROWTH_TO_SETTLE = 1.5  # The rows that would settle an open answer are at least this many times the run's.


@dataclass(frozen=True)
class Price:
    """What the best rival scores above the best model whose every decision tests one column."""

    gain: Estimate
    rules: str
    rival: str


def strictness(n_models: int) -> float:
    """Return the factor that widens the interval of a gain over the baseline, as any model may gain by chance.

    This is Bonferroni's correction. Each model is tested at the level `alpha / n_models`, where `alpha` is the chance
    of a false signal. The factor is the normal quantile of that level over the usual one, and at least 1.
    """
    standard_errors = float(-special.ndtri(_CHANCE_OF_A_FALSE_SIGNAL / n_models))
    return max(standard_errors / NORMAL_QUANTILE, 1)


class Judge:
    """Reads a scoreboard at one margin.

    Attributes:
        best: The model with the highest mean score, among the plain rules that are priced and their rivals.
        gains: What each rival scores above the best plain rules.
        metric_sees_signal: Whether some model clearly beats the baseline by the run's metric.
        ranks_well: Whether some model's ROC AUC clearly beats the baseline's by the margin.
        too_few_repeats: Whether there is no interval to speak of, or a signal would show with more repetitions.
        obstacle: What rules out any answer under a split by time or by group, if anything does.
    """

    def __init__(self, board: Scoreboard, margin: float) -> None:
        self.board = board
        self.margin = margin
        self.models = board.models
        (self.baseline,) = board.of_kind("baseline")
        self._ranking_metric = board.plan.task.ranking_metric

        # Plain rules that ignore the run's directions are neither priced nor rivals.
        competing = {*board.rules, *board.rivals}
        self.best = max((name for name in self.models if name in competing), key=board.mean)

        # The price of plain rules. A rival whose gain is clear goes before one that merely scores more.
        best_rules = max(board.rules, key=board.mean)
        self.gains = {name: board.gain(name, best_rules) for name in board.rivals}
        rival = max(self.gains, key=lambda name: (self._is_clear(self.gains[name]), board.mean(name)))
        self.price = Price(self.gains[rival], best_rules, rival)

        self.metric_sees_signal = any(self._beats_baseline(name) for name in self.models)
        self.ranks_well = any(self._ranks_better_than_baseline(name) for name in self.models)
        self.obstacle = self._flaw_of_the_splits() or self._failure_on_later_rows()
        self.too_few_repeats = self.obstacle is None and self._has_too_few_repeats()
        self.answer = self._choose_answer()

    def is_good_enough(self, score: float) -> bool:
        """Return whether a score is within the margin of the best model's."""
        return self.board.mean(self.best) - score < self.margin

    def _is_clear(self, gain: Estimate) -> bool:
        """Return whether a gain is surely above zero, and by its estimate reaches the margin."""
        return gain.low > 0 and gain.mean >= self.margin

    # Is there a signal?

    def _beats_baseline(self, name: str, stretch: float = 1.0) -> bool:
        """Return whether a model's gain over guessing is clear, if its interval were `stretch` times as wide."""
        if self.board.variance is None:  # The interval comes from the repetitions, and is about twice as wide already.
            gain = self.board.gain_over_guessing(name)
            return gain.mean > stretch * gain.half_width
        gain = self.board.gain(name, self.baseline)
        return gain.mean > stretch * gain.half_width * strictness(len(self.models))

    def _ranks_better_than_baseline(self, name: str) -> bool:
        """Return whether a model's ROC AUC is surely the margin above the baseline's.

        ROC AUC sees a signal that accuracy misses where a class is rare, or where the classes' shares drift.
        """
        if self._ranking_metric is None:
            return False
        gain = self.board.gain_by_repetitions(name, self.baseline, self._ranking_metric)
        return gain.low >= self.margin

    @property
    def _sees_signal(self) -> bool:
        return self.metric_sees_signal or self.ranks_well

    def _best_ranking(self, names: list[str]) -> float:
        """Return the highest mean ROC AUC of these contenders."""
        return max(self.board.mean(name, self._ranking_metric) for name in names)

    @property
    def metric_is_blind(self) -> bool:
        """Whether the models rank the rows well, yet by the run's metric none gains the margin over the baseline."""
        if self.obstacle or not self.ranks_well:
            return False
        gain_in_metric = self.board.mean(self.best) - self.board.mean_guess
        gain_in_ranking = self._best_ranking(self.models) - _ROC_AUC_BY_CHANCE
        return gain_in_metric < self.margin and gain_in_ranking > 2 * self.margin

    def _has_too_few_repeats(self) -> bool:
        n_repeats = len(self.board.records)
        if n_repeats < _FEWEST_REPEATS_FOR_A_FIRM_ANSWER:
            return True
        if self._sees_signal or n_repeats >= ENOUGH_REPEATS:
            return False

        # No signal shows. See whether one would, if the intervals were as narrow as a full run makes them.
        test_to_train = self.board.test_to_train
        narrowing = spread_factor(ENOUGH_REPEATS, test_to_train) / spread_factor(n_repeats, test_to_train)
        return any(self._beats_baseline(name, narrowing) for name in self.models)

    # Can any model be trusted on new rows?

    def _flaw_of_the_splits(self) -> SplitFlaw | None:
        """Return the flaw that most repetitions have. Under a split by time, that of the latest rows is enough."""
        flaws = [record.flaw for record in self.board.records]
        if self.board.best_guesses is not None and flaws[0] is not None:
            return flaws[0]
        commonest = max(flaws, key=flaws.count)
        if flaws.count(commonest) > len(flaws) / 2:
            return commonest
        return None

    def _gains_on_later_rows(self, best_guesses: Floats) -> Floats:
        """Return `[model, repetition]`: the gain over guessing, in ROC AUC for classes as their shares may drift."""
        if self._ranking_metric is None:
            return np.array([self.board.scores(name) - best_guesses for name in self.models])
        return np.array([self.board.scores(name, self._ranking_metric) for name in self.models]) - _ROC_AUC_BY_CHANCE

    def _failure_on_later_rows(self) -> Obstacle | None:
        """Return how the models fail to beat guessing under a split by time, if they do."""
        best_guesses = self.board.best_guesses
        if best_guesses is None:
            return None
        gains = self._gains_on_later_rows(best_guesses)
        usual_gain = gains.mean(axis=1).max()
        signal_may_show = self._sees_signal or self._has_too_few_repeats()
        if usual_gain <= 0 or not signal_may_show:
            return "fails on later rows"

        # The first repetition tests on the latest rows, and the final models are for rows that are later still. By
        # ROC AUC the best of several useless models gains a little, so there some of the usual gain must be left.
        least_gain = 0.0
        if self._ranking_metric is not None:
            least_gain = _SIGNAL_THAT_MUST_LAST * usual_gain
        if gains[:, 0].max() <= least_gain:
            return "fails on the latest rows"
        return None

    def fails_on_later_rows(self, score: float) -> bool:
        """Return whether a mean score under a split by time is no better than guessing, by a metric that can tell."""
        return self.board.best_guesses is not None and score <= self.board.mean_guess and not self.metric_is_blind

    # The answer

    def _choose_answer(self) -> Answer:
        if self.obstacle:
            return "no_signal"
        if self.too_few_repeats:
            return self._probable_answer(self.price.gain.mean)
        if not self._sees_signal:
            return "no_signal"
        if self.metric_is_blind:
            return self._probable_answer(self.ranking_price)
        if self._is_clear(self.price.gain):
            return "no"
        if all(gain.high < self.margin for gain in self.gains.values()):
            return "yes"
        return self._probable_answer(self.price.gain.mean)

    def stays_firm(self, widening: float) -> bool:
        """Return whether the answer is a yes or a no, and would be the same with intervals so many times as wide."""
        if not any(self._beats_baseline(name, widening) for name in self.models):
            return False
        if self.answer == "yes":
            return all(gain.mean + widening * gain.half_width < self.margin for gain in self.gains.values())
        return self.answer == "no" and self.price.gain.mean > widening * self.price.gain.half_width

    def _probable_answer(self, price: float) -> Answer:
        """Return the answer that goes by the side of the margin on which the price falls."""
        if price < self.margin:
            return "probably_yes"
        return "probably_no"

    @property
    def ranking_price(self) -> float:
        """The price of plain rules in ROC AUC."""
        return self._best_ranking(self.board.rivals) - self._best_ranking(self.board.rules)

    @property
    def says_no(self) -> bool:
        return self.answer in ("no", "probably_no")

    # What follows from the answer

    @property
    def seed_tree_will_do(self) -> bool:
        """Whether the seed tree is within the margin of the best, or else no model is shown to be needed instead."""
        seed_tree = self.board.seed_tree
        if self.is_good_enough(self.board.mean(seed_tree)):
            return True
        gain_of_more_rules = self.board.gain(self.price.rules, seed_tree)
        return not self.says_no and gain_of_more_rules.low <= 0

    def remedy_model(self, taken: str) -> str | None:
        """Return the rival that makes up for what plain rules lack, or None if they lack nothing that can be told.

        It is the best of the plainest kind that will do, or else the rival that sets the price. `taken` is the
        contender of the model to take. If that is the linear model and will do, it goes before slanted rules.
        """
        if not self.says_no or self.metric_is_blind:
            return None
        for kinds in _REMEDY_TIERS:
            remedies = [name for name in self.board.of_kind(*kinds) if self._is_remedy(name)]
            if taken in remedies and taken in self.board.of_kind("linear"):
                return taken
            if remedies:
                return max(remedies, key=self.board.mean)
        return self.price.rival

    def _is_remedy(self, rival: str) -> bool:
        """Return whether a rival is within the margin of the best, and recovers at least half of the price."""
        return self.is_good_enough(self.board.mean(rival)) and self.gains[rival].mean >= self.price.gain.mean / 2

    @property
    def rows_to_settle(self) -> int:
        """About how many rows would make a "probably" firm, to two significant digits.

        An interval narrows with the root of the rows. So to fit one of `half_width` into `room`, the rows must grow by
        the factor `(half_width / room)²`.
        """
        if self.answer == "probably_no":
            # The price's interval must clear zero.
            narrowing = self.price.gain.half_width / self.price.gain.mean
        else:
            # Every rival's interval must end below the margin.
            narrowing = max(gain.half_width / self._room_below_margin(gain) for gain in self.gains.values())
        plan = self.board.plan
        n_rows_now: float = plan.sample_rows
        if plan.drawn_shares:  # It is the rare classes that set the width, and the sample has drawn far more of those.
            n_rows_now = plan.rows * max(plan.drawn_shares)
        n_rows = n_rows_now * max(narrowing**2, _LEAST_GROWTH_TO_SETTLE)
        return int(round(n_rows, 1 - int(math.log10(n_rows))))

    def _room_below_margin(self, gain: Estimate) -> float:
        """Return how far a gain lies below the margin. A floor keeps one at the margin from needing endless rows."""
        return max(self.margin - gain.mean, self.margin / 4)
