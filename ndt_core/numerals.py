"""Numbers, shares and scores as a reader would write them."""

import math

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
# Outside this range, a number is written with a power of ten.
_SMALLEST_IN_FULL = 1e-12
_LARGEST_IN_FULL = 1e15


def number(value: float, digits: int = 12) -> str:
    """Return `value` to at most `digits` significant digits, though a whole part is never cut short.

    A value that is asked for with many digits may be a cell such as a year, so its commas start at five figures.

    >>> number(-0.00000097), number(2019), number(54836000.4, 3), number(1e308)
    ('−0.00000097', '2019', '54,836,000', '1×10³⁰⁸')
    """
    magnitude = abs(value)
    if not math.isfinite(magnitude):
        text = "∞"
    elif magnitude == 0 or _SMALLEST_IN_FULL <= magnitude < _LARGEST_IN_FULL:
        text = _write_in_full(magnitude, digits)
    else:
        text = _write_with_power_of_ten(magnitude, digits)
    if value < 0:
        return f"−{text}"
    return text


def _write_in_full(magnitude: float, digits: int) -> str:
    """Return a number of 0 or more with no exponent, and with no zeros at the end of its decimals."""
    exponent = math.floor(math.log10(magnitude or 1))
    n_decimals = max(digits - 1 - exponent, 0)
    could_be_a_year = magnitude < 10_000 and digits >= 6
    thousands_mark = "" if could_be_a_year else ","
    text = f"{magnitude:{thousands_mark}.{n_decimals}f}"
    if n_decimals:
        return text.rstrip("0").rstrip(".")
    return text


def _write_with_power_of_ten(magnitude: float, digits: int) -> str:
    """Return a positive number in the form 1.5×10²⁰."""
    mantissa, exponent = f"{magnitude:.{digits - 1}e}".split("e")
    superscript = str(int(exponent)).translate(_SUPERSCRIPTS)
    return f"{float(mantissa):.{digits}g}×10{superscript}"


def signed(value: float, digits: int = 3) -> str:
    """Return `value` as `number` writes it, with a plus sign if it is above 0."""
    text = number(value, digits)
    if value > 0:
        return f"+{text}"
    return text


def percent(share: float) -> str:
    """Return a share in whole percents, with a decimal near either end, so that a small risk never reads as none.

    >>> percent(0.354), percent(0.004), percent(0.00001)
    ('35%', '0.4%', 'under 0.1%')
    """
    if 0 < share < 0.001:
        return "under 0.1%"
    if 0.999 < share < 1:
        return "over 99.9%"
    if 0.095 <= share <= 0.985 or share in (0, 1):
        return f"{share:.0%}"
    return f"{share:.1%}"


def points(value: float) -> str:
    """Return a difference of scores in points, of which there are 100 to a whole."""
    return _with_minus_sign(_round_to_text(100 * value, n_decimals=1))


def amount(value: float) -> str:
    """Return a number in the target's units, to three digits or to the whole number."""
    if 100 <= abs(value) < _LARGEST_IN_FULL:
        return _with_minus_sign(f"{value:,.0f}")
    return _with_minus_sign(f"{value:.3g}")


def score_text(metric: str, score: float) -> str:
    """Return a score as a percentage if the metric is a kind of accuracy, and else with three decimals."""
    if metric.endswith("accuracy"):
        return _with_minus_sign(f"{score:.1%}")
    return _with_minus_sign(_round_to_text(score, n_decimals=3))


def _round_to_text(value: float, n_decimals: int) -> str:
    """Return `value` with `n_decimals` decimals, and with no sign if it rounds to 0."""
    rounded = round(value, n_decimals) + 0  # adding 0 turns -0.0 into 0.0
    return f"{rounded:.{n_decimals}f}"


def _with_minus_sign(text: str) -> str:
    """Return the text of a number with a true minus sign in place of each hyphen."""
    return text.replace("-", "−")
