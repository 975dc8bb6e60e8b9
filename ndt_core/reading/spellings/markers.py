"""Which texts stand for a gap. Markers are compared in lower case."""

import math
from collections.abc import Sequence

# A gap in any column.
GAPS = frozenset(
    {"", "?", "??", "na", "n/a", "n.a.", "n.a", "nan", "-nan", "nat", "null", "(null)", "<na>", "<null>", "\\n"}
    | {"#n/a", "#na", "#nv", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!", "(blank)"}
    | {"-", "--", "---", "–", "—", ".", ".."}
)
# These are values among plain numbers, and gaps among dates and times.
INFINITIES = dict.fromkeys(("inf", "+inf", "infinity", "+infinity", "∞", "+∞"), math.inf)
INFINITIES |= dict.fromkeys(("-inf", "-infinity", "-∞", "−∞"), -math.inf)
# The further ones are answers among labels, and no finite number or date.
NUMBER_GAPS = GAPS | frozenset(
    {"none", "nil", "missing", "unknown", "not available", "not applicable", "no data", "nd", "n.d.", "n/d"}
    | {"k.a.", "tbd", "*", "...", *INFINITIES}
)

# Beside one of these, NA is North America.
_REGIONS = {"EMEA", "APAC", "LATAM", "EU"}


def fits_among(marker: str, levels: Sequence[str]) -> bool:
    """Return whether a marker belongs to the same family as a column's other levels.

    >>> fits_among("NA", ["EU", "AS"]), fits_among("-", ["+"]), fits_among("NA", ["male", "female"])
    (True, True, False)
    """
    if marker in ("-", "--"):
        return any(level in ("+", "++") for level in levels)
    if marker not in ("NA", "Na"):
        return False
    # "NO" and "OK" have two letters, but are no codes.
    if all(level.lower() in ("yes", "no", "ok") for level in levels):
        return False
    if marker == "Na":  # sodium, among the symbols of other elements
        return all(len(level) <= 2 and level.istitle() for level in levels)
    if _REGIONS.intersection(levels):
        return True
    n_two_letter_codes = sum(len(level) == 2 and level.isalpha() and level.isupper() for level in levels)
    return n_two_letter_codes > 0.6 * len(levels)
