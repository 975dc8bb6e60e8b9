"""Finds each boosting round's condition, and states it in the original units."""

from dataclasses import dataclass

import numpy as np

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.models.condition import Condition, round_between
from ndt_core.models.families.adtree import split_scan
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.dense import fit_scaling
from ndt_core.tables.encoding.features import Feature


@dataclass(frozen=True)
class NodeOptions:
    """What a decision node may ask. The defaults give the one-column ADTree."""

    max_terms: int = 1
    ridge: float = 1e-4
    refit: bool = True  # refit the chosen columns without the L1 penalty
    one_column: bool = True  # the best one-column condition competes, and wins ties
    term_cost: float = 1.0  # what each further term adds to Z, in units of the noise

    # Slanted cuts fit noise more easily, so a tree that may have them is held back in two more ways.
    @property
    def nesting_cost(self) -> float:
        """What hanging below the root adds to Z, in units of a row's weight."""
        return 8.0 if self.max_terms > 1 else 0.0

    @property
    def prior(self) -> float:
        """The weight that each class starts with in a prediction value."""
        return 4.0 if self.max_terms > 1 else 1.0


class Candidates:
    """What every round, class and kind of tree can share about one matrix."""

    def __init__(self, rows: Columns, features: tuple[Feature, ...]) -> None:
        self.rows, self.features, self.matrix = rows, features, rows.matrix(features)
        self.scaling = fit_scaling(self.matrix)
        self.scaled = np.ascontiguousarray(self.scaling(self.matrix))
        columns = self.matrix.T.copy()
        self.binned = split_scan.bin_columns(columns, np.sort(columns, axis=1))


class Search:
    """Remembers each prediction node's best condition until the weights of its rows change."""

    def __init__(self, candidates: Candidates, signs: Floats, nodes: int, options: NodeOptions) -> None:
        self._candidates, self._signs = candidates, signs
        terms = min(int(options.max_terms), candidates.matrix.shape[1])
        self._options = (
            terms,
            float(options.ridge),
            bool(options.refit),
            bool(options.one_column),
            float(options.term_cost),
            options.nesting_cost,
        )
        self._found = (np.full(nodes, np.nan), np.zeros((nodes, terms), np.intp), np.zeros((nodes, terms)))

    def best(self, reach: Mask, weights: Floats) -> tuple[int, Condition] | None:
        """The prediction node and the condition with the least Z. The node's rows will be reweighted."""
        data, (costs, terms, beta) = self._candidates, self._found
        while True:
            node = split_scan.best_node(
                data.scaled, data.binned, self._signs, weights, reach, self._found, self._options
            )
            if node < 0:
                return None
            used = terms[node] >= 0
            condition = self._condition(terms[node, used], beta[node, used], np.flatnonzero(reach[node]), weights)
            if condition:
                costs[: len(reach)][(reach & reach[node]).any(axis=1)] = np.nan
                return node, condition
            costs[node] = np.inf

    def _condition(self, terms: Ints, beta: Floats, rows: Ints, weights: Floats) -> Condition | None:
        data = self._candidates
        values = data.matrix[:, terms][rows]
        coefficients = beta / data.scaling.scale[terms]
        order = np.argsort(-np.abs(beta) * data.scaled[np.ix_(rows, terms)].std(axis=0), kind="stable")
        values, terms = values[:, order], terms[order]
        readable = _rounded(coefficients[order] / coefficients[order[0]], values, weights[rows])
        features = tuple(data.features[term] for term in terms)
        along = Condition(features, readable, 0.0).project(data.rows, rows)

        # The scan worked on bins. The winner's threshold is sought among all its values.
        distinct, places = np.unique(along, return_inverse=True)
        sums = np.bincount(2 * places + (self._signs[rows] > 0), weights[rows], 2 * len(distinct)).reshape(-1, 2)
        _, last = split_scan.best_cut(sums, 0, len(sums), *sums.sum(axis=0))
        if last < 0:
            return None
        return Condition(features, readable, round_between(*distinct[last : last + 2].tolist()))


def _rounded(coefficients: Floats, values: Floats, weights: Floats) -> tuple[float, ...]:
    """Coefficients with as few digits as leave the sum within 2% of its spread."""
    if len(coefficients) > 1:
        centred = (values - weights @ values / weights.sum()) * np.sqrt(weights)[:, None]
        allowed = 0.02 * np.linalg.norm(centred @ coefficients)
        for digits in range(2, 12):
            rounded = [float(f"{each:.{digits}g}") for each in coefficients]
            if np.linalg.norm(centred @ (coefficients - rounded)) <= allowed:
                return tuple(rounded)
    return tuple(coefficients.tolist())
