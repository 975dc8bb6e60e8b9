"""Puts a model's query together."""

import numpy as np

from ndt_core.errors import InputError
from ndt_core.exports.model import Model
from ndt_core.exports.predictions.columns import predicted_columns
from ndt_core.exports.predictions.reasons import rule_numbers, strongest_rules
from ndt_core.exports.sql.decisions import class_outputs, many_classes, number_outputs, two_classes
from ndt_core.exports.sql.inputs import Inputs
from ndt_core.exports.sql.scores import leaf_choice, linear_sum, reaches, tree_sum
from ndt_core.exports.sql.steps import Step, Steps
from ndt_core.exports.sql.syntax import case, double, indented, number, text
from ndt_core.models.rules import Rules
from ndt_core.models.weighted import LinearModel
from ndt_core.tasks.decision_rule import ClassRule

Expressions = dict[str, str]  # by the name of the column
_ORDER = ("rule", "probability", "event_probability", "low", "high", "prediction")
_IN_ORDER = "ORDER BY ROW_NUMBER() OVER () /* DuckDB would otherwise shuffle a large table */"


def has_sql(model: Model) -> bool:
    """Whether the model can be written as SQL. A network cannot."""
    return isinstance(model.predictor, Rules | LinearModel)


def model_sql(model: Model, explain: bool = False) -> str:
    """Every column of the table `data`, any working columns, and last `prediction`.

    Before that come `event_probability` for a model with an event, or `low` and `high` for a regression. `explain`
    adds the `rule` of a model of rules, and the `probability` of a predicted class.
    """
    if not has_sql(model):
        raise InputError("A network cannot be written as SQL. Take its JSON file, or choose another model.")
    steps, predictor = Steps(len(model.encoder.inputs)), model.predictor
    used = {feature.column for feature in predictor.features}
    inputs = Inputs(steps, model.encoder, used, model.training.case_twins if model.training else ())
    if isinstance(predictor, Rules) and predictor.one_leaf_decides:
        scores, outputs = _by_leaf(model, predictor, inputs, explain)
    else:
        scores, outputs = _by_sums(model, inputs, explain)
    for name, expression in scores.items():
        steps.define_as(Step.scores, name, case([(f"{inputs.readable} = 1", expression)]))
    listed = "".join(f",\n  {indented(outputs[name])} AS {name}" for name in _ORDER if name in outputs)

    if len(scores) > 1 or ("rule" in outputs and "model_leaf" not in scores):
        return f"SELECT *\nFROM (\n  {indented(steps.query(f'data.*{listed}', for_one_row=False))}\n) AS data;\n"
    # One number decides all, so a subquery for each row can keep the working columns out of the result.
    name, selected = ("prediction", outputs["prediction"]) if len(outputs) == 1 else (min(scores), min(scores))
    subquery = indented(indented(f"\n{steps.query(selected, for_one_row=True)}"))
    query = f"SELECT data.*,\n  ({subquery}\n  ) AS {name}\nFROM data\n{_IN_ORDER}"
    return f"{query};\n" if len(outputs) == 1 else f"SELECT data.*{listed}\nFROM (\n  {indented(query)}\n) AS data;\n"


def _by_leaf(model: Model, rules: Rules, inputs: Inputs, explain: bool) -> tuple[Expressions, Expressions]:
    """For a tree whose leaves decide. Python works out each leaf's results, so the query needs no arithmetic."""
    tree = rules.trees[0]
    table = predicted_columns(model.decision, tree.values[tree.leaves])
    if explain:
        numbers = rule_numbers(model)
        table["rule"] = np.array([numbers.get((0, leaf), 1) for leaf in tree.leaves])
    else:
        table.pop("probability", None)
    literals = {"O": text, "f": lambda value: double(number(value)), "i": str}
    results = {name: list(map(literals[values.dtype.kind], values.tolist())) for name, values in table.items()}
    if len(results) == 1:
        choice = leaf_choice(inputs, tree, dict(zip(tree.leaves, results["prediction"], strict=True)))
        return {"model_leaf": choice}, {"prediction": "model_leaf"}
    rows = list(zip(*results.values(), strict=True))
    distinct = {row: str(place) for place, row in enumerate(dict.fromkeys(rows), 1)}
    choice = leaf_choice(inputs, tree, {leaf: distinct[row] for leaf, row in zip(tree.leaves, rows, strict=True)})
    outputs = {
        name: case(((leaf, row[place]) for row, leaf in distinct.items()), subject="model_leaf")
        for place, name in enumerate(results)
    }
    return {"model_leaf": choice}, outputs


def _by_sums(model: Model, inputs: Inputs, explain: bool) -> tuple[Expressions, Expressions]:
    predictor, rule = model.predictor, model.decision
    if isinstance(predictor, Rules):
        halved, prefix = predictor.link == "half_log_odds", "adtree_sum"
        sums = [tree_sum(inputs, tree, values) for tree in predictor.trees for values in tree.values.T.tolist()]
        sums = [f"({sums[1]})\n- ({sums[0]})"] if len(sums) == 2 else sums
    else:
        assert isinstance(predictor, LinearModel)
        halved, prefix = False, "model_score"
        rows = np.column_stack([predictor.coefficients, predictor.intercepts])
        rows = rows[1:] - rows[0] if len(rows) == 2 else rows
        sums = [linear_sum(inputs, predictor, row[:-1], row[-1]) for row in rows.tolist()]
    names = ["model_score"] if len(sums) == 1 else [f"{prefix}_{place}" for place in range(1, len(sums) + 1)]

    tests: list[tuple[str, int]]
    if isinstance(rule, ClassRule):
        tests, chances = (
            two_classes(rule, names[0], 1 + halved) if len(sums) == 1 else many_classes(rule, names, halved)
        )
        outputs = class_outputs(rule, tests, chances, explain)
    else:
        tests, outputs = [(f"{names[0]} IS NOT NULL", 0)], number_outputs(rule, names[0])
    if explain and isinstance(predictor, Rules):
        outputs["rule"] = case((test, _strongest_rule(model, predictor, inputs, own)) for test, own in tests)
    return dict(zip(names, sums, strict=True)), outputs


def _strongest_rule(model: Model, rules: Rules, inputs: Inputs, output: int) -> str:
    """The number of the rule that does most for this class, of those that a row meets."""
    numbers = rule_numbers(model)
    ranked = strongest_rules(model, output)
    found = case((reaches(inputs, rules.trees[tree], node), str(numbers[tree, node])) for tree, node, _ in ranked)
    return f"CAST({found} AS INTEGER)"
