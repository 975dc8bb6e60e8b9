"""A model as a query that can be read, for a table whose columns have their proper types."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cache

import numpy as np

from ndt_core import sql
from ndt_core.exports.sql.cells import column, readable
from ndt_core.exports.sql.levels import read_levels
from ndt_core.exports.sql.steps import WHITE_SPACE, Steps, table_without, with_private_names
from ndt_core.models.condition import Condition
from ndt_core.models.forms.reasons import MOST_REASONS
from ndt_core.models.model import Model
from ndt_core.models.words.values import day
from ndt_core.reading.cell_types.date_column import DAYS_SINCE_1970
from ndt_core.sql import Expressions
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tables.encoding.features import OTHER, Feature, Input
from ndt_core.wording import number_label

_MOST_RANKED = 40  # columns among which the reasons are found, as each is compared with all the others
_WORD_OR_QUOTED = re.compile(r"""/\*.*?\*/|'[^']*'|"[^"]*"|\w+""")
_WIDTH, _FEW_USES = 110, 3
_OUTPUTS = ("points", "rule", "probability", "event_probability", "low", "high", "prediction", "action")
_HEAD = """\
/* Scores every row of the table "data", whose columns must have their proper types.
   Times are numbers of seconds, and a gap is NULL. The first steps give each level one spelling.
   Moments are in UTC, and the connection writes them with the year first. */
"""
_PUSHES = """\
/* A push is how far one column speaks for the prediction, and its place is its rank among those that do. */
"""


class _TypedInputs:
    """Reads the columns as they stand, and collects working columns."""

    def __init__(self, encoder: Encoder, case_twins: Collection[str]) -> None:
        self._sources = encoder.by_name
        self._steps = Steps(len(encoder.inputs))
        self._names: dict[str, str] = {}  # by their expression
        # No type says how a level is spelt, so levels are read as the raw query reads them.
        self._levels = {
            source.name: read_levels(self._steps, source) for source in encoder.inputs if source.kind == "categorical"
        }
        self._columns = self._steps.columns
        if self._levels:
            self._columns["w0_blanks"] = WHITE_SPACE
        self._readable = readable(self._levels, self._sources, case_twins)

    def define(self, name: str, expression: str) -> str:
        self._columns[name] = expression
        return name

    def named(self, about: str, expression: str) -> str:
        if expression not in self._names:
            self._names[expression] = self.define(self._steps.new_name(about), expression)
        return self._names[expression]

    def if_readable(self, score: str) -> str:
        """Give the score, or NULL for a row with a cell that could not be read for certain."""
        if self._readable == "1":
            return score
        return sql.case([(f"{self.named('readable', self._readable)} = 1", score)])

    def steps(self) -> list[Expressions]:
        """Each working column goes into the first step that comes after all those that it uses."""

        @cache
        def depth(name: str) -> int:
            used = set(_WORD_OR_QUOTED.findall(self._columns[name])) & self._columns.keys()
            return max(map(depth, used), default=-1) + 1

        levels = sorted(set(map(depth, self._columns)))
        return [{name: own for name, own in self._columns.items() if depth(name) == level} for level in levels]

    def _cell(self, name: str) -> str:
        """Give a number or a date, with NULL for each of its gap codes."""
        source = self._sources[name]
        cell = column(source)
        codes = source.format.gap_codes if source.format else ()
        if source.kind == "date":
            literals = [sql.text(each) for each in codes if re.fullmatch(r"\d{4}-\d\d-\d\d", each)]
        else:
            literals = [each.replace(",", ".") for each in codes if re.fullmatch(r"-?[0-9]+([.,][0-9]+)?", each)]
        for literal in literals:
            cell = f"NULLIF({cell}, {literal})"
        if source.kind == "date":
            return cell
        # A model reads an infinite number as a gap.
        return self.named(name, sql.case([(f"ABS({cell}) < 1e308", cell)]))

    def _date_part(self, name: str, role: str) -> str:
        """From the date's ISO text, as databases share no date functions."""

        def digits(start: int, length: int, about: str) -> str:
            text = f"SUBSTR(CAST({self._cell(name)} AS VARCHAR(30)) || ' 00', {start}, {length})"
            return self.named(f"{about} {name}", f"CAST({text} AS INTEGER)")

        if role in ("month", "hour"):
            return digits(6, 2, role) if role == "month" else digits(12, 2, role)
        month = digits(6, 2, "month")  # counted from March, the leap day is the last of its year
        years = self.named(f"years {name}", f"{digits(1, 4, 'year')} - CASE WHEN {month} <= 2 THEN 1 ELSE 0 END")
        leap_days = f"{sql.divided(years, 4)} - {sql.divided(years, 100)} + {sql.divided(years, 400)}"
        in_year = f"{sql.divided(f'(153 * (({month} + 9) % 12) + 2)', 5)} + {digits(9, 2, 'day')}"
        days = self.named(f"days {name}", f"365 * {years} + {leap_days}\n+ {in_year} - 719469")
        return days if role == "date" else self.named(f"weekday {name}", f"({days} + 719470) % 7 + 1")

    def _measured(self, feature: Feature) -> str:
        return self._cell(feature.column) if feature.role == "value" else self._date_part(feature.column, feature.role)

    def is_gap(self, name: str) -> str:
        if name in self._levels:
            return f"{self._levels[name].value} = ''"
        return f"{self._cell(name)} IS NULL"

    def among(self, name: str, levels: tuple[str, ...]) -> str:
        return f"{self._levels[name].value} IN {sql.texts(levels)}"

    def below(self, feature: Feature, edge: float, or_equal: bool) -> str:
        if feature.role == "date":
            return (
                f"{self._cell(feature.column)} < {sql.text(day(math.floor(edge) + 1 if or_equal else math.ceil(edge)))}"
            )
        literal = number_label(edge) if len(number_label(edge)) < 12 else sql.number(edge)
        return f"{self._measured(feature)} {'<=' if or_equal else '<'} {literal}"

    def value(self, feature: Feature) -> str:
        source = self._sources[feature.column]
        if feature.role == "gap":
            return sql.case([(self.is_gap(source.name), "1")], "0")
        if source.kind == "categorical":
            return sql.double(self._by_level(source, list(map(sql.number, feature.level_values(source)))))
        held = sql.held_between(self._measured(feature), feature.low, feature.high)
        return f"COALESCE({sql.double(held)}, {sql.number(feature.fill)})"

    def _by_level(self, source: Input, results: list[str]) -> str:
        """`results` are for each level, then for another level and for a gap."""
        groups = dict[str, tuple[str, ...]]()
        for level, result in zip(source.levels, results, strict=False):
            groups[result] = (*groups.get(result, ()), level)
        branches = [
            (self.among(source.name, own), result) for result, own in groups.items() if result != results[OTHER]
        ]
        return sql.case(
            [(self.is_gap(source.name), results[-1])] * (results[-1] != results[OTHER]) + branches, results[OTHER]
        )

    def test(self, condition: Condition, answer: bool = True) -> str:
        """It is true or false for every row, and never NULL."""
        first, threshold = condition.features[0], condition.threshold
        source = self._sources[first.column]
        if condition.coefficients == (1.0,) and source.kind == "categorical":
            results = np.where(first.level_values(source) > threshold, "1", "0").tolist()
            return f"{self.named(source.name, self._by_level(source, results))} = {int(answer)}"
        if condition.coefficients == (1.0,) and first.role != "gap" and first.low is None and first.high is None:
            below, gap = self.below(first, threshold, or_equal=True), self.is_gap(source.name)
            known = f"NOT {below}" if answer else below
            return f"({gap} OR {known})" if (first.fill > threshold) == answer else f"(NOT {gap} AND {known})"
        pairs = zip(condition.coefficients, condition.features, strict=True)
        total = sql.total([f"{sql.number(factor)} * {self.value(feature)}" for factor, feature in pairs], " + ")
        return f"{total} {'>' if answer else '<='} {sql.number(threshold)}"


def has_typed_sql(model: Model) -> bool:
    """Corrected spectra, and dates that are read as numbers, need the full query."""
    recast = any(each.format and each.format.unit == DAYS_SINCE_1970 for each in model.encoder.inputs)
    return model.form.has_sql and not model.encoder.spectra and not recast


def _packed(parts: Iterable[str]) -> str:
    """Several to a line."""
    lines = [""]
    for part in parts:
        if lines[-1] and len(lines[-1]) + len(part) > _WIDTH:
            lines.append("")
        lines[-1] += " " * bool(lines[-1]) + part
    return "\n  ".join(lines)


def _ranked_reasons(inputs: _TypedInputs, pushes: dict[str, str]) -> Expressions:
    """The columns with the greatest pushes above 0. Not every database has GREATEST, so places are counted by SIGN.

    A later column loses a billionth more than an earlier one, which settles a tie as `predict` does.
    """
    named = [inputs.define(f"model_push_{n}", f"{push} - {n}e-9") for n, push in enumerate(pushes.values(), 1)]
    places = []
    for number, own in enumerate(named, 1):
        beaten = (f"- SIGN({own} - {other})" for other in named if other != own)
        place = _packed([f"SIGN({own}) * ({len(named) + 1}", *beaten, ") / 2"])
        places.append(inputs.define(f"model_place_{number}", place))
    branches = [f"WHEN {place} THEN {sql.text(name)}" for place, name in zip(places, pushes, strict=True)]
    return {f"reason_{n}": _packed([f"CASE {n}", *branches, "ELSE '' END"]) for n in range(1, MOST_REASONS + 1)}


def _reasons(model: Model, inputs: _TypedInputs, outputs: Expressions) -> Expressions:
    """A tree gives the words of its rule, and a model that adds up gives the names of columns."""
    form, words, labels = model.form, model.words, list(map(sql.text, model.classes))
    if form.one_leaf_decides:
        outputs["rule"] = inputs.define("model_rule", outputs["rule"])
        rules = form.rules(replace(words, complete=frozenset()))
        return {"reason_1": sql.case([(str(each.number), sql.text(each.when)) for each in rules], subject="model_rule")}
    if len({each.column for each in form.features}) > _MOST_RANKED or not (pushes := form.sql_pushes(words, inputs)):
        return {}

    def for_the_prediction(own: list[str]) -> str:
        if len(labels) > 2:
            return sql.case(zip(labels, own, strict=True), subject=outputs["prediction"])
        if not labels:
            return f"ABS({own[0]})"
        side = inputs.named("side", sql.case([(labels[model.decision.favoured(0)], "1")], "-1", outputs["prediction"]))
        return f"{side} * ({own[0]})"

    return _ranked_reasons(inputs, {name: for_the_prediction(own) for name, own in pushes.items()})


def _query(steps: list[Expressions]) -> str:
    """PostgreSQL and SQLite copy a step's expressions into every place that uses them, unless it is named twice."""
    uses = Counter(word for step in steps for each in step.values() for word in _WORD_OR_QUOTED.findall(each))
    selects = []
    source = table_without(next(iter(steps[0])))
    for number, added in enumerate(steps, 1):
        listed = "".join(f",\n  {sql.indented(expression)} AS {name}" for name, expression in added.items())
        selects.append(f"SELECT data.*{listed}\nFROM {source}")
        source = f"step_{number} AS data"
        if max(uses[name] for name in added) > _FEW_USES:
            source += f" WHERE EXISTS (SELECT 1 FROM step_{number}) /* so that it is worked out once */"
    named = ", ".join(f"step_{number} AS (\n{each}\n)" for number, each in enumerate(selects[:-1], 1))
    return f"WITH {named}\n{selects[-1]};\n"


def typed_sql(model: Model) -> str:
    """The table's columns, then working columns, the prediction with what goes with it, and the reasons."""
    inputs = _TypedInputs(model.encoder, model.training.case_twins if model.training else ())
    decision = model.decision
    scores, outputs = model.form.sql(model.words, inputs, explain=True)
    for name, expression in scores.items():
        inputs.define(name, inputs.if_readable(expression))
    if decision.classes:
        outputs["prediction"] = inputs.define("model_prediction", outputs["prediction"])
    if decision.event is not None:
        chance = outputs["event_probability"] = inputs.define("model_chance", outputs["event_probability"])
        event = sql.text(decision.classes[decision.event])
        if len(decision.classes) == 2:
            outputs["probability"] = sql.case([(event, chance)], f"1 - {chance}", outputs["prediction"])
        if decision.cutoff is not None:
            outputs["action"] = sql.case(
                [(f"{outputs['prediction']} = {event}", "'act'"), (f"{outputs['prediction']} <> {event}", "'leave'")]
            )
    reasons = _reasons(model, inputs, outputs)
    last = {name: outputs[name] for name in _OUTPUTS if name in outputs} | reasons
    head = _HEAD + _PUSHES if "reason_2" in reasons else _HEAD
    return head + with_private_names(_query([*inputs.steps(), last]))
