"""A model's sums and leaves as expressions."""

from collections.abc import Mapping, Sequence

import numpy as np

from ndt_core.exports.sql.inputs import Inputs
from ndt_core.exports.sql.syntax import case, double, number, total
from ndt_core.models.rules import RuleTree, sides
from ndt_core.models.weighted import LinearModel


def leaf_choice(inputs: Inputs, tree: RuleTree, results: Mapping[int, str]) -> str:
    """The result of the leaf that a row ends in. Branches whose leaves all give one result are not asked about.

    It is one flat CASE, as SQLite cannot nest deeply. Its first match wins, so a line needs only its yes answers.
    """

    def lines(node: int) -> list[tuple[list[str], str]]:
        if not tree.children[node]:
            return [([], results[node])]
        (decision,) = tree.children[node]
        no, yes = map(lines, sides(decision))
        if len(no) == len(yes) == 1 and no == yes:
            return no
        test = inputs.test(tree.decisions[decision].condition)
        return [*(([test, *tests], result) for tests, result in yes), *no]

    *asked, (_, otherwise) = lines(0)
    return case([("\n  AND ".join(tests), result) for tests, result in asked], otherwise)


def reaches(inputs: Inputs, tree: RuleTree, node: int) -> str:
    """Whether a row gets to a node below the root."""
    return " AND ".join(inputs.test(tree.decisions[number].condition, answer) for number, answer in tree.paths[node])


def tree_sum(inputs: Inputs, tree: RuleTree, values: Sequence[float]) -> str:
    """One output's `values[node]`, added in the order of the nodes, as Python adds them."""
    terms = [double(number(values[0]))]
    for place, decision in enumerate(tree.decisions):
        no, yes = (number(values[node]) for node in sides(place))
        if any(values[node] for node in sides(place)):
            skipped = [(f"NOT ({reaches(inputs, tree, decision.parent)})", "0")] if decision.parent else []
            terms.append(case([*skipped, (inputs.test(decision.condition), yes)], no))
    return total(terms)


def linear_sum(inputs: Inputs, model: LinearModel, coefficients: Sequence[float], intercept: float) -> str:
    terms = [
        f"{number(coefficients[place])} * ({inputs.value(model.features[place])} - {number(model.centre[place])})"
        for place in np.flatnonzero(coefficients).tolist()
    ]
    return total([double(number(intercept)), *terms])
