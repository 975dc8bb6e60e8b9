"""The one form of every tree: conditions, and values that are added along paths.

An ordinary decision tree is the case in which at most one decision hangs from each node, and only the leaves have
values.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.models.condition import Condition
from ndt_core.models.description.description import Description
from ndt_core.models.description.terms import LeafTree, PathTree
from ndt_core.models.forms.form import Form
from ndt_core.models.rule_tree import RuleTree
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.features import Feature, Input
from ndt_core.tasks.decision_rule import DecisionRule
from ndt_core.tasks.links import TreeLink, link_scores
from ndt_core.wording import count


@dataclass(frozen=True, eq=False)
class Rules(Form):
    """The outputs of `trees`, side by side, go through `link` to give the scores."""

    trees: tuple[RuleTree, ...]
    link: TreeLink = "identity"

    name = "rules"

    @property
    def conditions(self) -> list[Condition]:
        return [decision.condition for tree in self.trees for decision in tree.decisions]

    @cached_property
    def features(self) -> tuple[Feature, ...]:  # type: ignore[override]
        return tuple(dict.fromkeys(feature for condition in self.conditions for feature in condition.features))

    def sums(self, columns: Columns) -> Floats:
        """Return `sums[row, sum]`, before the link."""
        return np.column_stack([tree.sums(columns) for tree in self.trees])

    def scores(self, columns: Columns) -> Floats:
        return link_scores(self.link, self.sums(columns))

    def describe(self, inputs: Mapping[str, Input], decision_rule: DecisionRule) -> Description:
        start = (0.0,) * self._n_sums
        first = self.trees[0]
        if self.link == "identity" and len(self.trees) == 1 and first.valued_nodes == first.leaves:
            return Description("leaf_tree", self.features, start, (LeafTree(first),))

        terms = []
        first_sum = 0
        for tree in self.trees:
            terms.append(PathTree(tree, first_sum))
            first_sum += tree.values.shape[1]
        return Description("rule_list", self.features, start, tuple(terms), self.link)

    @property
    def _n_sums(self) -> int:
        return sum(tree.values.shape[1] for tree in self.trees)

    def is_whole(self, outputs: int) -> bool:
        if not all(tree.is_whole() for tree in self.trees):
            return False
        if self.link == "identity":
            return self._n_sums == outputs
        if self.link == "log":
            return self._n_sums == outputs == 1
        n_sums = 1 if outputs == 2 else outputs
        return outputs > 1 and self._n_sums == n_sums

    def size(self, inputs: Mapping[str, Input]) -> int:
        n_values = sum(len(tree.valued_nodes) for tree in self.trees)
        return n_values + sum(condition.size(inputs) for condition in self.conditions)

    @property
    def questions(self) -> int:
        return sum(len(condition.features) for condition in self.conditions)

    def size_words(self, setting: str) -> list[str]:
        words = [setting]
        most_terms = max((len(condition.features) for condition in self.conditions), default=0)
        if most_terms > 1:
            words.append(f"up to {most_terms} terms")
        words.append(count(self.questions, "question"))
        return words

    @property
    def node_counts(self) -> list[int]:
        return [len(tree.values) for tree in self.trees]

    def rows_at(self, columns: Columns) -> list[list[Ints]]:
        return [tree.rows_at(columns) for tree in self.trees]
