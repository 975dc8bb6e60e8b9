"""The answer, from corrected intervals and the smallest gain worth having."""

import math
from dataclasses import dataclass
from numbers import Real

from ndt_core.errors import InputError
from ndt_core.study.contenders import CONTENDERS
from ndt_core.study.evidence.scoreboard import Scoreboard
from ndt_core.study.evidence.statistics import Interval, correction
from ndt_core.study.metrics import METRICS

MARGIN = 0.02
HEADLINES = {
    "no_signal": "No model finds a signal",
    "rules_suffice": "Plain rules are enough",
    "more_rules": "Rules are enough, but you need more of them",
    "smoothing_helps": "Plain rules are not enough",
    "inconclusive": "This table cannot settle it",
}
_ENOUGH_REPEATS = 30


@dataclass(frozen=True)
class Verdict:
    outcome: str
    recommended: str
    headline: str
    text: str  # holds nothing that came from the analyst's file


def check_margin(margin: object) -> None:
    if not isinstance(margin, Real) or not 0 < float(margin) < 1:
        raise InputError(f"The margin is {margin}. Give a share between 0 and 1, such as 0.02 for 2 points.")


def points(value: float) -> str:
    return f"{round(100 * value, 1) + 0:.1f}".replace("-0.0", "0.0").replace("-", "−")


def _name(contender: str) -> str:
    return CONTENDERS[contender].in_a_sentence


class _Judge:
    def __init__(self, board: Scoreboard, margin: float) -> None:
        self.board, self.margin, self.metric = board, margin, METRICS[board.plan.metric]
        self.models = [name for name in board.outcomes if name != "majority"]
        self.gains = {name: board.gain(name) for name in self.models if name != "tree"}
        self.best = max(self.gains, key=board.mean)
        self.rules = max((name for name in self.gains if CONTENDERS[name].family == "rules"), key=board.mean)
        self.winners = [name for name, gain in self.gains.items() if self.is_clear(gain)]
        top = max(map(board.mean, self.models))
        self.simplest = next(name for name in self.models if top - board.mean(name) < margin)
        self.bar = f"{100 * margin:g}-point margin"

    def is_clear(self, gain: Interval) -> bool:
        return gain.low > 0 and gain.mean >= self.margin

    def gain_text(self, name: str, over: str = "tree") -> str:
        gain = self.board.gain(name, over)
        return (
            f"{points(abs(gain.mean))} points of {self.metric} {'above' if gain.mean >= 0 else 'below'} "
            f"{_name(over)} (90% interval for the gain: {points(gain.low)} to {points(gain.high)})"
        )

    def verdict(self, outcome: str, text: str, recommended: str | None = None, headline: str = "") -> Verdict:
        return Verdict(outcome, recommended or self.simplest, headline or HEADLINES[outcome], text)

    def decide(self) -> Verdict:
        over_chance = [self.board.gain(name, "majority") for name in self.models]
        if all(gain.low <= 0 for gain in over_chance) and not any(map(self.ranks_well, self.models)):
            return self.too_few_repeats() if self.repeats_would_tell(over_chance) else self.no_signal()
        if all(gain.high < self.margin for gain in self.gains.values()):
            return self.rules_suffice()
        if "ndt" in self.winners and self.is_clear(self.board.gain("ndt", self.rules)):
            return self.smoothing_helps()
        # Rules "get there" if they end within the margin of the best, and nearer to it than to the seed tree.
        behind = self.board.gain(self.best, self.rules).mean
        if self.winners and behind < min(self.margin, self.gains[self.rules].mean):
            return self.more_rules()
        return self.other_winner() if self.winners else self.undecided()

    def ranks_well(self, name: str) -> bool:
        """Where the classes' shares drift, so does the score of guessing, and it can drown a large gain. AUC cannot."""
        over_chance = self.board.gain(name, "majority", "roc_auc")
        return self.board.gain(name, "majority").mean >= self.margin and over_chance.low >= self.margin

    def repeats_would_tell(self, gains: list[Interval]) -> bool:
        repeats, ratio = len(self.board.records), self.board.test_to_train
        if repeats < 2:
            return True
        narrowing = correction(max(repeats, _ENOUGH_REPEATS), ratio) / correction(repeats, ratio)
        return any(gain.mean > narrowing * gain.half_width for gain in gains)

    def too_few_repeats(self) -> Verdict:
        return self.verdict(
            "inconclusive",
            f"So far the simplest model that is good enough is {_name(self.simplest)}, but so few repetitions give "
            f"no useful interval. Run it again with {_ENOUGH_REPEATS}.",
            headline="Too few repetitions to tell",
        )

    def no_signal(self) -> Verdict:
        leader = max(self.models, key=self.board.mean)
        return self.verdict(
            "no_signal",
            f"Nothing clearly beats chance: the best model, {_name(leader)}, scores "
            f"{self.gain_text(leader, 'majority')}. "
            "Do not act on any of these models; look for more telling columns, or more rows.",
            recommended="majority",
        )

    def rules_suffice(self) -> Verdict:
        return self.verdict(
            "rules_suffice",
            f"With confidence, nothing beats the seed tree by the {self.bar}. Its closest rival, {_name(self.best)}, "
            f"scores {self.gain_text(self.best)}. Use the seed tree: read its rules, and export them.",
        )

    def more_rules(self) -> Verdict:
        leader = max(self.winners, key=self.board.mean)
        also = "" if leader == self.rules else f", and {_name(leader)} adds only {self.lead(leader)} more"
        return self.verdict(
            "more_rules",
            f"The seed tree falls short, but more one-column rules close the gap: {_name(self.rules)} scores "
            f"{self.gain_text(self.rules)}{also}. Use {_name(self.simplest)}, the simplest model within the {self.bar} "
            "of the best.",
        )

    def lead(self, name: str) -> str:
        return points(max(self.board.gain(name, self.rules).mean, 0))

    def smoothing_helps(self) -> Verdict:
        share = self.gains["sparse_adtree"].mean / self.gains["ndt"].mean
        recovered = "all" if share >= 0.995 else "none" if share < 0.005 else f"{share:.0%}"
        fallback = ", or the sparse ADTree if you need rules that you can read"
        return self.verdict(
            "smoothing_helps",
            f"The smoothed tree (NDT) scores {self.gain_text('ndt')}, and more one-column rules stay "
            f"{self.lead('ndt')} points behind it. Slanted cuts alone recover {recovered} of that gain. Use "
            f"{_name(self.simplest)}, the simplest model within the {self.bar} of the best"
            f"{fallback if self.simplest != 'sparse_adtree' and share > 0.5 else ''}.",
        )

    def other_winner(self) -> Verdict:
        leader = max(self.winners, key=self.board.mean)
        only = all(CONTENDERS[name].family == "reference" for name in self.winners)
        lead = self.board.gain(self.best, self.rules)
        if self.is_clear(lead):
            headline = "Plain rules fall short, but smoothing is not the clear remedy"
            doubt = f"More one-column rules stay {points(lead.mean)} points behind the best"
            if self.is_clear(self.board.gain("sparse_adtree", self.rules)):
                doubt += f", and slanted cuts make up {self.lead('sparse_adtree')} of them"
        else:
            headline = "The seed tree falls short, but the reason is unclear"
            doubt = f"It is unclear whether more one-column rules would catch up; {self.rows_text([lead])}"
        return self.verdict(
            "inconclusive",
            f"{'Only a reference model clearly wins' if only else 'The gain is clear'}: {_name(leader)} scores "
            f"{self.gain_text(leader)}. {doubt}. For now use {_name(self.simplest)}, the simplest model within the "
            f"{self.bar} of the best.",
            headline=headline,
        )

    def undecided(self) -> Verdict:
        best = self.gains[self.best]
        open_ones = [best] if best.mean >= self.margin else [g for g in self.gains.values() if g.high >= self.margin]
        return self.verdict(
            "inconclusive",
            f"The seed tree's strongest rival, {_name(self.best)}, scores {self.gain_text(self.best)}. A gain past the "
            f"{self.bar} is neither shown nor ruled out; {self.rows_text(open_ones)}. For now use "
            f"{_name(self.simplest)}, the simplest model within the margin of the best.",
        )

    def rows_text(self, gains: list[Interval]) -> str:
        """An interval narrows with the root of the rows, and must clear either zero or the margin."""
        plan = self.board.plan
        if len(self.board.records) < _ENOUGH_REPEATS // 3:
            return f"{_ENOUGH_REPEATS} repetitions would say more"
        room = [g.mean if g.mean >= self.margin else max(self.margin - g.mean, self.margin / 4) for g in gains]
        growth = max((gain.half_width / each) ** 2 for gain, each in zip(gains, room, strict=True))
        rows = plan.sample_rows * max(growth, 1.5)
        rounded = int(round(rows, 1 - int(math.log10(rows))))
        have = ", so ask for all rows" if plan.sample_rows < plan.rows else ""
        return f"roughly {rounded:,} rows should decide{have}"


def decide(board: Scoreboard, margin: float = MARGIN) -> Verdict | None:
    """`None` for a sweep alone: beating one tree does not show that smoothness is needed."""
    check_margin(margin)
    return None if board.plan.settings.sweep_only else _Judge(board, margin).decide()
