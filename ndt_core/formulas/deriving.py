"""Adds the columns that formulas give to a table."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import pandas as pd

from ndt_core.arrays import Floats
from ndt_core.errors import InputError
from ndt_core.formulas import expressions as ex
from ndt_core.formulas.computing import compute_constant, compute_formula, expression_of
from ndt_core.formulas.meaning import read_expression
from ndt_core.formulas.names import loosely, match, name_of
from ndt_core.formulas.parents import describe_parent
from ndt_core.formulas.syntax import MOST_FORMULAS, PlacedError, faults_in, name_in_formula, parse, split_definition
from ndt_core.tables.column_format import ColumnFormat, Formula
from ndt_core.tables.encoding.encoder import cells_of
from ndt_core.tables.encoding.features import Input
from ndt_core.tables.kinds import judge_kind
from ndt_core.tables.read_options import Kind
from ndt_core.tables.table import Column, Table, find_column, with_column
from ndt_core.wording import quote

KIND_OF_RESULT: dict[str, Kind] = {"number": "numeric", "date": "date", "test": "categorical"}


class Computed(NamedTuple):
    """What a formula gives on a table."""

    cells: Any  # floats, datetimes, or a `pandas.Categorical` of no and yes
    kind: Kind
    format: ColumnFormat  # by which the reader of new rows works it out again


class Numbers(NamedTuple):
    """What a formula for an amount gives on a table."""

    cells: Floats
    columns: tuple[str, ...]  # that it reads


class _TableInputs(Mapping[str, Input]):
    """Every column of a table, by the kind of its cells. The levels of one are listed only if it is asked for."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._inputs: dict[str, Input] = {}

    def __iter__(self) -> Iterator[str]:
        return iter(self._table.frame.columns)

    def __len__(self) -> int:
        return len(self._table.columns)

    def __contains__(self, name: object) -> bool:
        return name in self._table.frame.columns

    def __getitem__(self, name: str) -> Input:
        if name not in self._inputs:
            self._inputs[name] = _describe_column(self._table, name)
        return self._inputs[name]


def _describe_column(table: Table, name: str) -> Input:
    cells = table.frame[name]
    column_format = find_column(table, name).format
    if cells.dtype == "category":
        return Input(name, "categorical", tuple(cells.cat.categories), bool(cells.cat.ordered), column_format)
    if cells.dtype.kind == "M":
        return Input(name, "date", format=column_format)
    return Input(name, "numeric", format=column_format)


def compute_on(table: Table, text: str, name: str, what: str = "the formula", offset: int = 0) -> Computed:
    """Return what a bare formula gives for each row of a table, as the column `name`.

    A fault is said to be in `what`, whose text starts `offset` characters before the formula.

    >>> from ndt_core.reading.reader import table_from_frame
    >>> table = table_from_frame(pd.DataFrame({"Amount": [80, 50, 10], "Price": [100, 0, 40]}))
    >>> compute_on(table, "Amount / Price", "LTV").cells.tolist()
    [0.8, nan, 0.25]
    """
    inputs = _TableInputs(table)
    with faults_in(what, offset), _hinting_at_quotes(text, inputs):
        formula = _read_formula(table, inputs, text, name)

    # The formulas that it reads come first, each once.
    formulas: dict[str, Formula] = {}
    for parent in formula.parents:
        formulas |= {earlier.name: earlier for earlier in find_column(table, parent.name).format.formulas}
    cells = compute_formula(formula, cells_of(table.frame, [parent.name for parent in formula.parents]))
    kind = KIND_OF_RESULT[expression_of(formula).kind]
    return Computed(cells, kind, ColumnFormat(formulas=(*formulas.values(), formula)))


def compute_numbers(table: Table, text: str, what: str) -> Numbers:
    """Return the number that a bare formula gives for each row of a table. It need read no column.

    >>> from ndt_core.reading.reader import table_from_frame
    >>> table = table_from_frame(pd.DataFrame({"Amount": [80, 50, 10]}))
    >>> compute_numbers(table, "12 * 5", "the gain").cells.tolist()
    [60.0, 60.0, 60.0]
    """
    inputs = _TableInputs(table)
    with faults_in(what), _hinting_at_quotes(text, inputs):
        expression = read_expression(text, inputs)
        if expression.kind != "number":
            raise PlacedError(f'It gives a {expression.kind}. Give an amount, such as "0.1 * Amount".', 0)
    columns = tuple(ex.columns_in(expression))
    if not columns:
        return Numbers(compute_constant(expression, len(table.frame)), columns)
    return Numbers(compute_on(table, text, what, what).cells, columns)


def names_in(text: str, names: Collection[str]) -> list[str]:
    """Return those of some columns' names that stand in a formula. One that cannot be parsed has none."""
    try:
        nodes = parse(text).find_data("name")
    except PlacedError:
        return []
    matches = [match(name_of(node).text, names) for node in nodes]
    return [name for name in matches if name is not None]


@contextmanager
def _hinting_at_quotes(text: str, inputs: Mapping[str, Input]) -> Iterator[None]:
    """Add to any `PlacedError` that is raised within that a name in the formula needs quotes, if one does."""
    try:
        yield
    except PlacedError as error:
        raise PlacedError(f"{error}{_hint_on_quotes(text, inputs)}", error.place) from None


def _read_formula(table: Table, inputs: Mapping[str, Input], text: str, name: str) -> Formula:
    expression = read_expression(text, inputs)
    names = ex.columns_in(expression)
    if not names:
        raise PlacedError("It reads no column, so it is the same in every row. Name a column in it.", 0)
    try:
        parents = [describe_parent(inputs[parent], table.frame[parent], expression) for parent in names]
    except InputError as error:
        raise PlacedError(str(error), 0) from None
    formula = Formula(name, text, tuple(parents))
    # New rows are worked out from what the formula remembers, in which a loosely spelt name could mean another.
    if expression_of(formula) != expression:
        raise PlacedError("A name in it can be read in two ways. Spell each exactly, in double quotes.", 0)
    return formula


def _hint_on_quotes(text: str, inputs: Mapping[str, Input]) -> str:
    """Return a sentence on the longest name of a column that stands in a formula without the quotes that it needs."""
    unquoted = loosely(re.sub(r'"[^"]*"', '"', text))
    mentioned = [name for name in inputs if loosely(name) in unquoted and not name.isdecimal()]
    for name in sorted(mentioned, key=len, reverse=True):
        is_whole = re.search(rf"(?<!\w){re.escape(loosely(name))}(?!\w)", unquoted)
        if is_whole and name_in_formula(name) != name:
            return f" The name {quote(name)} needs double quotes around it."
    return ""


def with_derived_columns(table: Table, definitions: Sequence[str]) -> Table:
    """Return the table with a further column for each "NAME = FORMULA". A formula may read the earlier ones."""
    if len(definitions) > MOST_FORMULAS:
        raise InputError(f"There are {len(definitions):,} formulas, and the limit is {MOST_FORMULAS}. Give fewer.")
    for typed in definitions:
        name, text, offset = split_definition(typed)
        if loosely(name) in map(loosely, table.frame.columns):
            raise InputError(f"There is a column {quote(name)} already. Give the formula another name.")
        computed = compute_on(table, text, name, f"the formula for {quote(name)}", offset)
        cells = pd.Series(computed.cells)
        if cells.isna().all():
            raise InputError(
                f"The formula for {quote(name)} gives a gap in every row. Check that it divides by no zero, and that "
                "the parts of any date are a year, a month and a day in that order."
            )
        column = Column(name, computed.kind, missing=0, format=computed.format, is_chosen=True)
        table = with_column(table, left_out_if_useless(column, cells), cells)
    return table


def left_out_if_useless(column: Column, cells: pd.Series) -> Column:
    """Return a column as it is, unless its cells are all gaps or all the same."""
    kind, reason = judge_kind(column.name, cells)
    if kind not in ("constant", "empty"):
        return column
    return Column(column.name, kind, column.missing, reason, column.format)
