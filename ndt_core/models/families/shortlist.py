"""Spares the families that search column by column those columns of a very wide table that show nothing.

Such a family asks about a few dozen columns at most, but pays for all of them in every round. The survey here is cheap,
and looks for every way in which a column could matter: alone, at both of its ends, under the first questions of a tree,
or only once others are allowed for. The seed tree, the linear model and the networks always read every column.
"""

from dataclasses import replace

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.models.design import design_for, wanted_of
from ndt_core.models.directions import Directions
from ndt_core.models.families.cart.growth import deep_tree
from ndt_core.models.families.sparse_lda import sparse_direction
from ndt_core.models.training_data import Sample, TrainingData
from ndt_core.tables.encoding.columns import Columns

_VERY_WIDE = 1_000  # columns
_FEWEST, _ROWS_FOR_EACH = 200, 5  # columns that are kept in any case, and one for so many training rows
_LEVELS = 2  # of the tree, under which the columns are tried again
_TERMS = 40  # of a sparse regression, for all the outputs together


def fewest_searched(columns: int, rows: int) -> int:
    """How many of a table's columns are searched in any case, for so many training rows."""
    return max(_FEWEST, rows // _ROWS_FOR_EACH) if columns > _VERY_WIDE else columns


def _evidence(values: Floats, pulls: Floats) -> Floats:
    """For each column of `values`, the greatest chi-squared statistic of its bearing on any row of `pulls`."""
    return ((pulls @ values) ** 2 / (pulls**2 @ values**2 + 1e-30)).max(axis=0)


def _survey(data: TrainingData) -> set[str]:
    """The columns that pass the bar of chance, and the best of the others."""
    design, train, tree = design_for(data), data.train, deep_tree(data, Directions()).full
    matrix, everyone = np.ascontiguousarray(design.training_matrix), np.arange(len(train))
    wanted = wanted_of(data, train).T[1:] if data.task.outputs == 2 else wanted_of(data, train).T
    kept, responses = {each.condition.features[0].column for each in tree.decisions}, []
    for own in np.ascontiguousarray(wanted):
        terms, slopes, _ = sparse_direction(
            matrix, everyone, own, train.weights, max(_TERMS // len(wanted), 5), 1e-4, True, True
        )
        kept |= {design.features[term].column for term in terms}
        responses += [own, own - matrix[:, terms] @ slopes]

    nodes = [rows for node, rows in enumerate(tree.rows_at(train.columns)) if len(tree.paths[node]) <= _LEVELS]
    at_nodes = np.zeros((len(nodes), len(responses), len(train)), np.float32)
    for own, rows in zip(at_nodes, nodes, strict=True):
        found, weights = np.array(responses)[:, rows], train.weights[rows]
        own[:, rows] = weights * (found - (found @ weights / weights.sum())[:, None])
    values, pulls = matrix.astype(np.float32), at_nodes.reshape(-1, len(train))
    ends = np.abs(values)
    evidence = np.maximum(_evidence(values, pulls), _evidence(ends - ends.mean(axis=0), pulls))
    # Where many columns truly matter, as the pixels of a picture do, they all pass, and nothing is left out.
    passing = np.count_nonzero(evidence > 2 * np.log(len(evidence)))
    best = np.argsort(-evidence, kind="stable")[: fewest_searched(len(train.columns.inputs), len(train)) + passing]
    return kept | {design.features[place].column for place in best}


def shortlisted(data: TrainingData) -> TrainingData:
    """The same rows with only the columns that are worth a search. On all but a very wide table that is `data`."""

    def narrowed() -> TrainingData:
        kept, inputs = _survey(data), data.train.columns.inputs
        own = {name: source for name, source in inputs.items() if name in kept}

        def narrow(sample: Sample) -> Sample:
            return replace(sample, columns=Columns(own, sample.columns.arrays, len(sample)))

        return replace(data, train=narrow(data.train), validation=data.validation and narrow(data.validation))

    return data.shared("shortlist", narrowed) if len(data.train.columns.inputs) > _VERY_WIDE else data
