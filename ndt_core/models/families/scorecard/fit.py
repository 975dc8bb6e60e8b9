"""The rows that a card or a short linear model learns from, and the best coefficients for given terms."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.models.design import target_matrix
from ndt_core.models.families.scorecard.scan import pack_row_stats
from ndt_core.models.training_data import TrainingData
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tasks.losses import Loss

INTERCEPT_RIDGE = 1e-3  # so small that the intercept is all but free
_MOST_NEWTON_STEPS = 12
_CONVERGED = 3e-5  # share of the deviance. A Newton step that promises less is not taken
_MOST_STEP_LENGTHS = 5  # tried for one Newton step, each a quarter of the one before
_CONJUGATE_STEPS = 4
_LONGEST_FIRST_STEP = 4  # of any coefficient, when a term is added

Projection = Callable[[Floats], Floats]  # moves coefficients to within their bounds


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """A training set. The first `n_real_rows` rows are the table's, and a teacher labelled any others.

    `y[output, row]` is a numeric target as its loss codes it, the probability of the second of two classes, or else
    that of each class. The sample weights add up to the number of real rows. Both are in single precision, which is
    twice as quick.
    """

    columns: Columns
    y: Floats
    sample_weight: Floats
    n_real_rows: int
    task_loss: Loss

    @classmethod
    def of(cls, data: TrainingData, rows: tuple[Columns, Floats, Floats] | None = None) -> "TrainingSet":
        """Return the training rows of `data`, or else other `rows` that begin with those.

        `rows` holds the columns, the target as `y[row, output]`, and the sample weights.
        """
        train = data.train
        if rows is None:
            rows = (train.columns, target_matrix(data, train), train.training_weight)
        columns, y, sample_weight = rows
        if data.task.outputs == 2:
            y = y[:, 1:]  # the second class's probability says all
        y = np.ascontiguousarray(y.T, np.float32)
        sample_weight = sample_weight * (len(train) / sample_weight.sum())
        return cls(columns, y, sample_weight.astype(np.float32), len(train), data.task.loss)

    @property
    def n_outputs(self) -> int:
        return len(self.y)

    @property
    def n_rows(self) -> int:
        return len(self.sample_weight)

    @property
    def is_taught(self) -> bool:
        """Whether a teacher labelled some of the rows."""
        return self.n_rows > self.n_real_rows

    @property
    def loss(self) -> Loss:
        """The task's loss, in its form for this number of outputs."""
        return self.task_loss.for_outputs(self.n_outputs)

    @property
    def ridge(self) -> float:
        """The ridge on a term's coefficient. It grows with the rows only to stay above their rounding errors."""
        return 0.3 + 1e-5 * self.n_real_rows

    def predict_with_deviance(self, scores: Floats) -> tuple[Floats, Floats]:
        """Return the prediction that `scores[output, row]` give, and each row's deviance."""
        return self.loss.predict_with_deviance(self.y, scores)


def ridge_by_term(n_terms: int, ridge: float) -> Floats:
    """Return the ridge on each of this many terms, of which the first is the intercept."""
    ridges = np.full(n_terms, ridge, np.float64)
    ridges[0] = INTERCEPT_RIDGE
    return ridges


class RidgeFit:
    """Coefficients for some terms, with the derivatives of the penalised loss at those coefficients.

    The scores are `coefficients[term, output]` times `term_values[term, row]`. The first term is the intercept. A fit
    never changes: each method returns a new one.

    Every gradient and Hessian is that of the loss, which is *half* the deviance. With the negative gradient `g` and the
    Hessian `H`, a step `s` lowers the deviance by about `2 g's - s'Hs`. So the Newton step `H⁻¹g` gains `g'H⁻¹g`, and
    no formula for a gain has a factor of one half.

    Attributes:
        deviance: The weighted deviance of the rows, plus the ridge. It is what the fit minimises.
        negative_gradient: `[output, row]`. Which way, and how hard, each row would have its scores move.
        hessian: `[row]`. With more than two classes it is a mean over the classes, so that they share one search.
        row_stats: Both of those, in the layout that the compiled search reads; see `scan`.
        inverse_hessian: `[term, term]`, of the coefficients.
        pending_step: `[term, output]`. The next Newton step. After `optimised` it is too small to be worth taking.
    """

    def __init__(self, training_set: TrainingSet, term_values: Floats, coefficients: Floats) -> None:
        self.training_set = training_set
        self.term_values = term_values
        self.coefficients = coefficients
        self.n_terms, self.n_outputs = coefficients.shape
        self._ridges = ridge_by_term(self.n_terms, training_set.ridge)
        loss = training_set.loss
        y = training_set.y
        sample_weight = training_set.sample_weight

        self.scores = coefficients.T.astype(np.float32) @ term_values
        self._prediction, row_deviances = loss.predict_with_deviance(y, self.scores)
        ridge_penalty = (self._ridges @ coefficients**2).sum()
        self.deviance = float((sample_weight * row_deviances).sum() + ridge_penalty)

        # The derivatives by each row's scores.
        self.negative_gradient = -loss.gradient(y, self._prediction, sample_weight)
        self.hessian = loss.shared_hessian(self._prediction, sample_weight)
        self.row_stats = pack_row_stats(self.negative_gradient, self.hessian, term_values)

        # The derivatives by the coefficients, both from one product.
        gradient_sums, overlaps = self.unpack((term_values @ self.row_stats).astype(np.float64))
        self._coefficient_descent = gradient_sums - self._ridges[:, None] * coefficients
        self.inverse_hessian = np.linalg.inv(overlaps + np.diag(self._ridges))
        self.pending_step = self.inverse_hessian @ self._coefficient_descent

    @classmethod
    def of_intercept(cls, training_set: TrainingSet) -> "RidgeFit":
        """Return the best fit with no term but the intercept."""
        return cls.of_terms(training_set, np.ones((1, training_set.n_rows), np.float32))

    @classmethod
    def of_terms(cls, training_set: TrainingSet, term_values: Floats) -> "RidgeFit":
        """Return the best fit with these terms, of which the first is the intercept."""
        coefficients = np.zeros((len(term_values), training_set.n_outputs))
        coefficients[0] = training_set.loss.starting_scores(training_set.y, training_set.sample_weight)
        return cls(training_set, term_values, coefficients).optimised()

    def unpack(self, sums: Floats) -> tuple[Floats, Floats]:
        """Split `x @ row_stats`, for any values `x[..., row]`, into its two parts.

        They are the negative gradient along `x` for each output, and the *overlap* of `x` with each term, which is the
        sum of `x * hessian * term_values[term]` over the rows.
        """
        return sums[..., : self.n_outputs], sums[..., self.n_outputs : self.n_outputs + self.n_terms]

    @property
    def chance_gain(self) -> float:
        """The fall in deviance that a term that means nothing would bring by chance, judged from the real rows.

        A term with the values `x` gains `(g'x)² / x'hx`, where `g` and `h` are the rows' negative gradients and
        Hessians. If each `x` is +1 or -1 at random, the mean of that is `Σg² / Σh`. That ratio grows in step with the
        sample weights, so `real_to_all` makes it what it would be if the real rows had all the weight.
        """
        n_real_rows = self.training_set.n_real_rows
        sample_weight = self.training_set.sample_weight
        real_to_all = sample_weight.sum() / sample_weight[:n_real_rows].sum()
        squared_gradients = (self.negative_gradient[:, :n_real_rows] ** 2).sum()
        return float(real_to_all * squared_gradients / self.hessian[:n_real_rows].sum())

    def optimised(self, project: Projection = np.asarray) -> "RidgeFit":
        """Return the fit with the best coefficients, by Newton's method from these ones.

        Every try goes through `project` first, which by default leaves it as it is.
        """
        fit = self
        for _ in range(_MOST_NEWTON_STEPS):
            promised_gain = np.vdot(fit.pending_step, fit._coefficient_descent)
            if promised_gain < _CONVERGED * fit.deviance:
                break
            better = fit._after_newton_step(project)
            if better is None:
                break
            fit = better
        return fit

    def _after_newton_step(self, project: Projection) -> "RidgeFit | None":
        """Return the fit after a Newton step, shortened until the deviance falls, or `None` if it never does."""
        step = self.pending_step if self.n_outputs == 1 else self._step_with_exact_hessian()
        for n_cuts in range(_MOST_STEP_LENGTHS):
            coefficients = project(self.coefficients + step / 4**n_cuts)
            trial = RidgeFit(self.training_set, self.term_values, coefficients)
            if trial.deviance < self.deviance:
                return trial
        return None

    def _step_with_exact_hessian(self) -> Floats:
        """Return the Newton step for more than two classes, for which the shared Hessian is only an approximation.

        A few steps of conjugate gradients solve with the exact Hessian. The shared one is their preconditioner.
        """
        step = np.zeros_like(self.pending_step)
        residual = self._coefficient_descent
        preconditioned = self.pending_step
        direction = preconditioned
        for _ in range(_CONJUGATE_STEPS):
            residual_norm = np.vdot(residual, preconditioned)
            if not residual_norm > 1e-9:
                break
            product = self._exact_hessian_times(direction)
            length = residual_norm / np.vdot(direction, product)
            step = step + length * direction
            residual = residual - length * product
            preconditioned = self.inverse_hessian @ residual
            direction = preconditioned + np.vdot(residual, preconditioned) / residual_norm * direction
        return step

    def _exact_hessian_times(self, direction: Floats) -> Floats:
        """Return the exact Hessian of the coefficients, ridge included, times `direction[term, output]`."""
        training_set = self.training_set
        score_direction = direction.T.astype(np.float32) @ self.term_values
        by_row = training_set.sample_weight * training_set.loss.hessian_product(self._prediction, score_direction)
        return self.term_values @ by_row.T + self._ridges[:, None] * direction

    def with_terms_changed(self, added: Floats | None = None, dropped: int | None = None) -> "RidgeFit":
        """Return the best fit with a further term of the values `added[row]`, or without the term `dropped`, or both.

        Newton's method starts where the quadratic approximation at this fit has its minimum, so it has little to do.
        """
        term_values = self.term_values
        coefficients = self.coefficients
        inverse_hessian = self.inverse_hessian
        if added is not None:
            coefficients, inverse_hessian = self._first_step_with(added)
            term_values = np.concatenate([term_values, added[None]])
        if dropped is not None:
            # The dropped coefficient goes to 0, and the others make up for it as far as they can.
            shift = np.outer(inverse_hessian[dropped], coefficients[dropped]) / inverse_hessian[dropped, dropped]
            coefficients = np.delete(coefficients - shift, dropped, axis=0)
            term_values = np.delete(term_values, dropped, axis=0)
        return RidgeFit(self.training_set, term_values, coefficients).optimised()

    def _first_step_with(self, added: Floats) -> tuple[Floats, Floats]:
        """Return the coefficients after one Newton step with a further term, and the inverse Hessian with that term.

        The new Hessian is the old one with a border, so its inverse follows from the old inverse and one outer product.
        """
        gradient_sums, overlaps = self.unpack((added @ self.row_stats).astype(np.float64))
        # As the new coefficient rises by 1, the others give way by what they already explain of the new term.
        direction = np.append(-self.inverse_hessian @ overlaps, 1)
        unexplained = float(added**2 @ self.hessian) + direction[:-1] @ overlaps
        curvature = max(unexplained, 0) + self.training_set.ridge
        inverse_hessian = np.pad(self.inverse_hessian, (0, 1)) + np.outer(direction, direction) / curvature

        step = np.outer(direction, gradient_sums - overlaps @ self.pending_step) / curvature
        step = self.training_set.loss.shortened_step(step, _LONGEST_FIRST_STEP)
        coefficients = np.concatenate([self.coefficients, np.zeros((1, self.n_outputs))])
        return coefficients + step, inverse_hessian
