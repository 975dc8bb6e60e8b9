"""Versions 1 and 2 kept notices as sentences. For a guest, their cells can only be found by their quotes."""

import re
from collections.abc import Iterable
from typing import Any

_BLANK = '"…"'
# A quote opens after a space or a bracket, and closes before a space or a punctuation mark.
_OPENS = r'(?<![^\s(])"'
_CLOSES = r'"(?![^\s.,:;)?])'
_QUOTED = re.compile(f'{_OPENS}[^"]*{_CLOSES}')
_LEADING_COLUMN = re.compile(f'(?:Column|In column) "[^"]*{_CLOSES}')
# Three phrases of version 1 give a cell's value without quotes.
_BARE_VALUE = re.compile(
    r'(?:(?<=" is )|(?<=It is read as ))-?\d[\d.e+-]*\d?(?=[.;](?: |$))|(?<=as dates: )\S+ is [\d-]+'
)
_LONGEST_QUOTE = 60


def _as_quoted(name: str) -> str:
    """Return a name as those releases quoted it."""
    line = " ".join(name.replace('"', "'").split())
    if len(line) > _LONGEST_QUOTE:
        line = line[: _LONGEST_QUOTE - 1] + "…"
    return f'"{line}"'


def _without_cells(sentence: str, allowed: set[str]) -> str:
    """Blank every quoted text that is not allowed, and all that lies between two such, as a cell may hold quotes."""
    sentence = _BARE_VALUE.sub("…", sentence)
    leading = _LEADING_COLUMN.match(sentence)
    start = leading.end() if leading else 0
    kept = sentence[:start]
    rest = sentence[start:]

    if '"' in _QUOTED.sub("", rest):  # The quotes do not pair up, so nothing after the first can be trusted.
        first = rest.index('"')
        last = rest.rindex('"')
        ending = rest[last + 1 :] if last > first else ""
        return kept + rest[:first] + _BLANK + ending

    cells = [quoted for quoted in _QUOTED.finditer(rest) if quoted[0] not in allowed]
    if not cells:
        return sentence
    return kept + rest[: cells[0].start()] + _BLANK + rest[cells[-1].end() :]


def notices_from(sentences: Iterable[str], names: Iterable[str] = ()) -> list[dict[str, Any]]:
    """Return a notice for each sentence. The `names` of columns and classes stay in what a guest is shown."""
    allowed = {_as_quoted(name) for name in names}
    return [
        {
            "kind": "text",
            "template": "<$quoted[raw]|$names[raw]>",
            "quoted": [sentence],
            "names": [_without_cells(sentence, allowed)],
        }
        for sentence in sentences
    ]
