"""Lets a data frame from `read_table` remember how it was read, for as long as that stays true."""

import dataclasses
import json
import zlib
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ndt_core.notices import Notice, texts_of, without_repeats
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.read_options import USABLE_KINDS, Kind, ReadOptions, match_column_names
from ndt_core.tables.table import Column, Table

# What reading a frame's `attrs` raises if they hold no record of a reading, or a damaged one.
_NO_RECORD = (KeyError, TypeError, ValueError)


def frame_with_provenance(table: Table, options: ReadOptions) -> pd.DataFrame:
    """Return the table's frame, with its notices, kinds and formats in `attrs`."""
    frame = table.frame
    options = match_column_names(options, frame.columns.tolist())
    kept_markers = {marker for column in table.columns for marker in column.format.kept_markers}
    record = {
        "columns": {column.name: _describe_column(column, frame[column.name], options) for column in table.columns},
        "keep": sorted(kept_markers),
        "notices": [vars(notice) for notice in table.notices],
    }
    frame.attrs = {
        "notices": texts_of(table.notices),
        "kinds": {column.name: column.kind for column in table.columns},
        # One string, because pandas copies `attrs` deeply at every step.
        "reading": json.dumps(record),
    }
    return frame


def _describe_column(column: Column, values: pd.Series, options: ReadOptions) -> dict[str, Any]:
    """Return the record of how a column was read, with the type and digest that tell whether it has changed since."""
    return {
        "kind": column.kind,
        "reason": column.reason,
        "chosen": column.is_chosen or column.name in options.kinds or column.name in options.order,
        "format": {field: value for field, value in vars(column.format).items() if value not in (None, "", ())},
        "dtype": str(values.dtype),
        "digest": _digest(values),
    }


def _digest(values: pd.Series) -> int:
    row_hashes = pd.util.hash_pandas_object(values, index=False)
    return zlib.crc32(np.ascontiguousarray(row_hashes).data)


def _parse_formats(column_records: dict[str, dict[str, Any]]) -> dict[str, ColumnFormat]:
    """Return the format in each column's record. JSON has turned its tuples into lists."""
    formats = {}
    for name, record in column_records.items():
        fields = dict(record.get("format", {}))
        for field, value in fields.items():
            if isinstance(value, list):
                fields[field] = tuple(value)
        fields["codes"] = tuple((code, label) for code, label in fields.get("codes", ()))
        formats[name] = ColumnFormat(**fields)
    return formats


def _parse_notices(texts: list[str], notice_records: list[dict[str, Any]]) -> list[Notice]:
    """Return the notice behind each text. The analyst may have added texts to `attrs`, or taken some away."""
    recorded = []
    known_fields = {field.name for field in dataclasses.fields(Notice)}
    for record in notice_records:
        # A frame can be saved with its `attrs`, so another release may have written these.
        fields = {name: value for name, value in record.items() if name in known_fields}
        fields |= {"quoted": tuple(record["quoted"]), "names": tuple(record["names"])}  # JSON has made lists of them.
        recorded.append(Notice(**fields))
    by_text = {notice.text: notice for notice in recorded}
    return [by_text.get(text) or Notice.from_text(text, without_cells="") for text in texts]


def find_percent_columns(attrs: dict[Any, Any]) -> frozenset[str]:
    """Return the columns that were a sheet's per cents when a frame was read, if its `attrs` tell."""
    if "percent cells" not in str(attrs.get("reading")):  # quicker than parsing the record
        return frozenset()
    try:
        formats = _parse_formats(json.loads(attrs["reading"])["columns"])
    except _NO_RECORD:
        return frozenset()
    return frozenset(name for name, column_format in formats.items() if column_format.notation == "percent cells")


class Provenance:
    """What `annotated` left in a frame's `attrs`, checked against the frame as it is now."""

    def __init__(self, frame: pd.DataFrame, attrs: dict[Any, Any]) -> None:
        try:
            record = json.loads(attrs["reading"])
            self._records: dict[str, dict[str, Any]] = record["columns"]
            self._keep = tuple(record["keep"])
            self._kinds: dict[str, Kind] = dict(attrs["kinds"])  # which the analyst may have edited
            self._notices = _parse_notices(attrs["notices"], record.get("notices", []))
            self._formats = _parse_formats(self._records)
        except _NO_RECORD:
            self._records = {}
            self._keep = ()
            self._kinds = {}
            self._notices = []
            self._formats = {}

        # The columns that still have the type which they were read with, and those of them that have the values too.
        self._same_type = {
            name: values
            for name, values in frame.items()
            if name in self._records and self._records[name]["dtype"] == str(values.dtype)
        }
        self._same_values = {
            name for name, values in self._same_type.items() if self._records[name]["digest"] == _digest(values)
        }

    def extend_options(self, options: ReadOptions) -> ReadOptions:
        """Return `options`, with the kinds, kept markers and gap codes of the first reading that still hold."""
        kinds = {}
        missing_in = dict(options.missing_in)
        for name in self._same_type:
            kind = self._kind_that_holds(name, options)
            if kind is not None:
                kinds[name] = kind
            # A model will read these codes as gaps, so it must not be trained on any that were put back.
            first_format = self._formats[name]
            if first_format.gap_codes and first_format.display == "number":
                missing_in[name] = (*missing_in.get(name, ()), *first_format.gap_codes)
        return replace(options, kinds=kinds | options.kinds, keep=options.keep + self._keep, missing_in=missing_in)

    def _kind_that_holds(self, name: str, options: ReadOptions) -> Kind | None:
        """Return the remembered kind of a column that has kept its type, or None if the kind is open again.

        A detected kind holds while the column's values do, and a chosen one while its type does.
        """
        if name in options.order:
            return None
        record = self._records[name]
        kind = self._kinds.get(name, record["kind"])
        is_chosen = record["chosen"] or kind != record["kind"]
        has_new_gap_codes = bool(options.missing) or name in options.missing_in
        if is_chosen or (name in self._same_values and not has_new_gap_codes):
            return kind
        return None

    def restore(self, table: Table, options: ReadOptions) -> Table:
        """Put back the formats, reasons and notices of the first reading, but none about a column that is gone."""
        columns = tuple(self._restore_column(column, options) for column in table.columns)
        gone = self._records.keys() - self._same_type.keys()
        earlier_notices = []
        for notice in self._notices:
            # A notice about several columns stays while any of them does.
            names = {notice.column, *notice.names}
            if gone.isdisjoint(names) or names & self._same_type.keys():
                earlier_notices.append(notice)
        return replace(table, columns=columns, notices=without_repeats([*earlier_notices, *table.notices]))

    def _restore_column(self, column: Column, options: ReadOptions) -> Column:
        """Return a column with its first format, and with its first reason if it is still left out for that."""
        if column.name not in self._same_type:
            return column
        first_format = self._formats[column.name]
        gap_codes = tuple(sorted({*first_format.gap_codes, *column.format.gap_codes}))
        column = replace(column, format=replace(first_format, gap_codes=gap_codes))

        # A remembered kind was handed to the reader as a choice, though it may only have been detected.
        record = self._records[column.name]
        was_chosen = record["chosen"] or self._kinds.get(column.name, record["kind"]) != record["kind"]
        column = replace(column, is_chosen=was_chosen or column.name in options.kinds or column.name in options.order)

        is_untouched = column.name in self._same_values and column.name not in options.kinds
        if is_untouched and column.kind == record["kind"] and column.kind not in USABLE_KINDS:
            return replace(column, reason=record["reason"])
        return column
