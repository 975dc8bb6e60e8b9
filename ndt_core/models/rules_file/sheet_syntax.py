"""From the text of a rate sheet's rules file to its entries, before any name in them is looked up.

```text
version 2
rate sheet that multiplies
start at 52000

area from 600 to 1500: +3% for each 100
area is missing: +25%
zone is one of north, east: -4%
```

What stands before an entry's colon is a card's test, so the card's grammar reads it.
"""

import math
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from ndt_core.errors import InputError
from ndt_core.formulas.names import GROUPED, INVISIBLE, Name, plain_number
from ndt_core.models.description.rate_lines import LARGEST_EFFECT
from ndt_core.models.rules_file.syntax import check_size, on_line, statements
from ndt_core.wording import quote

ADDS = "rate sheet that adds"
MULTIPLIES = "rate sheet that multiplies"
OPEN = math.nan  # a number that is to be fitted, and is written as a question mark

_LINE_BREAK = re.compile("\r\n?|\n")
_QUOTED_OR_IDLE = re.compile(f'("[^"]*")|[{INVISIBLE}]|(?<![^\\s{INVISIBLE}])#.*')
_HEADING = re.compile(r"rate\s+sheet(\s+that\s+(?P<verb>\w+))?", re.IGNORECASE)
_START = re.compile(r"start\s+at\s*:?\s*(?P<amount>[^\s:]+)", re.IGNORECASE)
_AS_ON_A_CARD = re.compile(r"version\s*:?\s*\S+|fitted\s+on\s+all\s+rows", re.IGNORECASE)
_AMOUNT = re.compile(
    r"(?P<amount>([-−–+] )?[^\s%]+) ?(?P<percent>%)?(?P<each> for each( (?P<unit>[\d.]\S*))?( (day|second)s?)?)?",
    re.IGNORECASE,
)
_STRETCH = re.compile(r'\sfrom\s+(?P<low>"[^"]*"|\S+)\s+to\s+(?P<high>"[^"]*"|\S+)$', re.IGNORECASE)
_EXAMPLE = 'An entry is such as "zone is one of a, b: +500" or "area from 600 to 1500: +40 for each 10".'


class TypedStretch(NamedTuple):
    low: Name
    high: Name
    unit: float


class Entry(NamedTuple):
    """The amount of one line of the file, or its rate with the stretch for which that counts."""

    amount: float
    stretch: TypedStretch | None


@dataclass
class SheetText:
    """A rate sheet's file, taken apart.

    `card_text` has the tests of each entry as a card's rule, on the same line. A stretch's test is that its column is
    not missing.
    """

    multiplies: bool
    start: float | None = None
    entries: dict[int, Entry] = field(default_factory=dict)  # by the number of their line
    card_text: str = ""


def _meaningful_lines(text: str) -> list[str]:
    """Return each line without its comment, and without what comes along unseen when text is pasted."""
    return [_QUOTED_OR_IDLE.sub(r"\1", line).strip() for line in _LINE_BREAK.split(text)]


def is_rate_sheet(text: str) -> bool:
    """Return whether some rules say that they are a rate sheet's. Any others are a card's."""
    return any(_HEADING.fullmatch(line) for line in _meaningful_lines(text))


def _says_it_multiplies(lines: list[str]) -> bool:
    verbs = [(heading["verb"] or "").lower() for heading in map(_HEADING.fullmatch, lines) if heading]
    if verbs not in (["adds"], ["multiplies"]):
        raise InputError(f'A rate sheet needs one line that says "{ADDS}" or "{MULTIPLIES}", and only one.')
    return verbs == ["multiplies"]


def parse_sheet(text: str) -> SheetText:
    """Return the parts of a rate sheet's file, or raise an `InputError` that names a line which cannot be read."""
    check_size(len(text))
    lines = _meaningful_lines(text)
    sheet = SheetText(_says_it_multiplies(lines))
    card_lines = []
    for number, line in enumerate(lines, 1):
        start = _START.fullmatch(line)
        with on_line(number):
            if not line or _HEADING.fullmatch(line):
                card_lines.append("")
            elif _AS_ON_A_CARD.fullmatch(line):
                card_lines.append(line)
            elif start:
                sheet.start = _read_start(start["amount"], sheet)
                card_lines.append("start at 0")
            else:
                tests, sheet.entries[number] = _read_entry(line, sheet.multiplies)
                card_lines.append(f"{tests}: 1")
    sheet.card_text = "\n".join(card_lines)
    statements(sheet.card_text)  # It checks the tests, the version and the limits.
    return sheet


def _read_number(text: str) -> float:
    if text == "?":
        return OPEN
    number = plain_number(text.replace(" ", ""))
    # Nobody who means 4.5 writes 4.500.
    if not abs(number) < LARGEST_EFFECT or (GROUPED.fullmatch(text) and text.endswith("0")):
        raise InputError(
            f"{quote(text)} is no plain number. Write one such as 1500 or 2.5, with no thousands mark, or ? to have "
            "it fitted."
        )
    return number + 0.0  # never -0.0


def _read_start(text: str, sheet: SheetText) -> float:
    if sheet.start is not None:
        raise InputError("An earlier line says this already. Remove one of them.")
    start = _read_number(text)
    if sheet.multiplies and start <= 0:
        raise InputError("A sheet that multiplies must start above 0. Give a larger number, or ? to have it fitted.")
    return start


def _read_entry(line: str, multiplies: bool) -> tuple[str, Entry]:
    """Return the tests of one entry as a card would have them, and the rest of it."""
    tests, _, after_colon = line.rpartition(":")
    tests = tests.strip()
    written = _AMOUNT.fullmatch(" ".join(after_colon.split()))
    if not tests or not written:
        raise InputError(f"{quote(line)} does not end in a colon and an amount. {_EXAMPLE}")
    amount = _read_number(written["amount"])
    _check_percentage(amount, bool(written["percent"]), multiplies)

    ends = _STRETCH.search(tests)
    if not written["each"]:
        if ends and not math.isnan(plain_number(ends["low"])) and " is " not in tests:
            raise InputError('A stretch needs the unit of its rate. End the line in words such as "for each 1".')
        return tests, Entry(amount, None)
    if not ends:
        raise InputError(f'A rate "for each" needs the stretch for which it counts. {_EXAMPLE}')
    unit = _read_number(written["unit"] or "1")
    if not unit > 0:
        raise InputError('Give a number above 0 after "for each".')
    stretch = TypedStretch(_name(ends["low"]), _name(ends["high"]), unit)
    return f"{tests[: ends.start()]} is not missing", Entry(amount, stretch)


def _check_percentage(amount: float, has_percent_sign: bool, multiplies: bool) -> None:
    if has_percent_sign and not multiplies:
        raise InputError("This sheet adds, so it has no percentages. Give an amount in the target's own units.")
    if multiplies and not has_percent_sign and amount != 0 and not math.isnan(amount):
        raise InputError("This sheet multiplies, so each amount is a percentage. Write one such as +5%.")
    if multiplies and amount <= -100:
        raise InputError("A percentage must be above −100%, or nothing would be left to multiply.")


def _name(text: str) -> Name:
    return Name(text.strip('"'), is_quoted=text.startswith('"'))
