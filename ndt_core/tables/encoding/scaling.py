"""Puts the columns of a matrix on one scale."""

from dataclasses import dataclass

import numpy as np

from ndt_core.arrays import Floats


@dataclass(frozen=True, eq=False)
class Scaling:
    """A centre to subtract from each column of a matrix, and a scale to divide it by."""

    centre: Floats
    scale: Floats

    def __call__(self, matrix: Floats) -> Floats:
        """Return the scaled matrix, in a new array."""
        scaled = matrix - self.centre
        scaled /= self.scale
        return scaled


def fit_scaling(matrix: Floats, standardise: bool = True) -> Scaling:
    """Return the scaling that gives each column of `matrix` a mean of 0 and a standard deviation of 1.

    A column of two values has them put 2 apart instead, however rare one is. Without `standardise`, the scaling
    changes nothing.
    """
    n_columns = matrix.shape[1]
    if not standardise:
        return Scaling(centre=np.zeros(n_columns), scale=np.ones(n_columns))

    # Map each column onto 0 to 1, where no sum or square can overflow. The way there is by halves of the values,
    # whose differences cannot overflow either.
    half_low = matrix.min(axis=0) / 2
    half_high = matrix.max(axis=0) / 2
    half_span = np.where(half_high > half_low, half_high - half_low, 1.0)
    unit_values = matrix / 2
    unit_values -= half_low
    unit_values /= half_span

    # Map the mean and the standard deviation back.
    is_two_valued = ((unit_values == 0) | (unit_values == 1)).all(axis=0)
    centre = 2 * (half_low + half_span * unit_values.mean(axis=0))
    scale = half_span * np.where(is_two_valued, 1.0, 2 * unit_values.std(axis=0))
    return Scaling(centre, scale)
