"""The boosting loop that grows an alternating decision tree (ADTree).

An ADTree alternates between two kinds of node. A *prediction node*, here just a *node*, holds a value. A *decision*
hangs from a node, and sends each row that reaches it on to one of two new nodes. Unlike in an ordinary tree, several
decisions may hang from the same node, and a row follows them all. Its score is the sum of the values that it reaches.

Node 0 is the root. Decision number `d` leads to the nodes `sides(d)`: `2d + 1` for no and `2d + 2` for yes.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.models.condition import Condition
from ndt_core.models.families.adtree.joint_fit import sum_values_by_step
from ndt_core.models.families.adtree.split_search import DecisionSearch, NodeOptions
from ndt_core.models.families.adtree.value_fitters import ValueFitter
from ndt_core.models.rule_tree import RuleTree, TreeDecision, sides
from ndt_core.models.training_data import TrainingData
from ndt_core.stopping import stop_if_asked
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tasks.links import TreeLink


@dataclass(frozen=True, eq=False)
class GrownADTree:
    """One tree as it stood after each round. A round's number, counted from 0, is its *step*."""

    decisions: tuple[TreeDecision, ...]
    n_decisions: Ints  # at each step the tree has the first so many decisions
    values: Floats  # `[node, step]`. A node's value is 0 at the steps before it was made
    link: TreeLink  # how a sum of values becomes a score

    def tree_at(self, step: int) -> RuleTree:
        n_decisions = self.n_decisions[step]
        n_nodes = 2 * n_decisions + 1
        return RuleTree(self.decisions[:n_decisions], self.values[:n_nodes, [step]])

    def sums_by_step(self, columns: Columns) -> Floats:
        """Return `sums[step, row]`, the sum of the values that each row reaches."""
        reaches = np.ones((len(self.values), len(columns)), bool)
        for number, decision in enumerate(self.decisions):
            holds = decision.condition.holds(columns)
            no_node, yes_node = sides(number)
            reaches[no_node] = reaches[decision.parent] & ~holds
            reaches[yes_node] = reaches[decision.parent] & holds
        return sum_values_by_step(self.values, reaches).T

    def questions_by_step(self) -> Ints:
        """Return the number of questions at each step. A decision on a sum counts its terms."""
        return self._total_by_step([len(decision.condition.features) for decision in self.decisions])

    def sizes_by_step(self, columns: Columns) -> Ints:
        """Return `Rules.size` at each step, without building the trees."""
        condition_sizes = self._total_by_step([decision.condition.size(columns.inputs) for decision in self.decisions])
        n_nodes = 2 * self.n_decisions + 1

        # A node is not counted if it only passes its rows on: its value is 0, and one decision hangs from it.
        parents = np.array([decision.parent for decision in self.decisions], np.intp)
        hangs_from = np.arange(len(self.values))[:, None] == parents  # [node, decision]
        n_children = np.zeros((len(self.values), len(self.decisions) + 1), np.intp)  # [node, decisions so far]
        n_children[:, 1:] = hangs_from.cumsum(axis=1)
        only_passes_on = (n_children[:, self.n_decisions] == 1) & (self.values == 0)
        return condition_sizes + n_nodes - only_passes_on.sum(axis=0)

    def _total_by_step(self, by_decision: list[int]) -> Ints:
        """Add up a count over the decisions that the tree has at each step."""
        return np.cumsum([0, *by_decision])[self.n_decisions]


def grow_adtree(
    data: TrainingData, fitter: ValueFitter, n_rounds: int, options: NodeOptions, openings: Sequence[Condition] = ()
) -> GrownADTree:
    """Grow one tree by boosting, and return it as it stood after each round.

    In each round the search picks a decision that explains much of what the tree still gets wrong. It may hang from any
    node, though not every node is searched each time. `fitter` then gives the nodes their values, and works out what is
    left for the next round to explain.

    A round adds its decision even if it gains less than its penalties, which only rank the decisions. The tree's size
    is chosen afterwards, as one of the steps.

    The first rounds take the `openings`, if there are any, and hang them from the root.
    """
    columns = data.train.columns
    search = DecisionSearch(data, options, fitter)
    is_in_class = fitter.responses > 0

    # The tree starts as a root that every row reaches.
    decisions: list[TreeDecision] = []
    rows_by_node: list[Ints] = [np.arange(len(columns))]
    number_by_partition: dict[tuple[int, bytes], int] = {}
    node_of_parameter = np.zeros(2 * n_rounds + 1, np.intp)  # for each of the fitter's parameters

    n_decisions = np.zeros(n_rounds, np.intp)
    values = np.zeros((2 * n_rounds + 1, n_rounds))
    values[0] = fitter.compute_tree_parameters()[0]

    for step in range(n_rounds):
        stop_if_asked()
        is_opening = step < len(openings)
        decision: TreeDecision | None
        if is_opening:
            decision = TreeDecision(0, openings[step])
        elif openings and _parts_the_classes(values[:, step - 1], rows_by_node, is_in_class):
            decision = None  # Nothing is left to learn, and any further decision would be picked by chance.
        else:
            decision = search.best_decision(rows_by_node)
        if decision is None:
            # The tree stays as it is at all the steps that remain.
            n_decisions[step:] = len(decisions)
            if step > 0:
                values[:, step:] = values[:, [step - 1]]
            break

        # Add the decision and its two nodes. If it parts its rows just as an earlier decision under the same node
        # did, it is a repeat, and the tree gets no further decision or node. Two openings differ on new rows.
        rows = rows_by_node[decision.parent]
        holds = decision.condition.holds(columns, rows)
        partition = (decision.parent, _partition_key(holds))
        if is_opening or partition not in number_by_partition:
            number_by_partition[partition] = len(decisions)
            decisions.append(decision)
            rows_by_node += [rows.compress(~holds), rows.compress(holds)]
        no_node, yes_node = sides(number_by_partition[partition])

        # The fitter makes two more parameters even for a repeat, and a node's value is the sum of its parameters. In
        # AdaBoost a repeat only adds to those two values. In a joint fit it weakens their ridge, and all values move.
        fitter.add_decision(rows_by_node[no_node], rows_by_node[yes_node])
        parameters = fitter.compute_tree_parameters()
        n_parameters = len(parameters)
        node_of_parameter[n_parameters - 2] = no_node
        node_of_parameter[n_parameters - 1] = yes_node
        node_values = np.bincount(node_of_parameter[:n_parameters], parameters)

        n_decisions[step] = len(decisions)
        values[: len(node_values), step] = node_values
    return GrownADTree(tuple(decisions), n_decisions, values[: len(rows_by_node)], fitter.link)


def _parts_the_classes(node_values: Floats, rows_by_node: list[Ints], is_in_class: Mask) -> bool:
    """Return whether every training row of a tree's class has a higher sum than every other row."""
    sums = np.zeros(len(is_in_class))
    for value, rows in zip(node_values, rows_by_node, strict=False):  # There is room for further nodes' values.
        sums[rows] += value
    return bool(sums[is_in_class].min() > sums[~is_in_class].max())


def _partition_key(holds: Mask) -> bytes:
    """Return bytes that are equal for two conditions that part the same rows alike, whichever side is the yes."""
    return np.packbits(holds ^ holds[0]).tobytes()
