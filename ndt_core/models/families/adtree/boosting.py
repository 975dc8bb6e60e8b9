"""The boosting loop that grows an alternating decision tree."""

from dataclasses import dataclass

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.models.families.adtree.joint_fit import sums_by_step
from ndt_core.models.families.adtree.losses import Loss
from ndt_core.models.families.adtree.split_search import NodeOptions, Search
from ndt_core.models.rule_tree import Decision, RuleTree, sides
from ndt_core.models.training_data import TrainingData
from ndt_core.stopping import stop_if_asked
from ndt_core.tables.encoding.columns import Columns


@dataclass(frozen=True, eq=False)
class GrownTree:
    """A tree after each round. At a step it has the first `counts[step]` decisions, and `values[node, step]`."""

    decisions: tuple[Decision, ...]
    counts: Ints
    values: Floats

    def at(self, step: int) -> RuleTree:
        count = self.counts[step]
        return RuleTree(self.decisions[:count], self.values[: 2 * count + 1, [step]])

    def sums(self, columns: Columns) -> Floats:
        """`[step, row]`."""
        reach = np.ones((len(self.values), len(columns)), bool)
        for number, decision in enumerate(self.decisions):
            holds, (no, yes) = decision.condition.holds(columns), sides(number)
            reach[no], reach[yes] = reach[decision.parent] & ~holds, reach[decision.parent] & holds
        return sums_by_step(self.values, reach).T

    def questions(self) -> Ints:
        return np.cumsum([0, *(len(decision.condition.features) for decision in self.decisions)])[self.counts]

    def sizes(self, columns: Columns) -> Ints:
        """`Rules.size` at each step, without building the trees."""
        conditions = np.cumsum([0, *(decision.condition.size(columns.inputs) for decision in self.decisions)])
        below = np.zeros((len(self.values), len(self.decisions) + 1), np.intp)
        below[[decision.parent for decision in self.decisions], np.arange(1, below.shape[1])] = 1
        only_pass_on = (below.cumsum(axis=1)[:, self.counts] == 1) & (self.values == 0)
        return conditions[self.counts] + 2 * self.counts + 1 - only_pass_on.sum(axis=0)


def boost(data: TrainingData, loss: Loss, rounds: int, options: NodeOptions) -> GrownTree:
    """Each round hangs the best decision from any prediction node so far, and has `loss` give the values."""
    search, columns = Search(data, options, loss), data.train.columns
    reached: list[Ints] = [np.arange(len(columns))]  # each node's rows
    decisions: list[Decision] = []
    numbers: dict[tuple[int, bytes], int] = {}
    nodes = [0]  # the node that each of the loss's values belongs to
    counts, values = np.zeros(rounds, np.intp), np.zeros((2 * rounds + 1, rounds))
    values[0] = loss.values[0]
    for step in range(rounds):
        stop_if_asked()
        if (found := search.best(reached)) is None:
            break
        parent, condition = found
        rows = reached[parent]
        holds = condition.holds(columns, rows)
        # A decision that parts these rows just as an earlier one did is that one again, and adds to its values.
        number = numbers.setdefault((parent, np.packbits(holds ^ holds[0]).tobytes()), len(decisions))
        if number == len(decisions):
            decisions.append(Decision(parent, condition))
            reached += [rows.compress(~holds), rows.compress(holds)]
        nodes += sides(number)
        loss.add(*(reached[node] for node in sides(number)))
        counts[step:], values[: len(reached), step:] = len(decisions), np.bincount(nodes, loss.values)[:, None]
    return GrownTree(tuple(decisions), counts, values[: len(reached)])
