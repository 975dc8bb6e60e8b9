"""Finds each boosting round's decision: the prediction node that it hangs from, and its condition."""

from dataclasses import dataclass, replace

import numpy as np

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.models.condition import Condition
from ndt_core.models.families.adtree import split_scan
from ndt_core.models.families.adtree.candidates import candidates_for, terms_for
from ndt_core.models.families.adtree.losses import Loss
from ndt_core.models.families.adtree.one_column import NodeRows, level_flag, one_column_condition
from ndt_core.models.families.adtree.readable_sums import readable_sum
from ndt_core.models.families.sparse_lda import sparse_direction
from ndt_core.models.training_data import TrainingData

# Charges are in units of the squared error that one fitted number gains by chance.
TERM_CHARGE = 2.0  # for each term of a sum beyond the first
LEVEL_CHARGE = 1.2  # for each level beyond two that was sorted to find a set
REVISITS = 2  # older nodes that are searched again in a round, at least, besides the root
_TIE = 1e-9


@dataclass(frozen=True)
class NodeOptions:
    """What a decision node may ask. The defaults give the one-column ADTree."""

    max_terms: int = 1
    ridge: float = 1e-4
    refit: bool = True  # refit the chosen columns without the L1 penalty
    one_column: bool = True  # the best one-column condition competes, and wins ties
    term_cost: float = 1.0  # multiplies the charge for each further term


@dataclass(frozen=True, eq=False)
class _Proposal:
    """A node's best cut, before it is put in words: of one column, or else of a sum."""

    gain: float  # less its charges
    members: Mask  # every category's bins above its best cut
    column: int
    terms: tuple[int, ...] = ()  # places in `Terms.matrix`
    beta: tuple[float, ...] = ()
    slots: tuple[int, ...] = ()  # the category in each of its slots
    tolerance: float = 0.0  # the share of the sum's variance that rounding may lose


class Search:
    """Remembers what each prediction node had to offer when it was last searched."""

    def __init__(self, data: TrainingData, options: NodeOptions, loss: Loss) -> None:
        self._candidates, self._options, self._loss = candidates_for(data), options, loss
        self._terms = terms_for(data) if options.max_terms > 1 or not options.one_column else None
        if self._terms and self._terms.slots:  # the search writes into these, and another may be running
            self._terms = replace(self._terms, matrix=self._terms.matrix.copy())
        self._sums = np.empty((self._candidates.firsts[-1], 2))
        self._gains: list[float] = []

    def best(self, reached: list[Ints]) -> tuple[int, Condition] | None:
        """The node and the condition with the greatest gain, given each node's rows; `None` if no node can be split.

        Under Z, every node is searched. Otherwise a round searches the root, the two newest nodes, and those that
        offered most before: a round changes most nodes' gains little.
        """
        gains, known = self._gains, len(self._gains)
        gains += [np.inf] * (len(reached) - known)
        older = sorted(range(1, known), key=lambda node: -gains[node])
        due = range(len(reached)) if self._loss.criterion[0] else {0, *older[:REVISITS], *range(known, len(reached))}
        proposals: dict[int, _Proposal] = {}
        while True:
            for node in due:
                if gains[node] > -np.inf:
                    proposals[node] = self._propose(reached[node], nested=node > 0)
                    gains[node] = proposals[node].gain
            if (top := max(gains)) == -np.inf:
                return None
            node = next(node for node, gain in enumerate(gains) if gain >= top - _TIE)
            if node not in proposals:
                due = {node}
            elif condition := self._condition(proposals[node], reached[node]):
                return node, condition
            else:
                due, gains[node] = set(), -np.inf

    def _propose(self, rows: Ints, nested: bool) -> _Proposal:
        loss, options = self._loss, self._options
        noise_at_node, gains, freedom, members = split_scan.scan_columns(
            self._candidates.binned, rows, loss.weights, loss.responses, loss.criterion, self._sums
        )
        noise = loss.noise(noise_at_node)
        # Z falls faster than the squared error as the sides become pure, so its levels are charged in full.
        charges = LEVEL_CHARGE * max(noise, noise_at_node) * freedom
        gains -= charges
        column = int((gains >= gains.max() - _TIE).argmax())
        nesting = loss.nesting_charge * noise * nested
        alone = _Proposal(gains[column] - nesting if options.one_column else -np.inf, members, column)
        if self._terms is None or gains[column] == -np.inf:
            return alone

        matrix, slots = self._terms.matrix, self._fill_slots(rows, gains, charges, members)
        terms, beta, rest = sparse_direction(
            matrix, rows, loss.responses, loss.weights, int(options.max_terms), float(options.ridge),
            bool(options.refit), True,
        )  # fmt: skip
        if len(terms) <= options.one_column:
            return alone
        gain = split_scan.gain_of_sum(matrix, terms, beta, rows, loss.weights, loss.responses, loss.criterion)
        numbers, chosen = len(self._terms.features), tuple(terms.tolist())
        charge = options.term_cost * TERM_CHARGE * (len(terms) - 1) * rest * noise
        charge += sum(charges[slots[term - numbers]] for term in chosen if term >= numbers)
        if not gain - charge - nesting > alone.gain + _TIE:
            return alone
        tolerance = min(max(rest * noise / max(gain, 1e-300), 4e-4), 0.02)
        return _Proposal(gain - charge - nesting, members, column, chosen, tuple(beta.tolist()), slots, tolerance)

    def _fill_slots(self, rows: Ints, gains: Floats, charges: Floats, members: Mask) -> tuple[int, ...]:
        """Offer the best categories' sets to this node's sum. A set that is not worth its charge is left blank."""
        assert self._terms is not None
        candidates, columns = self._candidates, self._candidates.categories
        if not len(columns):
            return ()
        best = np.arange(len(columns))
        if len(columns) > self._terms.slots:
            best = np.sort(np.argsort(-gains[columns], kind="stable")[: self._terms.slots])
        offered = ((gains > 0) | (charges == 0))[columns[best]]
        split_scan.write_flags(self._terms.matrix, rows, candidates.level_bins, best, members, offered)
        return tuple(columns[best].tolist())

    def _condition(self, proposal: _Proposal, rows: Ints) -> Condition | None:
        candidates, column = self._candidates, proposal.column
        node = NodeRows(rows, self._loss.weights, self._loss.responses, self._loss.criterion)
        if proposal.terms:
            assert self._terms is not None
            numbers = self._terms.features
            signed = [
                (numbers[term], 1)
                if term < len(numbers)
                else level_flag(candidates, proposal.slots[term - len(numbers)], proposal.members, node)
                for term in proposal.terms
            ]
            beta = np.multiply(proposal.beta, [sign for _, sign in signed]) / self._terms.scales[list(proposal.terms)]
            found = readable_sum([feature for feature, _ in signed], beta, candidates.rows, node, proposal.tolerance)
            if found and len(found.features) > 1:
                return found
            column = candidates.place_of[found.features[0].column] if found else column
        return one_column_condition(candidates, column, proposal.members, node)
