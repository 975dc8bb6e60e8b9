"""How the verdict names a model with its size, and gives its score."""

from ndt_core.decision.offers import Offer
from ndt_core.numerals import amount, score_text
from ndt_core.study.scoreboard import Scoreboard
from ndt_core.wording import count


class ModelNames:
    """Phrases for the models of one scoreboard.

    A *contender* is tuned anew in each repetition, so its size varies. An *offer* is one size of it. The two have
    different scores, so they never go by the same name.
    """

    def __init__(self, board: Scoreboard) -> None:
        self._board = board
        self._plan = board.plan
        self._typical_errors = board.typical_errors()

    def name(self, contender: str) -> str:
        """Return a contender's bare name, such as "the scorecard"."""
        return self._board.contenders[contender].in_a_sentence

    def tuned(self, contender: str) -> str:
        """Name a contender as it competed, such as "the scorecard (tuned anew each time, to about 9 questions)"."""
        if contender == self._board.seed_tree:  # Its depth is set beforehand.
            return f"{self.name(contender)} (depth {self._plan.depth})"
        questions = self._board.typical(contender).questions
        if questions and self._board.contenders[contender].asks_questions:
            return f"{self.name(contender)} (tuned anew each time, to about {count(questions, 'question')})"
        return f"{self.name(contender)} (tuned anew each time)"

    def sized(self, offer: Offer) -> str:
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
            return self.name(offer.name)
        return f"{self.name(offer.name)} ({size})"

    def score_text(self, score: float) -> str:
        """Write a score, or a difference between two, in the run's metric."""
        return score_text(self._plan.metric, score)

    def scores(self, contender: str, name_the_metric: bool = False) -> str:
        """Say what a contender scores, as the end of a sentence whose subject is singular."""
        score = self.score_text(self._board.mean(contender))
        if self._plan.metric == "accuracy":
            text = f"gets {score} right"
        elif name_the_metric:
            text = f"scores {score} in {self._plan.scoring.title}"
        else:
            text = f"scores {score}"
        if contender in self._typical_errors:
            text += f", with a typical error of {amount(self._typical_errors[contender])}"
        return text
