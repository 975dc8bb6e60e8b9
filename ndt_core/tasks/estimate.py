"""A value with its 90% interval, and how one comes from rows that may be grouped or weighted."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import special

from ndt_core.arrays import Floats, Ints, Mask, Weights

NORMAL_QUANTILE = float(special.ndtri(0.95))  # each end of an interval is a one-sided test at 5%


@dataclass(frozen=True)
class Estimate:
    """The ends are infinite where there is too little to go on, as after a single row or repetition."""

    mean: float
    low: float = -math.inf
    high: float = math.inf

    @classmethod
    def around(cls, mean: float, half_width: float, lowest: float = -math.inf, highest: float = math.inf) -> Self:
        """An interval that is as wide on each side, but ends where the value itself must."""
        if not math.isfinite(half_width):
            return cls(mean)
        return cls(mean, float(max(mean - half_width, lowest)), float(min(mean + half_width, highest)))

    @property
    def half_width(self) -> float:
        return (self.high - self.low) / 2

    @property
    def has_interval(self) -> bool:
        return math.isfinite(self.low)

    def times(self, factor: float) -> "Estimate":
        return Estimate(self.mean * factor, self.low * factor, self.high * factor)

    def negated(self) -> "Estimate":
        return Estimate(-self.mean, -self.high, -self.low)

    def ends(self, write: Callable[[float], str], label: str = "") -> str:
        """The interval in brackets, to follow the mean, or no text if there is none."""
        return f" ({label}{write(self.low)} to {write(self.high)})" if self.has_interval else ""

    def text(self, write: Callable[[float], str], label: str = "") -> str:
        """Words such as "35% (31% to 39%)"."""
        return write(self.mean) + self.ends(write, label)

    def as_json(self) -> dict[str, float | None]:
        return dict(vars(self)) if self.has_interval else {"mean": self.mean, "low": None, "high": None}


def t_quantile(units: int) -> float:
    """How many standard errors make half the interval, for a spread that was measured on this many values."""
    return float(special.stdtrit(units - 1, 0.95)) if units > 1 else math.inf


def _telling_units(sums: Floats) -> int:
    """How many even rows or groups would measure the spread as surely as these do, after Satterthwaite."""
    squares = (sums / (np.abs(sums).max() or 1)) ** 2
    scatter = float(np.sum((squares - squares.mean()) ** 2))
    return int(min(1 + 2 * squares.sum() ** 2 / scatter, len(sums))) if scatter > 0 else len(sums)


def standard_error(centred: Floats, groups: Ints | None = None, weights: Weights = None) -> tuple[float, int]:
    """That of a mean, from each row's weighted distance to it, and the number of rows or groups that it is worth.

    Under unequal weights a few heavy rows carry most of the spread, and counting all would make an interval too narrow.
    """
    sums = centred if groups is None else np.bincount(np.unique(groups, return_inverse=True)[1], centred).astype(float)
    units = _telling_units(sums) if weights is not None and np.ptp(weights) else len(sums)
    with np.errstate(over="ignore"):
        return float(np.sqrt(sums @ sums * len(sums) / max(len(sums) - 1, 1)) / len(centred)), units


def _centred(values: Floats, weights: Weights) -> tuple[float, Floats]:
    """A row sways the mean by its weight over the mean weight, so unequal weights make the error larger."""
    mean = float(np.average(values, weights=weights))
    return mean, (values - mean) * (1 if weights is None else weights / weights.mean())


def mean_and_error(values: Floats, groups: Ints | None, weights: Weights) -> tuple[float, float, int]:
    mean, centred = _centred(values, weights)
    return mean, *standard_error(centred, groups, weights)


def mean_of(values: Floats, groups: Ints | None = None, weights: Weights = None) -> Estimate:
    """A mean, with Student's interval. Rows of one group count as one piece of evidence."""
    mean, error, units = mean_and_error(values, groups, weights)
    return Estimate.around(mean, t_quantile(units) * error)


def share_of(hits: Mask, groups: Ints | None = None, weights: Weights = None) -> Estimate:
    """A share, with Wilson's interval on as many independent rows as the groups and the weights are worth."""
    share, centred = _centred(hits.astype(np.float64), weights)
    error, units = standard_error(centred, groups)
    evenness = 1 if weights is None else float(weights.mean() ** 2 / np.mean(weights**2))  # Kish's
    fewest, most = units * evenness, len(hits) * evenness
    rows = float(np.clip(share * (1 - share) / error**2, fewest, most)) if error else fewest
    z = NORMAL_QUANTILE if units == len(hits) else t_quantile(max(units, 2))
    centre = (share + z**2 / (2 * rows)) / (1 + z**2 / rows)
    half = float(z * np.sqrt(share * (1 - share) / rows + z**2 / (4 * rows**2)) / (1 + z**2 / rows))
    return Estimate(share, centre - half if share else 0.0, centre + half if share < 1 else 1.0)


def of_rows(values: Any, rows: Mask | Ints) -> Any:
    """Some rows' groups or weights, where there are any."""
    return None if values is None else values[rows]


def quantile(values: Floats, shares: Any, weights: Weights = None) -> Any:
    return (
        np.quantile(values, shares)
        if weights is None
        else np.quantile(values, shares, weights=weights, method="inverted_cdf")
    )


def rows_in(marked: Mask, weights: Weights = None) -> int:
    """How many rows are marked. With weights it is what they would come to, if all the rows stood for themselves."""
    return round(float(np.average(marked, weights=weights)) * len(marked))
