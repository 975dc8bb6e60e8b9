"""The training rows in the forms that the search reads. Every round, class and kind of tree shares them."""

from dataclasses import dataclass

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.models.binning import bin_numbers, filling_edges, pack_bins, sorted_known
from ndt_core.models.design import design_for
from ndt_core.models.training_data import TrainingData
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.features import DATE_ROLES, Feature, Role
from ndt_core.tables.encoding.scaling import fit_scaling

_ROLES: dict[str, tuple[Role, ...]] = {"numeric": ("value",), "date": DATE_ROLES, "categorical": ("set",)}
_SETS_IN_REACH = 24  # how many categories, the best at a node, may join a sum there
_LARGEST_TERM = 1e100  # beyond this, a sum's squares could overflow


class Candidates:
    """What a one-column decision may ask about: each number, each part of a date and each category, in bins."""

    def __init__(self, rows: Columns) -> None:
        self.rows = rows
        self.sources = [(each, role) for each in rows.inputs.values() for role in _ROLES[each.kind]]
        self.place_of = {source.name: place for place, (source, _) in enumerate(self.sources)}
        self.bins = np.empty((len(self.sources), len(rows)), np.int32)
        sizes = []
        for bins, (source, role) in zip(self.bins, self.sources, strict=True):
            if role == "set":
                bins[:] = rows.arrays[source.name] % source.slots
                sizes.append(source.slots)
            else:
                values = np.array(rows.measured(source.name, role), np.float64)
                bins[:] = bin_numbers(values, edges := filling_edges(sorted_known(values)))
                sizes.append(len(edges) + 2)
        self.firsts = np.cumsum([0, *sizes])
        categorical = np.array([role == "set" for _, role in self.sources])
        ordered = ~categorical | [source.ordered for source, _ in self.sources]
        self.categories = np.flatnonzero(categorical)
        # `[row, category]`: the bin among those of all columns.
        self.level_bins = np.ascontiguousarray(self.bins[categorical].T + self.firsts[self.categories], np.uint32)
        self.binned = (self.firsts, *pack_bins(self.bins, self.firsts), categorical, ordered)
        self._ranks: dict[int, tuple[Floats, Ints]] = {}

    def ranks(self, column: int) -> tuple[Floats, Ints]:
        """A numeric column's distinct values, and each row's place among them. Gaps come one past the last."""
        if column not in self._ranks:
            source, role = self.sources[column]
            distinct, places = np.unique(self.rows.measured(source.name, role), return_inverse=True)
            self._ranks[column] = distinct[~np.isnan(distinct)], places
        return self._ranks[column]


@dataclass(frozen=True, eq=False)
class Terms:
    """What a sum may add up.

    `matrix[row]` holds the numbers and gap flags of `features`, centred and divided by `scales`. Then come `slots`
    further columns, which the search fills with the best sets of levels at each node.
    """

    features: tuple[Feature, ...]
    scales: Floats
    matrix: Floats
    slots: int


def candidates_for(data: TrainingData) -> Candidates:
    return data.shared("ADTree candidates", lambda: Candidates(data.train.columns))


def terms_for(data: TrainingData) -> Terms:
    def prepare() -> Terms:
        rows, slots = data.train.columns, min(len(candidates_for(data).categories), _SETS_IN_REACH)
        numeric = {name for name, source in rows.inputs.items() if source.kind == "numeric"}
        features = [each for each in design_for(data).features if each.column in numeric] if numeric else []
        values = np.array([rows.values(each) for each in features]).reshape(len(features), len(rows))
        usable = np.flatnonzero(np.abs(values).max(axis=1) < _LARGEST_TERM)
        matrix, scales = np.zeros((len(rows), len(usable) + slots)), np.ones(len(usable) + slots)
        if len(usable):
            kept = values[usable].T
            scaling = fit_scaling(kept)
            matrix[:, : len(usable)], scales[: len(usable)] = scaling(kept), scaling.scale
        return Terms(tuple(features[place] for place in usable), scales, matrix, slots)

    return data.shared("ADTree terms", prepare)
