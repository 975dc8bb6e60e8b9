"""The flags that say how a file is read, which every command that reads one takes."""

import csv
import io
import re
from typing import Any

from ndt_core.cli.flags import flag_group
from ndt_core.errors import InputError
from ndt_core.setting import settings_of, values_for
from ndt_core.tables.read_options import ReadOptions


def _read_options(flags: dict[str, Any]) -> ReadOptions:
    codes: dict[str, list[str]] = {}
    for column, code in _pairs(flags["missing_in"], "Write --missing-in as COLUMN=TEXT, such as --missing-in age=-99."):
        codes.setdefault(column, []).append(code)
    orders = _pairs(flags["order"], "Write --order as COLUMN=LEVELS, such as --order risk=low,medium,high.")
    kinds = {column: kind for column, _, kind in (text.rpartition("=") for text in flags["kinds"] or ())}
    if "" in kinds:
        raise InputError("Write --kind as COLUMN=KIND, such as --kind zip=categorical.")
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(flags["separator"], flags["separator"])
    by_column = {"kinds": kinds, "order": {column: _cells(levels) for column, levels in orders}, "missing_in": codes}
    return ReadOptions(**values_for(ReadOptions, flags | by_column | {"separator": separator}))


def _pairs(texts: list[str] | None, usage: str) -> list[tuple[str, str]]:
    """Splits each COLUMN=VALUE at its first "=". A column's name may be in double quotes, to hold one."""
    pairs = []
    for text in texts or ():
        if not (found := re.fullmatch(r'(?:"((?:[^"]|"")+)"|([^=]+))=(.+)', text, re.DOTALL)):
            raise InputError(usage)
        pairs.append((found[2] or found[1].replace('""', '"'), found[3]))
    return pairs


def _cells(text: str) -> tuple[str, ...]:
    """Splits at commas as a CSV file is split, so that a level in double quotes may hold one."""
    return tuple(cell for row in csv.reader(io.StringIO(text, newline=None), skipinitialspace=True) for cell in row)


with_reading_flags = flag_group("reading", settings_of(ReadOptions), _read_options)
