"""The training rows in the forms that the search reads. Every round, class and kind of tree shares them."""

from dataclasses import dataclass

import numpy as np

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.models.binning import bin_numbers, filling_edges, pack_bins, sorted_known
from ndt_core.models.design import design_for
from ndt_core.models.families.adtree.split_scan import ScanLayout
from ndt_core.models.training_data import TrainingData
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.dense import measured_roles
from ndt_core.tables.encoding.features import GAP, OTHER, Feature, Input, Role
from ndt_core.tables.encoding.scaling import fit_scaling

_MOST_SET_SLOTS = 24  # how many categories, the best at a node, may join a sum there
_LARGEST_TERM = 1e100  # beyond this, a sum's squares could overflow


class BinnedColumns:
    """What a one-column decision may ask about: each number, each part of a date and each category, in bins.

    Each of those is one *column* of the search. `bins[column, row]` numbers a column's bins from 0. The scan numbers
    the bins of all columns in one run, in which a column starts at `layout.first_bins[column]`.
    """

    def __init__(self, table: Columns) -> None:
        self.table = table
        self.sources: list[tuple[Input, Role]] = []
        for source in table.inputs.values():
            if source.kind == "categorical":
                self.sources.append((source, "set"))
            else:
                self.sources += [(source, role) for role in measured_roles(source)]
        self.column_by_name = {source.name: column for column, (source, _) in enumerate(self.sources)}

        self.bins = np.empty((len(self.sources), len(table)), np.int32)
        bin_counts = []
        for column, (source, role) in enumerate(self.sources):
            self.bins[column], n_bins = _bin_column(table, source, role)
            bin_counts.append(n_bins)

        first_bins = np.cumsum([0, *bin_counts])
        is_category = np.array([role == "set" for _, role in self.sources])
        has_order = ~is_category | [source.ordered for source, _ in self.sources]
        crowded_bins, row_starts, entries = pack_bins(self.bins, first_bins)
        self.layout = ScanLayout(first_bins, crowded_bins, row_starts, entries, is_category, has_order)

        self.categories = np.flatnonzero(is_category)
        # `[row, category]`: the bin in the scan's numbering.
        self.level_bins = np.ascontiguousarray(self.bins[is_category].T + first_bins[self.categories], np.uint32)
        self._ranks: dict[int, tuple[Floats, Ints]] = {}

    def bins_of_column(self, by_bin: Mask, column: int) -> Mask:
        """Return one column's part of an array that has an entry for each bin in the scan's numbering."""
        first_bins = self.layout.first_bins
        return by_bin[first_bins[column] : first_bins[column + 1]]

    def ranks(self, column: int) -> tuple[Floats, Ints]:
        """Return a numeric column's distinct values, and each row's rank among them. Gaps come one past the last."""
        if column not in self._ranks:
            source, role = self.sources[column]
            distinct, ranks = np.unique(self.table.measured(source.name, role), return_inverse=True)
            self._ranks[column] = (distinct[~np.isnan(distinct)], ranks)
        return self._ranks[column]


def _bin_column(table: Columns, source: Input, role: Role) -> tuple[Ints, int]:
    """Return each row's bin, and the number of bins. The last bin holds the gaps."""
    if role == "set":
        codes = source.on_scale(table.arrays[source.name])
        if source.ordered:  # If `OTHER` has no place in the order, it goes with the gaps.
            codes = np.where(codes == OTHER, GAP, codes)
        return codes % source.n_codes, source.n_codes
    values = np.array(table.measured(source.name, role), np.float64)
    edges = filling_edges(sorted_known(values))
    return bin_numbers(values, edges), len(edges) + 2


@dataclass(frozen=True, eq=False)
class SumTerms:
    """What a decision's sum may add up.

    `matrix[row]` holds the numbers and gap flags of `features`, centred and divided by `scales`. Then come
    `n_set_slots` further terms, which the search fills with flags for the best sets of levels at each node.
    """

    features: tuple[Feature, ...]
    scales: Floats
    matrix: Floats
    n_set_slots: int


def binned_columns_for(data: TrainingData) -> BinnedColumns:
    return data.shared("ADTree's binned columns", lambda: BinnedColumns(data.train.columns))


def sum_terms_for(data: TrainingData) -> SumTerms:
    return data.shared("ADTree's terms of sums", lambda: _prepare_sum_terms(data))


def _prepare_sum_terms(data: TrainingData) -> SumTerms:
    table = data.train.columns
    numeric = {name for name, source in table.inputs.items() if source.kind == "numeric"}
    features = []
    if numeric:  # otherwise the design need not be fitted at all
        features = [feature for feature in design_for(data).features if feature.column in numeric]
    values = np.array([table.values(feature) for feature in features]).reshape(len(features), len(table))
    usable = np.flatnonzero(np.abs(values).max(axis=1) < _LARGEST_TERM)

    n_features = len(usable)
    n_set_slots = min(len(binned_columns_for(data).categories), _MOST_SET_SLOTS)
    matrix = np.zeros((len(table), n_features + n_set_slots))
    scales = np.ones(n_features + n_set_slots)
    if n_features:
        unscaled = values[usable].T
        scaling = fit_scaling(unscaled)
        matrix[:, :n_features] = scaling(unscaled)
        scales[:n_features] = scaling.scale
    return SumTerms(tuple(features[index] for index in usable), scales, matrix, n_set_slots)
