"""The SQL of the analyst's formulas, step for step as `formulas/computing.py` works them out."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from ndt_core.exports.sql import expressions as sql
from ndt_core.exports.sql.cleaning import calendars
from ndt_core.exports.sql.cleaning.calendars import DAYS_TO_1970, SECONDS_IN_A_DAY, Calendar, SecondsCalendar
from ndt_core.exports.sql.cleaning.cells import CleanColumn, trimmed_cell
from ndt_core.exports.sql.cleaning.levels import level_labels, lowered_spellings
from ndt_core.exports.sql.expressions import Sql
from ndt_core.exports.sql.steps import Purpose, Steps
from ndt_core.formulas import expressions as ex
from ndt_core.formulas.computing import ANSWERS, OPERATORS, answers_of_levels, expression_of
from ndt_core.formulas.parents import as_input
from ndt_core.tables.column_format import Formula
from ndt_core.tables.encoding.features import Input


class DerivedColumns:
    """Adds the steps of each formula once. `read_raw` gives a column of the table."""

    def __init__(self, steps: Steps, read_raw: Callable[[Input], CleanColumn]) -> None:
        self._steps = steps
        self._read_raw = read_raw
        self._columns: dict[str, CleanColumn] = {}

    def column(self, formulas: Sequence[Formula]) -> CleanColumn:
        """Return the column that the last of the formulas gives. Its doubts are those of the raw columns."""
        for formula in formulas:
            if formula.name in self._columns:
                continue
            parents = {}
            for parent in formula.parents:
                if parent.is_derived:
                    parents[parent.name] = self._columns[parent.name]
                else:
                    parents[parent.name] = self._read_raw(as_input(parent))
            self._columns[formula.name] = _FormulaSql(self._steps, formula, parents).column()
        return self._columns[formulas[-1].name]


def _finite(value: Sql) -> Sql:
    return sql.when(sql.function("ABS", value) < ex.LARGEST_NUMBER, value)


def _answer(passes: Sql, has_answer: Sql) -> Sql:
    """Return 1 where a test passes, 0 where it does not, and NULL where it has no answer."""
    return sql.when(has_answer, sql.flag(passes))


class _FormulaSql:
    """Gives a number for each expression of one formula, with NULL for a gap. A test gives the integer 1 or 0."""

    def __init__(self, steps: Steps, formula: Formula, columns: Mapping[str, CleanColumn]) -> None:
        self._steps = steps
        self._formula = formula
        self._parents = {parent.name: parent for parent in formula.parents}
        self._columns = columns

    def column(self) -> CleanColumn:
        expression = expression_of(self._formula)
        if expression.kind == "date":
            seconds = self._seconds(expression)
            return CleanColumn(seconds, calendar=SecondsCalendar(self._steps, self._formula.name, seconds))
        value = self._named(expression)
        if expression.kind == "test":
            level = sql.case(enumerate(ANSWERS), "", subject=value)
            return CleanColumn(self._define(sql.exact_text(level, is_text_already=True)))
        return CleanColumn(self._define(_finite(value)))

    def _define(self, value: Sql) -> Sql:
        return self._steps.define(Purpose.FORMULAS, self._formula.name, value)

    def _named(self, expression: ex.Expression) -> Sql:
        """Return a value that is short enough to be written several times."""
        value = self._value(expression)
        if isinstance(expression, ex.Constant | ex.Cell | ex.PartOfDate):
            return value
        return self._define(value)

    def _value(self, expression: ex.Expression) -> Sql:
        match expression:
            case ex.Constant(value):
                return sql.double(sql.number(value))
            case ex.Cell(_, "date"):
                return self._calendar(expression).part("date")
            case ex.Cell(column):
                return sql.double(self._columns[column].value)
            case ex.Arithmetic():
                return self._arithmetic(expression)
            case ex.PartOfDate("year", date):
                return self._define(calendars.year_of(self._calendar(date)))
            case ex.PartOfDate(part, date):
                assert part != "year"
                return self._calendar(date).part(part)
            case ex.JoinedDate():
                return self._joined_date(expression)
            case ex.MonthName() | ex.HasLevel() | ex.StepComparison():
                return self._by_level(expression)
        return self._test(expression)

    # Numbers

    def _operand(self, expression: ex.Expression) -> Sql:
        """Return a double to calculate with. Of two integers, some databases would drop the fraction."""
        if isinstance(expression, ex.Constant) or (isinstance(expression, ex.Arithmetic) and expression.kind != "date"):
            return self._value(expression)
        if isinstance(expression, ex.Cell) and expression.kind == "number":
            return _finite(self._value(expression))
        return sql.double(self._named(expression))

    def _arithmetic(self, expression: ex.Arithmetic) -> Sql:
        left = self._operand(expression.left)
        right = self._operand(expression.right)
        # SQLite's parser allows little nesting, and DuckDB's work doubles with each NULLIF within another.
        if any(isinstance(part, ex.Arithmetic) for part in ex.operands_of(expression.right)):
            right = self._define(right)
        if expression.sign == "/":
            return left / sql.null_if(right, 0)
        value = OPERATORS[expression.sign](left, right)
        if expression.kind != "date":
            return value
        # A cast rounds in some databases and cuts off in others, and SQLite may have no FLOOR.
        days = self._define(value)
        nearby = self._define(sql.when(sql.all_of(days >= ex.FIRST_DAY, days < ex.LAST_DAY + 1), sql.integer(days)))
        return nearby - sql.flag(nearby > days)

    def _whole_between(self, expression: ex.Expression, low: int, high: int) -> Sql:
        value = self._named(expression)
        # The cast is made only within the range, as it fails for a huge number.
        whole = sql.when(sql.integer(value).equals(value), sql.integer(value))
        return self._define(sql.when(value.is_between(low, high), whole))

    # Dates

    def _seconds(self, date: ex.Expression) -> Sql:
        return self._define((sql.integer(self._named(date)) + DAYS_TO_1970) * SECONDS_IN_A_DAY)

    def _calendar(self, date: ex.Expression) -> Calendar:
        if not isinstance(date, ex.Cell):
            return SecondsCalendar(self._steps, self._formula.name, self._seconds(date))
        calendar = self._columns[date.column].calendar
        assert calendar is not None
        return calendar

    def _joined_date(self, expression: ex.JoinedDate) -> Sql:
        year = self._whole_between(expression.year, ex.FIRST_YEAR, ex.LAST_YEAR)
        month = self._whole_between(expression.month, 1, 12)
        day = self._whole_between(expression.day, 1, 31)
        years = self._define(calendars.years_from_march(year, month))
        days = calendars.days_since_year_0(years, month, day) - DAYS_TO_1970
        return sql.when(day <= calendars.days_in_month(year, month), days)

    # Tests

    def _by_level(self, expression: ex.MonthName | ex.HasLevel | ex.StepComparison) -> Sql:
        parent = self._parents[expression.column]
        answers = answers_of_levels(expression, parent).tolist()
        labels_by_answer = defaultdict(list)
        for label, answer in zip(level_labels(as_input(parent)), answers, strict=True):
            if not math.isnan(answer):
                labels_by_answer[int(answer)].append(label)
        level = self._columns[parent.name].value
        return sql.case((level.is_in(labels), answer) for answer, labels in labels_by_answer.items())

    def _lowered(self, column: str) -> Sql:
        return self._define(sql.lower(trimmed_cell(as_input(self._parents[column]))))

    def _has_label(self, column: str) -> Sql:
        return self._columns[column].value.differs_from("")

    def _test(self, expression: ex.Expression) -> Sql:
        match expression:
            case ex.Comparison():
                return self._comparison(expression)
            case ex.IsAmong(operand, values):
                value = self._named(operand)
                return _answer(value.is_in(values), value.is_not_null())
            case ex.IsMissing(ex.Cell(column, "label")):
                return sql.when(self._has_label(column), 0, 1)
            case ex.IsMissing(operand):
                return sql.flag(self._named(operand).is_null())
            case ex.SameLabel(left, right):
                are_same = self._lowered(left.column).equals(self._lowered(right.column))
                return _answer(are_same, sql.all_of(self._has_label(left.column), self._has_label(right.column)))
            case ex.Includes(column, text):
                label = self._lowered(column)
                spellings = {part for typed in (text, text.upper(), text.title()) for part in lowered_spellings(typed)}
                tests = [sql.length(sql.replace(label, part, "")) < sql.length(label) for part in sorted(spellings)]
                return _answer(sql.any_of(*tests), self._has_label(column))
            case ex.Negation(operand):
                return 1 - self._named(operand)
        assert isinstance(expression, ex.Junction)
        return self._junction(expression)

    def _comparison(self, expression: ex.Comparison) -> Sql:
        left = self._named(expression.left)
        right = self._named(expression.right)
        if expression.sign == "=":
            passes = left.equals(right)
        elif expression.sign == "!=":
            passes = left.differs_from(right)
        else:
            passes = OPERATORS[expression.sign](left, right)
        return sql.case([(passes, 1), (sql.negated(passes), 0)])

    def _junction(self, expression: ex.Junction) -> Sql:
        answers = {test: self._named(test) for test in expression.tests}
        n_passed = sql.total(list(answers.values()))
        if expression.word == "or":
            return sql.case([*((answer.equals(1), 1) for answer in answers.values()), (n_passed.equals(0), 0)])
        branches = [(answers[test].equals(0), 0) for test in expression.settling_tests]
        return sql.case([*branches, (n_passed.equals(len(answers)), 1), (n_passed < len(answers), 0)])
