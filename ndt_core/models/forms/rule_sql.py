"""A form's trees as SQL."""

from collections.abc import Mapping, Sequence

import numpy as np

from ndt_core import sql
from ndt_core.models.description.bands import Bands, just_below
from ndt_core.models.forms.form import Form, SqlInputs, sum_names
from ndt_core.models.forms.rule_list import rule_list, strongest_rules
from ndt_core.models.rule_tree import RuleTree, sides
from ndt_core.models.words.vocabulary import Vocabulary
from ndt_core.sql import Expressions


def leaf_choice(inputs: SqlInputs, tree: RuleTree, results: Mapping[int, str]) -> str:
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
    return sql.case([("\n  AND ".join(tests), result) for tests, result in asked], otherwise)


def _reaches(inputs: SqlInputs, tree: RuleTree, node: int) -> str:
    """Whether a row gets to a node below the root."""
    return " AND ".join(inputs.test(*step) for step in tree.steps_to(node))


def _added(inputs: SqlInputs, tree: RuleTree, place: int, values: Sequence[float]) -> str:
    """What the decision at this place adds, given `values[node]`."""
    decision, (no, yes) = tree.decisions[place], (sql.number(values[node]) for node in sides(place))
    skipped = [(f"NOT ({_reaches(inputs, tree, decision.parent)})", "0")] if decision.parent else []
    added = sql.case([*skipped, (inputs.test(decision.condition), yes)], no)
    return inputs.named(f"adds {decision.condition.features[0].column}", added)


def _tree_sum(inputs: SqlInputs, tree: RuleTree, values: Sequence[float]) -> str:
    """One output's `values[node]`, added in the order of the nodes, as Python adds them."""
    places = (place for place in range(len(tree.decisions)) if any(values[node] for node in sides(place)))
    return sql.total([sql.double(sql.number(values[0])), *(_added(inputs, tree, each, values) for each in places)])


def column_pushes(form: Form, words: Vocabulary, inputs: SqlInputs) -> dict[str, list[str]]:
    """For trees whose values are added, and whose decisions each test one column."""
    terms: dict[str, list[list[str]]] = {feature.column: [[] for _ in form.trees] for feature in form.features}
    for which, tree in enumerate(form.trees):
        for place, decision in enumerate(tree.decisions):
            terms[decision.condition.features[0].column][which].append(
                _added(inputs, tree, place, tree.values[:, 0].tolist())
            )
    turned = len(words.decision.classes) == 2 and not words.decision.favoured(0)
    sums = {name: [sql.total(each or ["0"], " + ") for each in own] for name, own in terms.items()}
    return {name: [f"-({own[0]})"] if turned else own for name, own in sums.items()}


def _rule_numbers(form: Form, words: Vocabulary) -> dict[tuple[int, int], int]:
    """For each tree and node with a value, the number of the rule that covers it."""
    return {(rule.tree, node): rule.number for rule in rule_list(form, words, gaps=False) for node in rule.nodes}


def by_leaf(form: Form, words: Vocabulary, inputs: SqlInputs, explain: bool) -> tuple[Expressions, Expressions]:
    """For a tree whose leaves decide. Python works out each leaf's results, so the query needs no arithmetic."""
    tree = form.trees[0]
    table = words.decision.columns(tree.values[tree.leaves])
    if explain:
        numbers = _rule_numbers(form, words)
        table["rule"] = np.array([numbers.get((0, leaf), 1) for leaf in tree.leaves])
    else:
        table.pop("probability", None)
    literals = {"O": sql.text, "f": lambda value: sql.double(sql.number(value)), "i": str}
    results = {name: list(map(literals[values.dtype.kind], values.tolist())) for name, values in table.items()}
    if len(results) == 1:
        choice = leaf_choice(inputs, tree, dict(zip(tree.leaves, results["prediction"], strict=True)))
        return {"model_leaf": choice}, {"prediction": "model_leaf"}
    rows = list(zip(*results.values(), strict=True))
    distinct = {row: str(place) for place, row in enumerate(dict.fromkeys(rows), 1)}
    choice = leaf_choice(inputs, tree, {leaf: distinct[row] for leaf, row in zip(tree.leaves, rows, strict=True)})
    outputs = {
        name: sql.case(((leaf, row[place]) for row, leaf in distinct.items()), subject="model_leaf")
        for place, name in enumerate(results)
    }
    return {"model_leaf": choice}, outputs


def by_sums(
    form: Form, words: Vocabulary, inputs: SqlInputs, explain: bool, halved: bool
) -> tuple[Expressions, Expressions]:
    """For trees whose values are added. The `rule` is the one that does most, of those that a row meets."""
    sums = [_tree_sum(inputs, tree, values) for tree in form.trees for values in tree.values.T.tolist()]
    sums = [f"({sums[1]})\n- ({sums[0]})"] if len(sums) == 2 else sums
    names, numbers = sum_names(sums, "adtree_sum"), _rule_numbers(form, words) if explain else {}
    outputs, tests = words.decision.sql(names, halved, explain)

    def strongest(output: int) -> str:
        ranked = strongest_rules(form, words.decision, output)
        met = ((_reaches(inputs, form.trees[tree], node), str(numbers[tree, node])) for tree, node, _ in ranked)
        return f"CAST({sql.case(met)} AS INTEGER)"

    if explain:
        outputs["rule"] = sql.case((test, strongest(own)) for test, own in tests)
    return dict(zip(names, sums, strict=True)), outputs


def bands_sql(bands: Bands, inputs: SqlInputs, results: list[str]) -> str:
    """An expression that gives, for each row, the result of its answer."""
    branches = [(inputs.is_gap(bands.column), results[-1])]
    branches += [
        (inputs.among(bands.column, group), result) for group, result in zip(bands.groups, results, strict=False)
    ]
    for edge, result in zip(bands.edges, results, strict=False):
        below = just_below(edge)
        branches.append((inputs.below(bands.feature, edge if below is None else below, below is not None), result))
    return sql.case(branches, results[-2])
