"""The working columns of a query, in steps that each use only those before."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from enum import Enum
from typing import NamedTuple

from sqlglot import exp

from ndt_core.exports.sql import expressions as sql
from ndt_core.exports.sql.expressions import TABLE, Sql
from ndt_core.exports.sql.writers import BLANKS_COLUMN, TAG, SqlWriter
from ndt_core.tables.names import BLANKS

_MANY_INPUTS = 300  # PostgreSQL allows a step 1,664 columns
_LONGEST_NAME = 30  # letters of a column's own name in a working name. PostgreSQL cuts a name at 63.
_ORDER_COLUMN = f"w0_order_{TAG}"


class Purpose(Enum):
    """What a working column is for. The value is the comment above such columns. A step lists them in this order."""

    CELLS = "Each cell as trimmed text"
    TYPES = "Whether a column holds text"
    REORDERED = "Dates with the year first"
    PIECES = "Numbers without their units, and the pieces of the text of each date"
    BARE = "Numbers without the words that go with them"
    SPELLINGS = "One spelling for each cell"
    PARTS = "The parts of each date or time"
    PARSED = "Numbers, and dates in seconds since the year 0"
    INPUTS = "What the model reads. A gap is NULL among numbers and dates, and an empty text among levels"
    FORMULAS = "The formulas. A division by zero gives NULL, a test gives 1 or 0, and a date counts days or seconds"
    MEANS = "The mean of each spectrum"
    SPREADS = "The standard deviation of each spectrum. SQLite needs its mathematical functions for SQRT"
    CORRECTED = "The corrected spectra"
    CHECKS = "Whether every cell could be read for certain. If not, the prediction is NULL"
    CALENDAR = "Counting years and days from 1 March, so that a leap day is the last of its year"
    FEATURES = "The numbers that the model takes from its inputs"
    TERMS = "What each question adds"
    SCORES = "The model"
    DECISION = "From the score to the prediction"
    PUSHES = "A push is how far one column speaks for the prediction"
    PLACES = "The rank of each push among those above 0"


class _WorkingColumn(NamedTuple):
    name: str
    purpose: Purpose
    expression: Sql


def _plain_name(about: str) -> str:
    """Return a text as a part of a working column's name, which needs no quotes."""
    letters = unicodedata.normalize("NFKD", about).encode("ascii", "ignore").decode().lower()
    return re.sub(r"[^a-z0-9]+", "_", letters)[:_LONGEST_NAME].strip("_") or "column"


def _named(expression: Sql, name: str) -> exp.Alias:
    return exp.Alias(this=expression.node, alias=exp.Identifier(this=name))


def _subquery(select: exp.Select, name: str) -> exp.Subquery:
    return exp.Subquery(this=select, alias=exp.TableAlias(this=exp.Identifier(this=name)))


def _one_row(expression: Sql, column_name: str, table_name: str) -> exp.Subquery:
    """Return a table with a single cell."""
    return _subquery(exp.Select(expressions=[_named(expression, column_name)]), table_name)


def _select(columns: list[exp.Expr], source: exp.Expr) -> exp.Select:
    return exp.Select(expressions=columns, from_=exp.From(this=source))


def _table(name: str, alias: str | None = None) -> exp.Table:
    table = exp.Table(this=exp.Identifier(this=name))
    if alias:
        table.set("alias", exp.TableAlias(this=exp.Identifier(this=alias)))
    return table


def _tables_columns() -> exp.Column:
    return exp.Column(this=exp.Star(), table=exp.Identifier(this=TABLE))


def _refuse_earlier_result(select: exp.Select, working_name: str) -> None:
    """Make a SELECT from the user's table fail if that table still has the query's working columns."""
    select.append("joins", exp.Join(this=_one_row(sql.plain_number("0"), working_name, "reserved")))
    test = Sql(exp.Var(this=working_name)).equals(0)
    advice = "If this is ambiguous, drop the working columns of an earlier result."
    select.set("where", exp.Where(this=sql.remarked(advice, test).node))


class Steps:
    """Collects working columns, and puts each into the first step that comes after all those that it uses.

    The steps that clean the cells all come before those of the model. A query that is `for_reading` gives the model's
    parts names of their own. Any other saves its columns, as a database allows only so many.
    """

    def __init__(self, writer: SqlWriter, n_inputs: int, *, for_reading: bool) -> None:
        self.writer = writer
        self.scores: list[Sql] = []  # the working columns from which all results follow
        self._for_reading = for_reading
        self._is_wide = n_inputs > _MANY_INPUTS
        self._steps: dict[int, list[_WorkingColumn]] = defaultdict(list)
        self._n_names = 0
        self._n_cleaning_steps = 0

    def define(self, purpose: Purpose, about: str, expression: Sql) -> Sql:
        """Add a working column with a name like `about`, and return that column.

        For a model of many inputs, the simplest expressions get no column, and are returned themselves.
        """
        if self._is_wide and purpose in (Purpose.CELLS, Purpose.CORRECTED):
            return sql.shared(expression)
        self._n_names += 1  # The number keeps the name apart from all others.
        return self.define_as(purpose, f"w{self._n_names}_{_plain_name(about)}", expression)

    def define_as(self, purpose: Purpose, name: str, expression: Sql) -> Sql:
        """Add a working column with this very name before its tag, and return that column."""
        place = max(expression.depth, self._n_cleaning_steps)
        tagged_name = f"{name}_{TAG}"
        self._steps[place].append(_WorkingColumn(tagged_name, purpose, self.writer.written_out(expression)))
        return Sql(exp.Var(this=tagged_name), depth=place + 1)

    def define_score(self, name: str, expression: Sql) -> Sql:
        """Add one of the working columns from which all results follow, and return that column."""
        self.scores.append(self.define_as(Purpose.SCORES, name, expression))
        return self.scores[-1]

    def name_for_reader(self, purpose: Purpose, about: str, expression: Sql) -> Sql:
        """Return a working column for a part of the model if the query is for reading, and else the part itself."""
        if self._for_reading:
            return self.define(purpose, about, expression)
        return sql.shared(expression)

    def end_cleaning(self) -> None:
        """Put every column that is defined from here on after all those so far."""
        self._n_cleaning_steps = len(self._steps)

    def select_with_working_columns(self, results: Mapping[str, Sql]) -> exp.Select:
        """Return a query for the table's columns, all working columns, and the results."""
        # The first step reads the user's table, and has some duties beside its working columns.
        first = _select([_tables_columns()], _table(TABLE))
        if self._needs_blanks():
            first.append("expressions", exp.Var(this=BLANKS_COLUMN))
            first.append("joins", exp.Join(this=self._blanks_table()))
        rising_number = self.writer.rising_number()
        if rising_number is not None:
            first.append("expressions", _named(sql.remarked("To keep the rows in order", rising_number), _ORDER_COLUMN))
        _refuse_earlier_result(first, self._steps[0][0].name)

        # Each later step calls the one before it `data`, so a column of the table is named alike in all.
        steps = []
        select = first
        for place in range(len(self._steps)):
            steps.append(self._finish_step(place, select))
            select = _select([_tables_columns()], _table(steps[-1].alias, TABLE))
        self._add_results(select, results)
        select.set("with_", exp.With(expressions=steps))
        if rising_number is not None:
            select.set("order", exp.Order(expressions=[exp.Var(this=_ORDER_COLUMN)]))
        return select

    def select_row_by_row(self, results: Mapping[str, Sql]) -> exp.Select:
        """Return a query for the table's columns and the results, which must all follow from a single score.

        A subquery works out the steps for each row, so that their columns stay out of the result. Only the score comes
        along, and only if it gives more than one result.
        """
        if len(results) == 1:
            ((name, result),) = results.items()
            return self._beside_each_row(result, name)

        (score,) = self.scores
        scored = self._beside_each_row(score, score.node.name)
        _refuse_earlier_result(scored, score.node.name)
        # The results get their names last of all. A subquery would rename one whose name the table has too.
        select = _select([_tables_columns()], _subquery(scored, TABLE))
        self._add_results(select, results)
        return select

    def _beside_each_row(self, expression: Sql, name: str) -> exp.Select:
        """Return a query for the table's columns and one more, which a subquery works out for each row."""
        steps = []
        source: exp.Expr = self._blanks_table()
        for place in range(len(self._steps)):
            steps.append(self._finish_step(place, _select([exp.Star()], source)))
            source = _table(steps[-1].alias)
        for_one_row = _select([expression.node], source)
        for_one_row.set("with_", exp.With(expressions=steps))

        select = _select([_tables_columns(), _named(Sql(exp.Subquery(this=for_one_row)), name)], _table(TABLE))
        row_number = Sql(exp.Window(this=exp.RowNumber(), over="OVER"))
        order = sql.remarked("DuckDB would otherwise shuffle a large table", row_number)
        select.set("order", exp.Order(expressions=[order.node]))
        return select

    def _finish_step(self, place: int, select: exp.Select) -> exp.CTE:
        """Add one step's working columns to a SELECT, under a comment for each purpose, and return the step."""
        by_purpose = defaultdict(list)
        for column in self._steps[place]:
            by_purpose[column.purpose].append(column)
        for purpose in Purpose:
            for position, column in enumerate(by_purpose[purpose]):
                expression = column.expression
                if position == 0:
                    expression = sql.remarked(purpose.value, expression, on_own_line=True)
                select.append("expressions", _named(expression, column.name))

        if place < self._n_cleaning_steps:
            return self.writer.step(f"cleaning_{place + 1}", select)
        return self.writer.step(f"scoring_{place - self._n_cleaning_steps + 1}", select)

    def _add_results(self, select: exp.Select, results: Mapping[str, Sql]) -> None:
        for name, result in results.items():
            select.append("expressions", exp.Alias(this=result.node, alias=self.writer.result_name(name)))

    def _needs_blanks(self) -> bool:
        """Return whether any cell is trimmed, in the dialect that keeps white space in a working column."""
        trims_cells = self._is_wide or any(column.purpose == Purpose.CELLS for column in self._steps[0])
        return trims_cells and self.writer.is_standard

    @staticmethod
    def _blanks_table() -> exp.Subquery:
        white_space = sql.remarked("every kind of space and line break", sql.text(BLANKS))
        return _one_row(white_space, BLANKS_COLUMN, "white_space")
