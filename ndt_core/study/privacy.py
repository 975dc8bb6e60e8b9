"""A result as it may be shown to someone who has no right to the table's rows."""

import re
from collections.abc import Iterable
from dataclasses import replace

from ndt_core.study.result import Result
from ndt_core.wording import quote

BLANK = '"…"'
_OPENS, _CLOSES = r'(?<![^\s(])"', r'"(?![^\s.,:;)?])'
_QUOTED = re.compile(f'{_OPENS}[^"]*{_CLOSES}')
_LEADING_COLUMN = re.compile(f'(?:Column|In column) "[^"]*{_CLOSES}')
# Stored notices of the first release give a cell's value without quotes in these three phrases.
_BARE_VALUE = re.compile(
    r'(?:(?<=" is )|(?<=It is read as ))-?\d[\d.e+-]*\d?(?=[.;](?: |$))|(?<=as dates: )\S+ is [\d-]+'
)


def without_cells(message: str, names: Iterable[str] = ()) -> str:
    """The message with every quoted text blanked that is not one of `names`.

    A cell can itself hold quotes, so what lies between two blanked texts is blanked with them. Where the quotes do not
    pair up, everything from the first to the last is blanked.

    >>> without_cells('"age" has 3 odd cells, such as "Jo, 41" on line 7.', ["age"])
    '"age" has 3 odd cells, such as "…" on line 7.'
    """
    return _blank(message, {quote(name) for name in names})


def _blank(message: str, allowed: set[str]) -> str:
    message = _BARE_VALUE.sub("…", message)
    leading = _LEADING_COLUMN.match(message)
    start = leading.end() if leading else 0
    kept, rest = message[:start], message[start:]
    if '"' in _QUOTED.sub("", rest):
        first, last = rest.index('"'), rest.rindex('"')
        return kept + rest[:first] + BLANK + (rest[last + 1 :] if last > first else "")
    cells = [found for found in _QUOTED.finditer(rest) if found[0] not in allowed]
    return kept + rest[: cells[0].start()] + BLANK + rest[cells[-1].end() :] if cells else message


def without_rows(result: Result) -> Result:
    """The result with nothing in it that comes from a single row. Column names and class labels stay."""
    plan, source, settings = result.plan, result.source, result.plan.settings
    names = (*plan.columns, *plan.classes, *settings.drop, settings.target, settings.group, settings.time)
    allowed = {quote(name) for name in names if name is not None}
    return replace(
        result,
        plan=replace(plan, notices=tuple(_blank(notice, allowed) for notice in plan.notices)),
        source=replace(source, notices=tuple(_blank(notice, allowed) for notice in source.notices)),
    )
