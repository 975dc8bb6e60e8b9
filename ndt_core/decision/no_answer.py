"""The verdict in words where there is no model to take: the cause, and then the way on."""

import numpy as np

from ndt_core.decision.model_names import ModelNames
from ndt_core.numerals import score_text
from ndt_core.study.answer import Judge, Obstacle
from ndt_core.wording import capital

_OBSTACLE_HEADLINES: dict[Obstacle, str] = {
    "one-sided test": "No answer: the test rows are nearly all of one {kind}",
    "no usable stretches": "No answer: the rows come one {kind} after another",
    "fails on later rows": "No model beats guessing on later rows",
    "fails on the latest rows": "No model beats guessing on the latest rows",
}
_A_MOVE_OF_THE_TARGET = 0.1  # how much more a guess for the later rows must score than one from the earlier ones
_NO_MODEL = "There is no model to take."


class NoAnswerWriter:
    """Words the answer `no_signal`, with or without an obstacle."""

    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self._board = judge.board
        self._plan = judge.board.plan
        self._names = ModelNames(judge.board)
        self._kind_of_target = "class" if self._plan.classes else "value"

    def headline(self) -> str:
        if self._judge.obstacle:
            return _OBSTACLE_HEADLINES[self._judge.obstacle].format(kind=self._kind_of_target)
        return "No model finds a signal"

    def summary(self) -> list[str]:
        if self._judge.obstacle:
            return self._obstacle(self._judge.obstacle)
        return self._no_signal()

    def _no_signal(self) -> list[str]:
        names = self._names
        baseline = self._judge.baseline
        best = self._judge.best
        return [
            f"Nothing clearly beats chance. {capital(names.name(baseline))} "
            f"{names.scores(baseline, name_the_metric=True)}, and the best model, {names.name(best)}, "
            f"{names.scores(best)}.",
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
            f"Tested on later rows than it learnt from, the best model, {self._names.name(judge.best)}, "
            f"{self._names.scores(judge.best, name_the_metric=True)}. One and the same guess for all those rows "
            f"can score {self._names.score_text(self._board.mean_guess)}, and no model clearly does better."
        )
        baseline_score = self._board.mean(judge.baseline)
        if self._board.mean_guess - baseline_score < _A_MOVE_OF_THE_TARGET:
            cause += " Either the columns tell too little, or what they tell changes over time."
            way_on = "Look for more telling columns, or more rows. If things have changed, run it on the rows since."
            return [cause, f"{_NO_MODEL} {way_on}"]
        cause += (
            " The target trends or shifts over time, and the columns do not foretell that: a guess from the earlier "
            f"rows scores only {self._names.score_text(baseline_score)}."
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
