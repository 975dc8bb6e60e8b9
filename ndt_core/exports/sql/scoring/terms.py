"""What each kind of term in a model's description adds to a sum."""

from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

from ndt_core.exports.sql import expressions as sql
from ndt_core.exports.sql.expressions import Sql
from ndt_core.exports.sql.scoring.features import FeatureSql
from ndt_core.exports.sql.steps import Purpose, Steps
from ndt_core.models.description.description import Description
from ndt_core.models.description.rate_lines import RateLine, effect_of
from ndt_core.models.description.terms import LeafTree, LinearTerm, PathTree, PointsTable, Term
from ndt_core.models.rule_tree import RuleTree, sides

LeafResult = TypeVar("LeafResult", bound=Hashable)


class TermSql:
    """Gives a model's sums and their terms as expressions. The terms that the reasons need again are made only once."""

    def __init__(self, steps: Steps, features: FeatureSql) -> None:
        self._steps = steps
        self._features = features
        self._points: dict[tuple[PointsTable, int], Sql] = {}
        self._line_effects: dict[RateLine, Sql] = {}
        self._decision_values: dict[tuple[PathTree, int, int], Sql] = {}

    def whole_sum(self, description: Description, sum_index: int) -> Sql:
        """Return one of the sums. Its terms are in the order in which Python adds them, so that both round alike."""
        start = description.start[sum_index]
        added = []
        for term in description.terms_of(sum_index):
            if isinstance(term, PathTree):
                start += term.values_for(sum_index)[0]
            added += self._added_by(term, sum_index)

        if description.layout != "card":
            # PostgreSQL reads every literal as a decimal. A double at the start makes each addition one of doubles.
            return sql.total([sql.double(sql.number(start)), *added])
        if start or not added:
            added.insert(0, sql.plain_number(str(int(start))))
        return sql.total(added)

    def second_less_first(self, description: Description) -> Sql:
        """Return the log-odds of a model that has a sum for each of two classes."""
        if description.layout != "formula":
            return self.whole_sum(description, 1) - self.whole_sum(description, 0)
        # The two formulas have the same features, so they make one.
        start = description.start[1] - description.start[0]
        added = []
        for term in description.linear_terms:
            weight = term.weights[1] - term.weights[0]
            if weight:
                added.append(sql.number(weight) * self.centred(term))
        return sql.total([sql.double(sql.number(start)), *added])

    def _added_by(self, term: Term, sum_index: int) -> list[Sql]:
        """Return what one term adds to a sum, apart from an ADTree's root."""
        match term:
            case LinearTerm():
                return [sql.number(term.weights[sum_index]) * self.centred(term)]
            case PointsTable():
                return [self.points(term, sum_index)]
            case RateLine():
                return [self.line_effect(term)]
            case LeafTree():
                return [self.by_leaf(term.tree, term.values_for(sum_index).tolist(), sql.number)]
            case PathTree():
                values = term.values_for(sum_index)
                added = []
                for place in range(len(term.tree.decisions)):
                    no, yes = sides(place)
                    if values[no] or values[yes]:
                        added.append(self.decision_value(term, place, sum_index))
                return added

    def centred(self, term: LinearTerm) -> Sql:
        """Return how far a formula's feature lies from its mean in training."""
        return self._features.value(term.feature) - sql.number(term.centre)

    def points(self, table: PointsTable, sum_index: int) -> Sql:
        """Return the points that one question of a card gives."""
        if not table.adds_to(sum_index):
            return sql.plain_number("0")
        key = (table, sum_index)
        if key not in self._points:
            points = self._features.by_answer(table.bands, table.points[:, sum_index].tolist())
            if table.only_if:
                is_asked = sql.all_of(*map(self._features.passes, table.only_if))
                points = sql.when(is_asked, points, 0)
            self._points[key] = self._steps.name_for_reader(Purpose.TERMS, f"points {table.bands.column}", points)
        return self._points[key]

    def points_lost(self, table: PointsTable) -> Sql:
        """Return how far a row's answer falls short of the question's best one, or 0 if it is not asked."""
        lost = sql.plain_number(str(int(table.points.max()))) - self.points(table, 0)
        if table.only_if:
            return sql.when(sql.all_of(*map(self._features.passes, table.only_if)), lost, 0)
        return lost

    def line_effect(self, line: RateLine) -> Sql:
        """Return what one line of a rate sheet adds to the sum."""
        if line not in self._line_effects:
            by_answer = [sql.number(effect) for effect in line.answer_effects.tolist()]
            added = [sql.double(self._features.by_answer(line.bands, by_answer))]
            for stretch in line.stretches:
                covered = self._features.value(stretch.feature(line.bands)) - sql.number(stretch.low)
                if stretch.unit != 1:
                    covered = covered / sql.number(stretch.unit)
                added.append(sql.number(effect_of(stretch.rate, line.multiplies)) * covered)
            effect = sql.total(added)
            if line.only_if:
                effect = sql.when(sql.all_of(*map(self._features.passes, line.only_if)), effect, 0)
            self._line_effects[line] = self._steps.name_for_reader(Purpose.TERMS, f"adds {line.column}", effect)
        return self._line_effects[line]

    def decision_value(self, term: PathTree, place: int, sum_index: int) -> Sql:
        """Return what the decision at this place of an ADTree adds."""
        key = (term, place, sum_index)
        if key not in self._decision_values:
            decision = term.tree.decisions[place]
            values = term.values_for(sum_index)
            no, yes = sides(place)
            says_yes = self._features.gets_answer(decision.condition, True)
            value = sql.when(says_yes, sql.number(values[yes]), sql.number(values[no]))
            if decision.parent != 0:
                value = sql.when(self.reaches(term.tree, decision.parent), value, 0)
            about = f"adds {decision.condition.features[0].column}"
            self._decision_values[key] = self._steps.name_for_reader(Purpose.TERMS, about, value)
        return self._decision_values[key]

    def reaches(self, tree: RuleTree, node: int) -> Sql:
        """Return the test that a row gets to a node below the root."""
        return sql.all_of(*(self._features.gets_answer(condition, answer) for condition, answer in tree.steps_to(node)))

    def by_leaf(self, tree: RuleTree, results: Sequence[LeafResult], literal: Callable[[LeafResult], Sql]) -> Sql:
        """Return the `literal` of `results[leaf]` for the leaf that a row ends in.

        It is one flat CASE, as SQLite cannot nest deeply. Its first match wins, so a line needs only its yes answers.
        A branch whose leaves all have one result is not asked about.
        """

        def lines_below(node: int) -> list[tuple[list[Sql], LeafResult]]:
            if not tree.children[node]:
                return [([], results[node])]
            (place,) = tree.children[node]
            if_no, if_yes = map(lines_below, sides(place))
            if len(if_no) == len(if_yes) == 1 and if_no[0][1] == if_yes[0][1]:
                return if_no
            says_yes = self._features.gets_answer(tree.decisions[place].condition, True)
            return [([says_yes, *tests], result) for tests, result in if_yes] + if_no

        *asked, (_, otherwise) = lines_below(0)
        branches = [(sql.all_of(*tests), literal(result)) for tests, result in asked]
        return sql.case(branches, literal(otherwise))
