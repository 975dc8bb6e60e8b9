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

_MOST_BINS = BINS - 1  # besides the one for gaps
_SETS_FROM = 5  # levels; fewer do as well with a flag each
_CLEAR_EVIDENCE = 4  # standard errors


def _binned(feature: Feature, values: Floats, bins: int) -> tuple[Binned, Ints]:
    binned = Binned(feature, quantile_edges(sorted_known(values), bins))
    return binned, binned.bins_for(values)


def _as_category(data: TrainingData, source: Input) -> tuple[Binned, Ints] | None:
    """A category for boosting's own sets, if most of its rows are in common levels. The rarest share one bin."""
    codes = data.train.columns.arrays[source.name]
    counts = np.bincount(codes[codes >= 0], minlength=len(source.levels))
    if len(counts) < _SETS_FROM or 2 * counts[counts >= COMMON_LEVEL].sum() < counts.sum():
        return None
    # Sets of many levels fit noise, so such a column must first show that its levels differ.
    if len(counts) > FEW_LEVELS and level_scores(data, source.name).evidence < _CLEAR_EVIDENCE:
        return None
    numbers = np.minimum((-counts).argsort(kind="stable").argsort(), _MOST_BINS - 1)
    gap = float(numbers.max() + 1)
    feature = Feature(source.name, "score", gap, other=gap, scores=tuple(numbers.tolist()))
    binned = Binned(feature, np.arange(numbers.max()) + 0.5, is_category=True)
    return binned, binned.bins(data.train.columns)


def _inputs(data: TrainingData, bins: int) -> Iterator[tuple[Binned, Ints]]:
    """What boosting reads, each with its bins for the training rows."""
    columns, design, categories = data.train.columns, design_for(data), set()
    for name, source in columns.inputs.items():
        if source.kind != "categorical":
            for role in measured_roles(source):
                yield _binned(Feature(name, role), columns.measured(name, role), bins)
        elif category := _as_category(data, source):
            categories.add(name)
            yield category
    for place, feature in enumerate(design.features):
        if feature.role == "score":  # cross-fitted. It also tells apart the levels that are too rare for a set
            values = design.training_matrix[:, place] * design.scaling.scale[place] + design.scaling.centre[place]
            yield _binned(feature, values, bins)
        elif columns.inputs[feature.column].kind == "categorical" and (
            feature.role == "code" or feature.column not in categories
        ):
            yield _binned(feature, columns.values(feature), bins)


def binned_inputs(data: TrainingData) -> tuple[tuple[Binned, ...], Ints]:
    """The inputs, and `bins[input, row]` for the training rows."""
    found = list(_inputs(data, int(np.clip(len(data.train) // 4, 16, _MOST_BINS))))
    found = found or [_binned(design_for(data).features[0], np.zeros(len(data.train)), 1)]  # it needs one to look at
    return tuple(binned for binned, _ in found), np.array([bins for _, bins in found])
