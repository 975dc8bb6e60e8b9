"""Whether two models' scores differ: 90% intervals for the difference, and the paper's paired tests.

Throughout, `differences` holds one model's score less the other's, for each repetition. docs/method.md describes the
intervals under "Intervals from rows".
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from ndt_core.arrays import Floats, Ints
from ndt_core.study.record import RowScores
from ndt_core.tasks.estimate import Estimate, t_quantile

_THROUGH_TRAINING = 1.5  # Widens the variance, for the influence that a row has on the models that learn from it.

# Two models that never differ on a table's rows may still differ on others. So half an interval is at least this many
# rows, as a share of them all.
_FLOOR_FROM_ROWS = 1.5
_FLOOR_FROM_REPETITIONS = 3

_SIGNIFICANCE_LEVEL = 0.05  # of the paired tests
_FEWEST_FOR_SHAPIRO = 3


@dataclass(frozen=True)
class RowVariance:
    """How the contenders' mean scores would vary together if the table held other rows. It holds no row itself."""

    names: tuple[str, ...]
    covariance: tuple[tuple[float, ...], ...]  # [contender, contender], in the order of `names`
    units: int  # the independent rows or groups behind it

    def of_difference(self, first: str, second: str) -> float:
        """Return the variance of the difference of two contenders' scores: `var(a) + var(b) - 2 cov(a, b)`."""
        a = self.names.index(first)
        b = self.names.index(second)
        return max(self.covariance[a][a] + self.covariance[b][b] - 2 * self.covariance[a][b], 0.0)


def _row_parts(repetitions: Sequence[RowScores], first_test_of_row: Ints) -> Floats:
    """Return each row's part in the mean scores, as a multiple of that of the average row that was ever tested.

    A rare class that is kept whole is tested again and again, while each repetition draws other rows of the common
    ones. So a class's part, which is its share of all the tests, is divided among few rows or among many.
    """
    drawn_as = [repetition.drawn_as for repetition in repetitions if repetition.drawn_as is not None]
    if not drawn_as:
        return np.ones(len(first_test_of_row))
    class_of_test = np.concatenate(drawn_as)
    class_of_row = class_of_test[first_test_of_row]
    share_of_tests = np.bincount(class_of_test) / len(class_of_test)
    share_of_rows = np.bincount(class_of_row) / len(class_of_row)
    return share_of_tests[class_of_row] / share_of_rows[class_of_row]


def row_variance(repetitions: Sequence[RowScores]) -> RowVariance:
    """Return the covariance of the contenders' mean scores, from each row's influence on them.

    Each row's influence is averaged over the repetitions that tested it. The learners' own jitter cancels out in that
    average, and what is left is the chance in the rows themselves. The covariance of contenders `a` and `b` is then
    the usual cluster-robust one of two means:

        sum over the groups of S[a, group] * S[b, group] / n_rows²

    `S` is `group_sums`, which adds up the centred averages of a group's rows. A row with no group is a group of one.
    """
    names = tuple(repetitions[0].influence)

    # A *test* is one row in one repetition. From here on, rows are numbered among those that were ever tested.
    tested_rows = np.concatenate([repetition.rows for repetition in repetitions])
    groups = np.concatenate([repetition.groups for repetition in repetitions])
    strata = np.concatenate([repetition.strata for repetition in repetitions])
    _, first_test_of_row, row_of_test, n_tests_of_row = np.unique(
        tested_rows, return_index=True, return_inverse=True, return_counts=True
    )
    _, group_of_row = np.unique(groups[first_test_of_row], return_inverse=True)
    stratum_of_row = strata[first_test_of_row]
    stratum_size = np.bincount(stratum_of_row)[stratum_of_row]  # [row]

    # Centring costs each stratum of m rows one degree of freedom, for which Bessel's m / (m - 1) makes up.
    row_correction = np.sqrt(stratum_size / np.maximum(stratum_size - 1, 1))
    row_parts = _row_parts(repetitions, first_test_of_row)
    sums_by_contender = []
    for name in names:
        influence_of_test = np.concatenate([repetition.influence[name] for repetition in repetitions])
        influence_of_row = np.bincount(row_of_test, influence_of_test) / n_tests_of_row * row_parts
        stratum_mean = np.bincount(stratum_of_row, influence_of_row)[stratum_of_row] / stratum_size
        centred = influence_of_row - stratum_mean
        sums_by_contender.append(np.bincount(group_of_row, centred * row_correction))
    group_sums = np.array(sums_by_contender)  # [contender, group]

    # Where rows come in groups, centring costs a whole group its freedom. So this swaps the correction for one row
    # for that for one group. With no groups it is 1.
    n_rows = len(first_test_of_row)
    n_groups = group_sums.shape[1]
    group_correction = n_groups / max(n_groups - 1, 1) * (n_rows - 1) / n_rows
    covariance = group_sums @ group_sums.T / n_rows**2 * group_correction
    return RowVariance(names, tuple(tuple(line) for line in covariance.tolist()), n_groups)


def interval_from_rows(differences: Floats, variance: float, units: int, rows: float) -> Estimate:
    """Return the mean difference, with an interval for the chance in the rows and in the repetitions.

        half_width² = t(units)² * 1.5 * variance  +  t(J)² * s² / J

    `variance` is `RowVariance.of_difference`, measured on `units` independent rows or groups. `s²` is the variance of
    the `J` differences, and `t` is `t_quantile`. `rows` is the number of rows that a repetition divides.
    """
    n_repeats = len(differences)
    mean = float(differences.mean())
    if n_repeats < 2 or units < 2:
        return Estimate(mean)
    from_rows = t_quantile(units) ** 2 * _THROUGH_TRAINING * variance
    from_repetitions = t_quantile(n_repeats) ** 2 * float(differences.var(ddof=1)) / n_repeats
    half_width = (from_rows + from_repetitions) ** 0.5
    return Estimate.around(mean, max(half_width, _FLOOR_FROM_ROWS / rows))


def spread_factor(n_repeats: int, test_to_train: float) -> float:
    """Return the factor that turns the standard deviation of the repetitions into half an interval.

        t(J) * sqrt(1 / J + n_test / n_train)

    This is Nadeau and Bengio's corrected resampled t-test, with `J` for `n_repeats`. Resamples of one table share
    rows, so more of them narrow the interval only up to a point.
    """
    return t_quantile(n_repeats) * (1 / n_repeats + test_to_train) ** 0.5


def interval_from_repetitions(differences: Floats, test_to_train: float, rows: int) -> Estimate:
    """Return the mean difference, with Nadeau and Bengio's interval.

    It needs no row's score, and is about twice as wide as `interval_from_rows`.
    """
    n_repeats = len(differences)
    mean = float(differences.mean())
    if n_repeats < 2:
        return Estimate(mean)
    half_width = spread_factor(n_repeats, test_to_train) * float(differences.std(ddof=1))
    return Estimate.around(mean, max(half_width, _FLOOR_FROM_REPETITIONS / rows))


@dataclass(frozen=True)
class PairedTest:
    """Wilcoxon's signed-rank test of whether the contenders `a` and `b` score alike."""

    a: str
    b: str
    p_value: float
    reject: bool
    shapiro_p: float | None  # Shapiro and Wilk's test that the differences are normal. None if few or all alike


def signed_rank_p_value(differences: Floats) -> float:
    """Return the exact two-sided p-value of Wilcoxon's signed-rank test. Zeros are left out, and ties share a rank.

    If there is no true difference, each rank is as likely to count for one side as for the other. The p-value is twice
    the chance that one side's ranks then add up to no more than the smaller of the two observed sums.
    """
    differences = differences[differences != 0]
    # Ranks are doubled, so that shared ones are whole numbers too.
    ranks = (2 * scipy.stats.rankdata(np.abs(differences))).astype(np.intp)
    smaller_sum = min(ranks[differences > 0].sum(), ranks[differences < 0].sum())

    # Build up the chance of every sum, one rank at a time: half of the time it is added, and half of the time not.
    chance_of_sum = np.zeros(smaller_sum + 1)
    chance_of_sum[0] = 1
    for rank in ranks:
        chance_of_sum[rank:] += chance_of_sum[:-rank].copy()
        chance_of_sum /= 2
    return min(2 * float(chance_of_sum.sum()), 1.0)


def paired_test(a: str, b: str, differences: Floats) -> PairedTest:
    """Return the paper's test of two contenders. It treats the repetitions as independent, though they share rows."""
    differences = differences.round(12)  # or rounding error would break ties
    p_value = signed_rank_p_value(differences)
    shapiro_p = None
    if len(differences) >= _FEWEST_FOR_SHAPIRO and np.ptp(differences) > 0:
        shapiro_p = float(scipy.stats.shapiro(differences).pvalue)
    return PairedTest(a, b, p_value, reject=p_value < _SIGNIFICANCE_LEVEL, shapiro_p=shapiro_p)
