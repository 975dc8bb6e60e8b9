"""Why a row got its prediction, in the analyst's words."""

from typing import Any

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats, Ints
from ndt_core.errors import InputError
from ndt_core.exports.model import Model
from ndt_core.exports.worded import complete_columns, worded
from ndt_core.models.rule_list import Rule, added_text, favoured_class, rule_list, shown_values
from ndt_core.models.rules import Rules
from ndt_core.models.weighted import LinearModel
from ndt_core.models.words.values import signed, subject, value_text
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.features import DATE_ROLES, Feature
from ndt_core.tasks.decision_rule import ClassRule

MOST_REASONS = 3


def has_reasons(model: Model) -> bool:
    return isinstance(model.predictor, Rules | LinearModel)


def numbered_rules(model: Model) -> list[Rule]:
    """The rules under the numbers that `model.rules()` gives them."""
    assert isinstance(model.predictor, Rules)
    return rule_list(
        model.predictor, worded(model).encoder, model.decision, gaps=False, complete=complete_columns(model)
    )


def rule_numbers(model: Model) -> dict[tuple[int, int], int]:
    """For each tree and node with a value, the number of the rule that covers it."""
    return {(rule.tree, node): rule.number for rule in numbered_rules(model) for node in rule.nodes}


def strongest_rules(model: Model, chosen: int) -> list[tuple[int, int, float]]:
    """The tree, node and value of each rule that speaks for a class, strongest first, where values are added.

    For a regression, every rule that moves the prediction counts. A value has the sign that the list of rules gives it.
    """
    rules = model.predictor
    assert isinstance(rules, Rules)
    outputs = [(place, values) for place, tree in enumerate(rules.trees) for values in tree.values.T]
    place, values = outputs[chosen if len(outputs) > 1 else 0]
    if len(outputs) == 1 and model.classes and not chosen:
        values = -values
    strength = values if model.classes else np.abs(values)
    ranked = np.argsort(-strength, kind="stable").tolist()
    shown = shown_values(rules, model.decision, place)
    return [(place, node, float(shown[node])) for node in ranked if node and strength[node] > 0]


def explanations(model: Model, columns: Columns, scores: Floats) -> dict[str, Any]:
    """The `reasons` for each row's prediction, and for a model of rules the number of the `rule` that does most."""
    predictor, decision = model.predictor, model.decision
    chosen = decision.choose(scores) if isinstance(decision, ClassRule) else np.zeros(len(scores), np.intp)
    if isinstance(predictor, LinearModel):
        return {"reasons": _linear_reasons(model, predictor, columns, chosen)}
    if not isinstance(predictor, Rules):
        raise InputError("This model is a network, so it can give no reasons. Choose a tree or the linear model.")
    reached = [tree.rows_at(columns) for tree in predictor.trees]
    numbers, reasons = np.zeros(len(scores), np.int64), np.full(len(scores), "", object)
    if predictor.one_leaf_decides:
        for rule in numbered_rules(model):
            numbers[reached[0][rule.node]], reasons[reached[0][rule.node]] = rule.number, rule.when
    else:
        by_node, given = {(rule.tree, rule.node): rule for rule in numbered_rules(model)}, np.zeros_like(numbers)
        for output in np.unique(chosen).tolist():
            for tree, node, value in strongest_rules(model, output):
                rows, rule = reached[tree][node], by_node[tree, node]
                rows = rows[(chosen[rows] == output) & (given[rows] < MOST_REASONS)]
                first, later = rows[given[rows] == 0], rows[given[rows] > 0]
                words = f"{rule.when} (rule {rule.number}, {added_text(value, decision)})"
                numbers[first], reasons[first] = rule.number, words
                reasons[later] += f"; {words}"
                given[rows] += 1
    return {"rule": pd.arrays.IntegerArray(numbers, numbers == 0), "reasons": reasons}


def _linear_reasons(model: Model, linear: LinearModel, columns: Columns, chosen: Ints) -> Any:
    """The columns that move a row furthest from the average row: towards its class, or either way for a number."""
    weights, outputs = linear.coefficients, len(linear.coefficients)
    if outputs > 1:  # against the mean of the other classes
        weights = (weights - weights.mean(axis=0)) * outputs / (outputs - 1)
    names = list(dict.fromkeys(feature.column for feature in linear.features))
    effects = np.zeros((len(names), len(columns)))
    for place, feature in enumerate(linear.features):
        effects[names.index(feature.column)] += weights[chosen, place] * (
            columns.values(feature) - linear.centre[place]
        )
    strength = effects if outputs > 1 else np.abs(effects)
    if isinstance(model.decision, ClassRule) and outputs == 2:  # signed as the list of terms has them
        effects = effects * np.where(chosen == favoured_class(model.decision, 0), 1, -1)
    reasons = np.full(len(columns), "", object)
    for rank, places in enumerate(np.argsort(-strength, axis=0, kind="stable")[:MOST_REASONS]):
        for place in np.unique(places).tolist():
            rows = np.flatnonzero((places == place) & (strength[place] > 0))
            codes, amounts = pd.factorize(effects[place, rows].round(2) if outputs > 1 else effects[place, rows])
            sizes = [added_text(each, model.decision) if outputs > 1 else signed(each) for each in amounts.tolist()]
            words = (
                _cell_words(model, names[place], columns, rows) + np.array([f" ({s})" for s in sizes], object)[codes]
            )
            reasons[rows] += "; " + words if rank else words
    return reasons


def _cell_words(model: Model, name: str, columns: Columns, rows: Ints) -> Any:
    """For each row, words such as "tenure is 2"."""
    source, start = model.encoder.by_name[name], subject(name, model.encoder)
    if source.kind == "categorical":
        codes, values = columns.arrays[name][rows], [*source.levels, "a new level"]
    else:
        feature = Feature(name, DATE_ROLES[0] if source.kind == "date" else "value")
        codes, distinct = pd.factorize(columns.measured(name, feature.role)[rows])
        values = [value_text(feature, each, model.encoder, 6) for each in distinct.tolist()]
    return np.array([f"{start} is {value}" for value in (*values, "missing")], object)[codes]
