"""The columns that a query adds to the table, from the description of a model."""

from typing import Any

from sqlglot import exp

from ndt_core.errors import InputError
from ndt_core.exports.sql import expressions as sql
from ndt_core.exports.sql.cleaning.table import CleanTable
from ndt_core.exports.sql.expressions import Sql
from ndt_core.exports.sql.scoring.features import FeatureSql
from ndt_core.exports.sql.scoring.predictions import prediction_sql
from ndt_core.exports.sql.scoring.terms import TermSql
from ndt_core.exports.sql.steps import Purpose, Steps
from ndt_core.models.description.rule_numbers import numbered_nodes, strongest_rules
from ndt_core.models.model import Model

_ORDER = ("points", "rule", "probability", "event_probability", "score", "low", "high", "prediction")
_SUM_NAMES = {"card": "model_points", "rule_list": "adtree_sum"}  # of a model with several sums, by its layout


def _literal(value: Any) -> Sql:
    """Return a label, a rule's number or a measure."""
    if isinstance(value, str):
        return sql.text(value)
    if isinstance(value, int):
        return sql.plain_number(str(value))
    return sql.double(sql.number(value))


class ResultSql:
    """Adds the steps that score a clean table, and gives the results in terms of those steps."""

    def __init__(self, steps: Steps, table: CleanTable, model: Model) -> None:
        if model.description.is_opaque:
            remedy = "Take its JSON file, or another model."
            raise InputError(f"{model.description.opaque_words}, so it cannot be written as SQL. {remedy}")
        self._steps = steps
        self._table = table
        self._description = model.description
        self._decision_rule = model.decision_rule
        self._prediction = prediction_sql(steps, table, model)
        self.terms = TermSql(steps, FeatureSql(steps, table, model.encoder))

    def results(self, explain: bool) -> dict[str, Sql]:
        """Return `event_probability` for a model with an event, or `low` and `high` for a number, and `prediction`.

        A scaled card also gives its `score`.
        `explain` adds the `points` of a card, the `rule` of a tree or an ADTree, and the `probability` of a class.
        """
        is_tree = self._description.layout == "leaf_tree"
        results = self._results_of_leaf(explain) if is_tree else self._results_of_sums(explain)
        return {name: results[name] for name in _ORDER if name in results}

    def _define_score(self, name: str, expression: Sql) -> Sql:
        return self._steps.define_score(name, self._table.if_readable(expression))

    def _results_of_leaf(self, explain: bool) -> dict[str, Sql]:
        """Return a tree's results. Python works them out for each leaf, so that the query needs no arithmetic."""
        (tree,) = self._description.trees
        by_node = {name: values.tolist() for name, values in self._decision_rule.columns(tree.values).items()}
        if explain:
            by_node["rule"] = [1] * len(tree.values)
            for rule in numbered_nodes(self._description, self._decision_rule):
                for leaf in rule.nodes:
                    by_node["rule"][leaf] = rule.number
        else:
            by_node.pop("probability", None)
        if len(by_node) == 1:
            prediction = self.terms.by_leaf(tree, by_node["prediction"], _literal)
            return {"prediction": self._define_score("model_leaf", prediction)}

        # Leaves with the same results get the same number, and each result is looked up by that.
        rows = list(zip(*by_node.values(), strict=True))
        number_of_row: dict[tuple[Any, ...], int] = {}
        for leaf in tree.leaves:
            number_of_row.setdefault(rows[leaf], len(number_of_row) + 1)
        choice = self.terms.by_leaf(tree, rows, lambda row: _literal(number_of_row[row]))
        leaf_number = self._define_score("model_leaf", choice)

        results = {}
        for place, name in enumerate(by_node):
            branches = [(number, _literal(row[place])) for row, number in number_of_row.items()]
            results[name] = sql.case(branches, subject=leaf_number)
        # The action and the reason follow from these two.
        for name in ("rule", "prediction"):
            if name in results:
                results[name] = self._steps.name_for_reader(Purpose.DECISION, name, results[name])
        return results

    def _results_of_sums(self, explain: bool) -> dict[str, Sql]:
        """Return the results of any model that adds its terms up."""
        sums = self._define_sums()
        scores = [self._scaled(total) for total in sums]
        results, tests = self._prediction.decide(sums, scores, explain)

        if self._description.score_scale is not None:
            results["score"] = sums[0]

        # With several sums, the points and the rule are those of the predicted class.
        if explain and self._description.layout == "card":
            results["points"] = sums[0]
            if len(sums) > 1:
                results["points"] = sql.case((test, sums[place]) for test, place in tests)
        if explain and self._description.layout == "rule_list":
            rule = sql.case((test, self._strongest_rule(place)) for test, place in tests)
            # It asks about the cells again, so it does not follow from the sums alone.
            results["rule"] = self._steps.define_score("model_rule", rule)
        return results

    def _define_sums(self) -> list[Sql]:
        """Return a working column for each sum. Two classes get a single one, which speaks for the second."""
        description = self._description
        if description.n_sums == 1:
            return [self._define_score("model_score", self.terms.whole_sum(description, 0))]
        if description.n_sums == 2:
            return [self._define_score("model_score", self.terms.second_less_first(description))]
        name = _SUM_NAMES.get(description.layout, "model_score")
        sums = []
        for sum_index in range(description.n_sums):
            sums.append(self._define_score(f"{name}_{sum_index + 1}", self.terms.whole_sum(description, sum_index)))
        return sums

    def _scaled(self, total: Sql) -> Sql:
        """Return what `PointScale.apply` makes of a card's total, and any other sum as it is."""
        scale = self._description.scale
        if scale is None:
            return total
        if scale.taken:
            total = total + scale.taken
        if scale.sign == -1:
            total = -total
        score = sql.number(scale.intercept) + sql.number(scale.slope) * sql.double(total)
        return self._steps.name_for_reader(Purpose.DECISION, self._prediction.score_name, score)

    def _strongest_rule(self, chosen: int) -> Sql:
        """Return the number of the ADTree's rule that does most for a class, of those that a row meets."""
        branches = []
        for rule in strongest_rules(self._description, self._decision_rule, chosen):
            branches.append((self.terms.reaches(self._description.trees[rule.tree], rule.node), rule.number))
        # With no such rule this is a bare NULL, which has no type.
        return sql.cast(sql.case(branches), exp.DType.INT)
