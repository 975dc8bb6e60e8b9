"""Puts the columns of a matrix on one scale."""

from dataclasses import dataclass

import numpy as np

from ndt_core.arrays import Floats


@dataclass(frozen=True, eq=False)
class Scaling:
    centre: Floats
    scale: Floats

    def __call__(self, matrix: Floats) -> Floats:
        scaled = matrix - self.centre
        scaled /= self.scale
        return scaled


def fit_scaling(matrix: Floats, standardise: bool = True) -> Scaling:
    """Mean 0 and spread 1. A column of two values puts them 2 apart, however rare one is."""
    if not standardise:
        return Scaling(np.zeros(matrix.shape[1]), np.ones(matrix.shape[1]))
    low, high = matrix.min(axis=0) / 2, matrix.max(axis=0) / 2  # halves, whose difference cannot overflow
    half_span = np.where(high > low, high - low, 1.0)
    shares = matrix / 2
    shares -= low
    shares /= half_span
    two_valued = ((shares == 0) | (shares == 1)).all(axis=0)
    centre = 2 * (low + half_span * shares.mean(axis=0))
    return Scaling(centre, half_span * np.where(two_valued, 1.0, 2 * shares.std(axis=0)))
