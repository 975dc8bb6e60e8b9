"""Reads a test file as new rows are read, into a table with the columns of the one that is studied."""

import hashlib
from dataclasses import dataclass, replace
from typing import TypeAlias

import pandas as pd

from ndt_core.errors import InputError
from ndt_core.formulas.names import loosely
from ndt_core.models.evaluation.unusual_rows import ANOTHER_UNIT
from ndt_core.notices import texts_of, without_cells
from ndt_core.preparation.steps import LeaveOut, OrderByTime
from ndt_core.reading.cell_types.expected import ExpectedColumn
from ndt_core.reading.new_rows import NewRows, read_new_file, read_new_frame
from ndt_core.reading.source import FileSource, read_bytes
from ndt_core.study.holdout.file import HoldoutFile
from ndt_core.study.problem import Problem
from ndt_core.tables.read_options import ReadOptions
from ndt_core.tables.storage import fingerprint
from ndt_core.tables.table import Column, Table, match_name
from ndt_core.wording import quote

HoldoutSource: TypeAlias = pd.DataFrame | FileSource

_DETECT = ReadOptions()


@dataclass(frozen=True, eq=False)
class HoldoutTable:
    """A test file's typed cells, before any step of the preparation. This is what a run keeps of it."""

    file: HoldoutFile
    table: Table  # with those of the studied table's columns that the file has


def needed_columns(table: Table, problem: Problem) -> list[str]:
    """Return the table's columns that a test file must have: the target, the features, and those that a step reads."""
    typed_names: list[str] = []
    mentioned: set[str] = set()
    for step in problem.preparation.all_steps:
        mentioned.update(map(loosely, step.mentioned))
        if isinstance(step, OrderByTime):
            typed_names += step.columns
        elif not isinstance(step, LeaveOut):
            typed_names += step.set_aside
    needed = {problem.target, *problem.cells, *(match_name(name, problem.names) for name in typed_names)}
    return [name for name in table.frame.columns if name in needed or loosely(name) in mentioned]


def read_holdout(
    source: HoldoutSource, file: HoldoutFile, table: Table, problem: Problem, options: ReadOptions = _DETECT
) -> HoldoutTable:
    """Read the test rows by the formats of `table`, whose own file was read with `options`."""
    needed = set(needed_columns(table, problem))
    expected = [_as_expected(table, column) for column in table.columns if column.name in needed]
    optional = [_as_expected(table, column) for column in table.columns if column.name not in needed]
    try:
        if isinstance(source, pd.DataFrame):
            rows = read_new_frame(source, expected, optional)
        else:
            data = read_bytes(source)
            file = replace(file, sha256=hashlib.sha256(data).hexdigest())
            rows = _read_file(data, expected, optional, options)
        _refuse_other_written_units(rows, needed)
    except InputError as error:
        raise file.refusal(error) from error

    columns = [column for column in table.columns if column.name in rows.cells]
    frame = pd.DataFrame({column.name: rows.cells[column.name] for column in columns})
    counted_columns = [replace(column, missing=int(frame[column.name].isna().sum())) for column in columns]
    typed = Table(frame, tuple(counted_columns))
    notices = [notice for notice in rows.notices if notice.column is None or notice.column in needed]
    file = replace(file, fingerprint=fingerprint(typed), notices=tuple(texts_of(without_cells(notices))))
    return HoldoutTable(file, typed)


def _as_expected(table: Table, column: Column) -> ExpectedColumn:
    """Return how to read one of the table's columns from another file. A column of no usable kind goes by its cells."""
    cells = table.frame[column.name]
    n_spellings = (table.frame.columns.str.lower() == column.name.lower()).sum()
    expected = ExpectedColumn(column.name, "numeric", format=column.format, case_matters=bool(n_spellings > 1))
    if cells.dtype == "category":
        return replace(expected, kind="categorical", levels=tuple(cells.cat.categories.tolist()))
    if cells.dtype.kind == "M":
        return replace(expected, kind="date")
    return expected


def _read_file(
    data: bytes, expected: list[ExpectedColumn], optional: list[ExpectedColumn], options: ReadOptions
) -> NewRows:
    """Read a file that is laid out as the studied one was, or failing that, as it seems to be by itself."""
    layout = ReadOptions(
        separator=options.separator,
        quote=options.quote,
        encoding=options.encoding,
        header=options.header,
        skip_lines=options.skip_lines,
        sheet=options.sheet,
        transpose=options.transpose,
    )
    try:
        return read_new_file(data, expected, layout, optional)
    except InputError:
        if layout == _DETECT:
            raise
    return read_new_file(data, expected, _DETECT, optional)


def _refuse_other_written_units(rows: NewRows, needed: set[str]) -> None:
    """Refuse cells that name another unit than the table's did. Where those named none, only the values can tell."""
    for notice in rows.notices:
        if notice.kind == ANOTHER_UNIT and notice.column in needed and any(notice.names):
            template = "It has $column in <$quoted|another unit>, and the table has it in $names[or]."
            remedy = f"Convert {quote(notice.column)} to the table's unit."
            raise InputError(f"{replace(notice, template=template).text} {remedy}")
