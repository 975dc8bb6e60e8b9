"""Finds each boosting round's decision: the prediction node that it hangs from, and its condition.

Each node that is searched makes a *proposal*: its best cut of one column, or of a sparse sum if that gains more. A
wider search gains more by chance, so gains are compared after penalties. Only the winner is turned into a condition.

The search is a heuristic. A node that is not searched in a round competes with the gain that it had when it last was.
That gain may since have risen, so the best decision can be missed. Only AdaBoost has every node searched every round.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.models.condition import Condition
from ndt_core.models.families.adtree.one_column import NodeRows, level_flag, one_column_condition
from ndt_core.models.families.adtree.readable_sums import readable_sum
from ndt_core.models.families.adtree.search_rows import SumTerms, binned_columns_for, sum_terms_for
from ndt_core.models.families.adtree.split_scan import TIE, ColumnScan, gain_of_sum, scan_columns, write_set_flags
from ndt_core.models.families.adtree.value_fitters import ValueFitter
from ndt_core.models.families.sparse_lda import sparse_direction
from ndt_core.models.rule_tree import TreeDecision
from ndt_core.models.training_data import TrainingData

_ROOT = 0
_RETIRED = -np.inf  # the gain of a node that is never searched again
_TERM_PENALTY = 2.0  # for each term of a sum beyond the first, in units of the fitter's `chance_gain`
_REVISITS = 2  # older nodes that are searched again in a round, at least, besides the root
# Bounds on the share of a sum's variance that rounding its coefficients may lose.
_LEAST_TOLERANCE = 4e-4
_MOST_TOLERANCE = 0.02


@dataclass(frozen=True)
class NodeOptions:
    """What a decision node may ask. The defaults give the one-column ADTree."""

    max_terms: int = 1
    ridge: float = 1e-4  # on a sum's coefficients. The nodes' values have another
    refit_coefficients: bool = True  # whether a sum is fitted again without the L1 penalty, once it has its terms
    # Whether the best one-column condition competes with the sum, and wins ties. Even if it does not, a sum that wins
    # may end as a condition on one column; see `DecisionSearch._condition_for`.
    one_column: bool = True
    term_cost: float = 1.0  # multiplies the penalty for each further term

    @property
    def allows_sums(self) -> bool:
        return self.max_terms > 1

    def fit_sum(self, matrix: Floats, rows: Ints, y: Floats, sample_weight: Floats) -> tuple[Ints, Floats, float]:
        """Return the terms of a sparse sum that predicts `y`, their coefficients, and the share of `y` unexplained."""
        # The casts spare numba from compiling again for another type of number.
        max_terms = int(self.max_terms)
        ridge = float(self.ridge)
        refit_coefficients = bool(self.refit_coefficients)
        return sparse_direction(matrix, rows, y, sample_weight, max_terms, ridge, refit_coefficients, gcv=True)


class _FittedSum(NamedTuple):
    """A sparse sum before it is rounded."""

    terms: Ints  # columns of `SumTerms.matrix`
    coefficients: Floats
    category_in_slot: list[int]  # the column whose set of levels filled each of that matrix's slots
    tolerance: float  # the share of the sum's variance that rounding may lose


class _Proposal(NamedTuple):
    """A node's best cut: along `fitted_sum` if there is one, and else of the scan's best column."""

    gain: float  # less its penalties
    scan: ColumnScan
    fitted_sum: _FittedSum | None = None


def _first_at_least(gains: list[float], least_gain: float) -> int:
    """Return the first node that offers this gain or more. There must be one."""
    node = 0
    while not gains[node] >= least_gain:
        node += 1
    return node


class DecisionSearch:
    """Finds the decisions of one tree. It remembers what each node had to offer when it was last searched.

    A node, even the root, is *retired* for good the first time that it fails in one of these ways:

    - No column parts its rows.
    - It wins a round, but its proposal gives no condition that parts its rows.
    - Single columns do not compete, and the sparse fit finds no term.

    The last two depend on that round's responses, so a later round might have split the node.
    """

    def __init__(self, data: TrainingData, options: NodeOptions, fitter: ValueFitter) -> None:
        self._options = options
        self._fitter = fitter
        self._binned = binned_columns_for(data)
        self._histograms = np.empty((self._binned.layout.first_bins[-1], 2))
        self._all_categories = np.arange(len(self._binned.categories))
        self._gain_by_node: list[float] = []

        self._sum_terms: SumTerms | None = None
        if options.allows_sums or not options.one_column:
            self._sum_terms = sum_terms_for(data)
            if self._sum_terms.n_set_slots:  # the search writes into the slots, and another search may be running
                self._sum_terms = replace(self._sum_terms, matrix=self._sum_terms.matrix.copy())

    def best_decision(self, rows_by_node: list[Ints]) -> TreeDecision | None:
        """Return the decision with the greatest known gain, even if negative, or `None` if all nodes are retired."""
        gains = self._gain_by_node
        due_nodes = self._nodes_due(len(rows_by_node))
        gains += [np.inf] * (len(rows_by_node) - len(gains))  # the new nodes, which are all due
        proposals: dict[int, _Proposal] = {}

        def search(node: int) -> None:
            proposals[node] = self._propose(rows_by_node[node], is_nested=node != _ROOT)
            gains[node] = proposals[node].gain

        for node in due_nodes:
            if gains[node] > _RETIRED:
                search(node)

        while True:
            top_gain = max(gains)
            if top_gain == _RETIRED:
                return None
            leader = _first_at_least(gains, top_gain - TIE)
            if leader not in proposals:  # its gain is from an earlier round, and must be renewed before it can win
                search(leader)
                continue
            condition = self._condition_for(proposals[leader], rows_by_node[leader])
            if condition is not None:
                return TreeDecision(leader, condition)
            gains[leader] = _RETIRED

    def _nodes_due(self, n_nodes: int) -> list[int]:
        """Return the nodes that this round searches in any case, unless they are retired.

        For AdaBoost, whose `Criterion` is Z, that is every node. Otherwise it is the root, the nodes that offered most
        before, and the new ones, because a round changes most nodes' gains little.
        """
        gains = self._gain_by_node
        if self._fitter.criterion.is_z or not gains:
            return list(range(n_nodes))
        older_nodes = sorted(range(_ROOT + 1, len(gains)), key=gains.__getitem__, reverse=True)
        return [_ROOT, *older_nodes[:_REVISITS], *range(len(gains), n_nodes)]

    def _propose(self, rows: Ints, is_nested: bool) -> _Proposal:
        """Return the best cut of one node's rows. If there is none, its gain is minus infinity, which is `_RETIRED`."""
        fitter = self._fitter
        layout = self._binned.layout
        scan = scan_columns(layout, rows, fitter.weights, fitter.responses, fitter.criterion, self._histograms)
        chance_gain = fitter.chance_gain(scan.squared_error_by_chance)
        nesting_penalty = fitter.nesting_penalty * chance_gain if is_nested else 0.0

        column_gain = scan.gains.item(scan.best_column)  # Python's floats are quicker to compare than NumPy's
        gain_to_beat = -np.inf
        if self._options.one_column:
            gain_to_beat = column_gain - nesting_penalty

        if self._sum_terms is not None and column_gain != -np.inf:
            sum_gain, fitted_sum = self._best_sum(self._sum_terms, rows, scan, chance_gain)
            if sum_gain - nesting_penalty > gain_to_beat + TIE:
                return _Proposal(sum_gain - nesting_penalty, scan, fitted_sum)
        return _Proposal(gain_to_beat, scan)

    def _best_sum(
        self, sum_terms: SumTerms, rows: Ints, scan: ColumnScan, chance_gain: float
    ) -> tuple[float, _FittedSum | None]:
        """Fit a sparse sum to a node's rows. Return the gain of its best cut less its penalties, and the sum.

        The gain is minus infinity if there is no sum, or if it is a single term and single columns compete anyway.
        """
        fitter = self._fitter
        options = self._options
        category_in_slot = self._fill_set_slots(sum_terms, rows, scan)
        matrix = sum_terms.matrix
        terms, coefficients, unexplained = options.fit_sum(matrix, rows, fitter.responses, fitter.weights)
        fewest_terms = 2 if options.one_column else 1
        if len(terms) < fewest_terms:
            return -np.inf, None
        gain = gain_of_sum(matrix, terms, coefficients, rows, fitter.weights, fitter.responses, fitter.criterion)

        # The sum pays for its further terms, and for the search that found each of its sets of levels. `chance_gain`
        # is measured on the whole responses, and `unexplained` scales it to the part of them that the sum leaves.
        penalty = options.term_cost * _TERM_PENALTY * (len(terms) - 1) * unexplained * chance_gain
        first_slot = len(sum_terms.features)
        categories = [category_in_slot[term - first_slot] for term in terms.tolist() if term >= first_slot]
        if categories:
            penalty += sum(scan.penalties.item(column) for column in categories)

        # Rounding may lose about as much of the gain as one parameter would gain by chance.
        tolerance = unexplained * chance_gain / max(gain, 1e-300)
        tolerance = min(max(tolerance, _LEAST_TOLERANCE), _MOST_TOLERANCE)
        return gain - penalty, _FittedSum(terms, coefficients, category_in_slot, tolerance)

    def _fill_set_slots(self, sum_terms: SumTerms, rows: Ints, scan: ColumnScan) -> list[int]:
        """Offer the best categories' sets to a node's sum, and return the column that is in each slot.

        A set that is not worth its penalty is left blank.
        """
        columns = self._binned.categories
        if not len(columns):
            return []
        categories = self._all_categories
        if len(columns) > sum_terms.n_set_slots:
            best_first = np.argsort(-scan.gains[columns], kind="stable")
            categories = np.sort(best_first[: sum_terms.n_set_slots])
            columns = columns[categories]
        is_offered = ((scan.gains > 0) | (scan.penalties == 0))[columns]
        write_set_flags(sum_terms.matrix, rows, self._binned.level_bins, categories, scan.is_above_cut, is_offered)
        return columns.tolist()

    def _condition_for(self, proposal: _Proposal, rows: Ints) -> Condition | None:
        """Return a proposal as a condition that can be read aloud, or `None` if that does not part the node's rows.

        A sum may end as a condition on one column, though it won by the sum's gain. That column is the sum's only term
        after rounding, or else the scan's best if the rounded sum does not part the rows.
        """
        fitter = self._fitter
        node = NodeRows(rows, fitter.weights, fitter.responses, fitter.criterion)
        column = proposal.scan.best_column
        if proposal.fitted_sum is not None:
            condition = self._sum_condition(proposal.fitted_sum, proposal.scan, node)
            if condition is not None:
                if len(condition.features) > 1:
                    return condition
                # Only one term is left, so it is stated as a condition on that column.
                column = self._binned.column_by_name[condition.features[0].column]
        return one_column_condition(self._binned, column, proposal.scan.is_above_cut, node)

    def _sum_condition(self, fitted_sum: _FittedSum, scan: ColumnScan, node: NodeRows) -> Condition | None:
        """Return the condition on a sum, in its features' own units and with short coefficients."""
        sum_terms = self._sum_terms
        assert sum_terms is not None
        first_slot = len(sum_terms.features)
        coefficients = fitted_sum.coefficients / sum_terms.scales[fitted_sum.terms]
        features = []
        for index, term in enumerate(fitted_sum.terms.tolist()):
            if term < first_slot:
                features.append(sum_terms.features[term])
            else:
                column = fitted_sum.category_in_slot[term - first_slot]
                flag = level_flag(self._binned, column, scan.is_above_cut, node)
                features.append(flag.feature)
                coefficients[index] *= flag.sign
        return readable_sum(features, coefficients, self._binned.table, node, fitted_sum.tolerance)
