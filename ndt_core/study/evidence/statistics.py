"""Corrected intervals, and the paper's tests."""

from dataclasses import dataclass

import numpy as np
from scipy import special, stats

from ndt_core.arrays import Floats

ALPHA = 0.05


@dataclass(frozen=True)
class Interval:
    mean: float
    half_width: float  # infinite after a single repetition

    @property
    def low(self) -> float:
        return self.mean - self.half_width

    @property
    def high(self) -> float:
        return self.mean + self.half_width


def correction(repeats: int, test_to_train: float) -> float:
    """From the spread of the repetitions to half a 90% interval, by Nadeau and Bengio's variance.

    Resamples of one table share rows, so more of them narrow the interval only up to a point.
    Each of the verdict's questions is one-sided, so either end is a test at 5%.
    """
    return float(special.stdtrit(repeats - 1, 1 - ALPHA) * np.sqrt(1 / repeats + test_to_train))


def corrected_interval(differences: Floats, test_to_train: float, rows: int) -> Interval:
    """Two models that never differ on `rows` rows may still differ on 3 in that many, hence the floor."""
    if len(differences) < 2:
        return Interval(float(differences.mean()), np.inf)
    half_width = correction(len(differences), test_to_train) * float(differences.std(ddof=1))
    return Interval(float(differences.mean()), max(half_width, 3 / rows))


@dataclass(frozen=True)
class PairedTest:
    a: str
    b: str
    p_value: float
    reject: bool
    shapiro_p: float | None  # are the differences normal? Undefined if they are few or all alike


def paired_test(a: str, b: str, differences: Floats) -> PairedTest:
    """The two-sided Wilcoxon signed-rank test. No differences at all mean no difference."""
    differences = differences.round(12)  # or rounding error would break ties
    p_value = 1.0
    if differences.any():
        p_value = float(stats.wilcoxon(differences).pvalue) if len(differences) > 1 else 1.0
    testable = len(differences) >= 3 and np.ptp(differences) > 0
    return PairedTest(a, b, p_value, p_value < ALPHA, float(stats.shapiro(differences).pvalue) if testable else None)
