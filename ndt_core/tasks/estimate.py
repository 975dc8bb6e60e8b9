"""A value with its 90% interval, and how one comes from rows that may be grouped or weighted.

A *unit* is one independent piece of evidence: a row, or a whole group where rows are grouped.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import special

from ndt_core.arrays import Floats, Ints, Mask, Weights

_ONE_SIDED_LEVEL = 0.95  # each end of an interval is a one-sided test at 5%
NORMAL_QUANTILE = float(special.ndtri(_ONE_SIDED_LEVEL))


@dataclass(frozen=True)
class Estimate:
    """A value with its 90% interval. The ends are infinite where there is too little to go on, as after one row."""

    mean: float
    low: float = -math.inf
    high: float = math.inf

    @classmethod
    def around(cls, mean: float, half_width: float, lowest: float = -math.inf, highest: float = math.inf) -> Self:
        """Return an interval that is as wide on each side of `mean`, but is cut off at `lowest` and `highest`."""
        if not math.isfinite(half_width):
            return cls(mean)
        low = max(mean - half_width, lowest)
        high = min(mean + half_width, highest)
        return cls(mean, float(low), float(high))

    @property
    def half_width(self) -> float:
        return (self.high - self.low) / 2

    @property
    def has_interval(self) -> bool:
        return math.isfinite(self.low)

    def times(self, factor: float) -> "Estimate":
        """Return the estimate multiplied by a positive factor."""
        return Estimate(self.mean * factor, self.low * factor, self.high * factor)

    def negated(self) -> "Estimate":
        return Estimate(-self.mean, -self.high, -self.low)

    def size_and_side(self, above: str = "more", below: str = "less") -> tuple["Estimate", str]:
        """Return a difference without its sign, and the word that says on which side of zero its mean lies."""
        if self.mean >= 0:
            return self, above
        return self.negated(), below

    def ends(self, write: Callable[[float], str], label: str = "") -> str:
        """Return the interval in brackets, to follow the mean, or no text if there is no interval."""
        if not self.has_interval:
            return ""
        return f" ({label}{write(self.low)} to {write(self.high)})"

    def text(self, write: Callable[[float], str], label: str = "") -> str:
        """Return words such as "35% (31% to 39%)"."""
        return write(self.mean) + self.ends(write, label)

    def as_json(self) -> dict[str, float | None]:
        if not self.has_interval:
            return {"mean": self.mean, "low": None, "high": None}
        return {"mean": self.mean, "low": self.low, "high": self.high}


def t_quantile(units: int) -> float:
    """Return how many standard errors make half the interval, for a spread that was measured on this many units."""
    if units <= 1:
        return math.inf
    return float(special.stdtrit(units - 1, _ONE_SIDED_LEVEL))


def _effective_units(deviations: Floats) -> int:
    """Return how many even units would measure the spread as surely as these deviations do, after Satterthwaite."""
    largest = np.abs(deviations).max() or 1
    squares = (deviations / largest) ** 2
    scatter = float(np.sum((squares - squares.mean()) ** 2))
    if not scatter > 0:
        return len(deviations)
    degrees_of_freedom = 2 * squares.sum() ** 2 / scatter
    return int(min(1 + degrees_of_freedom, len(deviations)))


def standard_error(centred: Floats, groups: Ints | None = None, weights: Weights = None) -> tuple[float, int]:
    """Return the standard error of a mean, and the number of units that the error is worth.

    `centred` holds each row's weighted distance to the mean. Under unequal weights a few heavy rows carry most of the
    spread, and counting all the units would make an interval too narrow.
    """
    deviations = centred
    if groups is not None:
        _, group_of_row = np.unique(groups, return_inverse=True)
        deviations = np.bincount(group_of_row, centred).astype(float)

    n_units = len(deviations)
    with np.errstate(over="ignore"):
        variance_of_total = deviations @ deviations * n_units / max(n_units - 1, 1)
        error = float(np.sqrt(variance_of_total) / len(centred))
    if weights is not None and np.ptp(weights):
        return error, _effective_units(deviations)
    return error, n_units


def _centre(values: Floats, weights: Weights) -> tuple[float, Floats]:
    """Return the mean, and each row's weighted distance to it.

    A row sways the mean by its weight over the mean weight, so unequal weights make the error larger.
    """
    mean = float(np.average(values, weights=weights))
    if weights is None:
        return mean, values - mean
    return mean, (values - mean) * (weights / weights.mean())


def mean_and_error(values: Floats, groups: Ints | None, weights: Weights) -> tuple[float, float, int]:
    """Return the mean, its standard error, and the number of units that the error is worth."""
    mean, centred = _centre(values, weights)
    error, n_units = standard_error(centred, groups, weights)
    return mean, error, n_units


def mean_of(values: Floats, groups: Ints | None = None, weights: Weights = None) -> Estimate:
    """Return the mean, with Student's interval. Rows of one group count as one piece of evidence."""
    mean, error, n_units = mean_and_error(values, groups, weights)
    return Estimate.around(mean, t_quantile(n_units) * error)


def _wilson_interval(share: float, n_rows: float, z: float) -> Estimate:
    """Return Wilson's score interval, at `z` standard errors, for a share of this many independent rows."""
    denominator = 1 + z**2 / n_rows
    centre = (share + z**2 / (2 * n_rows)) / denominator
    half_width = float(z * np.sqrt(share * (1 - share) / n_rows + z**2 / (4 * n_rows**2)) / denominator)
    # At a share of 0 or 1 the formula gives that end too, but only up to rounding.
    low = centre - half_width if share else 0.0
    high = centre + half_width if share < 1 else 1.0
    return Estimate(share, low, high)


def share_of(hits: Mask, groups: Ints | None = None, weights: Weights = None) -> Estimate:
    """Return the share of hits, with Wilson's interval on as many rows as the groups and the weights are worth."""
    share, centred = _centre(hits.astype(np.float64), weights)
    error, n_units = standard_error(centred, groups)

    # Kish's effective sample size, as a share of the rows.
    evenness = 1.0
    if weights is not None:
        evenness = float(weights.mean() ** 2 / np.mean(weights**2))

    # The number of independent rows that would give this error, kept between one for each unit and all of the rows.
    effective_rows = n_units * evenness
    if error:
        effective_rows = float(np.clip(share * (1 - share) / error**2, n_units * evenness, len(hits) * evenness))

    if n_units == len(hits):
        return _wilson_interval(share, effective_rows, NORMAL_QUANTILE)
    return _wilson_interval(share, effective_rows, t_quantile(max(n_units, 2)))


def of_rows(values: Any, rows: Mask | Ints) -> Any:
    """Return the groups or the weights of some rows, or `None` where there are none."""
    if values is None:
        return None
    return values[rows]


def quantile(values: Floats, shares: Any, weights: Weights = None) -> Any:
    """Return the quantiles at these shares. Weighted ones are not interpolated, as NumPy has no such method."""
    if weights is None:
        return np.quantile(values, shares)
    return np.quantile(values, shares, weights=weights, method="inverted_cdf")


def rows_in(marked: Mask, weights: Weights = None) -> int:
    """Return the number of marked rows. With weights, it is their weighted share times the number of all rows."""
    share = float(np.average(marked, weights=weights))
    return round(share * len(marked))
