"""The paper's tests of whether two models' scores differ over the repetitions."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from ndt_core.arrays import Floats

ALPHA = 0.05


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
    ranks = (2 * stats.rankdata(np.abs(differences))).astype(np.intp)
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
    return PairedTest(a, b, p_value, p_value < ALPHA, float(stats.shapiro(differences).pvalue) if testable else None)
