"""Guesses quickly what each line would gain, so that only a few need a closer look.

The guess comes from the sums of the gradients and Hessians in each of a column's bins. It ignores that the other lines
would give way, and is the better of two gains: that of an amount for each bin, and that of one straight line.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from ndt_core.arrays import Floats
from ndt_core.models.families.rate_sheet.drafts import Draft
from ndt_core.models.families.rate_sheet.fit import Derivatives

_BIN_PENALTY = 1.5  # in units of what a term gains by chance
_LEAST_HESSIAN = 1e-9


class Screen:
    """The bins of some lines, of which there must be at least one."""

    def __init__(self, drafts: Sequence[Draft]) -> None:
        bins, positions = zip(*(draft.binned() for draft in drafts), strict=True)
        self._n_bins = np.array([len(of_line) for of_line in positions])
        self._first_bins = np.cumsum(self._n_bins) - self._n_bins
        all_positions = np.concatenate(positions)[:, None]
        self._is_in_order = ~np.isnan(all_positions)
        self._positions = np.nan_to_num(all_positions)

        # `[bin, row]`, which is 1 where the row is in the bin.
        bins_by_row = np.array(bins, np.int32).T + self._first_bins.astype(np.int32)
        row_starts = np.arange(0, bins_by_row.size + 1, len(drafts))
        contents = (np.ones(bins_by_row.size), bins_by_row.ravel(), row_starts)
        self._membership = sparse.csc_array(contents, shape=(len(all_positions), len(bins_by_row)))

    def gains(self, derivatives: Derivatives) -> Floats:
        """Return a guess at each line's gain."""
        sums = self._membership @ np.column_stack([derivatives.negative_gradient, derivatives.hessian])
        return self._gains(sums[:, :1], sums[:, 1:], derivatives.dispersion)[:, 0]

    def gated_gains(self, derivatives: Derivatives, passes: Floats) -> Floats:
        """Return `[line, gate]`: a guess at the gain of a second line on a column, for the rows that pass a gate.

        `passes` is `[row, gate]`. In each bin the rows that pass are set against the others, as the first line is free
        to take what they share.
        """
        all_gradients = (self._membership @ derivatives.negative_gradient)[:, None]
        all_hessians = (self._membership @ derivatives.hessian)[:, None]
        gradients = self._membership @ (passes * derivatives.negative_gradient[:, None])
        hessians = self._membership @ (passes * derivatives.hessian[:, None])
        shares = hessians / (all_hessians + _LEAST_HESSIAN)
        return self._gains(gradients - shares * all_gradients, hessians * (1 - shares), derivatives.dispersion)

    def _sum_by_line(self, by_bin: Floats) -> Floats:
        return np.add.reduceat(by_bin, self._first_bins, axis=0)

    def _gains(self, gradients: Floats, hessians: Floats, dispersion: float) -> Floats:
        """Return `[line, case]` from sums that are `[bin, case]`."""
        is_used = hessians > 1e-6 * hessians.max()
        hessians = hessians + _LEAST_HESSIAN
        by_bins = self._sum_by_line(is_used * (gradients**2 / hessians - _BIN_PENALTY * dispersion))

        hessians = hessians * self._is_in_order
        centres = self._sum_by_line(hessians * self._positions) / (self._sum_by_line(hessians) + _LEAST_HESSIAN)
        distances = (self._positions - centres.repeat(self._n_bins, axis=0)) * self._is_in_order
        spreads = self._sum_by_line(hessians * distances**2) + _LEAST_HESSIAN
        straight = self._sum_by_line(gradients * distances) ** 2 / spreads
        return np.maximum(by_bins + _BIN_PENALTY * dispersion, straight - _BIN_PENALTY * dispersion)
