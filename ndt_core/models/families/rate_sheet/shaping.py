"""Gives a line its shape, and says what it would gain beside the lines that a sheet has already.

This is the score test. Near the present fit, the deviance is quadratic in the new coefficients `b`. Once the other
terms have given way, they gain `2 slopes' b - b' curvature b`.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.models.families.rate_sheet.drafts import Draft
from ndt_core.models.families.rate_sheet.fit import WEAK_PRECISION, TermFit, solve_with_signs
from ndt_core.models.shape import ANY_SHAPE, Shape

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
    """Shapes lines beside those terms of a fit that are `kept`. `penalty_unit` is in units of deviance.

    If `sheet_shape` limits the bands, that is the most stretches, bands or groups of levels that a line gets.
    """

    def __init__(self, fit: TermFit, kept: Mask, penalty_unit: float, sheet_shape: Shape = ANY_SHAPE) -> None:
        self._sheet_shape = sheet_shape
        self._most_bends = sheet_shape.most_bands(_MOST_BENDS + 1) - 1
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
        n_bands = self._sheet_shape.most_bands(finest.n_named)
        if n_bands < finest.n_named and finest.has_order:
            return self._shape_steps(finest, quadratic, sign, penalty)
        shrunk = self._shape_levels(finest, quadratic, sign, penalty)
        if n_bands < finest.n_named:
            return self._shape_groups(shrunk, quadratic, n_bands, penalty)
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

    def _shape_groups(self, by_level: ShapedLine, quadratic: _Quadratic, n_groups: int, penalty: float) -> ShapedLine:
        """Join the levels of a line, those of like amounts first, until they make so many groups."""
        finest = by_level.finest
        ridges = np.diag(by_level.precisions * self._weighting.ridge_unit)
        amounts = np.linalg.solve(quadratic.curvature + ridges, quadratic.slopes)
        n_levels = finest.n_named
        grouped = finest.grouped_as(_group_alike(amounts[:n_levels], finest.counts[:n_levels], n_groups))
        line = self._shape_levels(grouped, self._quadratic(grouped), 0, penalty)
        # The groups were picked to fit these rows, and have not paid for that. So they gain no more than the levels do.
        return replace(line, finest=finest, gain=min(line.gain, by_level.gain))

    def _shape_steps(self, finest: Draft, quadratic: _Quadratic, sign: int, penalty: float) -> ShapedLine:
        """Keep only a few of the steps between a line's answers, and hardly shrink those."""
        n_steps = finest.n_shape_terms
        flags = list(range(n_steps, len(quadratic.slopes)))
        ridge = WEAK_PRECISION * self._weighting.ridge_unit
        steps = _choose_terms(quadratic, ridge, flags, self._penalty_unit * _STEP_PENALTY, self._most_bends, fewest=1)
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
        bend_penalty = self._penalty_unit * _BEND_PENALTY
        bends = _choose_terms(quadratic.of_mixed_terms(hinges), ridge, given, bend_penalty, self._most_bends)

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


def _group_alike(amounts: Floats, counts: Ints, n_groups: int) -> list[int]:
    """Return a group for each level, by Ward's method: the two groups whose joining adds least variance are joined.

    >>> _group_alike(np.array([5.0, 0.0, 5.5, 1.0, 20.0]), np.ones(5, int), n_groups=3)
    [1, 0, 1, 0, 2]
    """
    groups = [[level] for level in np.argsort(amounts, kind="stable").tolist()]
    while len(groups) > n_groups:
        sizes = np.array([counts[levels].sum() for levels in groups])
        means = np.array([np.average(amounts[levels], weights=counts[levels]) for levels in groups])
        # Along one axis, only neighbours need be compared.
        added_variances = np.diff(means) ** 2 / (1 / sizes[:-1] + 1 / sizes[1:])
        lower = int(added_variances.argmin())
        groups[lower] += groups.pop(lower + 1)
    group_of_level = {level: group for group, levels in enumerate(groups) for level in levels}
    return [group_of_level[level] for level in range(len(amounts))]


def _choose_terms(
    quadratic: _Quadratic, ridge: float, given: list[int], penalty: float, most: int, fewest: int = 0
) -> list[int]:
    """Return the terms that are worth a `penalty` each beside the `given` ones, in rising order.

    The best is added again and again, and then as many are kept as pay for themselves together. That finds a peak too,
    for which no single bend would pay.
    """
    slopes = quadratic.slopes
    curvature = quadratic.curvature + ridge * np.eye(len(slopes))
    is_open = np.ones(len(slopes), bool)
    chosen: list[int] = []
    net_gains = [0.0]
    for turn in range(min(len(given) + most, len(slopes))):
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
