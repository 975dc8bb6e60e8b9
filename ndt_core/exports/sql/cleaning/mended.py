"""Reads a column with the repairs that its format holds: gap codes, several units, and values that were filled down."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ndt_core.exports.sql import expressions as sql
from ndt_core.exports.sql.cleaning.cells import CleanColumn
from ndt_core.exports.sql.cleaning.levels import unseen_label
from ndt_core.exports.sql.cleaning.units import read_amounts, read_units
from ndt_core.exports.sql.expressions import Sql
from ndt_core.exports.sql.steps import Purpose, Steps
from ndt_core.tables.encoding.features import Input
from ndt_core.tables.mended_cells import NO_CODE

# Reads a column by what the reader of files knows of it, for the raw query or for the typed one.
ColumnReader = Callable[[Steps, Input], CleanColumn]


def read_mended_column(steps: Steps, source: Input, read: ColumnReader) -> CleanColumn:
    """Read one of a model's columns as `predict` does."""
    learned = source.format
    if learned is None:
        return read(steps, source)
    if learned.filled_share:
        return _read_unfilled(steps, source, read)
    if learned.is_of_codes:
        return _read_codes(steps, source, read)
    if learned.part == "unit":
        return read_units(steps, source)

    # Here, a code that the audit found is just like one that the analyst declared.
    source = _with_format(source, gap_codes=(*learned.gap_codes, *learned.found_codes), found_codes=())
    if learned.units and source.kind == "numeric":
        return read_amounts(steps, source)
    return read(steps, source)


def _with_format(source: Input, **changes: Any) -> Input:
    assert source.format is not None
    return replace(source, format=replace(source.format, **changes))


def _read_unfilled(steps: Steps, source: Input, read: ColumnReader) -> CleanColumn:
    """Read a column that was filled down in training. A table's rows have no order, so a gap in it cannot be read."""
    column = read_mended_column(steps, _with_format(source, filled_share=0.0), read)
    doubts = [column.value.equals("") if source.kind == "categorical" else column.value.is_null()]
    if column.is_unsure is not None:
        doubts.append(column.is_unsure)
    return replace(column, is_unsure=sql.any_of(*doubts))


def _read_codes(steps: Steps, source: Input, read: ColumnReader) -> CleanColumn:
    """Read which of its gap codes a number or date is, as `codes_as_levels` does."""
    learned = source.format
    assert learned is not None
    whole_source = _with_format(Input(learned.part_of, learned.kind_of_whole, format=learned), part_of="", part="")

    def read_without(*codes: str) -> CleanColumn:
        return read_mended_column(steps, _with_format(whole_source, found_codes=codes), read)

    def label(level: str) -> str:
        return level if level in source.levels else unseen_label(source)

    whole = read_without()
    branches: list[tuple[Sql, str]] = [(whole.value.is_null(), "")]
    for code in learned.found_codes:
        if whole_source.kind == "numeric":
            has_code = whole.value.equals(sql.plain_number(code))
        else:
            # Each query holds a date in its own way, and only its reader knows how to compare one.
            has_code = read_without(code).value.is_null()
        branches.append((has_code, label(code)))
    level = sql.exact_text(sql.case(branches, label(NO_CODE)), is_text_already=True)
    return CleanColumn(steps.define(Purpose.INPUTS, source.name, level), whole.is_unsure)
