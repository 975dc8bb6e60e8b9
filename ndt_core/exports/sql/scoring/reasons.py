"""The reasons for a row's prediction, as `predict --explain` ranks them. `description/pushes.py` says how."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from ndt_core.exports.sql import expressions as sql
from ndt_core.exports.sql.cleaning.table import CleanTable
from ndt_core.exports.sql.expressions import Sql
from ndt_core.exports.sql.scoring.predictions import Pushes, prediction_sql
from ndt_core.exports.sql.scoring.terms import TermSql
from ndt_core.exports.sql.steps import Purpose, Steps
from ndt_core.models.description.description import Description
from ndt_core.models.description.pushes import MOST_REASONS, against_the_others
from ndt_core.models.description.rate_lines import lines_by_column
from ndt_core.models.description.rule_numbers import shown_sign
from ndt_core.models.description.terms import PathTree
from ndt_core.models.model import Model
from ndt_core.models.words.layouts import wording_of
from ndt_core.tasks.decision_rule import DecisionRule

_MOST_RANKED = 40  # columns among which the reasons are found, as each is compared with all the others


def rule_in_words(model: Model, rule_number: Sql) -> Sql:
    """Return the words of the rule of a tree that a row meets."""
    # A new row may have a gap in any column, so no column counts as complete.
    rules = wording_of(model.description, replace(model.reason_words, complete=frozenset())).rules()
    return sql.case([(rule.number, rule.when) for rule in rules], subject=rule_number)


def ranked_columns(steps: Steps, table: CleanTable, terms: TermSql, model: Model, prediction: Sql) -> dict[str, Sql]:
    """Return `reason_1` and its fellows, which name the columns that do most for the prediction.

    Return none for a model whose terms cannot be told apart by their columns, or that has too many columns.
    """
    description = model.description
    decision_rule = model.decision_rule
    if len({feature.column for feature in description.features}) > _MOST_RANKED:
        return {}
    pushes: Pushes = {}
    if description.layout == "card":
        pushes = _pushes_of_card(terms, description)
    elif description.layout == "rate_sheet":
        pushes = _pushes_of_rate_sheet(terms, description)
    elif description.layout == "formula":
        pushes = _pushes_of_formula(steps, terms, description, decision_rule)
    elif description.layout == "rule_list":
        pushes = _pushes_of_adtree(terms, description, decision_rule)
    if not pushes:
        return {}
    by_name = prediction_sql(steps, table, model).pushes_towards(prediction, pushes)
    return _rank(steps, {model.reason_words.column_label(name): push for name, push in by_name.items()})


def _pushes_of_card(terms: TermSql, description: Description) -> Pushes:
    """Return how far the points of each column's questions lie above their usual ones."""
    tables_by_column = defaultdict(list)
    for table in description.tables:
        tables_by_column[table.bands.column].append(table)

    pushes = {}
    n_sums = description.n_sums
    for name, tables in tables_by_column.items():
        above_usual = []
        for sum_index in range(n_sums):
            points = sql.total([terms.points(table, sum_index) for table in tables])
            usual = sum(table.usual_hundredths[sum_index] for table in tables) / 100
            size = sql.plain_number(f"{abs(usual):.2f}")
            above_usual.append(points - size if usual > 0 else points + size)
        pushes[name] = above_usual
        if n_sums > 1:
            # This is `against_the_others` times n_sums - 1, which has the same order and needs no division.
            all_sums = sql.shared(sql.total(above_usual))
            pushes[name] = [n_sums * push - all_sums for push in above_usual]
    return pushes


def _pushes_of_rate_sheet(terms: TermSql, description: Description) -> Pushes:
    """Return how far the lines of each column move a row from what they usually add."""
    pushes = {}
    for name, lines in lines_by_column(description.rate_lines).items():
        pushes[name] = [sql.total([terms.line_effect(line) - sql.number(line.usual) for line in lines])]
    return pushes


def _pushes_of_formula(steps: Steps, terms: TermSql, description: Description, decision_rule: DecisionRule) -> Pushes:
    """Return how far the terms of each column move a row from the average one."""
    weights = against_the_others(description.weights.T)  # [term, sum]
    if description.n_sums == 2:
        weights = weights[:, [decision_rule.favoured(0)]]

    parts: dict[str, list[list[Sql]]] = {}
    for term, term_weights in zip(description.linear_terms, weights, strict=True):
        name = term.feature.column
        centred = steps.define(Purpose.FEATURES, f"centred {name}", terms.centred(term))
        by_sum = parts.setdefault(name, [[] for _ in term_weights])
        for sum_index, weight in enumerate(term_weights):
            by_sum[sum_index].append(sql.number(weight) * centred)
    return {name: list(map(sql.total, by_sum)) for name, by_sum in parts.items()}


def _pushes_of_adtree(terms: TermSql, description: Description, decision_rule: DecisionRule) -> Pushes:
    """Return what the decisions on each column add. A slanted one belongs to no one column, so then there are none."""
    trees = [term for term in description.terms if isinstance(term, PathTree)]
    if any(len(question.condition.features) > 1 for term in trees for question in term.tree.decisions):
        return {}

    parts: dict[str, list[list[Sql]]] = {feature.column: [[] for _ in trees] for feature in description.features}
    for which, term in enumerate(trees):
        for place, question in enumerate(term.tree.decisions):
            name = question.condition.features[0].column
            parts[name][which].append(terms.decision_value(term, place, term.first_sum))

    pushes = {}
    for name, by_tree in parts.items():
        pushes[name] = [sql.total(values or [sql.plain_number("0")]) for values in by_tree]
        if shown_sign(decision_rule) == -1:
            pushes[name] = [-pushes[name][0]]
    return pushes


def _rank(steps: Steps, pushes: Mapping[str, Sql]) -> dict[str, Sql]:
    """Return the names of the columns with the greatest pushes above 0, and an empty text where there are fewer.

    Not every database has GREATEST, so places are counted. Of n pushes that all differ, the one in place p is above
    n - p and below p - 1 others. So the signs of its differences add up to n + 1 - 2p.
    """
    # A later column loses a billionth more than an earlier one, which settles a tie as `predict` does.
    distinct = []
    for number, push in enumerate(pushes.values(), 1):
        handicap = sql.plain_number(f"{number}e-9")
        distinct.append(steps.define_as(Purpose.PUSHES, f"model_push_{number}", push - handicap))

    places = []
    for number, push in enumerate(distinct, 1):
        signs = [sql.function("SIGN", other - push) for other in distinct if other is not push]
        twice_the_place = sql.total([sql.plain_number(str(len(distinct) + 1)), *signs])
        # A push below 0 gets a place below 0, which no reason asks for.
        place = sql.function("SIGN", push) * twice_the_place / 2
        places.append(steps.define_as(Purpose.PLACES, f"model_place_{number}", place))

    reasons = {}
    for rank in range(1, MOST_REASONS + 1):
        branches = zip(places, pushes, strict=True)
        reasons[f"reason_{rank}"] = sql.case(branches, "", subject=sql.plain_number(str(rank)))
    return reasons
