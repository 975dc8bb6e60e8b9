"""What boosting reads: each number, category and score of levels, in bins."""

from collections.abc import Iterator

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.models.binning import BINS, quantile_edges, sorted_known
from ndt_core.models.design import design_for, level_scores
from ndt_core.models.families.boosting.splits import COMMON_LEVEL
from ndt_core.models.forms.boosted import Binned
from ndt_core.models.training_data import TrainingData
from ndt_core.tables.encoding.dense import FEW_LEVELS, measured_roles
from ndt_core.tables.encoding.features import Feature, Input

_FEWEST_BINS = 16
_MOST_BINS = BINS - 1  # besides the one for gaps
_ROWS_PER_BIN = 4
_SETS_FROM = 5  # levels; fewer do as well with a flag each
_CLEAR_EVIDENCE = 4  # standard errors


def binned_inputs(data: TrainingData) -> tuple[tuple[Binned, ...], Ints]:
    """Return the inputs, and `bins[input, row]` for the training rows."""
    max_bins = int(np.clip(len(data.train) // _ROWS_PER_BIN, _FEWEST_BINS, _MOST_BINS))
    inputs_with_bins = list(_bin_every_input(data, max_bins))
    if not inputs_with_bins:  # the search needs one input to look at, even if it is constant
        inputs_with_bins = [_bin_values(design_for(data).features[0], np.zeros(len(data.train)), max_bins=1)]
    inputs = tuple(binned for binned, _ in inputs_with_bins)
    return inputs, np.array([bins for _, bins in inputs_with_bins])


def _bin_every_input(data: TrainingData, max_bins: int) -> Iterator[tuple[Binned, Ints]]:
    """Yield each input with its bins for the training rows."""
    columns = data.train.columns
    design = design_for(data)

    # Numbers, parts of dates, and the categories that boosting splits into sets of its own.
    split_into_sets = set()
    for name, source in columns.inputs.items():
        if source.kind != "categorical":
            for role in measured_roles(source):
                yield _bin_values(Feature(name, role), columns.measured(name, role), max_bins)
            continue
        counts = _count_levels(data, source)
        if _suits_sets(data, source, counts):
            split_into_sets.add(name)
            yield _bin_levels(data, source, counts)

    # The design's features of categories. Flags would add nothing to a category that is split into sets.
    for index, feature in enumerate(design.features):
        if feature.role == "score":  # cross-fitted. It also tells apart the levels that are too rare for a set
            values = design.training_matrix[:, index] * design.scaling.scale[index] + design.scaling.centre[index]
            yield _bin_values(feature, values, max_bins)
            continue
        is_of_category = columns.inputs[feature.column].kind == "categorical"
        if is_of_category and (feature.role == "code" or feature.column not in split_into_sets):
            yield _bin_values(feature, columns.values(feature), max_bins)


def _bin_values(feature: Feature, values: Floats, max_bins: int) -> tuple[Binned, Ints]:
    """Return a feature cut at its quantiles, and the bin of each of its values."""
    binned = Binned(feature, quantile_edges(sorted_known(values), max_bins))
    return binned, binned.bins_for(values)


def _count_levels(data: TrainingData, source: Input) -> Ints:
    """Return the number of training rows in each level of a category."""
    codes = data.train.columns.arrays[source.name]
    return np.bincount(codes[codes >= 0], minlength=len(source.levels))


def _suits_sets(data: TrainingData, source: Input, counts: Ints) -> bool:
    """Return whether a category has enough levels for sets, with most of its rows in common ones."""
    n_levels = len(counts)
    rows_in_common_levels = counts[counts >= COMMON_LEVEL].sum()
    if n_levels < _SETS_FROM or 2 * rows_in_common_levels < counts.sum():
        return False
    # Sets of many levels fit noise, so such a column must first show that its levels differ.
    may_be_noise = n_levels > FEW_LEVELS and level_scores(data, source.name).evidence < _CLEAR_EVIDENCE
    return not may_be_noise


def _bin_levels(data: TrainingData, source: Input, counts: Ints) -> tuple[Binned, Ints]:
    """Return a category with a bin for each level, and the training rows' bins.

    The commonest level comes first. If the bins run out, the rarest levels share one. Other levels go with the gaps.
    """
    rank_of_level = (-counts).argsort(kind="stable").argsort()
    bin_of_level = np.minimum(rank_of_level, _MOST_BINS - 1)
    last_bin = bin_of_level.max()
    gap_bin = float(last_bin + 1)
    feature = Feature(source.name, "score", fill=gap_bin, other=gap_bin, scores=tuple(bin_of_level.tolist()))
    binned = Binned(feature, np.arange(last_bin) + 0.5, is_category=True)
    return binned, binned.bins(data.train.columns)
