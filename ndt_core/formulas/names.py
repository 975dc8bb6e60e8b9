"""How the names and numbers that an analyst types are matched, in formulas and in rules files alike."""

import math
import re
from collections.abc import Collection
from typing import Any, NamedTuple

from ndt_core.errors import InputError
from ndt_core.tables.encoding.features import Input
from ndt_core.tables.names import clean_name
from ndt_core.wording import quote

INVISIBLE = "\ufeff\u200b\u200e\u200f\u2060"  # These come along when text is pasted.
USUAL_SIGNS = {"≤": "<=", "≥": ">=", "==": "=", "<>": "!=", "≠": "!=", "−": "-", "–": "-", "×": "*", "÷": "/"}
GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")  # a thousand times as much, to those who write a decimal comma
_PLAIN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE | re.ASCII)


class Name(NamedTuple):
    """A column, a level or a value. `before` holds any words that stand before its quotes, such as "month of"."""

    text: str
    is_quoted: bool
    before: str = ""


def name_of(node: Any) -> Name:
    """Return the name that a node of the grammar holds, without its quotes and with single spaces."""
    *before, last = node.children
    if last.type not in ("QUOTED", "TICKED"):
        return Name(_single_spaced(last), is_quoted=False)
    return Name(last[1:-1].replace('""', '"'), is_quoted=True, before=_single_spaced(" ".join(before)))


def _single_spaced(text: str) -> str:
    return " ".join(text.split())


def loosely(text: str) -> str:
    """Spell a text as it is compared: in lower case, with single spaces and no invisible characters."""
    visible = text.translate(dict.fromkeys(map(ord, INVISIBLE)))
    return " ".join(clean_name(visible).casefold().split())


def match(text: str, names: Collection[str]) -> str | None:
    """Return the name that a text is, or else the only one that differs from it just in case or spacing."""
    if text in names:
        return text
    spelt = loosely(text)
    alike = [name for name in names if loosely(name) == spelt]
    return alike[0] if len(alike) == 1 else None


def match_level(text: str, source: Input) -> str | None:
    """Return the level that a text means. It may be spelt as a database would give it, such as "true" for Yes."""
    level = match(text, source.levels)
    if level is not None:
        return level
    levels_by_spelling = {spelling: level for level in source.levels for spelling in source.spellings(level)}
    spelling = match(text, levels_by_spelling)
    if spelling is None:
        return None
    return levels_by_spelling[spelling]


def turn_round(sign: str) -> str:
    """Return the sign that says the same with its two sides exchanged."""
    return USUAL_SIGNS.get(sign, sign).translate(str.maketrans("<>", "><"))


def plain_number(text: str) -> float:
    """Return the number that a text is, with a decimal point and no grouping, or NaN for any other text."""
    text = re.sub("^[−–]", "-", text)
    return float(text) if _PLAIN.fullmatch(text) else math.nan


def refuse_doubtful_mark(text: str, decimal_mark: str | None) -> None:
    """Refuse a number such as 1.500 or 1,500, unless the table's own decimal mark settles what it means."""
    with_point = text.replace(",", ".")
    has_doubtful_point = decimal_mark == "," and "," not in text
    has_doubtful_comma = not decimal_mark and "," in text
    if (has_doubtful_point or has_doubtful_comma) and GROUPED.fullmatch(with_point):
        whole = with_point.replace(".", "")
        raise InputError(
            f"{quote(text)} could have a decimal mark or a thousands mark. Write {whole} or {with_point}0."
        )
