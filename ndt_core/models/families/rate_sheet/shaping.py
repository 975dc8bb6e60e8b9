"""Gives a line its shape, and says what it would gain beside the lines that a sheet has already.

This is the score test. Near the present fit, the deviance is quadratic in the new coefficients `b`. Once the other
terms have given way, they gain `2 slopes' b - b' curvature b`.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.models.families.rate_sheet.drafts import Draft
from ndt_core.models.families.rate_sheet.fit import WEAK_PRECISION, TermFit, solve_with_signs

# Penalties, in units of what a term gains by chance.
_LINE_PENALTY = 1.0
_TERM_PENALTY = 2.0  # for a number's first rate, and for each of its flags
_BEND_PENALTY = 7.0
_STEP_PENALTY = 5.0
_GATE_PENALTY = 18.0

_MOST_BENDS = 6  # or steps
_LEVEL_PRECISIONS = 4.0 ** np.arange(-1, 6)  # among which a line with an amount for each answer chooses
_NEGLIGIBLE_CURVATURE = 1e-9  # as a share of what a term has by itself


@dataclass(frozen=True, eq=False)
class ShapedLine:
    """A line as it would enter the fit. `gain` is what it saves in deviance, less its penalties."""

    finest: Draft
    draft: Draft
    precisions: Floats  # for each term
    signs: Ints  # that each term's coefficient must have, or 0
    gain: float


class _Quadratic(NamedTuple):
    slopes: Floats
    curvature: Floats

    def of_mixed_terms(self, mix: Floats) -> "_Quadratic":
        """Return the same for other terms, each of which is a row of `mix` times these terms."""
        return _Quadratic(mix @ self.slopes, mix @ self.curvature @ mix.T)

    def gain(self, ridges: Floats, signs: Ints) -> float:
        """Return what the best coefficients with these signs gain."""
        return float(self.slopes @ solve_with_signs(self.curvature + np.diag(ridges), self.slopes, signs))


class Shaper:
    """Shapes lines beside those terms of a fit that are `kept`. `penalty_unit` is in units of deviance."""

    def __init__(self, fit: TermFit, kept: Mask, penalty_unit: float) -> None:
        self._weighting = fit.weighting
        self._penalty_unit = penalty_unit
        self._term_values = fit.term_values
        self._kept = kept
        self._inverse_gram = np.linalg.inv(fit.gram[np.ix_(kept, kept)])
        self._coefficients = self._inverse_gram @ fit.response_sums[kept]

    def shape(self, finest: Draft, sign: int) -> ShapedLine:
        """Return the best shape for a line whose column has the direction `sign`, or none if that is 0."""
        quadratic = self._quadratic(finest)
        penalty = _LINE_PENALTY
        if finest.gate is not None:
            penalty += _GATE_PENALTY
        if finest.knots:
            return self._shape_curve(finest, quadratic, sign, penalty)
        shrunk = self._shape_levels(finest, quadratic, sign, penalty)
        if not finest.has_order or finest.n_shape_terms < 2:
            return shrunk
        return max(self._shape_steps(finest, quadratic, sign, penalty), shrunk, key=lambda line: line.gain)

    def _quadratic(self, draft: Draft) -> _Quadratic:
        term_values = draft.term_values
        weighted = term_values * self._weighting.hessian
        overlaps = (weighted @ self._term_values.T)[:, self._kept]
        slopes = term_values @ self._weighting.weighted_response - overlaps @ self._coefficients
        alone = weighted @ term_values.T
        curvature = alone - overlaps @ self._inverse_gram @ overlaps.T
        # Rounding could leave a term that the others explain with a curvature just below 0.
        return _Quadratic(slopes, curvature + _NEGLIGIBLE_CURVATURE * np.diag(alone.diagonal()))

    def _shape_levels(self, draft: Draft, quadratic: _Quadratic, sign: int, penalty: float) -> ShapedLine:
        """Choose how far the amounts shrink together, by the marginal likelihood.

        Under a ridge `r`, twice its logarithm rises by `gain / dispersion - log det(I + curvature / r)`.
        """
        eigenvalues, eigenvectors = np.linalg.eigh(quadratic.curvature)
        eigenvalues = eigenvalues.clip(0)
        ridges = _LEVEL_PRECISIONS[:, None] * self._weighting.ridge_unit
        gains = ((quadratic.slopes @ eigenvectors) ** 2 / (eigenvalues + ridges)).sum(axis=1)
        complexities = np.log1p(eigenvalues / ridges).sum(axis=1)
        best = int((gains - self._weighting.dispersion * complexities).argmax())

        precisions = np.full(len(eigenvalues), _LEVEL_PRECISIONS[best])
        signs = _signs_of_terms(draft, len(precisions), sign)
        gain = float(gains[best])
        if sign:
            gain = quadratic.gain(precisions * self._weighting.ridge_unit, signs)
        gain -= self._penalty_unit * (penalty + complexities[best])
        return ShapedLine(draft, draft, precisions, signs, gain)

    def _shape_steps(self, finest: Draft, quadratic: _Quadratic, sign: int, penalty: float) -> ShapedLine:
        """Keep only a few of the steps between a line's answers, and hardly shrink those."""
        n_steps = finest.n_shape_terms
        flags = list(range(n_steps, len(quadratic.slopes)))
        ridge = WEAK_PRECISION * self._weighting.ridge_unit
        steps = _choose_terms(quadratic, ridge, flags, self._penalty_unit * _STEP_PENALTY, fewest=1)
        mix = np.eye(len(quadratic.slopes))[[*steps, *flags]]
        penalty += _TERM_PENALTY * len(flags) + _STEP_PENALTY * len(steps)
        return self._hardly_shrunk(finest, finest.stepping_at(steps), quadratic.of_mixed_terms(mix), sign, penalty)

    def _shape_curve(self, finest: Draft, quadratic: _Quadratic, sign: int, penalty: float) -> ShapedLine:
        """Choose where a line bends. A bend adds a *hinge*, which rises from its knot to the end."""
        n_ramps = finest.n_shape_terms
        n_flags = len(quadratic.slopes) - n_ramps
        hinges = _mix_ramps(finest, n_flags, starts=list(range(n_ramps)), ends=[n_ramps] * n_ramps)
        ridge = WEAK_PRECISION * self._weighting.ridge_unit / n_ramps
        # The flags cost nothing more, and nor does the first hinge, which is the straight line.
        given = [*range(n_ramps, n_ramps + n_flags), 0]
        bends = _choose_terms(quadratic.of_mixed_terms(hinges), ridge, given, self._penalty_unit * _BEND_PENALTY)

        mix = _mix_ramps(finest, n_flags, starts=[0, *bends], ends=[*bends, n_ramps])
        penalty += _TERM_PENALTY * (1 + n_flags) + _BEND_PENALTY * len(bends)
        return self._hardly_shrunk(finest, finest.bent_at(bends), quadratic.of_mixed_terms(mix), sign, penalty)

    def _hardly_shrunk(
        self, finest: Draft, draft: Draft, quadratic: _Quadratic, sign: int, penalty: float
    ) -> ShapedLine:
        precisions = np.full(len(quadratic.slopes), WEAK_PRECISION)
        signs = _signs_of_terms(draft, len(precisions), sign)
        gain = quadratic.gain(precisions * self._weighting.ridge_unit, signs)
        return ShapedLine(finest, draft, precisions, signs, gain - self._penalty_unit * penalty)


def _choose_terms(quadratic: _Quadratic, ridge: float, given: list[int], penalty: float, fewest: int = 0) -> list[int]:
    """Return the terms that are worth a `penalty` each beside the `given` ones, in rising order.

    The best is added again and again, and then as many are kept as pay for themselves together. That finds a peak too,
    for which no single bend would pay.
    """
    slopes = quadratic.slopes
    curvature = quadratic.curvature + ridge * np.eye(len(slopes))
    is_open = np.ones(len(slopes), bool)
    chosen: list[int] = []
    net_gains = [0.0]
    for turn in range(min(len(given) + _MOST_BENDS, len(slopes))):
        if turn < len(given):
            term = given[turn]
        else:
            gains = np.divide(slopes**2, curvature.diagonal(), out=np.full(len(slopes), -1.0), where=is_open)
            term = int(gains.argmax())
            chosen.append(term)
            net_gains.append(net_gains[-1] + gains[term] - penalty)
        # Every other term keeps only what this one does not explain.
        shares = curvature[term] / curvature[term, term]
        slopes = slopes - shares * slopes[term]
        curvature = curvature - shares[:, None] * curvature[term]
        is_open[term] = False
    return sorted(chosen[: max(int(np.argmax(net_gains)), fewest)])


def _mix_ramps(finest: Draft, n_flags: int, starts: list[int], ends: list[int]) -> Floats:
    """Return `[new term, finest term]` for longer ramps, each between the knots at two places, and the same flags."""
    widths = np.diff(finest.knots)
    places = np.arange(len(widths))
    covered = widths * ((np.array(starts)[:, None] <= places) & (places < np.array(ends)[:, None]))
    mix = np.zeros((len(starts) + n_flags, len(widths) + n_flags))
    mix[: len(starts), : len(widths)] = covered / covered.sum(axis=1, keepdims=True)
    mix[len(starts) :, len(widths) :] = np.eye(n_flags)
    return mix


def _signs_of_terms(draft: Draft, n_terms: int, sign: int) -> Ints:
    """Return the sign that each coefficient must have. A direction binds the ramps and the steps, and no flag."""
    signs = np.zeros(n_terms, np.intp)
    if draft.has_order:
        signs[: draft.n_shape_terms] = sign
    return signs
