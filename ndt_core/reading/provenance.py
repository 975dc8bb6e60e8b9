"""Lets a data frame from `read_table` remember how it was read, for as long as that stays true."""

import json
import zlib
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ndt_core.reading.cell_types.markers import GAPS
from ndt_core.tables.read_options import USABLE_KINDS, Kind, ReadOptions
from ndt_core.tables.table import Table
from ndt_core.tables.wording import quote


def annotated(table: Table, options: ReadOptions) -> pd.DataFrame:
    frame = table.frame
    columns = {
        column.name: {
            "kind": column.kind,
            "reason": column.reason,
            "chosen": column.name in options.kinds,
            "dtype": str(frame[column.name].dtype),
            "digest": _digest(frame[column.name]),
        }
        for column in table.columns
    }
    kept = {level for _, values in frame.items() for level in _marker_levels(values)}
    frame.attrs = {
        "notices": list(table.notices),
        "kinds": {column.name: column.kind for column in table.columns},
        # One string, because pandas copies `attrs` deeply at every step.
        "reading": json.dumps({"columns": columns, "keep": sorted(kept)}),
    }
    return frame


def _marker_levels(values: pd.Series) -> list[str]:
    if values.dtype != "category":
        return []
    levels = values.cat.categories
    return levels[levels.str.lower().isin(GAPS)].tolist()


def _digest(values: pd.Series) -> int:
    return zlib.crc32(np.ascontiguousarray(pd.util.hash_pandas_object(values, index=False)).data)


class Memory:
    """What `annotated` left in a frame's `attrs`, checked against the frame as it is now."""

    def __init__(self, frame: pd.DataFrame, attrs: dict[Any, Any]) -> None:
        try:
            stored = json.loads(attrs["reading"])
            self._columns: dict[str, dict[str, Any]] = stored["columns"]
            self._keep = tuple(stored["keep"])
            self._kinds: dict[str, Kind] = dict(attrs["kinds"])
            self._notices = list(attrs["notices"])
        except (KeyError, TypeError, ValueError):
            self._columns, self._keep, self._kinds, self._notices = {}, (), {}, []
        self._same_type = {
            name: values
            for name, values in frame.items()
            if name in self._columns and self._columns[name]["dtype"] == str(values.dtype)
        }
        self._unchanged = {
            name for name, values in self._same_type.items() if self._columns[name]["digest"] == _digest(values)
        }

    def options(self, options: ReadOptions) -> ReadOptions:
        """Kinds that were detected hold while the values do; those that were chosen, while the type does."""
        kinds = {}
        for name in self._same_type:
            stored = self._columns[name]
            kind = self._kinds.get(name, stored["kind"])
            intact = name in self._unchanged and not options.missing
            if intact or stored["chosen"] or kind != stored["kind"]:
                kinds[name] = kind
        return replace(options, kinds=kinds | options.kinds, keep=options.keep + self._keep)

    def restore(self, table: Table, options: ReadOptions) -> Table:
        """Puts back the reasons and notices of the first reading, but none about a column that is gone."""
        columns = tuple(
            replace(column, reason=self._columns[column.name]["reason"])
            if column.name in self._unchanged
            and column.name not in options.kinds
            and column.kind == self._columns[column.name]["kind"]
            and column.kind not in USABLE_KINDS
            else column
            for column in table.columns
        )
        gone = [quote(name) for name in self._columns if name not in self._same_type]
        here = [quote(name) for name in self._same_type]
        earlier = [
            notice
            for notice in self._notices
            if not any(name in notice for name in gone) or any(name in notice for name in here)
        ]
        return replace(table, columns=columns, notices=tuple(dict.fromkeys([*earlier, *table.notices])))
