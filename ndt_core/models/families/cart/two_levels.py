"""Finds the first split of the best tree of two levels. A greedy tree misses one that pays only through the next ones.

Every column is put into a few bins. For a pair of columns, one pass over the rows gives a tally for each pair of bins.
From those alone, every first split of the one column is tried with the best next split on each of its sides. Given the
first split, the greedy choice of the next two is the best, so the rest of the tree is grown as usual.

A *candidate* for the first split is a row of flags, one for each bin: 1 where the answer is yes.
"""

from typing import NamedTuple

import numpy as np

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.kernels import compiled, inlined
from ndt_core.models.families.cart.cut_search import GAP_RANK
from ndt_core.models.families.cart.splitter import CartSplit, Splitter
from ndt_core.models.families.cart.tallies import COUNT, N_TOTALS, WEIGHT, RowTerms, count_slots

_N_BINS = 17  # sixteen quantiles, and one for gaps
_N_EDGES = _N_BINS - 1
_MOST_COLUMNS = 40  # on a wider table, those that split best by themselves
_MOST_LEVELS_FOR_ALL_SETS = 5  # up to this many levels, every set is tried
_HALF_A_ROW = 0.5  # counts are held as floats, and are compared with this much slack
_TINY = 1e-300  # keeps a divisor above zero

# The candidates that cut between neighbouring bins. Candidate k says yes to the bins after bin k.
_CUT_CANDIDATES = np.triu(np.ones((_N_EDGES, _N_BINS)), 1)


@compiled
def _tally_pairs(first_bins: Ints, bins: Ints, terms: RowTerms, n_slots: int) -> Floats:
    """Return `[first bin, column, bin, tally]`, from `first_bins[row]` of one column and `bins[row, column]`."""
    n_rows, n_columns = bins.shape
    tallies = np.zeros((_N_BINS, n_columns, _N_BINS, n_slots + N_TOTALS))
    for row in range(n_rows):
        in_first_bin = tallies[first_bins[row]]
        slot = np.uintp(terms.slot[row])  # unsigned, so that numba need not allow for a negative index
        amount = terms.amount[row]
        weight = terms.sample_weight[row]
        for column in range(n_columns):
            bin_index = bins[row, column]
            in_first_bin[column, bin_index, slot] += amount
            in_first_bin[column, bin_index, n_slots] += weight
            in_first_bin[column, bin_index, n_slots + 1] += 1
    return tallies


@inlined
def _gini_purity(side: Floats, node: Floats, min_leaf_rows: int) -> float:
    """Return the purity of splitting the tally `node` into `side` and the rest, or 0 if either is too small.

    The purity is that of the squared error in every slot. So it is Gini's for any number of classes, where the greedy
    search takes the entropy for more than two, and the Poisson deviance for a rate.
    """
    fewest_rows = min(side[COUNT], node[COUNT] - side[COUNT])
    if fewest_rows < min_leaf_rows - _HALF_A_ROW or not 0 < side[WEIGHT] < node[WEIGHT]:
        return 0.0
    side_squares = 0.0
    rest_squares = 0.0
    for slot in range(count_slots(side)):
        side_squares += side[slot] ** 2
        rest_squares += (node[slot] - side[slot]) ** 2
    return side_squares / side[WEIGHT] + rest_squares / (node[WEIGHT] - side[WEIGHT])


@compiled
def _best_purities(tallies: Floats, is_category: Mask, min_leaf_rows: int) -> Floats:
    """Return `[node, column]`: the best purity of a cut, a single level or no split.

    `tallies` is `[node, column, bin, tally]`. A node that is too small to be a leaf has a purity of 0.
    """
    n_nodes, n_columns, _, tally_length = tallies.shape
    purities = np.zeros((n_nodes, n_columns))
    node_tally = np.empty(tally_length)
    below = np.empty(tally_length)
    for node in range(n_nodes):
        # The bins of any one column add up to the whole node.
        for entry in range(tally_length):
            node_tally[entry] = 0
            for bin_index in range(_N_BINS):
                node_tally[entry] += tallies[node, 0, bin_index, entry]
        if node_tally[COUNT] <= min_leaf_rows - _HALF_A_ROW:
            continue

        unsplit_purity = 0.0
        for slot in range(count_slots(node_tally)):
            unsplit_purity += node_tally[slot] ** 2 / node_tally[WEIGHT]

        # In each column, try a cut after every bin that has rows, and for a category also that bin alone.
        for column in range(n_columns):
            best = unsplit_purity
            for entry in range(tally_length):
                below[entry] = 0
            for bin_index in range(_N_BINS):
                bin_tally = tallies[node, column, bin_index]
                if bin_tally[COUNT] > _HALF_A_ROW:
                    for entry in range(tally_length):
                        below[entry] += bin_tally[entry]
                    best = max(best, _gini_purity(below, node_tally, min_leaf_rows))
                    if is_category[column]:
                        best = max(best, _gini_purity(bin_tally, node_tally, min_leaf_rows))
            purities[node, column] = best
    return purities


def _quantile_edges(ranks: Ints, order: Ints) -> Ints:
    """Return the highest rank in each bin of a column but the last. The first bin holds only the gaps."""
    positions = np.arange(1, _N_EDGES) * len(order) // _N_EDGES
    return np.append(GAP_RANK, ranks[order[positions]])


def _places_in_order(keys: Floats | Ints) -> Ints:
    """Return the place that each key has among the sorted keys."""
    return keys.argsort(kind="stable").argsort()


def _bin_levels(codes: Ints, terms: RowTerms) -> Ints:
    """Return a bin for each code of a category, up to the highest in `codes[row]`.

    The commonest levels have a bin each, and the others share one. The bins lie in the order of their mean target, or
    with more than two classes, of their share of the commonest class.
    """
    groups_by_code = np.minimum(_places_in_order(-np.bincount(codes)), _N_BINS - 1)
    groups_by_row = groups_by_code[codes]

    commonest_slot = np.bincount(terms.slot).argmax()
    amounts = np.where(terms.slot == commonest_slot, terms.amount, 0.0)
    means = np.bincount(groups_by_row, amounts) / (np.bincount(groups_by_row, terms.sample_weight) + _TINY)

    # A code without rows may lie past the last group that has any. It joins that group.
    return _places_in_order(means)[np.minimum(groups_by_code, len(means) - 1)]


def _set_candidates(n_levels: int) -> Floats:
    """Return the candidates for a category whose levels fill this many bins."""
    if n_levels > _MOST_LEVELS_FOR_ALL_SETS:
        single_levels = np.eye(_N_BINS)
        return np.vstack([_CUT_CANDIDATES, single_levels])
    # Each number's bits mark a set. The last level is in none, as a set and the rest are the same split.
    set_numbers = np.arange(1, 2 ** (n_levels - 1))
    bits = (set_numbers[:, None] >> np.arange(_N_BINS)) & 1
    return bits.astype(np.float64)


class _BestCandidate(NamedTuple):
    purity: float  # of the four leaves, or minus infinity if every candidate leaves a side too small
    number: int  # among the candidates that were tried


class _TwoLevelSearch:
    """The search at the root. Its columns are the splitter's ranked columns, and then the splitter's categories."""

    def __init__(self, splitter: Splitter) -> None:
        self._splitter = splitter
        self._n_ranked = len(splitter.ranks)
        self._n_rows = len(splitter.terms.slot)

        # Put every cell in a bin.
        self._edges = []  # for each ranked column
        self._bins_by_code = []  # for each category
        binned: list[Ints] = []
        for column, ranks in enumerate(splitter.ranks):
            edges = _quantile_edges(ranks, splitter.orders[column])
            self._edges.append(edges)
            binned.append(np.searchsorted(edges, ranks))
        for codes in splitter.codes:
            bins_by_code = _bin_levels(codes, splitter.terms)
            self._bins_by_code.append(bins_by_code)
            binned.append(bins_by_code[codes])
        self._bins = np.array(binned, np.uint8)  # [column, row]
        self._is_category = np.arange(len(binned)) >= self._n_ranked

        # The work grows with the square of the columns, so only some are searched, for the first split and the next.
        self._searched = self._best_columns_alone()
        self._searched_bins = self._bins[self._searched].T.copy()  # [row, searched column]

    def _best_columns_alone(self) -> Ints:
        """Return the columns, at most `_MOST_COLUMNS`, that split the root best by themselves."""
        splitter = self._splitter
        # With every row in the first bin of a made-up first column, that bin's tallies are the root's.
        one_bin = np.zeros(self._n_rows, np.uint8)
        root_tallies = _tally_pairs(one_bin, self._bins.T.copy(), splitter.terms, splitter.n_slots)[:1]
        purities = _best_purities(root_tallies, self._is_category, splitter.min_leaf_rows)[0]
        return np.sort(np.argsort(-purities, kind="stable")[:_MOST_COLUMNS])

    def _candidates_of(self, column: int) -> Floats:
        """Return `[candidate, bin]` for a column."""
        if self._is_category[column]:
            return _set_candidates(int(self._bins[column].max()) + 1)
        return _CUT_CANDIDATES

    def _try_candidates(self, first_bins: Ints, candidates: Floats) -> _BestCandidate:
        """Return the best of `candidates[candidate, bin]` for the column whose bins are `first_bins[row]`."""
        splitter = self._splitter
        pair_tallies = _tally_pairs(first_bins, self._searched_bins, splitter.terms, splitter.n_slots)

        # Add up the first bins of each side: [side, column, bin, tally], with all yes sides before all no sides.
        side_flags = np.concatenate([candidates, 1 - candidates])
        side_tallies = np.tensordot(side_flags, pair_tallies, 1)

        # Each side takes its best column, and a candidate's purity is that of its two sides.
        by_column = _best_purities(side_tallies, self._is_category[self._searched], splitter.min_leaf_rows)
        purities = by_column.max(axis=1).reshape(2, -1).sum(axis=0)

        side_counts = side_tallies[:, 0, :, COUNT].sum(axis=1).reshape(2, -1)
        purities[side_counts.min(axis=0) < splitter.min_leaf_rows - _HALF_A_ROW] = -np.inf
        return _BestCandidate(float(purities.max()), int(purities.argmax()))

    def find_first_split(self) -> CartSplit | None:
        best_column = None
        best = _BestCandidate(-np.inf, 0)
        for column in self._searched.tolist():
            candidates = self._candidates_of(column)
            if len(candidates) == 0:
                continue  # the category has a single level
            best_in_column = self._try_candidates(self._bins[column], candidates)
            if best_in_column.purity > best.purity:
                best_column = column
                best = best_in_column

        if best_column is None:
            return None
        if self._is_category[best_column]:
            return self._split_by_set(best_column, best.number)
        return self._split_by_finer_cut(best_column, best.number)

    def _split_by_set(self, column: int, candidate: int) -> CartSplit:
        splitter = self._splitter
        category = column - self._n_ranked
        bins_by_code = self._bins_by_code[category]
        in_set = np.zeros(splitter.n_codes[category], bool)
        in_set[: len(bins_by_code)] = self._candidates_of(column)[candidate][bins_by_code]

        # The set is the side with fewer rows.
        rows_in_set = in_set[splitter.codes[category]].sum()
        if 2 * rows_in_set > self._n_rows:
            in_set = ~in_set
        return splitter.split_by_set(splitter.rows_of(0, self._n_rows), category, in_set)

    def _split_by_finer_cut(self, column: int, candidate: int) -> CartSplit:
        """Return the best cut near an edge. It is sought once more, among finer bins on either side of that edge."""
        splitter = self._splitter
        edges = self._edges[column]
        low = edges[max(candidate - 1, 0)]
        high = edges[min(candidate + 1, _N_EDGES - 1)]
        evenly_spaced = np.linspace(low, high, _N_EDGES - 1).astype(np.intp)
        finer_edges = np.sort(np.append(evenly_spaced, edges[candidate]))

        finer_bins = np.searchsorted(finer_edges, splitter.ranks[column]).astype(np.uint8)
        best = self._try_candidates(finer_bins, _CUT_CANDIDATES)
        rank = int(finer_edges[best.number])
        return splitter.split_by_cut(splitter.rows_of(0, self._n_rows), column, rank, gaps_above=False)


def find_first_of_two_levels(splitter: Splitter) -> CartSplit | None:
    """Return the root's split in the best tree of two levels, if any. The splitter must not have divided a node yet."""
    return _TwoLevelSearch(splitter).find_first_split()
