"""Cleans all the columns that a model reads."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from sqlglot import exp

from ndt_core.exports.sql import expressions as sql
from ndt_core.exports.sql.cleaning.cells import CleanColumn
from ndt_core.exports.sql.cleaning.dates import read_dates, read_dates_as_numbers, read_typed_dates
from ndt_core.exports.sql.cleaning.derived import add_derived_columns
from ndt_core.exports.sql.cleaning.formulas import DerivedColumns
from ndt_core.exports.sql.cleaning.levels import read_levels
from ndt_core.exports.sql.cleaning.mended import ColumnReader, read_mended_column
from ndt_core.exports.sql.cleaning.numbers import read_numbers, read_typed_numbers
from ndt_core.exports.sql.cleaning.times import read_times
from ndt_core.exports.sql.expressions import Sql
from ndt_core.exports.sql.steps import Purpose, Steps
from ndt_core.models.model import Model
from ndt_core.reading.cell_types.date_column import DAYS_SINCE_1970
from ndt_core.tables.encoding.features import Input


@dataclass(frozen=True)
class CleanTable:
    """What the cleaning steps hand to the model."""

    columns: Mapping[str, CleanColumn]
    readable: Sql | None  # is 1 for a row whose cells could all be read for certain. None if all always can.

    def if_readable(self, value: Sql) -> Sql:
        """Return the value, or NULL for a row with a cell that could not be read for certain."""
        if self.readable is None:
            return value
        return sql.when(self.readable.equals(1), value)


def clean_raw_table(steps: Steps, model: Model) -> CleanTable:
    """Add the steps that read a table whose columns may all be text."""
    return _clean_table(steps, model, _read_raw_column)


def clean_typed_table(steps: Steps, model: Model) -> CleanTable:
    """Add the steps that read a table whose columns have their proper types."""
    return _clean_table(steps, model, _read_typed_column)


def _clean_table(steps: Steps, model: Model, read: ColumnReader) -> CleanTable:
    spectra = model.encoder.spectra
    raw_columns: dict[Input, CleanColumn] = {}

    def read_once(source: Input) -> CleanColumn:
        if source not in raw_columns:
            raw_columns[source] = read_mended_column(steps, source, read)
        return raw_columns[source]

    derived_columns = DerivedColumns(steps, read_once)
    columns = {}
    for source in model.encoder.inputs:
        if source.format and source.format.formulas:
            columns[source.name] = derived_columns.column(source.format.formulas)
        elif spectra and source.name in spectra.columns:
            columns[source.name] = read_once(_with_infinities_as_gaps(source))
        else:
            columns[source.name] = read_once(source)

    outside_filter = []
    for test in model.formulas.row_tests:
        fails = derived_columns.column(test.formulas).value.differs_from("yes")
        outside_filter.append(sql.remarked("The model is not for a row outside its filter", fails))
    doubts = [column.is_unsure for column in raw_columns.values() if column.is_unsure is not None]
    return _end_cleaning(steps, model, add_derived_columns(steps, model, columns), [*doubts, *outside_filter])


def _with_infinities_as_gaps(source: Input) -> Input:
    """Return a channel of a spectrum as it is to be read. Its correction makes a gap of an infinity in any case."""
    if source.format is None:
        return source
    gap_codes = (*source.format.gap_codes, "inf", "-inf")
    return replace(source, format=replace(source.format, gap_codes=gap_codes))


def _read_typed_column(steps: Steps, source: Input) -> CleanColumn:
    readers = {"numeric": read_typed_numbers, "date": read_typed_dates, "categorical": read_levels}
    return readers[source.kind](steps, source)


def _read_raw_column(steps: Steps, source: Input) -> CleanColumn:
    if source.kind == "categorical":
        return read_levels(steps, source)
    if source.kind == "date":
        return read_dates(steps, source)
    if source.format and source.format.unit == DAYS_SINCE_1970:
        return read_dates_as_numbers(steps, source)
    if source.format and source.format.display != "number":
        return read_times(steps, source, source.format.hours_first)
    return read_numbers(steps, source)


def _end_cleaning(steps: Steps, model: Model, columns: Mapping[str, CleanColumn], row_doubts: list[Sql]) -> CleanTable:
    """Close the cleaning steps, and gather all doubts about a row in one working column."""
    steps.end_cleaning()
    doubts = steps.writer.doubts()
    # Another column of the training table may have had one of the model's names in other letter case.
    if model.training and not columns.keys().isdisjoint(model.training.case_twins):
        doubts.append(sql.remarked("Two names differ only in letter case, which must count", _names_ignore_case()))
    doubts += row_doubts
    if not doubts:
        return CleanTable(columns, readable=None)
    readable = sql.case([(doubt, 0) for doubt in doubts], 1)
    return CleanTable(columns, steps.define(Purpose.CHECKS, "readable", readable))


def _names_ignore_case() -> Sql:
    """Return the test that the database takes the column "a" for "A". Some refuse the question, which does as well."""
    both = exp.select(exp.alias_(exp.convert(1), "A", quoted=True), exp.alias_(exp.convert(2), "a", quoted=True))
    value_of_a = exp.select(exp.column("a", quoted=True)).from_(both.subquery("both_names"))
    return Sql(value_of_a.subquery()).equals(1)
