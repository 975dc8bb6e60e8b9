"""One tree of conditions, with values that are added along its paths."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.models.condition import Condition
from ndt_core.tables.encoding.columns import ALL_ROWS, Columns


@dataclass(frozen=True)
class TreeDecision:
    """A condition that is asked of the rows at one node."""

    parent: int  # the node that it hangs from
    condition: Condition


def sides(decision: int) -> tuple[int, int]:
    """Return the nodes that the decision at this place leads to when its answer is no, and when it is yes."""
    return 2 * decision + 1, 2 * decision + 2


@dataclass(frozen=True, eq=False)
class RuleTree:
    """Node 0 is the root, and `sides` numbers the others. A row adds `values[node]` at every node that it reaches."""

    decisions: tuple[TreeDecision, ...]
    values: Floats  # [node, output]

    @cached_property
    def paths(self) -> list[tuple[tuple[int, bool], ...]]:
        """For each node, the places of the decisions above it and the answer given at each."""
        paths: list[tuple[tuple[int, bool], ...]] = [()]
        for place, decision in enumerate(self.decisions):
            above = paths[decision.parent]
            paths.append((*above, (place, False)))
            paths.append((*above, (place, True)))
        return paths

    @cached_property
    def children(self) -> list[list[int]]:
        """For each node, the places of the decisions that hang from it."""
        children: list[list[int]] = [[] for _ in self.values]
        for place, decision in enumerate(self.decisions):
            children[decision.parent].append(place)
        return children

    @property
    def leaves(self) -> list[int]:
        return [node for node, below in enumerate(self.children) if not below]

    @cached_property
    def valued_nodes(self) -> list[int]:
        """The nodes that a reader must note. The others only pass a row on, and add nothing."""
        return [node for node, below in enumerate(self.children) if len(below) != 1 or self.values[node].any()]

    def steps_to(self, node: int) -> list[tuple[Condition, bool]]:
        """Return the conditions above a node, and the answer given to each."""
        return [(self.decisions[place].condition, answer) for place, answer in self.paths[node]]

    def rows_at(self, columns: Columns) -> list[Ints]:
        """Return the rows that reach each node."""
        reached: list[Ints] = [np.arange(len(columns))]
        for decision in self.decisions:
            rows = reached[decision.parent]
            # The root has every row, and a slice takes those without a copy.
            holds = decision.condition.holds(columns, rows if decision.parent else ALL_ROWS)
            reached.append(rows[~holds])
            reached.append(rows[holds])
        return reached

    def sums(self, columns: Columns) -> Floats:
        """Return `sums[row, output]`. Values are added in the order of the nodes."""
        reached = self.rows_at(columns)
        sums = np.zeros((self.values.shape[1], len(columns)))
        for node in self.valued_nodes:
            for output_sums, value in zip(sums, self.values[node], strict=True):
                output_sums[reached[node]] += value
        return sums.T

    def is_whole(self) -> bool:
        """Tell whether the nodes, decisions and terms fit together, as those from a damaged file may not."""
        if self.values.ndim != 2 or len(self.values) != 2 * len(self.decisions) + 1:
            return False
        for place, decision in enumerate(self.decisions):
            if not 0 <= decision.parent <= 2 * place:  # the nodes that the earlier decisions have made
                return False
            if not 0 < len(decision.condition.features) == len(decision.condition.coefficients):
                return False
        return True
