"""The boosting loop that grows an alternating decision tree."""

import numpy as np

from ndt_core.arrays import Floats, Mask
from ndt_core.models.condition import Condition
from ndt_core.models.families.adtree.split_search import Candidates, NodeOptions, Search
from ndt_core.models.rules import Decision, RuleTree, sides
from ndt_core.tables.encoding.columns import Columns


def boost(candidates: Candidates, signs: Floats, weights: Floats, rounds: int, options: NodeOptions) -> RuleTree:
    """Grow one tree for labels of +1 and -1, as Freund and Mason do."""
    weights, positive = weights.astype(np.float64), signs > 0

    def predict_and_reweight(rows: Mask, prior: float) -> float:
        value = 0.5 * np.log((weights @ (rows & positive) + prior) / (weights @ (rows & ~positive) + prior))
        weights[rows] *= np.exp(-signs[rows] * value)
        return float(value)

    reach = np.ones((2 * rounds + 1, len(signs)), bool)
    search = Search(candidates, signs, len(reach), options)
    values, decisions = [predict_and_reweight(reach[0], 1)], []
    asked: dict[tuple[int, bytes], Condition] = {}
    for k in range(rounds):
        found = search.best(reach[: 2 * k + 1], weights)
        if found is None:
            break
        parent, condition = found
        holds = condition.holds(candidates.rows)
        no, yes = reach[2 * k + 1], reach[2 * k + 2] = reach[parent] & ~holds, reach[parent] & holds
        # A condition that parts these rows just as an earlier one did is that one again.
        condition = asked.setdefault((parent, np.packbits(yes).tobytes()), condition)
        decisions.append(Decision(parent, condition))
        values += [predict_and_reweight(side, options.prior) for side in (no, yes)]
    return RuleTree(tuple(decisions), np.array(values)[:, None])


def after_rounds(tree: RuleTree, rounds: int) -> RuleTree:
    """The tree of the first rounds. A round that repeats a decision adds its values to it."""
    merged: dict[Decision, int] = {}
    nodes = [0]  # each node's number once merged
    for decision in tree.decisions[:rounds]:
        nodes += sides(merged.setdefault(Decision(nodes[decision.parent], decision.condition), len(merged)))
    values = np.zeros((2 * len(merged) + 1, 1))
    np.add.at(values, nodes, tree.values[: len(nodes)])
    return RuleTree(tuple(merged), values)


def sums_by_round(tree: RuleTree, columns: Columns, rounds: int) -> Floats:
    """`[round, row]`: each row's sum after 1 to `rounds` rounds."""
    added = np.zeros((rounds + 1, len(columns)))
    for node, rows in enumerate(tree.rows_at(columns)):
        added[(node + 1) // 2, rows] = tree.values[node, 0]
    return added.cumsum(axis=0)[1:]
