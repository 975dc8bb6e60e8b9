"""Reads and writes the words file, which is TOML. `decision/naming.py` checks its names against a run's table."""

import json
import os
import re
import tomllib
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from ndt_core.errors import InputError
from ndt_core.formulas.names import match
from ndt_core.models.words.own_words import ColumnWords, Labelled, OwnWords
from ndt_core.reading.formats.decoding import to_utf8
from ndt_core.wording import quote, suggest

MOST_MEGABYTES = 1
TEXT_KEYS = ("title", "currency", "act", "leave", "refer")

_MOST_BYTES = MOST_MEGABYTES * 2**20
_KEYS = (*TEXT_KEYS, "classes", "columns")
_COLUMN_KEYS = ("label", "unit", "levels")
_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")
_HEADING = "# Change the texts to the right of each =, and give this file to `tree-or-not run --words`."


# Reading


def words_from(given: str | os.PathLike[str] | Mapping[str, Any]) -> OwnWords:
    """Return the words in a file, in a text that has a line break, or in a dictionary with the file's keys."""
    if isinstance(given, Mapping):
        return _read_content(given)
    if not isinstance(given, str | os.PathLike):
        raise InputError("Give the words as the path of a words file, or as a dictionary with that file's keys.")
    text = os.fspath(given)
    if "\n" in text:
        return words_in(text.encode(errors="replace"))
    try:
        with Path(text).expanduser().open("rb") as stream:
            data = stream.read(_MOST_BYTES + 1)  # One byte beyond the limit shows that a file is too large.
    except OSError as error:
        raise InputError(f'Cannot read the words file "{text}": {error.strerror}. Check the path.') from error
    return words_in(data)


def words_in(data: bytes) -> OwnWords:
    """Return the words in a file's content, in whatever encoding it was saved."""
    if len(data) > _MOST_BYTES:
        raise InputError(f"The words file is larger than {MOST_MEGABYTES} MB. Keep only the words that you change.")
    try:
        text = to_utf8(data, None)[0].decode() if data else ""
    except InputError as error:
        raise InputError("This is not a words file. Save the words as plain text, such as words.toml.") from error

    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    try:
        return _read_content(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise InputError(_describe_bad_syntax(error, text)) from error
    except RecursionError as error:
        raise InputError("This is not a words file. Start from the words.toml that a run exports.") from error


def _describe_bad_syntax(error: tomllib.TOMLDecodeError, text: str) -> str:
    lines = text.rstrip().split("\n")
    position = re.search(r"at line (\d+)", str(error))
    line_number = min(int(position[1]), len(lines)) if position else len(lines)
    opening = f"Line {line_number} of the words file, {quote(lines[line_number - 1])},"
    if "overwrite" in str(error) or "twice" in str(error):
        return f"{opening} repeats an earlier one. Keep one of the two."
    return (
        f"{opening} cannot be read. Put straight double quotes round each text, and round a name with a space or a "
        'sign in it, as in label = "Age" or [columns."Loan amount"].'
    )


def _read_content(content: Mapping[str, Any]) -> OwnWords:
    entries = _by_known_key(content, _KEYS, "The words file")
    texts = {key: _read_text(entries.get(key, ""), key) for key in TEXT_KEYS}
    classes = _read_labels(entries.get("classes", {}), "[classes]")
    columns = []
    for name, table in _column_tables(entries.get("columns", {})):
        columns.append(_read_column(name, table))
    return OwnWords(**texts, classes=classes, columns=tuple(columns))


def _column_tables(tables: object, prefix: str = "") -> Iterator[tuple[str, Mapping[str, Any]]]:
    """Yield each column's name with its table. TOML takes a point in a bare name, as in `Sepal.Length`, for a step."""
    for key, value in _as_table(tables, "[columns]").items():
        name = f"{prefix}{key}"
        table = _as_table(value, f"[columns.{_key_text(name)}]")
        longer_names = {}
        for inner_key, inner in table.items():
            is_another_column = isinstance(inner, Mapping) and all(_is_column_entry(*entry) for entry in inner.items())
            if is_another_column and not match(str(inner_key), _COLUMN_KEYS):
                longer_names[inner_key] = inner
        yield from _column_tables(longer_names, f"{name}.")
        if len(table) > len(longer_names):
            yield name, {key: value for key, value in table.items() if key not in longer_names}


def _is_column_entry(key: object, value: object) -> bool:
    return isinstance(value, Mapping) or bool(match(str(key), _COLUMN_KEYS))


def _read_column(name: str, table: Mapping[str, Any]) -> ColumnWords:
    heading = f"columns.{_key_text(name)}"
    entries = _by_known_key(table, _COLUMN_KEYS, f"In the words file, [{heading}]")
    return ColumnWords(
        name,
        label=_read_text(entries.get("label", ""), f"the label of {quote(name)}"),
        unit=_read_text(entries.get("unit", ""), f"the unit of {quote(name)}"),
        levels=_read_labels(entries.get("levels", {}), f"[{heading}.levels]"),
    )


def _read_labels(table: object, heading: str, prefix: str = "") -> Labelled:
    labels: list[tuple[str, str]] = []
    for key, value in _as_table(table, heading).items():
        name = f"{prefix}{key}"
        if isinstance(value, Mapping):  # from a point in a bare name, as in `1.5`
            labels += _read_labels(value, heading, f"{name}.")
        else:
            labels.append((name, _read_text(value, f"the label of {quote(name)}")))
    return tuple(labels)


def _by_known_key(table: Mapping[str, Any], keys: Collection[str], where: str) -> dict[str, Any]:
    """Return a table's entries under these keys, which may be typed in any case. Refuse any other key."""
    entries = {}
    for typed, value in table.items():
        key = match(str(typed), keys)
        if key is None and str(typed) in TEXT_KEYS:
            raise InputError(f"{where} has the key {quote(typed)}. Move that line to the top, above any [heading].")
        if key is None:
            raise InputError(f"{where} has an unknown key, {quote(str(typed))}. {suggest(str(typed), keys, 'keys')}")
        if key in entries:
            raise InputError(f"{where} has the key {quote(key)} twice. Keep one of the two.")
        entries[key] = value
    return entries


def _as_table(value: object, heading: str) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError(
            f'In the words file, {heading} must be a heading on a line of its own, above lines such as label = "Age".'
        )
    return value


def _read_text(value: object, what: str) -> str:
    if not isinstance(value, str):
        raise InputError(f"In the words file, {what} is not a text. Put double quotes round it.")
    return on_one_line(value)


def on_one_line(text: str) -> str:
    """Return a text with single spaces, and without line breaks or other control characters."""
    return " ".join(re.sub("[\x00-\x1f\x7f-\x9f\ud800-\udfff]", " ", text).split())


# Writing


def words_text(words: OwnWords, with_blanks: bool = False) -> str:
    """Return the text of a words file. `with_blanks` keeps the opening keys that have no text, to be filled in."""
    opening = [_HEADING] if with_blanks else []
    for key in TEXT_KEYS:
        if with_blanks or getattr(words, key):
            opening.append(f"{key} = {_string(getattr(words, key))}")

    paragraphs = [opening, _table_lines("classes", words.classes)]
    for column in words.columns:
        heading = f"columns.{_key_text(column.name)}"
        entries = tuple((key, text) for key, text in (("label", column.label), ("unit", column.unit)) if text)
        paragraphs.append(_table_lines(heading, entries) + _table_lines(f"{heading}.levels", column.levels))
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines) + "\n"


def _table_lines(heading: str, entries: Labelled) -> list[str]:
    if not entries:
        return []
    return [f"[{heading}]", *(f"{_key_text(key)} = {_string(text)}" for key, text in entries)]


def _key_text(name: str) -> str:
    if _BARE_KEY.fullmatch(name):
        return name
    return _string(name)


def _string(text: str) -> str:
    """Write a text as TOML does. Its escapes are those of JSON, and it wants one more."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
