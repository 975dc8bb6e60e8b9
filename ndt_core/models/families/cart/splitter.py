"""Holds the training rows as ranks and codes, finds a node's best split, and divides the node's rows by it."""

from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.kernels import compiled, lean
from ndt_core.models.condition import Condition, round_between
from ndt_core.models.directions import Directions
from ndt_core.models.families.cart.cut_search import GAP_RANK, find_best_cut
from ndt_core.models.families.cart.set_search import find_best_set
from ndt_core.models.families.cart.tallies import N_TOTALS, RowTerms, UnsplitNode, summarise_node
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.dense import measured_roles
from ndt_core.tables.encoding.features import GAP, OTHER, Feature, Input, Role


class CartSplit(NamedTuple):
    """A condition that splits a node, and what the node's rows answer to it."""

    condition: Condition
    answers: Mask  # in the order of `Splitter.rows_of`
    purity: float  # of the two sides, less any penalty


def _flag_is_set(feature: Feature) -> Condition:
    """Return the condition that a feature which is 0 or 1 is 1."""
    return Condition((feature,), (1.0,), 0.5)


@dataclass(frozen=True, eq=False)
class _RankedColumn:
    """A number, a part of a date, or an ordered category, whose role is "set"."""

    source: Input
    role: Role
    distinct_values: Floats  # the value of each rank. For a category, that is a place among its levels
    has_rare_steps: bool  # whether some rows of a category are `OTHER` with no place. Those rank with the gaps

    def split_at_gaps(self, is_unranked: Mask, purity: float) -> CartSplit:
        """Return the split that parts the rows with no rank from the others."""
        if not self.has_rare_steps:
            return CartSplit(_flag_is_set(Feature(self.source.name, "gap")), is_unranked, purity)
        is_known_step = Feature(self.source.name, "set", levels=self.source.levels)
        return CartSplit(_flag_is_set(is_known_step), ~is_unranked, purity)

    def condition_above(self, rank: int, gaps_above: bool, most_rows_above: bool) -> Condition:
        """Return the condition that a cell lies above this rank."""
        low, high = self.distinct_values[rank : rank + 2].tolist()
        if self.role == "set":
            first_above = int(low + high) // 2 + 1
            # Other levels go where training's went, or if it had none, to the larger side.
            others_above = gaps_above if self.has_rare_steps else most_rows_above
            if self.source.other_place is not None:
                others_above = self.source.other_place >= first_above
            levels = self.source.levels[first_above:]
            feature = Feature(self.source.name, "set", float(gaps_above), levels, other=float(others_above))
            return _flag_is_set(feature)
        # No known value may lie on the threshold, where a smooth unit could not tell its side.
        return Condition.above(self.source.name, self.role, round_between(low, high), gaps_above)


def _columns_to_rank(columns: Columns, directions: Directions) -> list[tuple[Input, Role]]:
    """Return all that can be cut at a threshold: the ordered categories, and then the numbers and parts of dates."""
    sources = columns.inputs.values()
    to_rank: list[tuple[Input, Role]] = [(source, "set") for source in sources if source.ordered]
    for source in sources:
        if source.kind != "categorical":
            to_rank += [(source, role) for role in measured_roles(source) if directions.allows(source.name, role)]
    return to_rank


@lean
def _assign_ranks(values: Floats, order: Ints, ranks: Ints, distinct_values: Floats) -> int:
    """List the `distinct_values`, and return how many there are. `order` holds the rows, sorted by their `values`.

    Each row's entry in `ranks` becomes the place of its value in that list, or `GAP_RANK`.
    """
    n_distinct = 0
    for row in order:
        value = values[row]
        if np.isnan(value):
            ranks[row] = GAP_RANK
            continue
        if n_distinct == 0 or value != distinct_values[n_distinct - 1]:
            distinct_values[n_distinct] = value
            n_distinct += 1
        ranks[row] = n_distinct - 1
    return n_distinct


@compiled
def _partition(orders: Ints, start: int, stop: int, answers: Mask) -> int:
    """In `start:stop` of every order, move the rows that answer yes behind the others. Return where those begin.

    Each side keeps its order, and so stays sorted. `answers` has an entry for every training row.
    """
    yes_rows = np.empty(stop - start, orders.dtype)
    middle = start
    for order in orders:
        middle = start
        n_yes = 0
        for position in range(start, stop):
            # The row is written to both sides, and only its own side moves on. So the loop needs no branch.
            row = order[position]
            order[middle] = row
            yes_rows[n_yes] = row
            n_yes += answers[row]
            middle += not answers[row]
        for index in range(n_yes):
            order[middle + index] = yes_rows[index]
    return middle


class Splitter:
    """Finds and makes the splits of one tree.

    Every column that can be cut is sorted once. A node is a stretch, from a start to a stop, that holds the same rows
    in all of these orders. Dividing a node rearranges its stretch into two that are still sorted.

    Attributes
    ----------
    terms : RowTerms
        What each row adds to a tally.
    n_slots : int
        The slots of a tally.
    min_leaf_rows : int
        The fewest rows in a leaf.
    codes : ndarray of shape (categories, rows)
        For the categories without an order: a level's place, or one of two further codes for `OTHER` and `GAP`.
    n_codes : ndarray of shape (categories,)
        How many codes each of those categories has.
    ranks : ndarray of shape (ranked columns, rows)
        For all other columns: the place of a cell among the column's distinct values, or `GAP_RANK`.
    orders : ndarray of shape (ranked columns + 1, rows)
        The rows of each node by their ranks in each column. The last order has them as they lie in the table.
    """

    def __init__(
        self, columns: Columns, terms: RowTerms, n_slots: int, min_leaf_rows: int, directions: Directions
    ) -> None:
        self.terms = terms
        self.n_slots = n_slots
        self.min_leaf_rows = min_leaf_rows
        self._event_slot = directions.output(n_slots)
        self._answers = np.zeros(len(columns), bool)
        self._scratch = np.empty((2, n_slots + N_TOTALS))
        self._encode_categories(columns)
        self._rank_columns(columns, directions)

    def _encode_categories(self, columns: Columns) -> None:
        self._categories = [
            source for source in columns.inputs.values() if source.kind == "categorical" and not source.ordered
        ]
        self.n_codes = np.array([source.n_codes for source in self._categories], np.intp)
        self.codes = np.empty((len(self._categories), len(columns)), np.int32)
        for category, source in enumerate(self._categories):
            # `OTHER` and `GAP` are negative, and wrap round to the last two codes.
            self.codes[category] = columns.arrays[source.name] % source.n_codes

    def _rank_columns(self, columns: Columns, directions: Directions) -> None:
        to_rank = _columns_to_rank(columns, directions)
        n_rows = len(columns)
        self._signs = np.array([directions.sign(source.name) for source, _ in to_rank], np.intp)
        self.ranks = np.empty((len(to_rank), n_rows), np.int32)
        self.orders = np.empty((len(to_rank) + 1, n_rows), np.int32)
        self.orders[-1] = np.arange(n_rows)

        self._ranked_columns: list[_RankedColumn] = []
        distinct_values = np.empty(n_rows)
        for column, (source, role) in enumerate(to_rank):
            values = columns.measured(source.name, role)
            has_rare_steps = False
            if role == "set":
                codes = source.on_scale(columns.arrays[source.name])
                has_rare_steps = bool((codes == OTHER).any())
                values = np.where(codes < 0, np.nan, codes)  # `OTHER` and `GAP` have no place in the order
            # `fmax` turns NaN into minus infinity, so that the gaps come first.
            self.orders[column] = np.fmax(values, -np.inf).argsort()
            n_distinct = _assign_ranks(values, self.orders[column], self.ranks[column], distinct_values)
            ranked_column = _RankedColumn(source, role, distinct_values[:n_distinct].copy(), has_rare_steps)
            self._ranked_columns.append(ranked_column)

    def rows_of(self, start: int, stop: int) -> Ints:
        """Return a node's rows, in the table's order."""
        return self.orders[-1, start:stop]

    def summarise(self, start: int, stop: int) -> UnsplitNode:
        return summarise_node(self.rows_of(start, stop), self.terms, self.n_slots)

    def find_best_split(self, start: int, stop: int, node: UnsplitNode, min_purity: float) -> CartSplit | None:
        """Return the node's best cut or set, if its purity is over `min_purity`. A cut wins a tie."""
        rows = self.rows_of(start, stop)
        cut = find_best_cut(
            self.ranks,
            self.orders,
            start,
            stop,
            self.terms,
            node.tally,
            self.min_leaf_rows,
            self._signs,
            self._event_slot,
            self._scratch,
        )
        if self._categories:
            levels = find_best_set(
                self.codes, self.n_codes, rows, self.terms, node.tally, node.noise, self.min_leaf_rows
            )
            if levels.purity > max(cut.purity, min_purity):
                return self.split_by_set(rows, levels.category, levels.in_set, levels.purity)
        if cut.purity > min_purity:
            return self.split_by_cut(rows, cut.column, cut.rank, cut.gaps_above, cut.purity)
        return None

    def split_by_set(self, rows: Ints, category: int, in_set: Mask, purity: float = -np.inf) -> CartSplit:
        """Return the split of a node's `rows` that asks whether a row's code is marked in `in_set`."""
        source = self._categories[category]
        codes = self.codes[category].take(rows)

        # A condition lists its levels, and `OTHER` cannot be listed. If the set needs it, ask for the other side.
        if in_set[OTHER] and (codes == source.n_codes + OTHER).any():
            is_present = np.bincount(codes, minlength=source.n_codes) > 0
            in_set = ~in_set & is_present

        levels = tuple(compress(source.levels, in_set.tolist()))
        if levels:
            feature = Feature(source.name, "set", fill=float(in_set[GAP]), levels=levels)
        else:
            feature = Feature(source.name, "gap")
        return CartSplit(_flag_is_set(feature), in_set.take(codes), purity)

    def split_by_cut(self, rows: Ints, column: int, rank: int, gaps_above: bool, purity: float = -np.inf) -> CartSplit:
        """Return the split of a node's `rows` that asks whether a row lies above `rank`.

        At `GAP_RANK` the split asks whether a row has a gap.
        """
        ranked_column = self._ranked_columns[column]
        ranks = self.ranks[column].take(rows)  # on the few rows of most nodes, `take` is faster than indexing
        if rank == GAP_RANK:
            return ranked_column.split_at_gaps(ranks == GAP_RANK, purity)

        answers = ranks > rank
        if gaps_above:
            answers |= ranks == GAP_RANK
        most_rows_above = 2 * int(np.count_nonzero(answers)) > len(answers)
        return CartSplit(ranked_column.condition_above(rank, gaps_above, most_rows_above), answers, purity)

    def divide(self, start: int, stop: int, split: CartSplit) -> int:
        """Put the node's rows that answer no first, and return where those that answer yes start."""
        self._answers.put(self.rows_of(start, stop), split.answers)
        return _partition(self.orders, start, stop, self._answers)
