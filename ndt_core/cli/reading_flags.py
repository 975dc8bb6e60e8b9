"""The flags that say how a file is read, which every command that reads one takes."""

import csv
import io
import re
from typing import Any

from ndt_core.cli.flags import flag_group
from ndt_core.errors import InputError
from ndt_core.setting import settings_of, values_for
from ndt_core.tables.read_options import ReadOptions

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
# COLUMN=VALUE. Within a name in double quotes, two of them stand for one.
_COLUMN_AND_VALUE = re.compile(r'(?:"(?P<quoted>(?:[^"]|"")+)"|(?P<plain>[^=]+))=(?P<value>.+)', re.DOTALL)


def _read_options(flags: dict[str, Any]) -> ReadOptions:
    """Return the options that the flags' values stand for. A repeatable flag that was not given has the value None."""
    parsed = {
        "missing_in": _parse_missing_codes(flags["missing_in"] or []),
        "century_in": _parse_centuries(flags["century_in"] or []),
        "order": _parse_orders(flags["order"] or []),
        "kinds": _parse_kinds(flags["kinds"] or []),
        "separator": _SEPARATOR_NAMES.get(flags["separator"], flags["separator"]),
    }
    return ReadOptions(**values_for(ReadOptions, flags | parsed))


def _parse_missing_codes(texts: list[str]) -> dict[str, list[str]]:
    codes: dict[str, list[str]] = {}
    for text in texts:
        column, code = _split_off_column(text, "Write --missing-in as COLUMN=TEXT, such as --missing-in age=-99.")
        codes.setdefault(column, []).append(code)
    return codes


def _parse_centuries(texts: list[str]) -> dict[str, int]:
    usage = "Write --century-in as COLUMN=YEAR, such as --century-in expiry=2000."
    centuries = {}
    for text in texts:
        column, year = _split_off_column(text, usage)
        if not re.fullmatch("[0-9]{1,4}", year.strip()):
            raise InputError(usage)
        centuries[column] = int(year)
    return centuries


def _parse_orders(texts: list[str]) -> dict[str, tuple[str, ...]]:
    orders = {}
    for text in texts:
        column, levels = _split_off_column(
            text, "Write --order as COLUMN=LEVELS, such as --order risk=low,medium,high."
        )
        orders[column] = _split_levels(levels)
    return orders


def _parse_kinds(texts: list[str]) -> dict[str, str]:
    kinds = {}
    for text in texts:
        # No kind holds an "=", so the last one ends the column's name.
        column, _, kind = text.rpartition("=")
        if not column:
            raise InputError("Write --kind as COLUMN=KIND, such as --kind zip=categorical.")
        kinds[column] = kind
    return kinds


def _split_off_column(text: str, usage: str) -> tuple[str, str]:
    """Split COLUMN=VALUE at its first "=", or refuse it with `usage`. A name in double quotes may hold an "="."""
    match = _COLUMN_AND_VALUE.fullmatch(text)
    if match is None:
        raise InputError(usage)
    column = match["plain"] or match["quoted"].replace('""', '"')
    return column, match["value"]


def _split_levels(text: str) -> tuple[str, ...]:
    """Split at commas as a CSV file is split, so that a level in double quotes may hold one."""
    levels = []
    for row in csv.reader(io.StringIO(text, newline=None), skipinitialspace=True):
        levels.extend(row)
    return tuple(levels)


with_reading_flags = flag_group("reading", settings_of(ReadOptions), _read_options)
