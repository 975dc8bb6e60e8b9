"""One tree of conditions, with values that are added along its paths."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.models.condition import Condition
from ndt_core.tables.encoding.columns import Columns


@dataclass(frozen=True)
class Decision:
    parent: int  # the node that it hangs from
    condition: Condition


def sides(decision: int) -> tuple[int, int]:
    """The nodes that a decision leads to when its answer is no, and when it is yes."""
    return 2 * decision + 1, 2 * decision + 2


@dataclass(frozen=True, eq=False)
class RuleTree:
    """Node 0 is the root, and `sides` numbers the others. A row adds `values[node]` at every node that it reaches."""

    decisions: tuple[Decision, ...]
    values: Floats  # [node, output]

    @cached_property
    def paths(self) -> list[tuple[tuple[int, bool], ...]]:
        """For each node, the decisions above it and the answer given at each."""
        paths: list[tuple[tuple[int, bool], ...]] = [()]
        for number, decision in enumerate(self.decisions):
            paths += [(*paths[decision.parent], (number, answer)) for answer in (False, True)]
        return paths

    @cached_property
    def children(self) -> list[list[int]]:
        """For each node, the decisions that hang from it."""
        children: list[list[int]] = [[] for _ in self.values]
        for number, decision in enumerate(self.decisions):
            children[decision.parent].append(number)
        return children

    @property
    def leaves(self) -> list[int]:
        return [node for node, below in enumerate(self.children) if not below]

    @cached_property
    def valued_nodes(self) -> list[int]:
        """The nodes that a reader must note. The others only pass a row on, and add nothing."""
        return [node for node, below in enumerate(self.children) if len(below) != 1 or self.values[node].any()]

    def steps_to(self, node: int) -> list[tuple[Condition, bool]]:
        """The conditions above a node, and the answer given to each."""
        return [(self.decisions[above].condition, answer) for above, answer in self.paths[node]]

    def rows_at(self, columns: Columns) -> list[Ints]:
        """For each node, the rows that reach it."""
        reached: list[Ints] = [np.arange(len(columns))]
        for decision in self.decisions:
            rows = reached[decision.parent]
            holds = decision.condition.holds(columns, rows if decision.parent else slice(None))
            reached += [rows[~holds], rows[holds]]
        return reached

    def sums(self, columns: Columns) -> Floats:
        """`[row, output]`. Values are added in the order of the nodes."""
        total, reached = np.zeros((self.values.shape[1], len(columns))), self.rows_at(columns)
        for node in self.valued_nodes:
            for output, value in zip(total, self.values[node], strict=True):
                output[reached[node]] += value
        return total.T
