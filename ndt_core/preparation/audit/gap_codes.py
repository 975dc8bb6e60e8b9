"""Finds values such as -99 or 1900-01-01 that stand for a gap, though nobody has said so.

It takes two signs, as the repair changes numbers. A value must look like a code, and it must stand apart from the
column's other values: by lying far beyond them, or by being a common negative number below amounts that never are.
"""

from dataclasses import dataclass

import numpy as np

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.notices import Notice
from ndt_core.preparation.audit.subjects import AuditedTable
from ndt_core.preparation.cell_steps import MOST_COLUMNS_APART, MarkGapCodes
from ndt_core.preparation.repair import Repair
from ndt_core.tables.kinds import name_words
from ndt_core.tables.names import unused_name
from ndt_core.tables.table import Column, Table, dates_to_numbers
from ndt_core.tables.units import quantities_of
from ndt_core.wording import number_label


def _list_number_codes() -> frozenset[float]:
    """Return the numbers that are often written in place of a gap."""
    positive = [*range(95, 100), *range(990, 1000), 99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99, 99999.9, 99999.99]
    for n_nines in range(3, 12):  # 9990 to 9999, 99990 to 99999 and so on
        positive += [float("9" * n_nines + last_digit) for last_digit in "0123456789"]
    for n_digits in range(2, 9):  # 66, 77, 88, 666, 777, 888 and so on
        positive += [float(digit * n_digits) for digit in "678"]
    negative = [-code for code in positive] + [*range(-9, 0), -100, -200, -1000, -10_000]
    ends_of_integer_types = [2**15 - 1, -(2**15), 2**16 - 1, 2**31 - 1, -(2**31), 2**32 - 1]
    return frozenset([*positive, *negative, *ends_of_integer_types])


_NUMBER_CODES = _list_number_codes()
# The dates that are often written in place of a gap, such as the first and last that a database can hold.
_CODE_DAYS = """
    0001-01-01 1000-01-01 1753-01-01 1800-01-01 1899-12-30 1899-12-31 1900-01-01 1901-01-01 1904-01-01 1969-12-31
    1970-01-01 2099-01-01 2099-12-31 2100-01-01 2100-12-31 2199-12-31 2999-01-01 2999-12-31 3000-01-01 4712-12-31
    9999-01-01 9999-09-09 9999-12-31
"""
_DATE_CODES = frozenset(np.array(_CODE_DAYS.split(), "datetime64[D]").astype(float).tolist())  # in days since 1970

# How far a code must lie beyond the other values, as a multiple of their range.
_FAR_FOR_A_NUMBER = 0.5
_FAR_FOR_A_DATE = 0.1  # a date is hardly ever a code's very day by chance
_FAR_FOR_A_PRICE = 10  # prices like to end in nines
_FAR_FOR_A_RARE_CODE = 3  # one that no two cells share
_FAR_FOR_ANY_VALUE = 20  # so far out, a common value needs no special look
_FAR_FOR_THE_OTHER_SIGN = 2  # nor need it here, if all other values have the other sign
_FAR_IN_STEPS = 2  # and as a multiple of the largest step between them, as a heavy tail thins out by degrees
_LEAST_DISTANCE = 3  # so -1 is no code beside 0 and 1

_PILE = 3  # a pile has so many times the cells of the values next to it
_MANY_VALUES = 20  # different ones, which make a column one of amounts
_MANY_CELLS = 10
_NEIGHBOURS = 5  # the real values with which a negative code is compared
_HIGHEST_LONG_CODE = -66  # of those with two digits or more
_SAMPLED_CELLS = 2_000
_PRICE_WORDS = {"price", "prices", "cost", "fee", "fare", "rent", "msrp", "preis", "prix", "precio"}
_YEAR_WORDS = {"year", "yr", "yy"}


@dataclass(frozen=True)
class _Look:
    """What a code looks like in one column, and how far out it must lie."""

    codes: frozenset[float]
    far: float = _FAR_FOR_A_NUMBER  # for a positive code
    may_be_any_value: bool = True


def gap_code_repairs(subject: AuditedTable) -> list[Repair]:
    """Return the repairs of the columns that hold gap codes. The target's rows that hold one are then left out."""
    table = subject.table
    taken_names = set(table.frame.columns)
    steps = []
    for column in subject.open_columns:
        codes = _find_gap_codes(table, column)
        if not codes:
            continue
        # One code alone is told by being the only gap.
        code_column = ""
        if len(codes) > 1 or column.missing:
            code_column = unused_name(f"{column.name} code", taken_names)
            taken_names.add(code_column)
        steps.append(MarkGapCodes(column.name, codes, code_column))

    repairs = [_repair_of_one(step) for step in steps]
    if len(steps) > MOST_COLUMNS_APART:
        repairs = [_repair_of_many(steps)]
    return [*_repair_target(subject), *repairs]


def _repair_target(subject: AuditedTable) -> list[Repair]:
    for column in subject.table.columns:
        if column.name != subject.target_name or column.name in subject.as_they_stand or column.kind != "numeric":
            continue
        codes = _find_gap_codes(subject.table, column, is_target=True)
        if codes:
            step = MarkGapCodes(column.name, codes)
            return [Repair((column.name,), _finding(step), "those rows are left out", (step,))]
    return []


def _finding(step: MarkGapCodes) -> Notice:
    like = "like codes for a gap" if len(step.codes) > 1 else "like a code for a gap"
    template = f"$column has $names[:6] apart from its other values, {like}"
    return Notice("gap codes", template, step.column, names=step.codes)


def _repair_of_one(step: MarkGapCodes) -> Repair:
    action = "those cells count as missing"
    if step.code_column:
        action += ", and a second column says which code each held"
    return Repair((step.column,), _finding(step), action, (step,))


def _repair_of_many(steps: list[MarkGapCodes]) -> Repair:
    names = tuple(step.column for step in steps)
    finding = Notice("gap codes", "$names have values apart from all their others, like codes for a gap", names=names)
    action = "those cells count as missing"
    if any(step.code_column for step in steps):
        action += ", and the codes can still be told apart"
    return Repair(names, finding, action, tuple(steps))


def _find_gap_codes(table: Table, column: Column, is_target: bool = False) -> tuple[str, ...]:
    """Return the gap codes that a column holds, lowest first."""
    if column.kind not in ("numeric", "date") or column.format.display != "number":
        return ()
    cells = table.frame[column.name].to_numpy()
    if column.kind == "date":
        days = dates_to_numbers(cells, np.timedelta64(1, "D"))
        codes = _find_codes(days, _Look(_DATE_CODES, _FAR_FOR_A_DATE, may_be_any_value=False))
        return tuple(str(np.datetime64(int(code), "D")) for code in codes)
    return tuple(map(number_label, _find_codes(cells, _look_of_numbers(column, is_target))))


def _look_of_numbers(column: Column, is_target: bool) -> _Look:
    words = set(name_words(column.name))
    codes = _NUMBER_CODES
    if words & _YEAR_WORDS:  # of two digits, where 99 comes just before 0
        codes = frozenset(code for code in codes if not 0 < code < 100)
    is_price = bool(words & _PRICE_WORDS) or "money" in quantities_of([column.format.unit])
    far = _FAR_FOR_A_PRICE if is_price else _FAR_FOR_A_NUMBER
    # A target's large and common value may be the very thing to predict, such as a claim for the whole sum insured.
    return _Look(codes, far, may_be_any_value=not is_target)


def _find_codes(values: Floats, look: _Look) -> list[float]:
    """Return the codes at the two ends of the values."""
    if not _may_hold_codes(values, look):
        return []
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)

    # Set aside what could be a code at each end. What is left is surely real.
    could_be_code = np.isin(distinct, list(look.codes))
    if look.may_be_any_value:
        could_be_code |= _are_remote_piles(distinct, counts, could_be_code)
    surely_real = np.flatnonzero(~could_be_code)
    if len(surely_real) < 2:
        return []

    # Each end is searched from the inside outwards. Once one value stands apart, so do all that lie beyond it.
    start = int(surely_real[0])
    stop = int(surely_real[-1]) + 1
    while start > 0 and not _stand_apart_below(distinct[:stop], counts[:stop], start, look):
        start -= 1
    while stop < len(distinct) and not _is_far(distinct[stop], counts[stop:], distinct[start:stop], look):
        stop += 1
    return [*distinct[:start].tolist(), *distinct[stop:].tolist()]


def _may_hold_codes(values: Floats, look: _Look) -> bool:
    """Return whether an end of the values looks like a code or lies very far out. Most are spared the sorting."""
    low = float(np.fmin.reduce(values))
    high = float(np.fmax.reduce(values))
    if low in look.codes or high in look.codes or np.isinf([low, high]).any():
        return True
    sample = values[:: max(len(values) // _SAMPLED_CELLS, 1)]
    between = sample[(sample > low) & (sample < high)]
    if not look.may_be_any_value or not len(between):
        return False
    return any(_is_remote(end, float(between.min()), float(between.max())) for end in (low, high))


def _is_remote(value: float, low: float, high: float) -> bool:
    """Return whether a value lies so far from the range `low` to `high` that it need not look like a code."""
    has_other_sign = high <= 0 < value or value < 0 <= low
    ranges = _FAR_FOR_THE_OTHER_SIGN if has_other_sign else _FAR_FOR_ANY_VALUE
    return max(low - value, value - high) > ranges * (high - low)


def _are_remote_piles(distinct: Floats, counts: Ints, looks_like_code: Mask) -> Mask:
    """Return a mask of the values that many cells share, very far from a column's amounts. 0 is always an amount."""
    is_remote = np.zeros(len(distinct), bool)
    others = np.flatnonzero(~looks_like_code)
    if len(others) <= _MANY_VALUES:
        return is_remote
    for end, rest in ((others[0], others[1:]), (others[-1], others[:-1])):
        low, high = distinct[rest[[0, -1]]].tolist()
        is_pile = counts[end] >= _MANY_CELLS and distinct[end] != 0
        is_remote[end] = is_pile and _is_remote(float(distinct[end]), low, high)
    return is_remote


def _stand_apart_below(distinct: Floats, counts: Ints, n_codes: int, look: _Look) -> bool:
    """Return whether the first `n_codes` of some rising values stand apart from the rest."""
    code = float(distinct[n_codes - 1])
    real = distinct[n_codes:]
    if _is_far(code, counts[:n_codes], real, look):
        return True

    is_below_amounts = code < 0 <= real[0] and len(real) >= _MANY_VALUES and look.codes is not _DATE_CODES
    if not is_below_amounts:
        return False
    # -1 may be the last step of a scale. Then it is about as near and as common as the steps before it.
    n_cells = counts[:n_codes].max()
    is_pile = n_cells >= _MANY_CELLS and n_cells > _PILE * np.median(counts[n_codes : n_codes + _NEIGHBOURS])
    is_a_leap = real[0] - code > max(_LEAST_DISTANCE, real[_NEIGHBOURS] - real[0])
    is_surely_no_step = is_a_leap or code <= _HIGHEST_LONG_CODE
    return bool(is_pile or (is_surely_no_step and n_cells > 1))


def _is_far(code: float, code_counts: Ints, real: Floats, look: _Look) -> bool:
    """Return whether a code lies far beyond the `real` values. `code_counts` are its own and those of any beyond it."""
    low = float(real[0])
    high = float(real[-1])
    distance = max(low - float(code), float(code) - high)
    ranges = look.far
    if code < 0:
        ranges = min(ranges, _FAR_FOR_A_NUMBER)
    if code_counts.max() == 1:
        ranges = max(ranges, _FAR_FOR_A_RARE_CODE)
    if distance <= max(ranges * (high - low), _LEAST_DISTANCE):
        return False
    return distance > _FAR_IN_STEPS * float(np.diff(real).max())
