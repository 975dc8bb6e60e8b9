"""The grounds of a verdict, which follow its three sentences. They hold nothing that came from the analyst's file."""

from collections.abc import Mapping

from ndt_core.decision.choices import Choices
from ndt_core.decision.decision import Objection, Recommendation
from ndt_core.decision.model_names import ModelNames
from ndt_core.decision.offers import Offer
from ndt_core.decision.recommending import sheet_for_paper
from ndt_core.decision.score_words import interval_text, shows_above_zero
from ndt_core.models.registry import RATE_SHEET
from ndt_core.numerals import score_text
from ndt_core.study.answer import Judge
from ndt_core.study.settings import ENOUGH_REPEATS
from ndt_core.tasks.estimate import Estimate
from ndt_core.wording import capital, count

GROUNDS_TITLE = "Why this answer, and why this model"

_REMEDIES = {
    "slanted": "rules that weigh a few columns together",
    "linear": "a linear model, which adds up every column's part",
    "smooth": "smooth boundaries in place of sharp cut-offs",
    "ensemble": "an ensemble of many trees",
}
_SHEET_REMEDY = "a rate sheet, with one line a column, which can be worked out on paper"
_OBJECTIONS: dict[Objection, str] = {
    "too big": "it is over the size that you asked for",
    "not plain": "it is not plain rules",
    "black box": "nobody can read it",
    "score": "it does not come within the margin",
    "goal": "it is of less use for your goal",
    "ranking": "it is worse at putting rows in order",
    "questions": "it asks more questions",
}


def _joined(*sentences: str) -> str:
    return " ".join(sentence for sentence in sentences if sentence)


class GroundsWriter:
    """Words what lies behind one judge's answer and one recommendation. `offers` holds the candidates, by key."""

    def __init__(
        self, judge: Judge, offers: Mapping[str, Offer], recommendation: Recommendation, choices: Choices
    ) -> None:
        self._take = offers[recommendation.take]
        self._readable = offers.get(recommendation.readable or "")
        self._sheet = sheet_for_paper(judge, offers, recommendation)
        self._passed_over = {offers[key]: objection for key, objection in recommendation.passed_over.items()}
        self._reason = recommendation.reason
        self._choices = choices
        self._judge = judge
        self._board = judge.board
        self._plan = judge.board.plan
        self._names = ModelNames(judge.board)

    def paragraphs(self, readable_cost: Estimate | None, against_policy: str) -> list[str]:
        """Return the price, the remedy, why this model, its gain over any policy, and the simpler alternatives."""
        if self._judge.metric_is_blind and not self._judge.too_few_repeats:
            price = score_text("roc_auc", max(self._judge.ranking_price, 0))
            paragraphs = [f"In ROC AUC, plain rules cost about {price}. More rows would not settle it.", against_policy]
        else:
            paragraphs = [
                _joined(self._price(), self._way_to_settle()),
                self._directions(),
                self._remedy(),
                _joined(self._why_taken(), self._black_box(), *self._passed_over_sentences()),
                against_policy,
                _joined(self._short_rules(readable_cost), self._seed_tree()),
                self._one_size_against_tuning(),
                self._what_the_scores_are(),
            ]
        return [paragraph for paragraph in paragraphs if paragraph]

    def _difference(self, estimate: Estimate) -> str:
        return self._names.score_text(estimate.mean) + interval_text(self._plan.metric, estimate)

    # The price

    def _price(self) -> str:
        names = self._names
        price = self._judge.price
        text = (
            f"The price compares two kinds of model. For plain rules, {names.tuned(price.rules)} "
            f"{names.scores(price.rules, name_the_metric=True)}. Against it, {names.tuned(price.rival)} "
            f"{names.scores(price.rival)}."
        )
        if self._judge.says_no and self._judge.fails_on_later_rows(self._board.mean(price.rules)):
            return text
        lead, side = price.gain.size_and_side(above="rival leads", below="rules lead")
        return f"{text} So the {side} by {self._difference(lead)}."

    def _way_to_settle(self) -> str:
        """Say what would settle an open answer, and which rival leaves it open if that is not the one in the price."""
        judge = self._judge
        if judge.too_few_repeats or judge.answer in ("yes", "no"):
            return ""
        doubt = ""
        if not judge.says_no and judge.price.gain.high < judge.margin:
            widest = max(judge.gains, key=lambda name: judge.gains[name].high)
            most = self._names.score_text(judge.gains[widest].high)
            doubt = f"But {self._names.name(widest)} may gain up to {most}."

        rows = judge.rows_to_settle
        way = f"About {rows:,} rows should settle it"
        if len(self._board.records) < ENOUGH_REPEATS // 2:
            way = f"{ENOUGH_REPEATS} repetitions would say more, and about {rows:,} rows should settle it"
        if self._plan.rows >= rows:  # The table has that many, but was sampled.
            way += ", so ask for all rows"
        return _joined(doubt, f"{way}.")

    def _directions(self) -> str:
        cost = self._board.directions_cost
        if cost is None:
            return ""
        start = "The rivals are free of your directions, so the price includes what those cost."
        if shows_above_zero(cost.mean):
            return f"{start} They cost plain rules {self._difference(cost)}."
        return f"{start} Here that is nothing: plain rules do at least as well with them as without."

    # The remedy

    def _remedy_of(self, contender: str) -> str:
        if RATE_SHEET.name in (contender, self._board.contenders[contender].frees):
            return _SHEET_REMEDY
        return _REMEDIES[self._board.contenders[contender].kind]

    def _remedy(self) -> str:
        """Say what makes up for plain rules. Only the kind of the model to take is ever called the remedy."""
        take = self._take
        name = self._judge.remedy_model(take.name)
        if name is None:
            return ""
        remedy = self._remedy_of(name)
        evidence = f"{self._names.tuned(name)} {self._names.scores(name)}"
        if take.is_plain or not self._judge.is_good_enough(take.score):
            return f"What helps is {remedy}: {evidence}."
        if self._remedy_of(take.name) == remedy:
            return f"The remedy is {remedy}."
        return f"The remedy is {self._remedy_of(take.name)}. What also helps is {remedy}: {evidence}."

    # The model to take

    def _why_taken(self) -> str:
        kind = "set of plain rules"
        if self._judge.says_no or not self._take.is_plain:
            kind = "model"
        reason = ""
        match self._reason:
            case "obeys directions":
                reason = "No model that obeys your directions comes within the margin."
            case "best" if not self._judge.is_good_enough(self._take.score):
                reason = f"At its one size, no {kind} that could be taken comes within the margin."
            case "ranks well":
                reason = f"The model to take is the shortest {kind} that puts rows in order about as well as any."
            case "shortest" if self._choices.goal:
                reason = f"The model to take is the shortest {kind} within the margin that serves your goal."
            case "shortest":
                reason = f"The model to take is the shortest {kind} within the margin."

        best = self._judge.best
        behind = self._board.mean(best) - self._take.score
        if not shows_above_zero(behind):
            return reason
        model = capital(self._names.sized(self._take))
        return _joined(reason, f"{model} is {self._names.score_text(behind)} behind {self._names.tuned(best)}.")

    def _black_box(self) -> str:
        if not self._take.is_black_box:
            return ""
        text = "The model to take can be exported and put to work, but nobody can read it."
        if self._sheet is None:
            return text
        score = self._names.score_text(self._sheet.score)
        return f"{text} To work on paper, take {self._names.sized(self._sheet)}, which scores {score}."

    def _passed_over_sentences(self) -> list[str]:
        sentences = []
        for offer, objection in self._passed_over.items():
            score = self._names.score_text(offer.score)
            more = f"more, {score}"
            if score == self._names.score_text(self._take.score):  # Quoted, it would not look higher.
                more = "barely more"
            sentences.append(f"{capital(self._names.sized(offer))} scores {more}, but {_OBJECTIONS[objection]}.")
        return sentences

    # The simpler models

    def _short_rules(self, cost: Estimate | None) -> str:
        readable = self._readable
        if readable is None or cost is None:
            return ""
        if readable == self._take:
            return "No rules of up to ten questions do better."
        score = self._names.score_text(readable.score)
        text = f"The best rules of up to ten questions, {self._names.sized(readable)}, score {score}."
        if not shows_above_zero(cost.mean):
            return text
        return f"{text} They are behind {self._names.tuned(self._judge.best)} by {self._difference(cost)}."

    def _seed_tree(self) -> str:
        judge = self._judge
        board = self._board
        seed_tree = board.seed_tree
        text = f"{capital(self._names.tuned(seed_tree))} {self._names.scores(seed_tree)}"
        if self._plan.settings.has_directions:
            return f"{text}, and is not held to your directions."
        if judge.is_good_enough(board.mean(seed_tree)):
            if all(board.gain(name, seed_tree).high < judge.margin for name in judge.models):
                return f"{text}, and by that score will do as it is."
            return f"{text}, and by that score will probably do as it is."
        if judge.says_no:
            return f"{text}, and falls short."
        if judge.seed_tree_will_do:
            return f"{text}. That is not within the margin, though other rules are not clearly better."
        return f"{text}, so it takes more rules than that, or better ones."

    # How to read the scores

    def _one_size_against_tuning(self) -> str:
        """Say why plain rules of one size score more than the plain rules in the price, if any that are named do."""
        tuned_score = self._board.mean(self._judge.price.rules)
        named = [offer for offer in (self._take, self._readable, *self._passed_over) if offer and offer.is_plain]
        ahead = [offer for offer in named if shows_above_zero(offer.score - tuned_score)]
        if not ahead:
            return ""
        return (
            f"{capital(self._names.sized(ahead[0]))} scores more than the plain rules in the price. Those pick their "
            "size anew each time, and sometimes pick badly, while one size among many may also have been lucky."
        )

    def _what_the_scores_are(self) -> str:
        """Say why the brief, and a model's own file, give another score for the same model."""
        repetitions = count(len(self._board.records), "repetition")
        if self._choices.goal:
            return (
                f"These scores are means over {repetitions}, before your goal sets a cut-off. The brief scores the one "
                "final model, at its cut-off and on its own test rows, so its figure differs."
            )
        return (
            f"These scores are means over {repetitions}. The brief scores the one final model on its own test rows, "
            "so its figure differs."
        )
