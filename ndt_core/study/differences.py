"""Whether two models' scores differ: 90% intervals for the difference, and the paper's paired tests."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from ndt_core.arrays import Floats
from ndt_core.study.record import RowScores
from ndt_core.tasks.estimate import Estimate, t_quantile

ALPHA = 0.05
_THROUGH_TRAINING = 1.5  # allows for the influence that a row has on the models that learn from it


@dataclass(frozen=True)
class RowVariance:
    """How the contenders' mean scores would vary together if the table held other rows. It holds no row itself."""

    names: tuple[str, ...]
    covariance: tuple[tuple[float, ...], ...]
    units: int  # the independent rows or groups behind it

    def of_difference(self, first: str, second: str) -> float:
        a, b = self.names.index(first), self.names.index(second)
        return max(self.covariance[a][a] + self.covariance[b][b] - 2 * self.covariance[a][b], 0.0)


def row_variance(repetitions: Sequence[RowScores]) -> RowVariance:
    """Average each row's influence over the repetitions that tested it, and see how those averages vary.

    The learners' own jitter cancels out in a row's average, and what is left is the chance in the rows themselves.
    Whole groups stand in for rows where there are any.
    """
    names = tuple(repetitions[0].influence)
    rows, groups, strata = (
        np.concatenate([getattr(each, part) for each in repetitions]) for part in ("rows", "groups", "strata")
    )
    _, first, place, tests = np.unique(rows, return_index=True, return_inverse=True, return_counts=True)
    strata, group = strata[first], np.unique(groups[first], return_inverse=True)[1]
    in_stratum = np.bincount(strata)[strata]
    sums = []
    for name in names:
        means = np.bincount(place, np.concatenate([each.influence[name] for each in repetitions])) / tests
        centred = means - np.bincount(strata, means)[strata] / in_stratum
        sums.append(np.bincount(group, centred * np.sqrt(in_stratum / np.maximum(in_stratum - 1, 1))))
    by_group = np.array(sums)
    units, count = by_group.shape[1], len(first)
    # Centring costs one unit its freedom. The line above made up for one row, and this makes up for one group.
    covariance = by_group @ by_group.T / count**2 * (units / max(units - 1, 1) * (count - 1) / count)
    return RowVariance(names, tuple(map(tuple, covariance.tolist())), units)


def interval_from_rows(differences: Floats, variance: float, units: int, rows: float) -> Estimate:
    """From the repetitions' mean differences and `RowVariance.of_difference`.

    Two models that never differ on `rows` rows may still differ on others, hence the floor.
    """
    repeats = len(differences)
    if min(repeats, units) < 2:
        return Estimate(float(differences.mean()))
    by_rows = t_quantile(units) ** 2 * _THROUGH_TRAINING * variance
    by_repetitions = t_quantile(repeats) ** 2 * float(differences.var(ddof=1)) / repeats
    return Estimate.around(float(differences.mean()), max((by_rows + by_repetitions) ** 0.5, 1.5 / rows))


def spread_factor(repeats: int, test_to_train: float) -> float:
    """From the spread of the repetitions to half an interval, by Nadeau and Bengio's variance.

    Resamples of one table share rows, so more of them narrow the interval only up to a point.
    """
    return t_quantile(repeats) * (1 / repeats + test_to_train) ** 0.5


def interval_from_repetitions(differences: Floats, test_to_train: float, rows: int) -> Estimate:
    """Nadeau and Bengio's interval. It needs no rows, and is about twice as wide."""
    if len(differences) < 2:
        return Estimate(float(differences.mean()))
    half_width = spread_factor(len(differences), test_to_train) * float(differences.std(ddof=1))
    return Estimate.around(float(differences.mean()), max(half_width, 3 / rows))


@dataclass(frozen=True)
class PairedTest:
    a: str
    b: str
    p_value: float
    reject: bool
    shapiro_p: float | None  # are the differences normal? Undefined if they are few or all alike


def signed_rank_p_value(differences: Floats) -> float:
    """The exact two-sided p-value of Wilcoxon's signed-rank test. Zeros are left out, and ties share their rank.

    If there is no true difference, each rank is as likely to count for one side as for the other. The chance of every
    possible sum is built up one rank at a time. Ranks are doubled, so that shared ones are whole numbers too.
    """
    differences = differences[differences != 0]
    ranks = (2 * scipy.stats.rankdata(np.abs(differences))).astype(np.intp)
    smaller_sum = min(ranks[differences > 0].sum(), ranks[differences < 0].sum())
    chances = np.zeros(smaller_sum + 1)
    chances[0] = 1
    for rank in ranks:
        chances[rank:] += chances[:-rank].copy()
        chances /= 2
    return min(2 * float(chances.sum()), 1.0)


def paired_test(a: str, b: str, differences: Floats) -> PairedTest:
    differences = differences.round(12)  # or rounding error would break ties
    p_value = signed_rank_p_value(differences)
    testable = len(differences) >= 3 and np.ptp(differences) > 0
    return PairedTest(
        a, b, p_value, p_value < ALPHA, float(scipy.stats.shapiro(differences).pvalue) if testable else None
    )
