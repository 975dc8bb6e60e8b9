"""The rows that a rate sheet learns from, and the best coefficients for given terms."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from ndt_core.arrays import Floats, Ints
from ndt_core.models.training_data import EncodedRows
from ndt_core.tasks.losses import Loss
from ndt_core.tasks.target_coding import TargetCoding

# The precision of a term that is hardly shrunk. Its coefficient is expected within two standard deviations of the
# target.
WEAK_PRECISION = 0.25
FREE_PRECISION = 1e-6  # of the intercept

_MOST_NEWTON_STEPS = 15
_LONGEST_MOVE = 2.0  # of a row's score in one step, as a step overshoots where the prediction is far too low
_CONVERGED = 0.01  # share of the deviance by which a last step may still move the scores
_LEAST_DISPERSION = 1e-6  # so that an exact fit still has a ridge


@dataclass(frozen=True, eq=False)
class CodedRows:
    """Training rows with their target as one loss takes it. `y` is `[1, row]`, and the weights have the mean 1."""

    rows: EncodedRows
    loss: Loss
    coding: TargetCoding
    y: Floats
    sample_weight: Floats

    @classmethod
    def of(cls, rows: EncodedRows, loss: Loss) -> "CodedRows":
        coding = loss.target_coding(rows.targets, 1, rows.training_weight)
        y = np.asarray(coding.matrix(rows.targets), np.float64).T
        return cls(rows, loss, coding, y, rows.training_weight / rows.training_weight.mean())

    @property
    def multiplies(self) -> bool:
        return self.loss.model_link == "log"

    @cached_property
    def constant_fit(self) -> "Derivatives":
        """The derivatives where every row gets the same, best score."""
        (score,) = self.loss.best_constant(self.y, self.sample_weight)
        return Derivatives(self, np.full(len(self.rows), score))


class Derivatives:
    """The loss near some `scores`, as a weighted least-squares problem.

    With the negative gradient `g` and the Hessian `h` of each row, the best new scores `s` minimise
    `Σ h (s - z)²`, where `z = scores + g / h` is the *working response*. That sum is on the scale of the deviance.

    Attributes:
        weighted_response: `h z`.
        dispersion: `Σg² / Σh`, which is what a term that means nothing gains by chance.
    """

    def __init__(self, coded: CodedRows, scores: Floats) -> None:
        self.scores = scores
        prediction, deviances = coded.loss.predict_with_deviance(coded.y, scores[None])
        self.deviance = float(coded.sample_weight @ deviances)
        self.negative_gradient = -coded.loss.gradient(coded.y, prediction, coded.sample_weight)[0]
        self.hessian = coded.loss.hessian(prediction, coded.sample_weight)[0]
        self.weighted_response = self.hessian * scores + self.negative_gradient
        dispersion = float(self.negative_gradient @ self.negative_gradient / self.hessian.sum())
        self.dispersion = max(dispersion, _LEAST_DISPERSION)

    @cached_property
    def ridge_unit(self) -> float:
        """The ridge on a term of precision 1, whose coefficient is expected to be as large as the scores vary.

        For a logarithm that is about `1 / √mean(h)`, but never counts as more than 1.
        """
        return self.dispersion * max(float(self.hessian.mean()), 1.0)


def solve_with_signs(curvature: Floats, slopes: Floats, signs: Ints) -> Floats:
    """Return the `b` that minimises `b' curvature b - 2 slopes' b`, with the signs that are not 0."""
    unbounded = np.linalg.solve(curvature, slopes)
    if (unbounded * signs >= 0).all():
        return unbounded
    # With `curvature = L L'`, the same is the least-squares problem `L' b = L⁻¹ slopes`.
    lower = np.linalg.cholesky(curvature)
    bounds = (np.where(signs > 0, 0, -np.inf), np.where(signs < 0, 0, np.inf))
    solution = scipy.optimize.lsq_linear(lower.T, np.linalg.solve(lower, slopes), bounds, method="bvls")
    return solution.x.clip(*bounds)


class TermFit:
    """The best coefficients for `term_values[term, row]`, by iteratively reweighted least squares.

    The scores are any `offset` plus the weighted terms. Each coefficient has a ridge by its entry in `precisions`, and
    the sign in `signs`. The search starts from the scores of `near`, which need not come from these terms.

    Attributes:
        weighting: The derivatives by which the last step was taken.
        gram: `[term, term]`, weighted by their Hessian, with the ridges on its diagonal.
        derivatives: Those at the fitted scores.
    """

    def __init__(
        self,
        coded: CodedRows,
        term_values: Floats,
        precisions: Floats,
        signs: Ints,
        near: Derivatives,
        offset: Floats | float = 0.0,
    ) -> None:
        self.term_values = term_values
        self.derivatives = near
        for _ in range(_MOST_NEWTON_STEPS):
            weighting = self.weighting = self.derivatives
            rooted = term_values * np.sqrt(weighting.hessian)
            self.gram = rooted @ rooted.T + np.diag(precisions * weighting.ridge_unit)
            self.response_sums = term_values @ (weighting.weighted_response - weighting.hessian * offset)
            self.coefficients = solve_with_signs(self.gram, self.response_sums, signs)
            scores = offset + self.coefficients @ term_values
            if coded.loss.is_quadratic:
                self.derivatives = Derivatives(coded, scores)
                break

            move = scores - weighting.scores
            self.derivatives = Derivatives(coded, weighting.scores + move.clip(-_LONGEST_MOVE, _LONGEST_MOVE))
            is_short = np.abs(move).max() < _LONGEST_MOVE / 2
            if is_short and weighting.hessian @ move**2 <= _CONVERGED * self.derivatives.deviance:
                break
