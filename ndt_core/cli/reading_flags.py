"""The flags that say how a file is read, which every command that reads one takes."""

import csv
import functools
import inspect
import io
import re
from collections.abc import Callable
from typing import Annotated, Any

from ndt_core.cli.flags import option
from ndt_core.errors import InputError
from ndt_core.tables.read_options import ReadOptions


def _read_options(
    separator: Annotated[str | None, option("One character, `tab` or `space`.")] = None,
    encoding: Annotated[str | None, option("Such as utf-8 or cp1252.")] = None,
    header: Annotated[bool | None, option("Whether the first row names the columns.", "--header/--no-header")] = None,
    skip_lines: Annotated[int | None, option("Lines above the table.")] = None,
    decimal: Annotated[str | None, option("The decimal mark: . or ,")] = None,
    day_first: Annotated[bool | None, option("How to read 01/02/2024.", "--day-first/--month-first")] = None,
    sheet: Annotated[str | None, option("The workbook's sheet.")] = None,
    missing: Annotated[list[str] | None, option("A further text that means a gap. Repeatable.")] = None,
    keep: Annotated[list[str] | None, option("A text such as NA that is a real level. Repeatable.")] = None,
    kind: Annotated[list[str] | None, option("Set a column's kind. Repeatable.", metavar="COL=KIND")] = None,
    quote: Annotated[str | None, option("The character around a cell that holds a separator.", metavar="CHAR")] = None,
    transpose: Annotated[bool, option("The file has a column for each sample.", "--transpose")] = False,
    order: Annotated[
        list[str] | None, option("A column's levels, lowest first. Repeatable.", metavar="COL=A,B,C")
    ] = None,
    missing_in: Annotated[
        list[str] | None, option("A text that means a gap in one column. Repeatable.", metavar="COL=TEXT")
    ] = None,
) -> ReadOptions:
    codes: dict[str, tuple[str, ...]] = {}
    for column, code in _pairs(missing_in, "Write --missing-in as COLUMN=TEXT, such as --missing-in age=-99."):
        codes[column] = (*codes.get(column, ()), code)
    orders = _pairs(order, "Write --order as COLUMN=LEVELS, such as --order risk=low,medium,high.")
    pairs = [text.rpartition("=") for text in kind or ()]
    if not all(column for column, _, _ in pairs):
        raise InputError("Write --kind as COLUMN=KIND, such as --kind zip=categorical.")
    unchecked: dict[str, Any] = {"decimal": decimal, "kinds": {column: chosen for column, _, chosen in pairs}}
    return ReadOptions(
        separator={"tab": "\t", "\\t": "\t", "space": " "}.get(separator or "", separator),
        encoding=encoding,
        header=header,
        skip_lines=skip_lines,
        day_first=day_first,
        sheet=sheet,
        missing=tuple(missing or ()),
        keep=tuple(keep or ()),
        quote=quote,
        transpose=transpose,
        order={column: _cells(levels) for column, levels in orders},
        missing_in=codes,
        **unchecked,  # the reader names a value that it does not know
    )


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


def with_reading_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the reading flags. It receives them together, as its parameter `reading`."""
    flags, own = inspect.signature(_read_options).parameters, inspect.signature(command)

    @functools.wraps(command)
    def wrapped(**given: Any) -> None:
        reading = _read_options(**{name: given.pop(name) for name in flags})
        command(reading=reading, **given)

    parameters = [each for each in own.parameters.values() if each.name != "reading"] + list(flags.values())
    wrapped.__signature__ = own.replace(parameters=parameters)  # type: ignore[attr-defined]
    wrapped.__annotations__ = {each.name: each.annotation for each in parameters}
    return wrapped
