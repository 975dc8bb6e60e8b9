"""The working columns of a query, in steps that each use only those before."""

import re
import unicodedata
import zlib
from collections import defaultdict
from enum import Enum

from ndt_core.sql import Expressions, indented, text
from ndt_core.tables.names import BLANKS

_MANY_INPUTS = 300  # PostgreSQL allows a step 1,664 columns
_WORKING_NAME = re.compile(r"""/\*.*?\*/|'[^']*'|"[^"]*"|\b((?:w[0-9]+|model|adtree_sum)_\w*)""", re.DOTALL)
WHITE_SPACE = f"/* every kind of space and line break */ {text(BLANKS)}"


def with_private_names(query: str) -> str:
    """End each working name with a tag that is this query's own, so that no column of the table has the same name.

    Of two columns with one name, SQLite and DuckDB would silently read the table's.
    """
    tag = f"{zlib.crc32(query.encode()) % 16**4:04x}"

    def tagged(match: re.Match[str]) -> str:
        if match[1] is None:  # a comment, or the analyst's text
            return match[0]
        return f"{match[1]}_{tag}"

    return _WORKING_NAME.sub(tagged, query)


def table_without(working_column: str) -> str:
    """Give what follows FROM, such that the query fails on a table that still has its working columns."""
    return (
        f"data, (SELECT 0 AS {working_column}) AS reserved\n"
        f"WHERE {working_column} = 0 /* If this is ambiguous, drop the working columns of an earlier result. */"
    )


def _plain_name(about: str) -> str:
    """As a part of a working column's name, which needs no quotes."""
    letters = unicodedata.normalize("NFKD", about).encode("ascii", "ignore").decode().lower()
    return re.sub(r"[^a-z0-9]+", "_", letters)[:30].strip("_")


class Step(Enum):
    """In their order. The name is that of the step in the query, and the value is its comment."""

    cells = "Each cell as trimmed text"
    reordered = "Dates with the year first"
    pieces = "Numbers without their units, and the pieces of the text of each date"
    bare = "Numbers without the words that go with them"
    spellings = "One spelling for each cell"
    parts = "The parts of each date"
    parsed = "Numbers, and dates in seconds since the year 0 in UTC"
    inputs = "What the model reads. A gap is NULL among numbers, and an empty text among levels"
    means = "The mean of each spectrum"
    spreads = "The standard deviation of each spectrum. SQLite needs its mathematical functions for SQRT"
    corrected = "The corrected spectra"
    days = "Each date in days since the year 0"
    seasons = "Each date in days since 1 March"
    features = "The numbers that the model takes from its inputs"
    checks = "Whether every cell could be read for certain. If not, the prediction is NULL"
    scores = "The model"


class Steps:
    """Collects working columns. Every step may use the columns of `data`, and the white space in `w0_blanks`."""

    def __init__(self, inputs: int) -> None:
        self._written_out = (Step.cells, Step.corrected) if inputs > _MANY_INPUTS else ()
        self._columns: dict[Step, Expressions] = defaultdict(dict)
        self._count = 0

    def define(self, step: Step, about: str, expression: str) -> str:
        """Adds a working column, and gives its name.

        For a model of many inputs, the simplest steps get no column, and give their expression instead.
        """
        if step in self._written_out:
            return f"({expression})"
        return self.define_as(step, self.new_name(about), expression)

    def new_name(self, about: str) -> str:
        """Make up a name for a working column. Its number keeps it apart from all others."""
        self._count += 1
        return f"w{self._count}_{_plain_name(about) or 'column'}"

    @property
    def columns(self) -> Expressions:
        """All the working columns so far."""
        return {name: expression for columns in self._columns.values() for name, expression in columns.items()}

    def define_as(self, step: Step, name: str, expression: str) -> str:
        self._columns[step][name] = expression
        return name

    def query(self, selected: str, *, for_one_row: bool) -> str:
        """A query for `selected`, which may use every working column.

        It runs over the table `data`, or `for_one_row` as a subquery of a query that does. The steps are materialized,
        as a database would otherwise copy each expression into every place that uses it.
        """
        source = f"(SELECT {WHITE_SPACE} AS w0_blanks) AS white_space"
        kept = ["w0_blanks"]
        if not for_one_row:
            source, kept = f"data, {source}", ["data.*", "w0_blanks"]
        parts = []
        for step in (step for step in Step if step in self._columns):
            added = [f"{indented(expression)} AS {name}" for name, expression in self._columns[step].items()]
            listed = ",\n  ".join([*kept, *added])
            body = indented(f"\n/* {step.value} */\nSELECT {listed}\nFROM {source}")
            parts.append(f"model_{step.name} AS MATERIALIZED ({body}\n)")
            source, kept = f"model_{step.name}" + " AS data" * (not for_one_row), ["*"]
        return f"WITH {', '.join(parts)}\nSELECT {selected}\nFROM {source}"
