"""Numbers, shares and scores as a reader would write them."""

import math

_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def number(value: float, digits: int = 12) -> str:
    """`value` to at most `digits` significant digits, though a whole part is never cut short.

    With many digits it may be a cell such as a year, so commas start at five figures.

    >>> number(-0.00000097), number(2019), number(54836000.4, 3), number(1e308)
    ('−0.00000097', '2019', '54,836,000', '1×10³⁰⁸')
    """
    size = abs(value)
    if not math.isfinite(size):
        text = "∞"
    elif size and not 1e-12 <= size < 1e15:
        leading, power = f"{size:.{digits - 1}e}".split("e")
        text = f"{float(leading):.{digits}g}×10{str(int(power)).translate(_RAISED)}"
    else:
        decimals = max(digits - 1 - math.floor(math.log10(size or 1)), 0)
        text = f"{size:{',' if size >= 10_000 or digits < 6 else ''}.{decimals}f}"
        text = text.rstrip("0").rstrip(".") if decimals else text
    return f"−{text}" if value < 0 else text


def signed(value: float, digits: int = 3) -> str:
    return f"+{number(value, digits)}" if value > 0 else number(value, digits)


def percent(share: float) -> str:
    """Whole percents, with a decimal near either end, so that a small risk never reads as none.

    >>> percent(0.354), percent(0.004), percent(0.00001)
    ('35%', '0.4%', 'under 0.1%')
    """
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "under 0.1%" if share < 0.5 else "over 99.9%"
    return f"{share:.0%}" if 0.095 <= share <= 0.985 or share in (0, 1) else f"{share:.1%}"


def points(value: float) -> str:
    """A difference of scores in points, of which there are 100 to a whole."""
    return f"{round(100 * value, 1) + 0:.1f}".replace("-0.0", "0.0").replace("-", "−")


def amount(value: float) -> str:
    """A number in the target's units, to three digits or to the whole number."""
    return (f"{value:,.0f}" if 100 <= abs(value) < 1e15 else f"{value:.3g}").replace("-", "−")


def score_text(metric: str, score: float) -> str:
    return (f"{score:.1%}" if metric.endswith("accuracy") else f"{round(score, 3) + 0:.3f}").replace("-", "−")
