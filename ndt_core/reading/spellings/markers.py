"""Which texts stand for a gap. Markers are compared in lower case."""

from collections.abc import Sequence

# A gap in any column.
GAPS = frozenset(
    {"", "?", "??", "na", "n/a", "n.a.", "n.a", "nan", "-nan", "nat", "null", "(null)", "<na>", "<null>", "\\n"}
    | {"#n/a", "#na", "#nv", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!", "(blank)"}
    | {"-", "--", "---", "–", "—", ".", ".."}
)
# Among labels these are answers; among numbers or dates they are gaps.
NUMBER_GAPS = GAPS | frozenset(
    {"none", "nil", "missing", "unknown", "not available", "not applicable", "no data", "nd", "n.d.", "n/d"}
    | {"k.a.", "tbd", "*", "...", "inf", "+inf", "-inf", "infinity", "-infinity"}
)


def fits_among(marker: str, levels: Sequence[str]) -> bool:
    """Whether a marker belongs to the same family as a column's other levels.

    >>> fits_among("NA", ["EU", "AS"]), fits_among("-", ["+"]), fits_among("NA", ["male", "female"])
    (True, True, False)
    """
    if marker in ("-", "--"):
        return any(level in ("+", "++") for level in levels)
    if marker not in ("NA", "Na") or {level.lower() for level in levels} <= {"yes", "no", "ok"}:
        return False
    if marker == "Na":  # sodium
        return all(len(level) <= 2 and level.istitle() for level in levels)
    codes = [level for level in levels if level.isalpha() and level.isupper() and len(level) <= 5]
    regions = {"EMEA", "APAC", "LATAM", "EU"}
    pairs = sum(len(code) == 2 for code in codes)
    return bool(regions & set(codes)) or pairs > 0.6 * len(levels)
