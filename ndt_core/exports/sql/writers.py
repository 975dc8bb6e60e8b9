"""Puts an expression tree into words: one of sqlglot's generators for each dialect, with our layout and our nodes."""

import zlib
from collections.abc import Callable, Iterable
from itertools import groupby
from typing import Any, ClassVar

from sqlglot import ErrorLevel, exp
from sqlglot.generator import Generator
from sqlglot.generators.bigquery import BigQueryGenerator
from sqlglot.generators.mysql import MySQLGenerator
from sqlglot.generators.snowflake import SnowflakeGenerator
from sqlglot.generators.spark import SparkGenerator
from sqlglot.generators.tsql import TSQLGenerator

from ndt_core.exports.sql import expressions as sql
from ndt_core.exports.sql import nodes
from ndt_core.exports.sql.dialects import SqlDialect
from ndt_core.exports.sql.expressions import Constant, Sql
from ndt_core.tables.names import BLANKS

# Two marks that stand in a query until it is finished. They are halves of surrogate pairs, which UTF-8 cannot hold, so
# neither is in any of the user's names and levels.
TAG = "\ud800" * 4  # ends each working name, and becomes the query's own tag
_QUOTED_LINE_BREAK = "\ud801"  # is a line break within quotes, after which nothing may be indented

BLANKS_COLUMN = f"w0_blanks_{TAG}"
_WIDTH = 100  # of an expression on one line
_NO_LIMIT = 2**63 - 1

_OUR_NODES: dict[type[exp.Expr], Callable[..., str]] = {
    nodes.Blanks: lambda writer, node: writer.write_blanks(node),
    nodes.Chain: lambda writer, node: writer.write_chain(node),
    nodes.ExactText: lambda writer, node: writer.write_exact_text(node),
    nodes.Membership: lambda writer, node: writer.write_membership(node),
    nodes.Remark: lambda writer, node: writer.write_remark(node),
    nodes.Shared: lambda writer, node: writer.write_shared(node),
    nodes.TrimCharacters: lambda writer, node: writer.write_trim(node),
}


def _indented(lines: str) -> str:
    """Return a text with all lines but the first indented."""
    return lines.replace("\n", "\n  ")


def _characters_of(node: exp.Expr) -> str:
    """Return the characters that a literal or a `Blanks` stands for."""
    if isinstance(node, nodes.Blanks):
        return BLANKS + node.this
    return str(node.this)


class SqlWriter(Generator):
    """What all dialects share. A method that ends in `_sql` replaces sqlglot's way to write one of its own nodes."""

    SENTINEL_LINE_BREAK = _QUOTED_LINE_BREAK
    ENSURE_BOOLS = False  # No test is ever used as a value, so sqlglot need not search the tree for one.

    sqlglot_dialect: ClassVar[str]
    is_standard: ClassVar[bool] = False
    # MySQL and SQL Server pad the shorter of two texts with spaces before they compare them, even in binary collations.
    pads_texts: ClassVar[bool] = False

    def __init__(self) -> None:
        super().__init__(pretty=True, dialect=self.sqlglot_dialect, unsupported_level=ErrorLevel.RAISE)
        self._lists: dict[tuple[Constant, ...], str] = {}  # The same long lists come again for every column.

    def write_query(self, query: exp.Expr) -> str:
        """Return a finished statement.

        Each working name ends in a tag that is this query's own, so that no column of the table has the same name. Of
        two columns with one name, SQLite and DuckDB would silently read the table's.
        """
        statement = self.generate(query, copy=False)
        checksum = zlib.crc32(statement.encode(errors="surrogatepass"))
        return statement.replace(TAG, f"{checksum % 16**4:04x}") + ";\n"

    # What the builders of a query ask of its dialect

    def written_out(self, expression: Sql) -> Sql:
        """Return an expression as a single node that holds its text.

        A large model has a million nodes. Were they all kept until its query is finished, sqlglot would search them
        several times for things to translate, and Python's garbage collector would search them again and again.
        """
        return Sql(exp.Var(this=self.sql(expression.node)), expression.depth, expression.precedence)

    def step(self, name: str, select: exp.Select) -> exp.CTE:
        """Return one step of a query, such that the database works it out once.

        Some databases would otherwise copy each of the step's expressions into every place that uses it.
        """
        return exp.CTE(this=select, alias=exp.TableAlias(this=exp.Identifier(this=name)))

    def result_name(self, name: str) -> exp.Identifier:
        """Return the name of a result's column. SQL Server reserves `rule`, and Snowflake would use capitals."""
        return exp.Identifier(this=name, quoted=not self.is_standard)

    def doubts(self) -> list[Sql]:
        """Return the tests for settings of the connection under which the query's texts would be misread."""
        return []

    def rising_number(self) -> Sql | None:
        """Return a number that rises from row to row, if the steps would shuffle even a small table without one."""
        return None

    def gapless_timestamp(self, cell: Sql) -> Sql:
        """Return a date or a timestamp as a timestamp, and NULL for whatever stands for no date."""
        return sql.timestamp(cell)

    # The layout

    def too_wide(self, args: Iterable[Any]) -> bool:
        """Keep every list and every call on one line. Only a CASE and a `Chain` are broken."""
        return False

    def paren_sql(self, expression: exp.Paren) -> str:
        return f"({self.sql(expression.this)})"

    def case_sql(self, expression: exp.Case) -> str:
        """Write a line for each test with its result, or one line for all if that is short."""
        lines = ["CASE"]
        if expression.this:
            lines = [f"CASE {self.sql(expression.this)}"]
        for branch in expression.args["ifs"]:
            lines.append(f"WHEN {self.sql(branch.this)} THEN {self.sql(branch.args['true'])}")
        if "default" in expression.args:
            lines.append(f"ELSE {self.sql(expression.args['default'])}")

        one_line = " ".join([*lines, "END"])
        if len(one_line) <= _WIDTH and "\n" not in one_line:
            return one_line
        return _indented("\n".join(lines)) + "\nEND"

    def write_chain(self, chain: nodes.Chain) -> str:
        """Write as many terms to a line as fit. A term of several lines shares none."""
        first, *others = (self.sql(term) for term in chain.expressions)
        lines = [first]
        for term in others:
            addition = f"{chain.args['operator']} {term}"
            longer = f"{lines[-1]} {addition}"
            if len(longer) <= _WIDTH and "\n" not in longer:
                lines[-1] = longer
            else:
                lines.append(addition)
        return _indented("\n".join(lines))

    def write_remark(self, remark: nodes.Remark) -> str:
        separator = "\n" if remark.args["on_own_line"] else " "
        return f"/* {remark.args['comment']} */{separator}{self.sql(remark.this)}"

    def write_shared(self, shared: nodes.Shared) -> str:
        if "text" not in shared.args:
            shared.args["text"] = self.sql(shared.this)
        return str(shared.args["text"])

    # The meaning

    def div_sql(self, expression: exp.Div) -> str:
        """Write a plain `/`. sqlglot would add casts, by copying the operands, and no division here needs them."""
        return self.binary(expression, "/")

    def write_blanks(self, blanks: nodes.Blanks) -> str:
        return self.sql(sql.text(_characters_of(blanks)).node)

    def write_trim(self, trim: nodes.TrimCharacters) -> str:
        position = trim.args["position"] or None
        return self.sql(exp.Trim(this=trim.this, expression=trim.args["characters"], position=position))

    def write_exact_text(self, exact: nodes.ExactText) -> str:
        if exact.args["is_text_already"]:
            return self.sql(exact.this)
        return self.sql(sql.as_text(Sql(exact.this)).node)

    def write_membership(self, membership: nodes.Membership) -> str:
        value = membership.this
        constants = membership.args["constants"]
        if self.pads_texts and membership.args.get("counts_final_spaces"):
            # With a bar after each text, no space is at an end.
            value = sql.concat(Sql(value), "|").node
            constants = tuple(f"{text}|" for text in constants)
        if constants not in self._lists:
            self._lists[constants] = ", ".join(self.sql(sql.literal(constant).node) for constant in constants)
        operator = "NOT IN" if membership.args.get("negated") else "IN"
        return f"{self.sql(value)} {operator} ({self._lists[constants]})"


class StandardWriter(SqlWriter):
    """The spellings that SQLite, DuckDB and PostgreSQL share."""

    TRANSFORMS = Generator.TRANSFORMS | _OUR_NODES
    TYPE_MAPPING: ClassVar[dict[exp.DType, str]] = {exp.DType.DOUBLE: "DOUBLE PRECISION", exp.DType.INT: "INTEGER"}

    sqlglot_dialect = ""
    is_standard = True

    def step(self, name: str, select: exp.Select) -> exp.CTE:
        step = super().step(name, select)
        step.set("materialized", True)
        return step

    def write_blanks(self, blanks: nodes.Blanks) -> str:
        """Refer to a working column. These databases share no escapes, so the text itself is hard to read."""
        if not blanks.this:
            return BLANKS_COLUMN
        return f"{BLANKS_COLUMN} || {self.sql(sql.text(blanks.this).node)}"

    def write_trim(self, trim: nodes.TrimCharacters) -> str:
        name = {"": "TRIM", "LEADING": "LTRIM", "TRAILING": "RTRIM"}[trim.args["position"]]
        return f"{name}({self.sql(trim.this)}, {self.sql(trim.args['characters'])})"

    def substring_sql(self, expression: exp.Substring) -> str:
        return self.func("SUBSTR", expression.this, expression.args["start"], expression.args.get("length"))


class MySqlWriter(SqlWriter, MySQLGenerator):
    """The spellings that MySQL and MariaDB share."""

    TRANSFORMS = MySQLGenerator.TRANSFORMS | _OUR_NODES

    sqlglot_dialect = "mysql"
    pads_texts = True

    def step(self, name: str, select: exp.Select) -> exp.CTE:
        """A step with a LIMIT is never merged into the next."""
        limit = sql.remarked("so that it is worked out once", sql.plain_number(str(_NO_LIMIT)))
        select.set("limit", exp.Limit(expression=limit.node))
        return super().step(name, select)

    def doubts(self) -> list[Sql]:
        # The mode NO_BACKSLASH_ESCAPES would read each escaped backslash as two.
        return [sql.remarked("Backslashes must be escapes", sql.length(sql.text("\\")).differs_from(1))]

    def rising_number(self) -> Sql:
        """MariaDB shuffles the rows of a step when it stores them, and a window function would number them too late."""
        return sql.function("UUID_SHORT")

    def gapless_timestamp(self, cell: Sql) -> Sql:
        """Adding nothing to the date 0000-00-00 gives NULL."""
        return sql.function("ADDDATE", sql.timestamp(cell), 0)

    def literal_sql(self, expression: exp.Literal) -> str:
        """Name the character set of a text beyond ASCII, as the connection may have another."""
        literal = super().literal_sql(expression)
        return literal if literal.isascii() else f"_utf8mb4{literal}"

    def write_exact_text(self, exact: nodes.ExactText) -> str:
        return f"CAST({self.sql(exact.this)} AS CHAR CHARACTER SET utf8mb4) COLLATE utf8mb4_bin"

    def write_trim(self, trim: nodes.TrimCharacters) -> str:
        """Use a regular expression, as MySQL's TRIM removes a whole text and not each of its characters."""
        listed = "".join(map(self._in_pattern, _characters_of(trim.args["characters"])))
        at_start = rf"\A[{listed}]+"
        at_end = rf"[{listed}]+\z"
        pattern = {"": f"{at_start}|{at_end}", "LEADING": at_start, "TRAILING": at_end}[trim.args["position"]]
        return self.sql(sql.function("REGEXP_REPLACE", Sql(trim.this), pattern, "").node)

    @staticmethod
    def _in_pattern(character: str) -> str:
        """Return a character as both MySQL's and MariaDB's regular expressions read it between square brackets."""
        if character.isalnum():
            return character
        if character.isascii() and character.isprintable():
            return f"\\{character}"
        return f"\\x{{{ord(character):x}}}"


class _EscapingWriter(SqlWriter):
    """A dialect in which `\\u00a0` stands for a character, so that a query need hold none that cannot be seen."""

    def literal_sql(self, expression: exp.Literal) -> str:
        literal = super().literal_sql(expression)
        if literal.isprintable():
            return literal
        return "".join(map(self._visible, literal))

    @staticmethod
    def _visible(character: str) -> str:
        if character.isprintable() or ord(character) > 0xFFFF:  # The dialects share no escape of eight digits.
            return character
        return f"\\u{ord(character):04x}"


class SparkWriter(_EscapingWriter, SparkGenerator):
    TRANSFORMS = SparkGenerator.TRANSFORMS | _OUR_NODES

    sqlglot_dialect = "spark"

    def literal_sql(self, expression: exp.Literal) -> str:
        """Spark would put the value of a variable in place of `${name}`, even within quotes."""
        return super().literal_sql(expression).replace("${", "$\\{")


class BigQueryWriter(_EscapingWriter, BigQueryGenerator):
    TRANSFORMS = BigQueryGenerator.TRANSFORMS | _OUR_NODES

    sqlglot_dialect = "bigquery"


class SnowflakeWriter(_EscapingWriter, SnowflakeGenerator):
    TRANSFORMS = SnowflakeGenerator.TRANSFORMS | _OUR_NODES

    sqlglot_dialect = "snowflake"

    def literal_sql(self, expression: exp.Literal) -> str:
        """Cast a number that is meant as a double. An exponent alone does not keep Snowflake from using a decimal."""
        literal = super().literal_sql(expression)
        if expression.is_string or "e" not in literal:
            return literal
        return f"CAST({literal} AS DOUBLE)"


class SqlServerWriter(SqlWriter, TSQLGenerator):
    TRANSFORMS = TSQLGenerator.TRANSFORMS | _OUR_NODES

    sqlglot_dialect = "tsql"
    pads_texts = True

    def step(self, name: str, select: exp.Select) -> exp.CTE:
        """SQL Server cannot be told to work a step out once. A TOP keeps it from merging the step into the next."""
        select.set("limit", exp.Limit(expression=exp.Var(this=str(_NO_LIMIT))))  # Unlike a literal, it gets brackets.
        return super().step(name, select)

    def literal_sql(self, expression: exp.Literal) -> str:
        """Write a text with an N, without which it would be cut down to the database's code page.

        A character that cannot be seen is given by its number. A backslash before a line break would remove both.
        """
        if not expression.is_string:
            return super().literal_sql(expression)
        pieces = []
        for is_visible, characters in groupby(expression.this, self._is_visible):
            if is_visible:
                pieces.append(f"N'{self.escape_str(''.join(characters))}'")
            else:
                pieces += [f"NCHAR({ord(character)})" for character in characters]
        if len(pieces) > 1:
            return f"CONCAT({', '.join(pieces)})"
        return pieces[0] if pieces else "N''"

    @staticmethod
    def _is_visible(character: str) -> bool:
        return character.isprintable() or ord(character) > 0xFFFF  # NCHAR stops there in most collations.

    def dpipe_sql(self, expression: exp.DPipe) -> str:
        """Join texts with CONCAT, which unlike `+` cannot be taken for a sum. None of these texts is ever NULL."""
        return self.func("CONCAT", *expression.flatten())

    def write_exact_text(self, exact: nodes.ExactText) -> str:
        return f"CAST({self.sql(exact.this)} AS NVARCHAR(MAX)) COLLATE Latin1_General_100_BIN2"


_WRITERS: dict[str, type[SqlWriter]] = {
    "standard": StandardWriter,
    "mysql": MySqlWriter,
    "spark": SparkWriter,
    "bigquery": BigQueryWriter,
    "snowflake": SnowflakeWriter,
    "sqlserver": SqlServerWriter,
}


def writer_for(dialect: SqlDialect) -> SqlWriter:
    return _WRITERS[dialect.name]()
