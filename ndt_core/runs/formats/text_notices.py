"""Versions 1 and 2 kept notices as sentences. For a guest, their cells can only be found by their quotes."""

import re
from collections.abc import Iterable

from ndt_core.notices import Notice
from ndt_core.wording import quote

_BLANK = '"…"'
_OPENS, _CLOSES = r'(?<![^\s(])"', r'"(?![^\s.,:;)?])'
_QUOTED = re.compile(f'{_OPENS}[^"]*{_CLOSES}')
_LEADING_COLUMN = re.compile(f'(?:Column|In column) "[^"]*{_CLOSES}')
# Stored notices of the first release give a cell's value without quotes in these three phrases.
_BARE_VALUE = re.compile(
    r'(?:(?<=" is )|(?<=It is read as ))-?\d[\d.e+-]*\d?(?=[.;](?: |$))|(?<=as dates: )\S+ is [\d-]+'
)


def from_texts(texts: Iterable[str], names: Iterable[str | None] = ()) -> tuple[Notice, ...]:
    """Without its cells, each has every quoted text blanked that is not one of `names`."""
    allowed = {quote(name) for name in names if name is not None}
    return tuple(Notice.from_text(text, _blank(text, allowed)) for text in texts)


def _blank(message: str, allowed: set[str]) -> str:
    """A cell may hold quotes, so what lies between two blanked texts goes too, and all if the quotes do not pair up."""
    message = _BARE_VALUE.sub("…", message)
    leading = _LEADING_COLUMN.match(message)
    start = leading.end() if leading else 0
    kept, rest = message[:start], message[start:]
    if '"' in _QUOTED.sub("", rest):
        first, last = rest.index('"'), rest.rindex('"')
        return kept + rest[:first] + _BLANK + (rest[last + 1 :] if last > first else "")
    cells = [found for found in _QUOTED.finditer(rest) if found[0] not in allowed]
    return kept + rest[: cells[0].start()] + _BLANK + rest[cells[-1].end() :] if cells else message
