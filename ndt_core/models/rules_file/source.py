"""Gets the text of a rules file that the analyst names or hands over."""

import os
from pathlib import Path

from ndt_core.errors import InputError
from ndt_core.limits import limit
from ndt_core.models.rules_file.sheet_syntax import is_rate_sheet, parse_sheet
from ndt_core.models.rules_file.syntax import check_size, statements
from ndt_core.reading.formats.decoding import to_utf8


def decoded(data: bytes) -> str:
    """Return the text of a rules file, in whatever encoding it was saved."""
    check_size(len(data))
    if not data:
        return ""
    try:
        return to_utf8(data, None)[0].decode()
    except InputError as error:
        raise InputError("This is not a rules file. Save the rules as plain text, with one on each line.") from error


def rules_from(given: str | os.PathLike[str]) -> str:
    """Return the text of some rules, with their grammar checked.

    A text with a line break is the rules themselves, and any other is a file's path.
    """
    text = os.fspath(given)
    if "\n" not in text:
        try:
            with Path(text).expanduser().open("rb") as stream:
                # One byte beyond the limit shows that a file is too large.
                text = decoded(stream.read(1000 * limit("MAX_RULES_KB") + 1))
        except OSError as error:
            raise InputError(
                f'Cannot read the rules file "{text}": {error.strerror}. Check the path. In Python, end a rule with a '
                "line break to give it as text."
            ) from error
    if is_rate_sheet(text):
        parse_sheet(text)
    else:
        statements(text)
    return text
