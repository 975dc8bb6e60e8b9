"""The alternating decision tree, and the boosting loop that grows it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ndt_core.arrays import Floats, Mask
from ndt_core.models.condition import Condition
from ndt_core.models.split_search import Candidates, NodeOptions, Search
from ndt_core.training.network import Rows


@dataclass(frozen=True)
class Decision:
    parent: int  # the prediction node that it hangs under
    condition: Condition
    no: float
    yes: float


@dataclass(frozen=True)
class ADTree:
    """Prediction node 0 is the root. Decision `k` has the nodes `2k + 1` (no) and `2k + 2` (yes)."""

    root: float
    decisions: tuple[Decision, ...]

    @property
    def values(self) -> list[float]:
        return [self.root, *(value for decision in self.decisions for value in (decision.no, decision.yes))]

    def reach(self, matrix: Floats) -> Mask:
        """`[prediction node, row]`: whether the row gets there."""
        reach = np.ones((2 * len(self.decisions) + 1, len(matrix)), bool)
        for k, decision in enumerate(self.decisions):
            holds, here = decision.condition.holds(matrix), reach[decision.parent]
            reach[2 * k + 1], reach[2 * k + 2] = here & ~holds, here & holds
        return reach

    def sums_by_round(self, matrix: Floats) -> Iterator[Floats]:
        """Each row's sum after 0, 1, 2... decisions, in one array that is updated in place."""
        reach, total = self.reach(matrix), np.full(len(matrix), self.root)
        yield total
        for k, decision in enumerate(self.decisions):
            total += reach[2 * k + 1] * decision.no + reach[2 * k + 2] * decision.yes
            yield total

    def sums(self, matrix: Floats) -> Floats:
        *_, total = self.sums_by_round(matrix)
        return total

    def after(self, rounds: int) -> "ADTree":
        """The tree of the first rounds. A round that repeats a decision adds its values to it."""
        merged: dict[tuple[int, Condition], tuple[int, float, float]] = {}
        nodes = [0]  # each prediction node's number once merged
        for decision in self.decisions[:rounds]:
            key = (nodes[decision.parent], decision.condition)
            k, no, yes = merged.get(key, (len(merged), 0.0, 0.0))
            merged[key] = (k, no + decision.no, yes + decision.yes)
            nodes += [2 * k + 1, 2 * k + 2]
        return ADTree(self.root, tuple(Decision(*key, no, yes) for key, (_, no, yes) in merged.items()))


def boost(candidates: Candidates, signs: Floats, weights: Floats, rounds: int, options: NodeOptions) -> ADTree:
    """Grow one tree for labels of +1 and -1, as Freund and Mason do."""
    weights, positive = weights.astype(np.float64), signs > 0

    def predict_and_reweight(rows: Mask, prior: float) -> float:
        value = 0.5 * np.log((weights @ (rows & positive) + prior) / (weights @ (rows & ~positive) + prior))
        weights[rows] *= np.exp(-signs[rows] * value)
        return float(value)

    reach = np.ones((2 * rounds + 1, len(signs)), bool)
    search = Search(candidates, signs, len(reach), options)
    root, decisions = predict_and_reweight(reach[0], 1), []
    asked: dict[tuple[int, bytes], Condition] = {}
    for k in range(rounds):
        found = search.best(reach[: 2 * k + 1], weights)
        if found is None:
            break
        parent, condition = found
        holds = condition.holds(candidates.matrix)
        no, yes = reach[2 * k + 1], reach[2 * k + 2] = reach[parent] & ~holds, reach[parent] & holds
        # A condition that parts these rows just as an earlier one did is that one again.
        condition = asked.setdefault((parent, np.packbits(yes).tobytes()), condition)
        decisions.append(Decision(parent, condition, *(predict_and_reweight(s, options.prior) for s in (no, yes))))
    return ADTree(root, tuple(decisions))


def class_scores(sums: Floats) -> Floats:
    """From `[..., tree]` to `[..., class]`, whose softmax is the probability.

    Boosting's sum estimates half the log-odds of the tree's class.
    """
    if sums.shape[-1] == 1:
        return np.concatenate([-sums, sums], axis=-1)
    return -np.logaddexp(0, -2 * sums)


@dataclass(frozen=True)
class ADTrees:
    """One tree in favour of the second of two classes, or else one a class, against the rest."""

    trees: tuple[ADTree, ...]
    form: Literal["adtree"] = "adtree"

    @property
    def conditions(self) -> list[Condition]:
        return [decision.condition for tree in self.trees for decision in tree.decisions]

    @property
    def size(self) -> int:
        return sum(len(condition.features) for condition in self.conditions)

    def sums(self, matrix: Floats) -> Floats:
        return np.column_stack([tree.sums(matrix) for tree in self.trees])

    def scores(self, matrix: Floats) -> Floats:
        return class_scores(self.sums(matrix))

    def scores_by_round(self, matrix: Floats, rounds: int) -> Floats:
        """`[round, row, class]` after 1 to `rounds` rounds."""
        sums = np.empty((rounds + 1, len(matrix), len(self.trees)))
        for index, tree in enumerate(self.trees):
            for done, total in enumerate(tree.sums_by_round(matrix)):
                sums[done, :, index] = total
            sums[done:, :, index] = total
        return class_scores(sums[1:])

    def after(self, rounds: int) -> "ADTrees":
        return ADTrees(tuple(tree.after(rounds) for tree in self.trees))

    def renumbered(self, places: Mapping[int, int]) -> "ADTrees":
        return ADTrees(
            tuple(
                ADTree(tree.root, tuple(replace(d, condition=d.condition.renumbered(places)) for d in tree.decisions))
                for tree in self.trees
            )
        )


def grow_adtrees(
    rows: Rows, classes: int, rounds: int, options: NodeOptions, candidates: Candidates | None = None
) -> ADTrees:
    """With a decision for every round. `after` merges the repeats."""
    candidates = candidates or Candidates(rows.values)
    return ADTrees(
        tuple(
            boost(candidates, np.where(rows.labels == favoured, 1.0, -1.0), rows.weights, rounds, options)
            for favoured in ([1] if classes == 2 else range(classes))
        )
    )
