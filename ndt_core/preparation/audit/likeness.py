"""Measures how alike the rows are that share a value of one column, against the rows of the neighbouring values.

That tells three kinds of column apart, whatever they are called:

| the column is | rows of one value are | rows of neighbouring values are |
|---|---|---|
| An amount | alike | alike too |
| A key, or a code for a label | alike | no more alike than any two |
| Neither | no more alike than any two | the same |
"""

from dataclasses import dataclass
from string import digits
from typing import NamedTuple

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats, Ints
from ndt_core.preparation.audit.sampling import find_gaps, numeric_cells, shuffle_rows
from ndt_core.preparation.audit.subjects import AuditedRows
from ndt_core.tables.kinds import has_measure_name, name_words
from ndt_core.tables.table import Column

_MAX_ROWS = 20_000
_MAX_OTHER_COLUMNS = 40
_VALUES_IN_A_STRETCH = 20  # of a long table, whole stretches of neighbouring values are sampled
_MIN_ROWS_SAMPLED_OF_A_VALUE = 10
_TINY = 1e-12
_AMOUNT_WORDS = {"size", "height", "length", "experience", "years", "months", "days", "hours", "hour", "total"}


class VarianceParts(NamedTuple):
    """A variance in its parts. Each field has an entry for each of the quantities that were measured.

    Two rows differ, in the mean of half their squared distance, by `within` if they share a value, by `within + jump`
    if their values are neighbours, and by `total` if they are any two.
    """

    within: Floats
    jump: Floats
    total: Floats
    standard_errors: Floats  # by which the jump lies above 0
    n_jumps: Floats  # about how many pairs of neighbours the jump comes from

    @property
    def likeness(self) -> Floats:
        """How much closer two rows of one value are than two of neighbouring values: 0 for no closer, 1 for equal."""
        return self.jump / (self.within + self.jump + _TINY)

    @property
    def roughness(self) -> Floats:
        """The jump's share in all that the values explain: 0 for a smooth effect, and about 1 for one in no order."""
        return self.jump / np.maximum(self.total - self.within, _TINY)


@dataclass(frozen=True, eq=False)
class Values:
    """The different values of one column, numbered in their order."""

    rows: Ints  # of the table, that have a value
    codes: Ints  # the number of each of those rows' value
    sizes: Ints  # the rows of each value

    @classmethod
    def of(cls, cells: pd.Series, rows: Ints) -> "Values":
        """Return the values that a column has in these rows."""
        numbers = numeric_cells(cells, rows)
        has_value = ~find_gaps(numbers)
        codes, _ = pd.factorize(numbers[has_value], sort=True)
        if cells.dtype == "category" and len(codes):
            # A text is no amount, so its neighbours in the alphabet mean nothing. It is given others by chance.
            codes = shuffle_rows(np.arange(codes.max() + 1))[codes]
        return cls(rows[has_value], codes, np.bincount(codes))

    def __len__(self) -> int:
        return len(self.sizes)

    @property
    def mean_size(self) -> float:
        return len(self.rows) / max(len(self), 1)

    @property
    def median_size(self) -> float:
        return float(np.median(self.sizes))

    @property
    def largest_share(self) -> float:
        """The share of the rows that have the commonest value."""
        return float(self.sizes.max() / len(self.rows))

    def with_at_least(self, n_rows: int) -> "Values":
        """Return only the values that have so many rows."""
        is_common = self.sizes >= n_rows
        is_kept = is_common[self.codes]
        new_codes = np.cumsum(is_common) - 1
        return Values(self.rows[is_kept], new_codes[self.codes[is_kept]], self.sizes[is_common])

    def sample_repeated(self) -> tuple[Ints, Ints]:
        """Return a sample of the rows whose value repeats, sorted by value, and the place where each value starts."""
        places: Ints = np.arange(len(self.rows))
        if len(places) > _MAX_ROWS and len(self) * _MIN_ROWS_SAMPLED_OF_A_VALUE > _MAX_ROWS:
            # A sample of rows would leave most values one row, so values are sampled.
            stride = min(len(places) // _MAX_ROWS + 1, len(self) // (5 * _VALUES_IN_A_STRETCH))
            places = np.flatnonzero(self.codes // _VALUES_IN_A_STRETCH % stride == 0)
        if len(places) > _MAX_ROWS:
            places = shuffle_rows(places, _MAX_ROWS)

        codes = self.codes[places]
        places = places[np.bincount(codes)[codes] > 1]
        places = places[np.argsort(self.codes[places], kind="stable")]
        starts = np.flatnonzero(np.diff(self.codes[places], prepend=-1))
        return self.rows[places], starts


def measure_target(subject: AuditedRows, values: Values) -> VarianceParts:
    """Return the parts of the target's variance, as one quantity."""
    rows, starts = values.sample_repeated()
    parts = _split_variance(subject.target.as_numbers(rows), starts)
    # For classes there is a quantity for each. Their variances add up, and the clearest one gives the evidence.
    return VarianceParts(
        within=parts.within.sum(keepdims=True),
        jump=parts.jump.sum(keepdims=True),
        total=parts.total.sum(keepdims=True),
        standard_errors=parts.standard_errors.max(keepdims=True),
        n_jumps=parts.n_jumps[[parts.standard_errors.argmax()]],
    )


def measure_other_columns(subject: AuditedRows, name: str, values: Values) -> VarianceParts:
    """Return the parts of the variance of each feature but `name`, or of an even sample of the features."""
    rows, starts = values.sample_repeated()
    names = [other for other in subject.features if other != name]
    names = names[:: len(names) // _MAX_OTHER_COLUMNS + 1]
    quantities = np.empty((len(rows), len(names)))
    for index, other in enumerate(names):
        # A category is ranked by its levels' numbers, which is enough to see whether it varies. Gaps rank last.
        cells = numeric_cells(subject.table.frame[other], rows)
        quantities[:, index] = pd.Series(cells).rank(na_option="bottom", pct=True)
    return _split_variance(quantities, starts)


def _split_variance(quantities: Floats, starts: Ints) -> VarianceParts:
    """Split the variance of `quantities[row, quantity]`, whose rows are sorted by value. Every value has two or more.

    Let two neighbouring values have the means `m` and `m'`, from `n` and `n'` rows. Then

        E (m - m')² = 2 jump + within (1 / n + 1 / n')

    Each pair of neighbours is weighted by the inverse of the last bracket, which is its precision.
    """
    n_rows, n_quantities = quantities.shape
    n_pairs = len(starts) - 1
    if n_pairs < 2:
        nothing = np.zeros(n_quantities)
        return VarianceParts(nothing, nothing, nothing, nothing, nothing)

    sizes = np.diff(starts, append=n_rows)
    means = np.add.reduceat(quantities, starts) / sizes[:, None]
    deviations = quantities - np.repeat(means, sizes, axis=0)
    within = (deviations**2).sum(axis=0) / (n_rows - len(starts))

    precisions = 1 / (1 / sizes[1:] + 1 / sizes[:-1])
    weighted_squares = precisions[:, None] * np.diff(means, axis=0) ** 2
    excess = weighted_squares.mean(axis=0) - within
    jump = np.maximum(excess / (2 * precisions.mean()), 0)

    # With no jump, the mean of the squares has a variance of about 3 within² / n_pairs, as neighbouring pairs share a
    # value. `within` is itself an estimate, whose variance is 2 within² over its degrees of freedom.
    standard_error = within * np.sqrt(3 / n_pairs + 2 / (n_rows - len(starts)))
    n_jumps = weighted_squares.sum(axis=0) ** 2 / ((weighted_squares**2).sum(axis=0) + _TINY)
    return VarianceParts(within, jump, quantities.var(axis=0), excess / (standard_error + _TINY), n_jumps)


def could_be_codes(column: Column, cells: pd.Series) -> bool:
    """Return whether a column holds whole numbers that neither a unit nor its name marks as amounts."""
    if column.format.unit or column.format.display != "number" or has_measure_name(column.name):
        return False
    return _AMOUNT_WORDS.isdisjoint(name_words(column.name.rstrip(digits))) and holds_whole_numbers(cells)


def holds_whole_numbers(cells: pd.Series) -> bool:
    """Return whether a typed column holds whole numbers and gaps alone."""
    if cells.dtype.kind != "f":
        return False
    numbers = cells.to_numpy()
    # The first rows are enough to rule out most measurements.
    return all(np.array_equal(part, np.floor(part), equal_nan=True) for part in (numbers[:200], numbers))
