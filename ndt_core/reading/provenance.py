"""Lets a data frame from `read_table` remember how it was read, for as long as that stays true."""

import json
import zlib
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ndt_core.notices import Notice, each_once, texts_of
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.read_options import USABLE_KINDS, Kind, ReadOptions, for_columns
from ndt_core.tables.table import Column, Table


def annotated(table: Table, options: ReadOptions) -> pd.DataFrame:
    """The table's frame, with its notices, kinds and formats in `attrs`."""
    frame = table.frame
    options = for_columns(options, frame.columns.tolist())
    columns = {
        column.name: {
            "kind": column.kind,
            "reason": column.reason,
            "chosen": column.name in options.kinds or column.name in options.order,
            "format": {field: value for field, value in vars(column.format).items() if value not in (None, "", ())},
            "dtype": str(frame[column.name].dtype),
            "digest": _digest(frame[column.name]),
        }
        for column in table.columns
    }
    kept = {level for column in table.columns for level in column.format.kept_markers}
    frame.attrs = {
        "notices": texts_of(table.notices),
        "kinds": {column.name: column.kind for column in table.columns},
        # One string, because pandas copies `attrs` deeply at every step.
        "reading": json.dumps({"columns": columns, "keep": sorted(kept), "notices": list(map(vars, table.notices))}),
    }
    return frame


def _stored_format(fields: dict[str, Any]) -> ColumnFormat:
    typed: dict[str, Any] = {name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()}
    return replace(ColumnFormat(**typed), codes=tuple((code, label) for code, label in fields.get("codes", ())))


def formats_in(attrs: dict[Any, Any]) -> dict[str, ColumnFormat]:
    """The format that each column had when the frame was read, if it tells."""
    try:
        columns = json.loads(attrs["reading"])["columns"]
        return {name: _stored_format(each.get("format", {})) for name, each in columns.items()}
    except (KeyError, TypeError, ValueError):
        return {}


def _digest(values: pd.Series) -> int:
    return zlib.crc32(np.ascontiguousarray(pd.util.hash_pandas_object(values, index=False)).data)


class Provenance:
    """What `annotated` left in a frame's `attrs`, checked against the frame as it is now."""

    def __init__(self, frame: pd.DataFrame, attrs: dict[Any, Any]) -> None:
        try:
            stored = json.loads(attrs["reading"])
            self._columns: dict[str, dict[str, Any]] = stored["columns"]
            self._keep = tuple(stored["keep"])
            self._kinds: dict[str, Kind] = dict(attrs["kinds"])
            known = {each.text: each for each in (Notice(**fields) for fields in stored.get("notices", ()))}
            self._notices = [known.get(text) or Notice.from_text(text, "") for text in attrs["notices"]]
            self._formats = {name: _stored_format(each.get("format", {})) for name, each in self._columns.items()}
        except (KeyError, TypeError, ValueError):
            self._columns, self._keep, self._kinds, self._notices = {}, (), {}, []
            self._formats = {}
        self._same_type = {
            name: values
            for name, values in frame.items()
            if name in self._columns and self._columns[name]["dtype"] == str(values.dtype)
        }
        self._unchanged = {
            name for name, values in self._same_type.items() if self._columns[name]["digest"] == _digest(values)
        }

    def options(self, options: ReadOptions) -> ReadOptions:
        """`options`, with the kinds and gap codes of the first reading that still hold.

        A detected kind holds while the column's values do, and a chosen one while its type does.
        """
        kinds, codes = {}, dict(options.missing_in)
        for name in self._same_type:
            stored = self._columns[name]
            kind = self._kinds.get(name, stored["kind"])
            intact = name in self._unchanged and not options.missing and name not in options.missing_in
            if intact or stored["chosen"] or kind != stored["kind"]:
                kinds[name] = kind
            if name in options.order:
                kinds.pop(name, None)
            # A model will read these codes as gaps, so it must not be trained on any that were put back.
            if self._formats[name].gap_codes and self._formats[name].display == "number":
                codes[name] = (*codes.get(name, ()), *self._formats[name].gap_codes)
        return replace(options, kinds=kinds | options.kinds, keep=options.keep + self._keep, missing_in=codes)

    def restore(self, table: Table, options: ReadOptions) -> Table:
        """Puts back the formats, reasons and notices of the first reading, but none about a column that is gone."""
        columns = tuple(self._restored(column, options) for column in table.columns)
        gone = self._columns.keys() - self._same_type.keys()
        about = (({notice.column, *notice.names}, notice) for notice in self._notices)
        earlier = [notice for names, notice in about if gone.isdisjoint(names) or names & self._same_type.keys()]
        return replace(table, columns=columns, notices=each_once([*earlier, *table.notices]))

    def _restored(self, column: Column, options: ReadOptions) -> Column:
        if column.name not in self._same_type:
            return column
        stored, first = self._columns[column.name], self._formats[column.name]
        codes = tuple(sorted({*first.gap_codes, *column.format.gap_codes}))
        column = replace(column, format=replace(first, gap_codes=codes))
        intact = column.name in self._unchanged and column.name not in options.kinds
        if intact and column.kind == stored["kind"] and column.kind not in USABLE_KINDS:
            return replace(column, reason=stored["reason"])
        return column
