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
from ndt_core.models.forms.reasons import effect_reasons
from ndt_core.models.rule_tree import Decision, RuleTree
from ndt_core.models.words.vocabulary import Vocabulary
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.features import DATE_ROLES, Feature, Input
from ndt_core.tasks.decision_rule import DecisionRule


class Tree(NamedTuple):
    """Each array has an entry for each node. A row goes on to node `children + answers[its bin in the column]`."""

    columns: Ints
    children: Ints  # 0 for a leaf
    answers: Mask
    values: Floats


@lean
def add_values(scores: Floats, bins: Ints, columns: Ints, children: Ints, answers: Mask, values: Floats) -> None:
    """Add to each row's score the value of its leaf, given `bins[column, row]` and the arrays of a `Tree`."""
    for row in range(len(scores)):
        node = np.uintp(0)  # an unsigned index needs no check for counting from the end
        while children[node]:
            node = np.uintp(children[node] + answers[node, np.uintp(bins[np.uintp(columns[node]), row])])
        scores[row] += values[node]


@lean
def _add_effects(
    effects: Floats, factors: Floats, bins: Ints, columns: Ints, children: Ints, answers: Mask, values: Floats
) -> None:
    """Credit each step of a row's path to the column that it tested, in `effects[column, row]`, after Saabas."""
    for row in range(len(factors)):
        node = 0
        while children[node]:
            below = children[node] + answers[node, bins[columns[node], row]]
            effects[columns[node], row] += factors[row] * (values[below] - values[node])
            node = below


@dataclass(frozen=True, eq=False)
class Binned:
    """A feature as a bin's number. The last bin is for gaps. If it `is_category`, its number is the bin's already."""

    feature: Feature
    edges: Floats
    is_category: bool = False

    @property
    def size(self) -> int:
        return len(self.edges) + 2

    def bins_for(self, values: Floats) -> Ints:
        if self.is_category:
            return values.clip(0, self.size - 1).astype(np.int32)
        return bin_numbers(np.ascontiguousarray(values, np.float64), self.edges)

    def bins(self, columns: Columns) -> Ints:
        feature = self.feature
        keeps_gaps = feature.role in ("value", *DATE_ROLES)
        return self.bins_for(columns.measured(feature.column, feature.role) if keeps_gaps else columns.values(feature))

    def condition(self, answers: Mask, source: Input) -> Condition:
        """The question that sends the bins marked in `answers` to its yes."""
        if source.kind == "categorical":
            *known, other, gap = answers[self.bins_for(self.feature.level_values(source))].tolist()
            levels = tuple(compress(source.levels, known))
            return Condition((Feature(source.name, "set", float(gap), levels, float(other)),), (1.0,), 0.5)
        if not answers[: self.size - 1].any():
            return Condition((Feature(source.name, "gap"),), (1.0,), 0.5)
        edge = float(self.edges[answers.argmax() - 1])
        fill = max(2 * edge, 1) if answers[self.size - 1] else edge
        return Condition((replace(self.feature, fill=min(fill, np.finfo(float).max)),), (1.0,), edge)


def bins_of(inputs: tuple[Binned, ...], columns: Columns) -> Ints:
    """`[input, row]`."""
    return np.array([each.bins(columns) for each in inputs], np.int32).reshape(len(inputs), len(columns))


@dataclass(frozen=True, eq=False)
class BoostedTrees(Form):
    inputs: tuple[Binned, ...]
    start: Floats  # each output's score before any tree
    rounds: tuple[tuple[int, Tree], ...]  # trees, each with the output that it adds to

    name, opaque_words = "boosting", "This model is a black box that adds up many trees"
    has_reasons = has_sql = True

    @cached_property
    def features(self) -> tuple[Feature, ...]:  # type: ignore[override]
        return tuple(each.feature for each in self.inputs)

    @property
    def questions(self) -> int:
        return sum(len(tree.values) // 2 for _, tree in self.rounds)

    def size(self, inputs: Mapping[str, Input]) -> int:
        return sum(len(tree.values) for _, tree in self.rounds)

    def scores(self, columns: Columns) -> Floats:
        bins, scores = bins_of(self.inputs, columns), np.repeat(self.start[:, None], len(columns), axis=1)
        for output, tree in self.rounds:
            add_values(scores[output], bins, *tree)
        return scores.T

    def describe(self, inputs: Mapping[str, Input], decision: DecisionRule) -> Description:
        return Description("ensemble", self.features, tuple(self.start.tolist()), _LazyLeafTrees(self, inputs))

    def trimmed(self) -> "BoostedTrees":
        """The same model with only the inputs and the edges that its trees use, so that it tells little of the rows."""
        asked = dict[int, list[Mask]]()
        for _, tree in self.rounds:
            for node in np.flatnonzero(tree.children):
                asked.setdefault(int(tree.columns[node]), []).append(tree.answers[node])
        inputs, kept = list[Binned](), dict[int, tuple[int, Ints]]()
        for column in sorted(asked):
            own = self.inputs[column]
            used = np.flatnonzero(np.diff(np.array(asked[column])[:, : own.size - 1]).any(axis=0) | own.is_category)
            kept[column] = len(inputs), np.array([0, *(used + 1), own.size - 1])
            inputs.append(replace(own, edges=own.edges[used]))
        width, rounds = max((each.size for each in inputs), default=2), []
        for output, tree in self.rounds:
            columns, answers = 0 * tree.columns, np.zeros((len(tree.values), width), bool)
            for node in np.flatnonzero(tree.children):
                columns[node], bins = kept[tree.columns[node]]
                answers[node, : len(bins)] = tree.answers[node, bins]
            rounds.append((output, tree._replace(columns=columns, answers=answers)))
        return BoostedTrees(tuple(inputs), self.start, tuple(rounds))

    def is_whole(self, outputs: int) -> bool:
        """Compiled code follows these numbers unchecked, so each must lie within its array."""
        for output, (columns, children, answers, values) in self.rounds:
            splits = np.flatnonzero(children)
            if not (
                output < outputs and len(columns) == len(children) == len(answers) == len(values) == 2 * len(splits) + 1
            ):
                return False
            if sorted(children[splits]) != list(range(1, len(values), 2)) or (children[splits] <= splits).any():
                return False
            if (columns[splits] >= len(self.inputs)).any():
                return False
        return self.start.shape == (outputs,) and all((np.diff(each.edges) >= 0).all() for each in self.inputs)

    def reasons(self, words: Vocabulary, columns: Columns, chosen: Ints) -> dict[str, Any]:
        bins, by_input = bins_of(self.inputs, columns), np.zeros((len(self.inputs), len(columns)))
        factors = np.where(chosen == np.arange(len(self.start))[:, None], 1, -1 / max(len(self.start) - 1, 1))
        for output, tree in self.rounds:
            _add_effects(by_input, factors[output], bins, *tree)
        effects = dict[str, Any]()
        for feature, own in zip(self.features, by_input, strict=True):
            effects[feature.column] = effects.get(feature.column, 0) + own
        return {"reasons": effect_reasons(words, columns, effects, chosen)}

    def size_words(self, setting: str) -> list[str]:
        return [setting] * bool(setting)

    def gap_sentence(self, words: Vocabulary, column: str) -> str:
        return "Each of its trees sends a gap to one side."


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

    def _rule_tree(self, tree: Tree) -> RuleTree:
        # With the splits in the order of their children, a `RuleTree` numbers the nodes as the arrays do.
        splits = sorted(np.flatnonzero(tree.children).tolist(), key=lambda node: tree.children[node])
        decisions = []
        for node in splits:
            binned = self._form.inputs[tree.columns[node]]
            source = self._inputs[binned.feature.column]
            decisions.append(Decision(node, binned.condition(tree.answers[node], source)))
        leaf_values = np.where(tree.children == 0, tree.values, 0.0)
        return RuleTree(tuple(decisions), leaf_values[:, None])
