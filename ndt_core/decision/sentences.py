"""The verdict's headline, and its three short sentences. They hold nothing that came from the analyst's file."""

from functools import partial

from ndt_core.decision.candidate import Comparison
from ndt_core.decision.choices import Choices
from ndt_core.decision.decision import Reason
from ndt_core.decision.model_names import ModelNames
from ndt_core.decision.offers import Offer
from ndt_core.decision.score_words import interval_text, margin_text, shows_above_zero
from ndt_core.models.words.values import money_text
from ndt_core.numerals import score_text
from ndt_core.study.answer import Judge
from ndt_core.study.settings import ENOUGH_REPEATS
from ndt_core.tasks.estimate import Estimate
from ndt_core.wording import capital, count

_HEADLINES = {
    "yes": "Yes, plain rules are enough",
    "probably_yes": "Plain rules are probably enough",
    "probably_no": "Plain rules are probably not enough",
    "no": "No, plain rules are not enough",
}


def policy_sentence(score: Estimate | None, comparison: Comparison, metric: str, who: str, currency: str) -> str:
    """Say what a model gains over today's policy, after the policy's own `score` if that is given."""
    gain, side = comparison.gain.size_and_side()
    text = f"{who} scores {score_text(metric, gain.mean)} {side}{interval_text(metric, gain)}"
    if comparison.profit:
        write_money = partial(money_text, currency=currency)
        profit, side = comparison.profit.size_and_side()
        profit = profit.times(1000)
        interval = profit.ends(write_money, "90% interval: ")
        text += f", and for each 1,000 rows earns {write_money(profit.mean)} {side}{interval}"
    if score is None:
        return f"{text}."
    return f"Today's policy scores {score_text(metric, score.mean)}. {text}."


class AnswerWriter:
    """Words an answer that has a model to take: what plain rules cost, how sure that is, and what to take.

    The only score that it gives is that of the model to take, so that no two can seem to disagree.
    """

    def __init__(self, judge: Judge, take: Offer, reason: Reason, choices: Choices) -> None:
        self._judge = judge
        self._take = take
        self._reason = reason
        self._choices = choices
        self._board = judge.board
        self._plan = judge.board.plan
        self._names = ModelNames(judge.board)

    def headline(self) -> str:
        if self._judge.too_few_repeats:
            return "Too few repetitions to tell"
        if self._judge.metric_is_blind:
            return f"{capital(self._plan.scoring.title)} cannot see what the models found"
        return _HEADLINES[self._judge.answer]

    def summary(self) -> list[str]:
        if self._judge.metric_is_blind and not self._judge.too_few_repeats:
            return self._blind_metric()
        return [self._price(), self._certainty(), self._advice()]

    def _blind_metric(self) -> list[str]:
        baseline = self._judge.baseline
        guessing = f"{self._names.name(baseline)} already {self._names.scores(baseline)}"
        if self._board.best_guesses is not None:
            score = self._names.score_text(self._board.mean_guess)
            guessing = f"guessing the later rows' commonest class already scores {score}"
        roc_auc = self._board.mean(self._take.name, "roc_auc")
        return [
            f"The models do find a signal: {self._names.tuned(self._take.name)} ranks the rows with a ROC AUC of "
            f"{roc_auc:.3f}, where chance gives 0.5.",
            f"But {self._plan.scoring.title} cannot see it, as {guessing}.",
            "For a firm answer, run it again with balanced accuracy or ROC AUC as the metric.",
        ]

    def _price(self) -> str:
        judge = self._judge
        price = judge.price
        rules = "plain rules"
        if self._plan.settings.has_directions:
            rules += " that obey your directions"
        rank = "clearest"
        if price.rival == max(judge.gains, key=self._board.mean):
            rank = "strongest"
        rival = f"their {rank} rival, {self._names.name(price.rival)}"

        if judge.says_no and judge.fails_on_later_rows(self._board.mean(price.rules)):
            # Their score may be any way below zero, so its distance from the rival's would tell nothing.
            return f"On later rows, {rules} do no better than guessing, and fall far behind {rival}."
        if not shows_above_zero(price.gain.mean):
            return f"{capital(rules)} do at least as well as {rival}."
        cost = self._names.score_text(price.gain.mean)
        return f"{capital(rules)} cost {cost} of {self._plan.scoring.title} against {rival}."

    def _certainty(self) -> str:
        """Say how the price stands to the margin, once chance is allowed for."""
        judge = self._judge
        margin = f"your margin of {margin_text(self._plan.metric, judge.margin)}"
        if judge.too_few_repeats:
            return f"So few repetitions cannot tell how sure that is, so run it again with {ENOUGH_REPEATS}."
        if judge.answer == "yes":
            return f"Even allowing for chance, no rival gains as much as {margin}."
        if judge.answer == "no" and judge.price.gain.low >= judge.margin:
            return f"Even allowing for chance, that is past {margin}."
        if judge.answer == "no":
            return f"That is more than chance explains, and it reaches {margin}."
        if judge.answer == "probably_no":
            return f"That reaches {margin}, but it could be chance."
        return f"Allowing for chance, a rival could still gain more than {margin}."

    def _advice(self) -> str:
        """Name the model to take. Where it is not the kind that the headline leads one to expect, say so."""
        take = self._take
        model = self._names.sized(take)
        score = self._names.score_text(take.score)
        scored = f"{model}, which scores {score} on average"
        if self._reason == "size":
            return f"Take {scored}: it is {self._place_among_sizes()} that you asked for."
        if self._reason == "shape":
            return f"Take {scored}, and has the shape that you asked for."
        if self._reason == "obeys directions":
            return f"Of the models that obey your directions, take {scored}."
        if self._reason == "only black boxes":
            return f"Only a black box comes within the margin, so take {scored}."
        if self._judge.says_no and take.is_plain:
            return f"Even so, take {model}: at this one size, it scores {score} on average."
        if self._judge.answer == "probably_yes" and take.is_rate_sheet:
            return f"But such rules would be too long to read aloud, so take {scored}."
        if not self._judge.says_no and not take.is_plain:
            return f"But no plain rules meet all that you ask, so take {scored}."
        return f"Take {scored}."

    def _place_among_sizes(self) -> str:
        limits = []
        if self._choices.questions:
            limits.append(count(self._choices.questions, "question"))
        if self._choices.size:
            limits.append(count(self._choices.size, "number"))
        if self._choices.excess(self._take.size, self._take.questions):
            return f"the smallest there is, though over the {' and '.join(limits)}"
        return f"the best within the {' and '.join(limits)}"
