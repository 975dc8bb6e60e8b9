"""The verdict in words, for a manager. They hold nothing that came from the analyst's file."""

from collections.abc import Mapping

import numpy as np

from ndt_core.decision.candidate import Comparison
from ndt_core.decision.choices import Choices
from ndt_core.decision.decision import Objection, Recommendation
from ndt_core.decision.offers import Offer
from ndt_core.decision.recommending import READABLE_QUESTIONS
from ndt_core.models.registry import RATE_SHEET
from ndt_core.numerals import amount, points, score_text
from ndt_core.study.answer import ENOUGH_REPEATS, Judge, Obstacle
from ndt_core.tasks.estimate import Estimate
from ndt_core.wording import capital, count, in_a_row

_HEADLINES = {
    "yes": "Yes, plain rules are enough",
    "probably_yes": "Plain rules are probably enough",
    "probably_no": "Plain rules are probably not enough",
    "no": "No, plain rules are not enough",
    "no_signal": "No model finds a signal",
}
_OBSTACLE_HEADLINES: dict[Obstacle, str] = {
    "one-sided test": "No answer: the test rows are nearly all of one {kind}",
    "no usable stretches": "No answer: the rows come one {kind} after another",
    "fails on later rows": "No model beats guessing on later rows",
    "fails on the latest rows": "No model beats guessing on the latest rows",
}
_A_MOVE_OF_THE_TARGET = 0.1  # how much more a guess for the later rows must score than one from the earlier ones
_NO_MODEL = "There is no model to take."
_REMEDIES = {
    "slanted": "The remedy is rules that weigh a few columns together",
    "linear": "The remedy is a linear model, which adds up every column's part",
    "smooth": "The remedy is smooth boundaries in place of sharp cut-offs",
    "ensemble": "The remedy is an ensemble of many trees",
}
_SHEET_REMEDY = "The remedy is a rate sheet: one line a column, which can be worked out on paper with a calculator"
_OBJECTIONS: dict[Objection, str] = {
    "too big": "over the size that you asked for",
    "not plain": "no longer, but not plain rules",
    "black box": "a black box",
    "score": "not within the margin",
    "goal": "no longer, but of less use for your goal",
    "ranking": "no longer, but worse at ranking rows in cross-validation",
    "questions": "fewer numbers, but more questions",
}


def _interval(gain: Estimate) -> str:
    return gain.ends(points, "90% interval: ")


def _shows_above_zero(difference: float) -> bool:
    """Whether a difference in score is still above zero once it is printed as points."""
    return round(100 * difference, 1) > 0


def policy_sentence(score: Estimate | None, comparison: Comparison, metric: str, who: str = "The model to take") -> str:
    """Say what a model gains over today's policy, after the policy's own `score` if that is given."""
    gain, side = comparison.gain.size_and_side()
    text = f"{who} scores {points(gain.mean)} points {side}{_interval(gain)}"
    if comparison.profit:
        profit, side = comparison.profit.size_and_side()
        profit = profit.times(1000)
        text += f", and for each 1,000 rows earns {amount(profit.mean)} {side}{profit.ends(amount, '90% interval: ')}"
    if score is None:
        return f"{text}."
    return f"Today's policy scores {score_text(metric, score.mean)}. {text}."


class VerdictWriter:
    """Words one judge's answer and one recommendation. `offers` holds the figures of each candidate, by key."""

    def __init__(
        self, judge: Judge, offers: Mapping[str, Offer], recommendation: Recommendation, choices: Choices
    ) -> None:
        self.take = offers[recommendation.take]
        self.readable = offers.get(recommendation.readable or "")
        self._passed_over = {offers[key]: objection for key, objection in recommendation.passed_over.items()}
        self._sheets = [offer for offer in offers.values() if offer.is_rate_sheet]
        self._reason = recommendation.reason
        self._choices = choices
        self._judge = judge
        self._board = judge.board
        self._plan = judge.board.plan
        self._typical_errors = judge.board.typical_errors()
        self._kind_of_target = "class" if self._plan.classes else "value"

    def headline(self) -> str:
        if self._judge.obstacle:
            return _OBSTACLE_HEADLINES[self._judge.obstacle].format(kind=self._kind_of_target)
        if self._judge.too_few_repeats:
            return "Too few repetitions to tell"
        if self._judge.metric_is_blind:
            return f"{capital(self._plan.scoring.title)} cannot see what the models found"
        return _HEADLINES[self._judge.answer]

    def paragraphs(self, readable_cost: Estimate | None, against_policy: str) -> tuple[str, ...]:
        """Return the price, the remedy, the model to take, its gain over any policy, and the simpler alternatives."""
        if self._judge.obstacle:
            paragraphs = self._obstacle(self._judge.obstacle)
        elif self._judge.answer == "no_signal":
            paragraphs = self._no_signal()
        elif self._judge.metric_is_blind and not self._judge.too_few_repeats:
            paragraphs = [*self._blind_metric(), against_policy]
        else:
            paragraphs = [
                f"{self._price()} {self._certainty()}",
                self._directions(),
                self._remedy(),
                f"{self._advice()} {self._facts_of_take()} {self._passed_over_sentence()}".strip(),
                against_policy,
                f"{self._short_rules(readable_cost)} {self._seed_tree()}".strip(),
            ]
        return tuple(paragraph for paragraph in paragraphs if paragraph)

    # Phrases for one model.

    def _name(self, contender: str) -> str:
        return self._board.contenders[contender].in_a_sentence

    def _score_text(self, score: float) -> str:
        return score_text(self._plan.metric, score)

    def _scores(self, contender: str, name_the_metric: bool = False) -> str:
        """Say what a contender scores, as the end of a sentence whose subject is singular."""
        score = self._score_text(self._board.mean(contender))
        if self._plan.metric == "accuracy":
            text = f"gets {score} right"
        elif name_the_metric:
            text = f"scores {score} in {self._plan.scoring.title}"
        else:
            text = f"scores {score}"
        if contender in self._typical_errors:
            text += f", with a typical error of {amount(self._typical_errors[contender])}"
        return text

    def _tuned_name(self, contender: str) -> str:
        """Name a contender, apart from any one size of it to which the verdict gives another score."""
        tuned_score = self._score_text(self._board.mean(contender))
        for offer in (self.take, self.readable, *self._passed_over):
            if offer is not None and offer.name == contender and self._score_text(offer.score) != tuned_score:
                return f"{self._name(contender)} when tuned anew in each repetition"
        return self._name(contender)

    def _name_with_size(self, offer: Offer) -> str:
        """Name a model with its size, such as "the tuned tree (depth 3, 7 questions)"."""
        if self._board.contenders[offer.name].asks_questions:
            size = count(offer.questions, "question")
            if offer.setting and offer.setting != size:
                size = f"{offer.setting}, {size}"
        elif offer.is_black_box or offer.is_rate_sheet:
            size = offer.setting
        else:
            size = count(offer.questions, "term")
        if not size:
            return self._name(offer.name)
        return f"{self._name(offer.name)} ({size})"

    # The answer.

    def _no_signal(self) -> list[str]:
        baseline = self._judge.baseline
        best = self._judge.best
        return [
            f"Nothing clearly beats chance. {capital(self._name(baseline))} "
            f"{self._scores(baseline, name_the_metric=True)}, and the best model, {self._name(best)}, "
            f"{self._scores(best)}.",
            "Do not act on any of these models. Look for more telling columns, or more rows.",
        ]

    def _obstacle(self, obstacle: Obstacle) -> list[str]:
        """Return the cause for which no answer can be given, and then the way on."""
        kind = self._kind_of_target
        if obstacle == "fails on later rows":
            return self._failure_on_later_rows()
        if obstacle == "fails on the latest rows":
            cause = (
                "The models find a signal earlier in the table, but next to nothing of it holds on the latest rows. "
                f"{self._latest_scores()} So something has changed, and new rows will be like those."
            )
            way_on = "Find out what changed. Then run it on the rows since then, or add a column that tells of it."
        elif obstacle == "no usable stretches":
            cause = (
                f"In the order of time, long stretches hold only one {kind}. So no model can learn to tell rows apart "
                "from earlier ones, and then be tested on later ones."
            )
            way_on = (
                f"Run it on a period in which more than one {kind} occurs throughout. If that order is only how the "
                "table was put together, leave the time column out."
            )
        elif self._board.best_guesses is not None:
            cause = (
                f"The latest rows are nearly all of one {kind}, and the earlier ones are not. Naming that {kind} every "
                "time is then all but right, so those rows cannot show whether a model works."
            )
            way_on = (
                "Often the latest outcomes are not known yet, or only some of the latest rows were exported. Leave "
                "that period out with a filter (--where), and run it again."
            )
        else:
            cause = (
                f"A few groups hold most of the rows that are not of the commonest {kind}. So the groups that are "
                "tested hold hardly any, and cannot show whether a model works."
            )
            way_on = "Add the rows of more groups, or split by a column that has smaller ones."
        return [cause, f"{_NO_MODEL} {way_on}"]

    def _failure_on_later_rows(self) -> list[str]:
        judge = self._judge
        cause = (
            f"Tested on later rows than it learnt from, the best model, {self._name(judge.best)}, "
            f"{self._scores(judge.best, name_the_metric=True)}. One and the same guess for all those rows can score "
            f"{self._score_text(self._board.mean_guess)}, and no model clearly does better."
        )
        baseline_score = self._board.mean(judge.baseline)
        if self._board.mean_guess - baseline_score < _A_MOVE_OF_THE_TARGET:
            cause += " Either the columns tell too little, or what they tell changes over time."
            way_on = "Look for more telling columns, or more rows. If things have changed, run it on the rows since."
            return [cause, f"{_NO_MODEL} {way_on}"]
        cause += (
            " The target trends or shifts over time, and the columns do not foretell that: a guess from the earlier "
            f"rows scores only {self._score_text(baseline_score)}."
        )
        way_on = "Run it on the rows since the last shift, or add columns that carry the trend, such as the last value."
        if not self._plan.classes:
            way_on += " Or predict the change from one period to the next."
        return [cause, f"{_NO_MODEL} {way_on}"]

    def _latest_scores(self) -> str:
        metric = self._plan.task.ranking_metric or self._plan.metric
        scores = np.array([self._board.scores(name, metric) for name in self._judge.models])  # [model, repetition]
        return (
            f"There the best {self._plan.task.metrics[metric].title} is {score_text(metric, scores[:, 0].max())}, "
            f"against {score_text(metric, scores.mean(axis=1).max())} on average."
        )

    def _blind_metric(self) -> list[str]:
        baseline = self._judge.baseline
        guessing = f"{self._name(baseline)} already {self._scores(baseline)}"
        if self._board.best_guesses is not None:
            score = self._score_text(self._board.mean_guess)
            guessing = f"guessing the later rows' commonest class already scores {score}"
        roc_auc = self._board.mean(self.take.name, "roc_auc")
        price = max(self._judge.ranking_price, 0)
        return [
            f"The models do find a signal: {self._name(self.take.name)} ranks the rows with a ROC AUC of "
            f"{roc_auc:.3f}, where chance gives 0.5. But {self._plan.scoring.title} cannot see it, as {guessing}.",
            f"By ROC AUC, plain rules cost about {points(price)} points. For a firm answer, run it again with "
            "balanced accuracy or ROC AUC as the metric; more rows would not settle it.",
        ]

    def _price(self) -> str:
        price = self._judge.price
        rules = "The best set of plain rules"
        if self._plan.settings.has_directions:
            rules += " that obeys your directions"
        rank = "clearest"
        if price.rival == max(self._judge.gains, key=self._board.mean):
            rank = "strongest"
        cost = f"{points(price.gain.mean)} points{_interval(price.gain)}"
        if not _shows_above_zero(price.gain.mean):
            cost = f"nothing: their price is {cost}"
        conclusion = f"So plain rules cost {cost}."
        if self._judge.fails_on_later_rows(self._board.mean(price.rules)) and self._judge.says_no:
            # Their score may be any way below zero, so its distance from the rival's would tell nothing.
            conclusion = "So on later rows plain rules do no better than guessing, and cost all that it gains."
        return (
            f"{rules} {self._scores(price.rules, name_the_metric=True)}. Its {rank} rival, "
            f"{self._tuned_name(price.rival)}, {self._scores(price.rival)}. {conclusion}"
        )

    def _certainty(self) -> str:
        """Say how the price's interval stands to the margin, and what would settle an open answer."""
        judge = self._judge
        gain = judge.price.gain
        margin = f"your {100 * judge.margin:g}-point margin"
        if judge.too_few_repeats:
            return f"So few repetitions give no useful interval. Run it again with {ENOUGH_REPEATS}."
        if judge.answer == "yes":
            return f"Every rival's interval ends below {margin}."
        if judge.answer == "no" and gain.low >= judge.margin:
            return f"That cost is clearly above zero. The whole interval lies past {margin}."
        if judge.answer == "no":
            return f"That cost is clearly above zero. By this estimate it reaches {margin}."

        if judge.says_no:
            doubt = "could still be nothing"
        else:
            doubt = f"could still pass {margin}"
            if gain.high < judge.margin:  # The doubt comes from another rival than the one that sets the price.
                widest = max(judge.gains, key=lambda name: judge.gains[name].high)
                doubt += f", as {self._name(widest)} may gain up to {points(judge.gains[widest].high)} points"
        return f"The true cost {doubt}. {self._way_to_settle()}."

    def _way_to_settle(self) -> str:
        rows = self._judge.rows_to_settle
        text = f"About {rows:,} rows should settle it"
        if len(self._board.records) < ENOUGH_REPEATS // 3:
            text = f"{ENOUGH_REPEATS} repetitions would say more, and about {rows:,} rows should settle it"
        if self._plan.rows >= rows:  # The table has that many, but was sampled.
            text += ", so ask for all rows"
        return text

    def _directions(self) -> str:
        cost = self._board.directions_cost
        if cost is None:
            return ""
        start = "The rivals are free of your directions, so the price includes what those cost"
        if _shows_above_zero(cost.mean):
            return f"{start}: plain rules score {points(cost.mean)} points less with them{_interval(cost)}."
        gain = cost.negated()
        return f"{start}, which is nothing: plain rules gain {points(gain.mean)} points by them{_interval(gain)}."

    def _remedy(self) -> str:
        name = self._judge.remedy_model(self.take.name)
        if name is None:
            return ""
        remedy = _REMEDIES[self._board.contenders[name].kind]
        if RATE_SHEET.name in (name, self._board.contenders[name].frees):
            remedy = _SHEET_REMEDY
        if name == self._judge.price.rival:  # Its score has just been given.
            return f"{remedy}."
        if remedy == _SHEET_REMEDY:
            return f"{remedy}. {capital(self._tuned_name(name))} {self._scores(name)}."
        return f"{remedy}: {self._tuned_name(name)} {self._scores(name)}."

    # The recommendation.

    def _advice(self) -> str:
        model = self._name_with_size(self.take)
        kind = "plain rules"
        if self._judge.says_no or not self.take.is_plain:
            kind = "model"
        match self._reason:
            case "size":
                return f"Take {model}, {self._place_among_sizes()} that you asked for."
            case "shape":
                return f"Take {model}, which has the shape that you asked for."
            case "obeys directions":
                return f"No model that obeys your directions comes within the margin. Take the best that does, {model}."
            case "only black boxes":
                return f"Only a black box comes within the margin. Take the best one, {model}."
            case "ranks well":
                return f"Take {model}: the shortest {kind} to rank rows about as well as any, as your goal calls for."
            case "shortest" if self._choices.goal:
                return f"Take {model}: the shortest {kind} within the margin to serve your goal."
            case "shortest":
                return f"Take {model}: the shortest {kind} within the margin."
        return f"Take {model}."

    def _place_among_sizes(self) -> str:
        limits = []
        if self._choices.questions:
            limits.append(count(self._choices.questions, "question"))
        if self._choices.size:
            limits.append(count(self._choices.size, "number"))
        if self._choices.excess(self.take.size, self.take.questions):
            return f"the smallest there is, though it is over the {' and '.join(limits)}"
        return f"the best within the {' and '.join(limits)}"

    def _facts_of_take(self) -> str:
        behind = self._board.mean(self._judge.best) - self.take.score
        text = f"It scores {self._score_text(self.take.score)}"
        if _shows_above_zero(behind):
            text += f", {points(behind)} points behind the best."
        else:
            text += ", as much as any."
        if self.take.is_black_box:
            text += " It can be exported and put to work, but nobody can read it." + self._sheet_instead()
        return text

    def _sheet_instead(self) -> str:
        """Point to the best short rate sheet, if it is a better stand-in for a black box than any short rules are."""
        short_sheets = [offer for offer in self._sheets if offer.questions <= READABLE_QUESTIONS]
        short_sheets = [offer for offer in short_sheets if not self._judge.fails_on_later_rows(offer.score)]
        if not short_sheets:
            return ""
        sheet = max(short_sheets, key=lambda offer: offer.score)
        if self.readable is not None and not _shows_above_zero(sheet.score - self.readable.score):
            return ""
        return f" To work on paper, take {self._name_with_size(sheet)}, which scores {self._score_text(sheet.score)}."

    def _passed_over_sentence(self) -> str:
        by_objection: dict[Objection, list[str]] = {}
        for offer, objection in self._passed_over.items():
            score = self._score_text(offer.score)
            if score == self._score_text(self.take.score):  # Quoted, it would not look higher.
                score = "barely more"
            by_objection.setdefault(objection, []).append(f"{self._name_with_size(offer)} at {score}")
        if not by_objection:
            return ""
        groups = [f"{in_a_row(models)} ({_OBJECTIONS[objection]})" for objection, models in by_objection.items()]
        return f"Passed over in spite of a higher score: {'; '.join(groups)}."

    def _short_rules(self, cost: Estimate | None) -> str:
        if self.readable is None or cost is None:
            return ""
        if self.readable == self.take:
            return "No rules of up to ten questions do better."
        text = (
            f"The best rules of up to ten questions, {self._name_with_size(self.readable)}, score "
            f"{self._score_text(self.readable.score)}"
        )
        if not _shows_above_zero(cost.mean):
            return f"{text}, as much as any model."
        return f"{text}. That is {points(cost.mean)} points behind the best{_interval(cost)}."

    def _seed_tree(self) -> str:
        judge = self._judge
        board = self._board
        seed_tree = board.seed_tree
        text = f"{capital(self._name(seed_tree))}, of depth {self._plan.depth}, {self._scores(seed_tree)}"
        if self._plan.settings.has_directions:
            return f"{text}, and is not held to your directions."
        if judge.is_good_enough(board.mean(seed_tree)):
            if all(board.gain(name, seed_tree).high < judge.margin for name in judge.models):
                return f"{text}, and will do as it is."
            return f"{text}, and will probably do as it is."
        if judge.says_no:
            return f"{text}, and falls short."
        if judge.seed_tree_will_do:
            behind = board.mean(judge.best) - board.mean(seed_tree)
            return f"{text}: {points(behind)} points behind the best, though more rules are not clearly better."
        rules = judge.price.rules
        more = board.gain(rules, seed_tree).mean
        return f"{text}. It takes more rules than that: {self._name(rules)} adds {points(more)} points."
