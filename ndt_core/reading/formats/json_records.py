"""Reads JSON that holds records: one on each line, an array of them, or one of the layouts that pandas writes."""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import pandas as pd

from ndt_core.errors import InputError
from ndt_core.notices import Notice
from ndt_core.reading.formats.frames import cell_text, read_frame
from ndt_core.reading.formats.sheet import Worksheet, sheet_grid
from ndt_core.reading.formats.sheet_facts import SheetFacts
from ndt_core.reading.grid import Grid, Origin
from ndt_core.reading.size_limits import check_cell_count, check_shape
from ndt_core.reading.source import SAVE_AS
from ndt_core.tables.read_options import ReadOptions

Record = dict[str, Any]

_JSON_START = re.compile(rb'\s*(\{\s*("[^"\n]*"\s*:|\})|\[\s*([{\[]|\]\s*\Z))')
_VALUE_START = re.compile(r"\S")
_RECORDS_SAMPLED = 100
_TOO_DEEP = f"The JSON is nested too deeply to be a table. {SAVE_AS}"


@dataclass(frozen=True)
class JsonFile:
    """A parsed file, and the table in it."""

    documents: list[Any]  # one for each line of JSON Lines, and else a single one
    rows: list[Any]  # records, or else lists of cells
    are_own_records: bool = False  # whether `rows` is a list of records within `documents`, and not made from them
    path: str = ""  # the keys that lead to the rows, joined by points
    other_paths: tuple[str, ...] = ()  # those of the shorter lists of records


def is_json(data: bytes) -> bool:
    """Tell whether a text in UTF-8 starts as JSON does."""
    return _JSON_START.match(data) is not None


def read_json(data: bytes, options: ReadOptions, known_names: Collection[str] = ()) -> Grid:
    """Read JSON in UTF-8. Each key is a column, and a record that lacks it has a gap there."""
    try:
        file = parse_json(data, known_names)
        if file.rows and _are_all(file.rows, list):
            grid = _read_lists(file.rows, options, known_names)
        else:
            grid = _read_records(file.rows, options)
    except RecursionError:
        raise InputError(_TOO_DEEP) from None

    notices = []
    if file.path:
        paths = tuple(str(cell_text(path)) for path in (file.path, *file.other_paths))
        template = "Read the records under $names[0]."
        if file.other_paths:
            template += " The file has fewer under <$quoted|other keys>; save those in a file of their own to use them."
        notices.append(Notice("sheets", template, quoted=paths[1:], names=(paths[0],)))
    origin = Origin(form="json" if len(file.documents) == 1 else "jsonl", left_out=grid.origin.left_out)
    return replace(grid, notices=notices + grid.notices, origin=origin)


def parse_json(data: bytes, known_names: Collection[str] = ()) -> JsonFile:
    """Parse a text in UTF-8, and find its rows. `known_names` tell a single record from a wrapper around many."""
    documents = _parse_documents(data.decode())
    if len(documents) > 1:
        return JsonFile(documents, documents, are_own_records=_are_all(documents, dict))
    document = documents[0]
    if isinstance(document, list):
        return JsonFile(documents, document, are_own_records=_are_all(document, dict))

    # pandas writes the names apart from the rows, or a list of cells for each column.
    names = document.get("columns")
    rows = document.get("data", document.get("rows"))
    if _is_list_of(names, str) and _is_list_of(rows, list):
        check_cell_count(len(names) * len(rows))
        return JsonFile(documents, [dict(zip(names, row, strict=False)) for row in rows])
    lists = {path: value for path, value in _walk(document) if _is_list_of(value, dict)}
    if not lists and document and _are_all(document.values(), list):
        return JsonFile(documents, _records_of_columns(document))

    # A service wraps its records in an object, beside counts and the like. pandas puts a schema beside them.
    lists.pop("schema.fields", None)
    path = max(lists, key=lambda path: len(lists[path]), default="")
    records = lists.get(path, [])
    is_one_record = _count_known_names([document], known_names) > _count_known_names(records, known_names)
    if not is_one_record and len(document) > len(records) and _are_all(document.values(), dict):
        return JsonFile(documents, _records_of_objects(document))
    if is_one_record or not records:
        return JsonFile(documents, documents, are_own_records=True)
    other_paths = tuple(other for other in lists if other != path)
    return JsonFile(documents, records, are_own_records=True, path=path, other_paths=other_paths)


def _count_known_names(records: list[Record], known_names: Collection[str]) -> int:
    paths = {path for record in records[:_RECORDS_SAMPLED] for path, _ in _walk(record)}
    return len(paths.intersection(known_names))


def _parse_documents(text: str) -> list[Any]:
    """Return the values that follow one another in a text, with or without line ends between them."""
    decoder = json.JSONDecoder(strict=False)
    documents = []
    start = _VALUE_START.search(text)
    while start:
        try:
            document, end = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise InputError(
                f"The JSON is damaged or cut off on line {error.lineno:,}, at character {error.colno:,}. "
                "Mend it there, or export the file again."
            ) from error
        except ValueError as error:
            raise InputError("The JSON has a number with thousands of digits. Export the file again.") from error
        documents.append(document)
        start = _VALUE_START.search(text, end)
    return documents


def _are_all(values: Collection[Any], kind: type) -> bool:
    return all(isinstance(value, kind) for value in values)


def _is_list_of(value: Any, kind: type) -> bool:
    return isinstance(value, list) and len(value) > 0 and _are_all(value, kind)


def _walk(record: Record, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each value within an object that is no object itself, with the keys that lead to it."""
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _walk(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _records_of_columns(columns: dict[str, list[Any]]) -> list[Record]:
    if len(set(map(len, columns.values()))) > 1:
        raise InputError(f"The JSON has lists of different lengths, so they are not the columns of a table. {SAVE_AS}")
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]


def _records_of_objects(objects: dict[str, Record]) -> list[Record]:
    """Return the records of an object of objects. Each of those is a column by row label, or a row by column name."""
    inner_keys = dict.fromkeys(key for cells in objects.values() for key in cells)
    outer_keys_are_numbers = all(map(str.isdecimal, objects))
    inner_keys_are_numbers = all(map(str.isdecimal, inner_keys))
    if outer_keys_are_numbers != inner_keys_are_numbers:
        are_columns = inner_keys_are_numbers
    else:
        are_columns = len(inner_keys) > len(objects)
    if not are_columns:
        return list(objects.values())
    check_cell_count(len(inner_keys) * len(objects))
    return [{name: cells.get(label) for name, cells in objects.items()} for label in inner_keys]


def _read_lists(rows: list[list[Any]], options: ReadOptions, known_names: Collection[str]) -> Grid:
    """Read rows that are lists of cells as a sheet is read, which finds out whether the first is a header."""
    width = max(1, *map(len, rows))
    check_cell_count(len(rows) * width)
    sheet_rows = []
    for row in rows:
        cells = ["" if cell is None else _as_one_cell(cell) for cell in row]
        # Python's strings can hold lone surrogates, and Arrow's cannot.
        cells = [cell if isinstance(cell, float) else cell_text(cell) for cell in cells]
        sheet_rows.append(cells + [""] * (width - len(cells)))
    return sheet_grid(Worksheet(sheet_rows, SheetFacts()), options, known_names)


def _read_records(records: list[Any], options: ReadOptions) -> Grid:
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise InputError(f"Entry {number:,} of the JSON is no record of names and values. Remove it. {SAVE_AS}")
    if not any(records):
        raise InputError("The JSON holds no records. Choose a file that holds a table.")
    columns: list[pd.Series] = []
    _add_columns(columns, records, prefix="")
    return read_frame(pd.concat(columns, axis=1), options)


def _add_columns(columns: list[pd.Series], records: list[Record], prefix: str) -> None:
    """Add a column for each key of the records. The keys of an object within them give names such as "address.city"."""
    # A small file with other keys in each record would stand for a huge table.
    keys = pd.Index(list(dict.fromkeys(chain.from_iterable(records))), dtype=object)
    n_columns = len(columns) + len(keys)
    check_shape(len(records), n_columns)
    check_cell_count(len(records) * n_columns)

    # As objects, whole numbers keep all their digits beside gaps.
    for key, cells in pd.DataFrame(records, columns=keys, dtype=object).items():
        name = f"{prefix}{cell_text(key)}"
        types = set(map(type, cells))
        if dict in types:
            _add_columns(columns, [cell if isinstance(cell, dict) else {} for cell in cells], f"{name}.")
            cells = cells.mask([isinstance(cell, dict) for cell in cells])
            if cells.isna().all():
                continue
        if list in types:
            cells = pd.Series(list(map(_as_one_cell, cells)), dtype=object)
        columns.append(cells.rename(name))
    if not columns:  # Every object was empty.
        columns.append(pd.Series([None] * len(records), name=prefix.removesuffix(".")))


def _as_one_cell(value: Any) -> Any:
    """Return a list of plain values as "Email, Chat", whose items the reader knows. Any other stays JSON."""
    if isinstance(value, list) and not any(isinstance(item, list | dict) for item in value):
        return ", ".join(cell_text(item) or "" for item in value if item is not None)
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    return value
