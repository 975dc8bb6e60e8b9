"""The rows that a card or a short linear model learns from, and the best weights for given terms."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.models.design import wanted_of
from ndt_core.models.families.scorecard.scan import amounts_of
from ndt_core.models.training_data import TrainingData
from ndt_core.tables.encoding.columns import Columns

_FREE = 1e-3  # the ridge on the intercept
_MOST_STEPS, _CONJUGATE_STEPS = 12, 4


@dataclass(frozen=True, eq=False)
class Lesson:
    """The first `real` rows are the table's, and a teacher labelled any others.

    `wanted[output, row]` is a standardised number, the probability of the second of two classes, or else that of each
    class. Arrays by row are in single precision, which is twice as quick.
    """

    columns: Columns
    wanted: Floats
    weights: Floats
    real: int
    is_number: bool

    @classmethod
    def of(cls, data: TrainingData, rows: tuple[Columns, Floats, Floats] | None = None) -> "Lesson":
        """The training rows, or other `rows` that begin with them, with what is wanted of each and its weight."""
        train = data.train
        columns, wanted, weights = rows or (train.columns, wanted_of(data, train), train.weights)
        by_output = np.ascontiguousarray(wanted.T[1:] if data.task.outputs == 2 else wanted.T, np.float32)
        weights = (weights * (len(train) / weights.sum())).astype(np.float32)
        return cls(columns, by_output, weights, len(train), not data.task.classes)

    def first_fit(self) -> "Fit":
        """The fit of the intercept alone."""
        return Fit(self, np.ones((1, len(self.weights)), np.float32), np.zeros((1, len(self.wanted)))).settled()

    @property
    def ridge(self) -> float:
        """On a term's weight. It grows with the rows only so that it stays above their rounding errors."""
        return 0.3 + 1e-5 * self.real

    def predicted(self, scores: Floats) -> tuple[Floats, Floats]:
        """What these scores predict, and twice each row's loss: so a fitted number gains about 1 by chance."""
        if self.is_number:
            return scores, (scores[0] - self.wanted[0]) ** 2
        if len(scores) == 1:
            odds = np.exp(held := scores.clip(-30, 30))
            return odds / (1 + odds), 2 * (np.log(1 + odds) - self.wanted * held)[0]
        odds = np.exp(lowered := (scores - scores.max(axis=0)).clip(-30))
        total = odds.sum(axis=0)
        return odds / total, 2 * (np.log(total) - (self.wanted * lowered).sum(axis=0))


class Fit:
    """`weights[term, output]` times `values[term, row]` gives the scores. The first term is the intercept.

    `pulls[output, row]` says which way each row would have its scores move. With more than two classes a row's
    `curvature` is a mean, so that all classes share one Hessian and one search.
    """

    def __init__(self, lesson: Lesson, values: Floats, weights: Floats) -> None:
        self.lesson, self.values, self.weights = lesson, values, weights
        self._ridges = np.array([_FREE, *[lesson.ridge] * (len(values) - 1)])
        self.scores = weights.T.astype(np.float32) @ values
        self._predicted, losses = lesson.predicted(self.scores)
        self.loss = float((lesson.weights * losses).sum() + (self._ridges @ weights**2).sum())
        self.pulls, self.curvature = lesson.weights * (lesson.wanted - self._predicted), lesson.weights
        if not lesson.is_number:
            spread = (self._predicted * (1 - self._predicted)).sum(axis=0) / max(len(self.scores) - 1, 1)
            self.curvature = lesson.weights * (spread + 1e-9)
        self.amounts = amounts_of(self.pulls, self.curvature, values)
        sums, outputs = (values @ self.amounts).astype(np.float64), len(self.scores)
        self._slope = sums[:, :outputs] - self._ridges[:, None] * weights
        self.inverse = np.linalg.inv(sums[:, outputs : outputs + len(values)] + np.diag(self._ridges))
        self.pending = self.inverse @ self._slope  # a last Newton step, too small to be worth taking

    @property
    def chance(self) -> float:
        """What a term that means nothing would gain on the real rows."""
        real, weights = self.lesson.real, self.lesson.weights
        return float(
            weights.sum() / weights[:real].sum() * (self.pulls[:, :real] ** 2).sum() / self.curvature[:real].sum()
        )

    def _newton_step(self) -> Floats:
        """With more than two classes, conjugate gradients mend what the shared Hessian leaves out."""
        slope, chances = self._slope, self._predicted
        direction = guess = self.pending
        if len(chances) == 1:
            return guess
        step = np.zeros_like(slope)
        for _ in range(_CONJUGATE_STEPS):
            if not (before := np.vdot(slope, guess)) > 1e-9:
                break
            moved = chances * (direction.T.astype(np.float32) @ self.values)
            moved -= chances * moved.sum(axis=0)
            bent = self.values @ (self.lesson.weights * moved).T + self._ridges[:, None] * direction
            length = before / np.vdot(direction, bent)
            step, slope = step + length * direction, slope - length * bent
            guess = self.inverse @ slope
            direction = guess + np.vdot(slope, guess) / before * direction
        return step

    def settled(self, held: Callable[[Floats], Floats] = np.asarray) -> "Fit":
        """The fit with the best weights, by Newton's method from these. Each try is `held` within any bounds."""
        fit = self
        for _ in range(_MOST_STEPS):
            if np.vdot(fit.pending, fit._slope) < 3e-5 * fit.loss:
                break
            step = fit._newton_step()
            tries = (Fit(fit.lesson, fit.values, held(fit.weights + step / 4**cut)) for cut in range(5))
            if (better := next((each for each in tries if each.loss < fit.loss), None)) is None:
                break
            fit = better
        return fit

    def changed(self, added: Floats | None, dropped: int | None) -> "Fit":
        """With the values of a further term, or without the term at this place, or both, and with the best weights."""
        weights, values, inverse = self.weights, self.values, self.inverse
        if added is not None:  # the bordered Hessian gives the first Newton step for nothing
            sums, outputs = (added @ self.amounts).astype(np.float64), len(self.scores)
            shared = np.append(-inverse @ (overlap := sums[outputs : outputs + len(values)]), 1)
            room = max(float(added**2 @ self.curvature) + shared[:-1] @ overlap, 0) + self.lesson.ridge
            inverse = np.pad(inverse, (0, 1)) + np.outer(shared, shared) / room
            step = np.outer(shared, sums[:outputs] - overlap @ self.pending) / room
            if not self.lesson.is_number:  # a long step could overshoot where the loss is nearly flat
                step /= max(np.abs(step).max() / 4, 1)
            weights = np.concatenate([weights, 0 * weights[:1]]) + step
            values = np.concatenate([values, added[None]])
        if dropped is not None:
            weights = np.delete(
                weights - np.outer(inverse[dropped], weights[dropped]) / inverse[dropped, dropped], dropped, 0
            )
            values = np.delete(values, dropped, 0)
        return Fit(self.lesson, values, weights).settled()
