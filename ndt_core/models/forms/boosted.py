"""The form of gradient boosting: many small trees on binned features, whose values are added."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.kernels import lean
from ndt_core.models.binning import bin_numbers
from ndt_core.models.condition import Condition
from ndt_core.models.description.description import Description
from ndt_core.models.description.terms import LeafTree
from ndt_core.models.forms.form import Form
from ndt_core.models.rule_tree import RuleTree, TreeDecision
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.features import DATE_ROLES, Feature, Input
from ndt_core.tasks.decision_rule import DecisionRule
from ndt_core.tasks.links import NumberLink, link_scores


class BinnedTree(NamedTuple):
    """Each array has an entry for each node. A row goes on to node `children + answers[its bin in the column]`."""

    columns: Ints
    children: Ints  # 0 for a leaf
    answers: Mask
    values: Floats


@lean
def add_values(scores: Floats, bins: Ints, columns: Ints, children: Ints, answers: Mask, values: Floats) -> None:
    """Add to each row's score the value of its leaf, given `bins[column, row]` and the arrays of a `BinnedTree`."""
    for row in range(len(scores)):
        node = np.uintp(0)  # an unsigned index needs no check for counting from the end
        while children[node]:
            row_bin = np.uintp(bins[np.uintp(columns[node]), row])
            node = np.uintp(children[node] + answers[node, row_bin])
        scores[row] += values[node]


@lean
def _add_effects(
    effects: Floats, factors: Floats, bins: Ints, columns: Ints, children: Ints, answers: Mask, values: Floats
) -> None:
    """Credit each step of a row's path to the column that it tested, in `effects[column, row]`, after Saabas."""
    for row in range(len(factors)):
        node = 0
        while children[node]:
            column = columns[node]
            child = children[node] + answers[node, bins[column, row]]
            effects[column, row] += factors[row] * (values[child] - values[node])
            node = child


@dataclass(frozen=True, eq=False)
class Binned:
    """A feature as a bin's number. The last bin is for gaps. If it `is_category`, its number is the bin's already."""

    feature: Feature
    edges: Floats
    is_category: bool = False

    @property
    def size(self) -> int:
        """The number of bins, with the one for gaps."""
        return len(self.edges) + 2

    @property
    def gap_bin(self) -> int:
        return self.size - 1

    def bins_for(self, values: Floats) -> Ints:
        """Return the bin of each of the feature's values."""
        if self.is_category:
            return values.clip(0, self.gap_bin).astype(np.int32)
        return bin_numbers(np.ascontiguousarray(values, np.float64), self.edges)

    def bins(self, columns: Columns) -> Ints:
        """Return each row's bin."""
        if self.feature.role in ("value", *DATE_ROLES):  # their gaps are not filled, as they have a bin
            return self.bins_for(columns.exact(self.feature.column, self.feature.role))
        return self.bins_for(columns.values(self.feature))

    def condition(self, answers: Mask, source: Input) -> Condition:
        """Return the condition that holds for the bins that are marked in `answers`."""
        if source.kind == "categorical":
            *known, other, gap = answers[self.bins_for(self.feature.level_values(source))].tolist()
            levels = tuple(compress(source.levels, known))
            flag = Feature(source.name, "set", fill=float(gap), levels=levels, other=float(other))
            return Condition((flag,), (1.0,), 0.5)
        if not answers[: self.gap_bin].any():
            return Condition((Feature(source.name, "gap"),), (1.0,), 0.5)

        # The marked bins are those above one edge. The fill only puts a gap on its side of that edge.
        edge = float(self.edges[answers.argmax() - 1])
        fill = edge
        if answers[self.gap_bin]:
            fill = min(max(2 * edge, 1), np.finfo(float).max)
        return Condition((replace(self.feature, fill=fill),), (1.0,), edge)


def bins_of(inputs: tuple[Binned, ...], columns: Columns) -> Ints:
    """Return `bins[input, row]`."""
    bins = np.array([binned.bins(columns) for binned in inputs], np.int32)
    return bins.reshape(len(inputs), len(columns))  # there may be no input


@dataclass(frozen=True, eq=False)
class BoostedTrees(Form):
    """Each output's sum is its start, plus the leaf's value in each of its trees. It goes through `link`."""

    inputs: tuple[Binned, ...]
    start: Floats  # each output's sum before any tree
    rounds: tuple[tuple[int, BinnedTree], ...]  # trees, each with the output that it adds to
    link: NumberLink = "identity"

    name = "boosting"

    @cached_property
    def features(self) -> tuple[Feature, ...]:  # type: ignore[override]
        return tuple(binned.feature for binned in self.inputs)

    def scores(self, columns: Columns) -> Floats:
        bins = bins_of(self.inputs, columns)
        scores = np.repeat(self.start[:, None], len(columns), axis=1)
        for output, tree in self.rounds:
            add_values(scores[output], bins, *tree)
        return link_scores(self.link, scores.T)

    def describe(self, inputs: Mapping[str, Input], decision_rule: DecisionRule) -> Description:
        return Description(
            "ensemble",
            self.features,
            start=tuple(self.start.tolist()),
            terms=_LazyLeafTrees(self, inputs),
            link=self.link,
            opaque_words="This model is a black box that adds up many trees",
        )

    def column_effects(self, columns: Columns, chosen: Ints) -> dict[str, Floats]:
        # A tree of the chosen output counts in full, and the other outputs count against it by their mean.
        n_outputs = len(self.start)
        is_chosen = chosen == np.arange(n_outputs)[:, None]
        factors = np.where(is_chosen, 1, -1 / max(n_outputs - 1, 1))

        bins = bins_of(self.inputs, columns)
        effects_by_input = np.zeros((len(self.inputs), len(columns)))
        for output, tree in self.rounds:
            _add_effects(effects_by_input, factors[output], bins, *tree)

        # A date is several inputs.
        effects: dict[str, Floats] = {}
        for feature, input_effects in zip(self.features, effects_by_input, strict=True):
            effects[feature.column] = effects.get(feature.column, 0) + input_effects
        return effects

    def trimmed(self) -> "BoostedTrees":
        """Return the model with only the inputs and edges that its trees use, so that it tells little of the rows."""
        answers_by_input: dict[int, list[Mask]] = {}
        for _, tree in self.rounds:
            for node in np.flatnonzero(tree.children):
                answers_by_input.setdefault(int(tree.columns[node]), []).append(tree.answers[node])

        # An edge is used if some split answers differently on its two sides. A category keeps all its bins.
        inputs: list[Binned] = []
        new_places: dict[int, int] = {}
        kept_bins: dict[int, Ints] = {}
        for place in sorted(answers_by_input):
            binned = self.inputs[place]
            known_answers = np.array(answers_by_input[place])[:, : binned.gap_bin]
            used_edges = np.flatnonzero(np.diff(known_answers).any(axis=0) | binned.is_category)
            new_places[place] = len(inputs)
            kept_bins[place] = np.array([0, *(used_edges + 1), binned.gap_bin])
            inputs.append(replace(binned, edges=binned.edges[used_edges]))

        # Each split is then written in terms of the inputs and the bins that are left.
        most_bins = max((binned.size for binned in inputs), default=2)
        rounds = []
        for output, tree in self.rounds:
            columns = np.zeros_like(tree.columns)
            answers = np.zeros((len(tree.values), most_bins), bool)
            for node in np.flatnonzero(tree.children):
                place = tree.columns[node]
                columns[node] = new_places[place]
                answers[node, : len(kept_bins[place])] = tree.answers[node, kept_bins[place]]
            rounds.append((output, tree._replace(columns=columns, answers=answers)))
        return BoostedTrees(tuple(inputs), self.start, tuple(rounds), self.link)

    def is_whole(self, outputs: int) -> bool:
        return (
            all(output < outputs and _tree_is_whole(tree, len(self.inputs)) for output, tree in self.rounds)
            and self.start.shape == (outputs,)
            and (self.link == "identity" or outputs == 1)
            and all((np.diff(binned.edges) >= 0).all() for binned in self.inputs)
        )

    def size(self, inputs: Mapping[str, Input]) -> int:
        return sum(len(tree.values) for _, tree in self.rounds)

    @property
    def questions(self) -> int:
        """The splits of all the trees. A tree of n splits has 2n + 1 nodes."""
        return sum(len(tree.values) // 2 for _, tree in self.rounds)

    def size_words(self, setting: str) -> list[str]:
        return [setting] if setting else []


def _tree_is_whole(tree: BinnedTree, n_inputs: int) -> bool:
    """Tell whether each of a tree's numbers lies within its array. Compiled code follows them unchecked."""
    splits = np.flatnonzero(tree.children)
    n_nodes = 2 * len(splits) + 1
    if any(len(array) != n_nodes for array in tree):
        return False
    # Every node but the root is the child of exactly one split, which comes before it.
    children = tree.children[splits]
    if sorted(children) != list(range(1, n_nodes, 2)) or (children <= splits).any():
        return False
    return bool((tree.columns[splits] < n_inputs).all())


class _LazyLeafTrees(Sequence[LeafTree]):
    """The trees of boosting as terms. They have thousands of conditions, which are made when they are first read."""

    def __init__(self, form: BoostedTrees, inputs: Mapping[str, Input]) -> None:
        self._form = form
        self._inputs = inputs

    def __len__(self) -> int:
        return len(self._form.rounds)

    def __getitem__(self, index: Any) -> Any:
        return self._terms[index]

    @cached_property
    def _terms(self) -> list[LeafTree]:
        return [LeafTree(self._rule_tree(tree), output) for output, tree in self._form.rounds]

    def _rule_tree(self, tree: BinnedTree) -> RuleTree:
        # With the splits in the order of their children, a `RuleTree` numbers the nodes as the arrays do.
        splits = sorted(np.flatnonzero(tree.children).tolist(), key=lambda node: tree.children[node])
        decisions = []
        for node in splits:
            binned = self._form.inputs[tree.columns[node]]
            source = self._inputs[binned.feature.column]
            decisions.append(TreeDecision(node, binned.condition(tree.answers[node], source)))
        leaf_values = np.where(tree.children == 0, tree.values, 0.0)
        return RuleTree(tuple(decisions), leaf_values[:, None])
