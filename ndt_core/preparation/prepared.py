"""The table and the rows, as far as the steps have prepared them. Each step changes these in place."""

from dataclasses import dataclass, field, replace

import numpy as np

from ndt_core.arrays import Ints, Mask, Weights
from ndt_core.errors import InputError
from ndt_core.notices import Notice
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.encoding.derived import Derivation
from ndt_core.tables.encoding.features import Role
from ndt_core.tables.table import Table
from ndt_core.tables.target.remedies import Regrouping
from ndt_core.tables.target.target import Target


@dataclass(eq=False)
class PreparedTable:
    """The table from which the target is read."""

    table: Table
    source_rows: Ints  # each row's index in the table as it was given
    regrouping: Regrouping = field(default_factory=Regrouping)  # of the target's classes
    is_number: bool = False  # whether the target is predicted as a number, though its values could be classes
    notices: list[Notice] = field(default_factory=list)
    filter_tests: list[ColumnFormat] = field(default_factory=list)  # the parts of the filter, as derived columns


@dataclass(eq=False)
class PreparedRows:
    """Which rows and columns of a prepared table are studied, and how.

    Every array has an entry for each row of `table`, whether or not the row is kept.
    """

    table: Table
    source_rows: Ints  # each row's index in the table as it was given
    target: Target
    features: list[str]  # the names of the columns to predict from, sorted
    is_kept: Mask
    notices: list[Notice]
    weights: Weights = None
    groups: Ints | None = None
    time_ranks: Ints | None = None
    derived: list[Derivation] = field(default_factory=list)  # which every model computes for itself
    date_parts: dict[str, tuple[Role, ...]] = field(default_factory=dict)  # where a model may not read them all
    filter_tests: tuple[ColumnFormat, ...] = ()

    @property
    def kept_rows(self) -> Ints:
        """The indices of the rows that are studied."""
        return np.flatnonzero(self.is_kept)

    def leave_out(self, is_lost: Mask, which: Notice, advice: str) -> None:
        """Leave some rows out, and add a notice that counts them.

        The template of `which` completes the words "Rows ...". If too little would be left, an `InputError` is raised
        that ends with `advice`.
        """
        n_lost = int((self.is_kept & is_lost).sum())
        if not n_lost:
            return

        is_left = self.is_kept & ~is_lost
        shortage = self.target.describe_shortage(is_left)
        if shortage:
            raise InputError(f"Without the rows {which.text.removesuffix(',')}, {shortage}. {advice}")
        self.is_kept = is_left
        template = f"Rows {which.template} are left out: #rows of them."
        self.notices.append(replace(which, template=template, counts={"rows": n_lost}))
