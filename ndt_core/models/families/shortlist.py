"""Spares the families that search column by column those columns of a very wide table that show nothing.

Such a family asks about a few dozen columns at most, but pays for all of them in every round. The survey here is cheap,
and looks for every way in which a column could matter: alone, at both of its ends, under the first questions of a tree,
or only once others are allowed for. The seed tree, the linear model and the networks always read every column.
"""

from dataclasses import replace

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.models.design import design_for, targets_to_fit
from ndt_core.models.directions import Directions
from ndt_core.models.families.cart.growth import deep_tree
from ndt_core.models.families.sparse_lda import sparse_direction
from ndt_core.models.rule_tree import RuleTree
from ndt_core.models.training_data import EncodedRows, TrainingData
from ndt_core.tables.encoding.columns import Columns

_VERY_WIDE = 1_000  # columns. A table of no more is searched whole

# So many columns are kept in any case, or one for so many training rows if that is more.
_FEWEST_KEPT = 200
_ROWS_PER_KEPT_COLUMN = 5

_TREE_LEVELS = 2  # under which the columns are tried again

# The sparse regressions have so many terms for all the outputs together, but no output has under the fewest.
_TOTAL_TERMS = 40
_FEWEST_TERMS = 5
_RIDGE = 1e-4

_TINY = 1e-30  # keeps a divisor above zero


def fewest_searched(columns: int, rows: int) -> int:
    """Return how many of a table's columns are searched in any case, for so many training rows."""
    if columns <= _VERY_WIDE:
        return columns
    return max(_FEWEST_KEPT, rows // _ROWS_PER_KEPT_COLUMN)


def _fit_sparse_regressions(data: TrainingData, matrix: Floats) -> tuple[set[int], Floats]:
    """Fit each output by a few features of `matrix[row, feature]`.

    Return the features that any output uses, and `responses[response, row]`: each output, and then its residual.
    """
    outputs = targets_to_fit(data)
    all_rows = np.arange(len(data.train))
    max_terms = max(_TOTAL_TERMS // len(outputs), _FEWEST_TERMS)

    used_features: set[int] = set()
    responses = []
    for y in outputs:
        terms, slopes, _ = sparse_direction(
            matrix, all_rows, y, data.train.training_weight, max_terms, _RIDGE, True, True
        )
        used_features.update(terms.tolist())
        responses.append(y)
        responses.append(y - matrix[:, terms] @ slopes)
    return used_features, np.array(responses)


def _centre_within_nodes(responses: Floats, tree: RuleTree, train: EncodedRows) -> Floats:
    """Return a copy of each response for each of the tree's first nodes, as `[node and response, row]`.

    In a node's rows the copy is the weighted distance from the response's mean there. In all other rows it is zero.
    """
    rows_by_node = tree.rows_at(train.columns)
    first_nodes = [node for node, path in enumerate(tree.paths) if len(path) <= _TREE_LEVELS]
    residuals = np.zeros((len(first_nodes), len(responses), len(train)), np.float32)
    for index, node in enumerate(first_nodes):
        rows = rows_by_node[node]
        in_node = responses[:, rows]
        weights = train.training_weight[rows]
        means = in_node @ weights / weights.sum()
        residuals[index][:, rows] = weights * (in_node - means[:, None])
    return residuals.reshape(-1, len(train))


def _score_statistics(values: Floats, residuals: Floats) -> Floats:
    """Return, for each feature of `values[row, feature]`, its greatest statistic with any of `residuals[:, row]`.

    For a feature x and a residual r, the statistic is `sum(r * x) ** 2 / sum(r ** 2 * x ** 2)`. Where the two are
    unrelated, it is about chi-squared with one degree of freedom.
    """
    statistics = (residuals @ values) ** 2 / (residuals**2 @ values**2 + _TINY)
    return statistics.max(axis=0)


def _survey_columns(data: TrainingData) -> set[str]:
    """Return the columns that the deep tree or a sparse regression uses, and those with the most evidence."""
    design = design_for(data)
    tree = deep_tree(data, Directions()).full
    matrix = np.ascontiguousarray(design.training_matrix)
    used_features, responses = _fit_sparse_regressions(data, matrix)
    residuals = _centre_within_nodes(responses, tree, data.train)

    # A feature may matter by its value, or at both of its ends, which shows in its distance from its mean.
    values = matrix.astype(np.float32)
    distances = np.abs(values)
    evidence = np.maximum(
        _score_statistics(values, residuals), _score_statistics(distances - distances.mean(axis=0), residuals)
    )

    # The greatest of n chi-squared statistics is about 2 * log(n) by chance. All that pass this bar are kept, and the
    # best of the others. Where many columns truly matter, as the pixels of a picture do, nothing is left out.
    n_passing = np.count_nonzero(evidence > 2 * np.log(len(evidence)))
    n_kept = n_passing + fewest_searched(len(data.train.columns.inputs), len(data.train))
    best_features = np.argsort(-evidence, kind="stable")[:n_kept]

    columns = {decision.condition.features[0].column for decision in tree.decisions}
    columns.update(design.features[feature].column for feature in (*used_features, *best_features))
    return columns


def _keep_surveyed_columns(data: TrainingData) -> TrainingData:
    kept = _survey_columns(data)
    inputs = {name: source for name, source in data.train.columns.inputs.items() if name in kept}

    def narrow(sample: EncodedRows) -> EncodedRows:
        return replace(sample, columns=Columns(inputs, sample.columns.arrays, len(sample)))

    validation = data.validation
    if validation:
        validation = narrow(validation)
    return replace(data, train=narrow(data.train), validation=validation)


def shortlisted(data: TrainingData) -> TrainingData:
    """Return the same rows with only the columns that are worth a search. Only a very wide table loses any."""
    if len(data.train.columns.inputs) <= _VERY_WIDE:
        return data
    return data.shared("shortlist", lambda: _keep_surveyed_columns(data))
