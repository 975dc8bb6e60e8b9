"""A model's columns, whether they are typed or worked out by formulas as `formulas/computing.py` does it."""

import math
from collections.abc import Sequence

from ndt_core.exports.calculator.cells import EPOCH, TypedCells, place_of_answer
from ndt_core.exports.calculator.working import GAP, Formula, Working, exact_difference, literal
from ndt_core.formulas import expressions as ex
from ndt_core.formulas.computing import answers_of_levels, expression_of
from ndt_core.formulas.parents import as_input
from ndt_core.tables import column_format
from ndt_core.tables.encoding.features import Input

# The calendar repeats itself every 400 years. Excel knows no day before 1900, so a date is moved by such cycles.
_YEARS_IN_A_CYCLE = 400
_DAYS_IN_A_CYCLE = 146_097
_CYCLES_BEFORE_2000 = 5


def is_derived(source: Input) -> bool:
    """Tell whether formulas give a column."""
    return source.format is not None and bool(source.format.formulas)


def _unless_gap(operands: Sequence[Formula], formula: Formula) -> Formula:
    return f"IF(COUNT({','.join(operands)})<{len(operands)},{GAP},{formula})"


def _one_if(test: Formula) -> Formula:
    return f"IF({test},1,0)"


def _whole_part(number: Formula) -> Formula:
    """Return the largest whole number that is not above another. INT alone may round 2.9999999999999996 up."""
    whole = f"INT({number})"
    return f"({whole}-({exact_difference(number, whole)}<0))"


def date_part(days: Formula, part: str) -> Formula:
    """Return the `date`, `year`, `month`, `weekday` or `hour` of a step that gives days since 1970."""
    day = f"INT({days})"
    in_this_cycle = f"MOD({day},{_DAYS_IN_A_CYCLE})+{EPOCH}"
    parts = {
        "date": day,
        "year": f"YEAR({in_this_cycle})+{_YEARS_IN_A_CYCLE}*INT({day}/{_DAYS_IN_A_CYCLE})",
        "month": f"MONTH({in_this_cycle})",
        "weekday": f"MOD({day}+3,7)+1",  # 1 January 1970 was a Thursday; Monday is 1
        # The rounding is for a time such as 14:00, which no fraction of a day gives exactly.
        "hour": f"INT(ROUND(({days}-{day})*24,7))",
    }
    return _unless_gap([days], parts[part])


class ColumnSteps:
    """Gives the step with the value of any column, in the forms that `cells.py` describes. A test is 1, 0 or a gap."""

    def __init__(self, working: Working, typed: TypedCells) -> None:
        self.working = working
        self.typed = typed
        self._derived: dict[str, Formula] = {}

    def number(self, source: Input) -> Formula:
        """Return the value of a column of numbers or dates, or the answer of a test."""
        if source.format is None:
            return self._derived.get(source.name) or self.typed.number(source)
        if not source.format.formulas:
            return self.typed.number(source)
        for formula in source.format.formulas:
            if formula.name not in self._derived:
                self._derived[formula.name] = _FormulaSteps(self, formula).compute(expression_of(formula))
        return self._derived[source.format.formulas[-1].name]

    def place(self, source: Input) -> Formula:
        """Return the place of a category's cell."""
        if is_derived(source) or source.name in self._derived:
            return self.working.add_step(f"{source.name}: level", place_of_answer(source, self.number(source)))
        return self.typed.place(source)

    def measured(self, source: Input, role: str) -> Formula:
        """Return a number as it stands, or a part of a date."""
        value = self.number(source)
        if source.kind != "date":
            return value
        return self.working.add_step(f"{source.name}: {role}", date_part(value, role))


class _FormulaSteps:
    """Gives each part of one formula a step of its own, so that no formula of the sheet grows long."""

    def __init__(self, columns: ColumnSteps, formula: column_format.Formula) -> None:
        self._columns = columns
        self._working = columns.working
        self._name = formula.name
        self._parents = {parent.name: parent for parent in formula.parents}

    def _source(self, column: str) -> Input:
        return as_input(self._parents[column])

    def _step(self, formula: Formula) -> Formula:
        return self._working.add_step(f"{self._name}: working", formula)

    def compute(self, expression: ex.Expression) -> Formula:
        """Return the step, or the number, that gives an expression."""
        match expression:
            case ex.Constant(value):
                return literal(value)
            case ex.Cell(column):
                return self._columns.measured(self._source(column), "date")
            case ex.Arithmetic():
                return self._arithmetic(expression)
            case ex.PartOfDate(part, ex.Cell(column)):
                return self._columns.measured(self._source(column), part)
            case ex.PartOfDate(part, date):
                return self._step(date_part(self.compute(date), part))
            case ex.JoinedDate():
                return self._joined_date(expression)
            case ex.MonthName() | ex.HasLevel() | ex.StepComparison():
                return self._by_level(expression)
        return self._step(self._test(expression))

    def _test(self, expression: ex.Expression) -> Formula:
        match expression:
            case ex.Comparison(sign, left, right):
                operands = [self.compute(left), self.compute(right)]
                return _unless_gap(operands, _one_if(f"{exact_difference(*operands)}{sign.replace('!=', '<>')}0"))
            case ex.IsAmong(operand, values):
                number = self.compute(operand)
                matches = [f"({exact_difference(number, literal(value))}=0)" for value in values]
                return _unless_gap([number], _one_if(f"{'+'.join(matches)}>0"))
            case ex.IsMissing(ex.Cell(column, "label")):
                return _one_if(self._is_gap(column))
            case ex.IsMissing(operand):
                return f"1-COUNT({self.compute(operand)})"
            case ex.SameLabel(left, right):
                is_same = f"EXACT({self._lowered(left.column)},{self._lowered(right.column)})"
                return f"IF(OR({self._is_gap(left.column)},{self._is_gap(right.column)}),{GAP},{_one_if(is_same)})"
            case ex.Includes(column, text):
                wanted = self._working.add_text(f"What {column} may include", text.lower())
                is_found = f"ISNUMBER(FIND({wanted},{self._lowered(column)}))"
                return f"IF({self._is_gap(column)},{GAP},{_one_if(is_found)})"
            case ex.Negation(operand):
                answer = self.compute(operand)
                return _unless_gap([answer], f"1-{answer}")
        assert isinstance(expression, ex.Junction)
        return self._junction(expression)

    def _is_gap(self, column: str) -> Formula:
        source = self._source(column)
        return f"{self._columns.place(source)}={source.n_codes}"

    def _lowered(self, column: str) -> Formula:
        """Return a label in lower case. One that stands for a level is spelt as that level."""
        source = self._source(column)
        text = self._columns.typed.text(source)
        if source.levels:
            place = self._columns.place(source)
            levels = self._working.add_list(f"The levels of {column}", source.levels)
            text = f"IF({place}>{len(source.levels)},{text},INDEX({levels},{place}))"
        return self._step(f"LOWER({text})")

    def _by_level(self, expression: ex.MonthName | ex.HasLevel | ex.StepComparison) -> Formula:
        source = self._source(expression.column)
        answers = answers_of_levels(expression, self._parents[source.name]).tolist()
        cells = ["missing" if math.isnan(answer) else answer for answer in answers]
        levels = [*source.levels, "any other level", "missing"]
        _, by_place = self._working.add_table([source.name, f"For {self._name}"], [levels, cells])
        answer = f"INDEX({by_place},{self._columns.place(source)})"
        return self._step(f"IF(ISNUMBER({answer}),{answer},{GAP})")

    def _arithmetic(self, expression: ex.Arithmetic) -> Formula:
        left = self.compute(expression.left)
        right = self.compute(expression.right)
        if expression.sign == "-":
            formula = exact_difference(left, right)
        elif expression.sign == "+":
            formula = exact_difference(left, f"(-{right})")
        else:
            formula = f"{left}{expression.sign}{right}"
        # A division by zero, or a number too large, gives a gap.
        result = self._step(_unless_gap([left, right], f"IFERROR({formula},{GAP})"))
        if expression.kind != "date":
            return result
        is_in_calendar = f"AND({result}>={literal(ex.FIRST_DAY)},{result}<{ex.LAST_DAY + 1})"
        return self._step(_unless_gap([result], f"IF({is_in_calendar},{_whole_part(result)},{GAP})"))

    def _joined_date(self, expression: ex.JoinedDate) -> Formula:
        year = self.compute(expression.year)
        month = self.compute(expression.month)
        day = self.compute(expression.day)
        limits = [(year, ex.FIRST_YEAR, ex.LAST_YEAR), (month, 1, 12), (day, 1, 31)]
        are_whole = ",".join(f"{part}=INT({part}),{part}>={low},{part}<={high}" for part, low, high in limits)

        date = f"DATE(2000+MOD({year},{_YEARS_IN_A_CYCLE}),{month},{day})"
        days = f"{date}-{EPOCH}+{_DAYS_IN_A_CYCLE}*(INT({year}/{_YEARS_IN_A_CYCLE})-{_CYCLES_BEFORE_2000})"
        # A day such as 30 February would run on into the next month.
        existing = f"IF(DAY({date})={day},{days},{GAP})"
        return self._step(_unless_gap([year, month, day], f"IF(AND({are_whole}),{existing},{GAP})"))

    def _junction(self, expression: ex.Junction) -> Formula:
        answers = [self.compute(test) for test in expression.tests]
        combine = "MIN" if expression.word == "and" else "MAX"
        joined = _unless_gap(answers, f"{combine}({','.join(answers)})")
        if not expression.settling_tests:
            return joined
        settling_answer = int(expression.word == "or")
        settles = ",".join(f"{self.compute(test)}={settling_answer}" for test in expression.settling_tests)
        return f"IF(OR({settles}),{settling_answer},{joined})"
