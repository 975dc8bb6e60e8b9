"""The rows that judge the final models: a quarter of the table, or those of the analyst's test file."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ndt_core.arrays import Floats, Ints, Targets, Weights
from ndt_core.models.model import Model
from ndt_core.study.problem import Problem
from ndt_core.study.stretches import blocks_of_time
from ndt_core.tasks.estimate import Estimate, mean_of, of_rows
from ndt_core.tasks.scores import intervals_for_later_rows, score_intervals


@dataclass(frozen=True, eq=False)
class HeldOutRows:
    """Some `rows` of a `problem`, from which no final model has learnt."""

    problem: Problem
    rows: Ints

    def scores_of(self, model: Model) -> Floats:
        """Return a model's `scores[row, output]` for these rows."""
        return model.scores_at(self.problem.all_cells, self.rows)

    @cached_property
    def _ties(self) -> list[Ints]:
        """Each way in which the rows hang together, as a number for every row: by blocks of time, and by group."""
        ties = []
        if self.problem.times is not None:
            ties.append(blocks_of_time(self.problem.times[self.rows]))
        ties.append(of_rows(self.problem.groups, self.rows))
        return [tie for tie in ties if tie is not None]

    @cached_property
    def clusters(self) -> Ints | None:
        """Each row's group, or its block of time, where the rows are not independent.

        Where they hang together in both ways, it is the one that leaves more doubt about their mean outcome.
        """
        if len(self._ties) < 2:
            return next(iter(self._ties), None)
        outcomes = self.problem.targets[self.rows]
        if self.problem.classes:
            outcomes = outcomes == np.bincount(outcomes).argmax()
        return max(self._ties, key=lambda tie: mean_of(outcomes.astype(float), tie).half_width)

    def promise_for_later_rows(self, truth: Targets, scores: Floats, weights: Weights) -> dict[str, Estimate]:
        """Return the intervals for the next stretch of time: of each metric, the widest that any tie gives."""
        widest: dict[str, Estimate] = {}
        for tie in self._ties or (None,):
            by_tie = score_intervals(truth, scores, tie, weights, self.problem.metric)
            for metric, estimate in intervals_for_later_rows(by_tie, truth, scores, weights).items():
                if metric not in widest or estimate.half_width > widest[metric].half_width:
                    widest[metric] = estimate
        return widest
