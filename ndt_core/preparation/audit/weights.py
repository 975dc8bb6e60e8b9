"""Finds a column that looks like a survey weight or a count, and would mislead if it were taken for a feature."""

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.notices import Notice
from ndt_core.preparation.audit.likeness import holds_whole_numbers
from ndt_core.preparation.audit.subjects import AuditedRows
from ndt_core.preparation.repair import Repair
from ndt_core.preparation.steps import CountRows, LeaveOut, WeighRows
from ndt_core.tables.kinds import name_words
from ndt_core.tables.row_weights import max_counted_rows
from ndt_core.tables.table import Column, Table

# The endings of words that only a survey weight has in its name.
_SURVEY_WEIGHT_ENDINGS = (
    "wgt",
    "wght",
    "pweight",
    "pwt",
    "perwt",
    "hhwt",
    "perweight",
    "hhweight",
    "ponderation",
    "gewichtung",
)
# A parcel has a weight too, so these words need a survey word beside them, or values that look like weights.
_WEIGHT_WORDS = {"weight", "weights", "wt", "gewicht", "poids", "peso", "pond"}
_SURVEY_WORDS = {"sample", "sampling", "survey", "design", "case", "pop", "population", "respondent"}
_PHYSICAL_WORDS = {"birth", "body", "net", "gross", "dry", "wet", "g", "mg", "kg", "lb", "lbs", "grams", "oz"}
_COUNT_WORDS = {"freq", "frequency", "count", "counts", "n", "cases", "anzahl", "häufigkeit", "effectif"}

# Weights are often scaled to a mean of 1. With no word for a weight in the name, the mean is all the evidence, so it
# must be far closer to 1.
_MEAN_TOLERANCE_IF_NAMED = 0.02
_MEAN_TOLERANCE = 2e-4
_MIN_WEIGHT_SPREAD = 0.1  # as a standard deviation

# A table of counts lists many of the combinations that its other columns allow: 80% of them, or 2% under a name
# such as "freq".
_MAX_COMBINATIONS_PER_ROW = 1.25
_MAX_COMBINATIONS_PER_ROW_IF_NAMED = 50
# A designed experiment lists every combination too. So with no such name, the columns must have few levels, and the
# counts must be very uneven.
_MAX_LEVELS = 12
_MIN_COUNT_SPREAD = 0.5  # as a standard deviation over the mean

_MAX_ROWS_COUNTED = 20_000
_LARGEST_WEIGHT = 1e15


def weight_repairs(subject: AuditedRows) -> list[Repair]:
    """Return the repair that applies a count or a weight, and one that leaves out any further weights."""
    counts = []
    weights = []
    for column in subject.open_columns:
        values = _values_that_could_weigh(subject.table, column)
        if values is None:
            continue
        if _is_a_count(subject.table, column.name, values):
            counts.append(column.name)
        elif _is_a_weight(column.name, values):
            weights.append(column.name)

    repairs = []
    if not any(subject.preparation.column_as(role) for role in ("weight", "count")):
        if counts:
            repairs.append(_apply_count(subject.table, counts[0]))
        elif weights:
            name = weights.pop(0)
            finding = Notice("weight", "$column looks like a survey's weight", name)
            repairs.append(Repair((name,), finding, "it is no feature, and each row counts by it", (WeighRows(name),)))
    if weights:
        verb = "looks like a further weight" if len(weights) == 1 else "look like further weights"
        finding = Notice("weight", f"$names {verb}", names=tuple(weights))
        repairs.append(Repair(tuple(weights), finding, "no model reads that", (LeaveOut(tuple(weights)),)))
    return repairs


def says_how_much_rows_count(table: Table, column: Column) -> bool:
    """Return whether a column is a survey's weight, or is both named and laid out as a count of like rows."""
    values = _values_that_could_weigh(table, column)
    if values is None:
        return False
    if _is_a_weight(column.name, values):
        return True
    return bool(_COUNT_WORDS.intersection(name_words(column.name))) and _is_a_count(table, column.name, values)


def _values_that_could_weigh(table: Table, column: Column) -> Floats | None:
    """Return a column's values if they are plain numbers that are never negative or missing, and else None."""
    if column.format.formulas:  # A ratio may well have a mean of 1.
        return None
    if column.kind != "numeric" or column.format.unit or column.format.display != "number":
        return None
    values = table.frame[column.name].to_numpy()
    # A gap fails the first test too.
    if not np.all(values >= 0) or not 0 < values.max() < _LARGEST_WEIGHT:
        return None
    return values


def _apply_count(table: Table, name: str) -> Repair:
    """Return the repair for a column of counts. Counts that add up to more rows than a table may have are weights."""
    finding = Notice("count", "The table lists each combination once, and $column says how often it occurs", name)
    if table.frame[name].sum() > max_counted_rows(len(table.columns)):
        return Repair((name,), finding, "it is no feature, and each row is weighted by it", (WeighRows(name),))
    return Repair((name,), finding, "it is no feature, and each row stands for that many", (CountRows(name),))


def _is_a_weight(name: str, values: Floats) -> bool:
    """Return whether a column is a weight by its name, or by holding varied fractions with a mean of 1."""
    words = set(name_words(name))
    if words & _PHYSICAL_WORDS:
        return False
    if any(word.endswith(_SURVEY_WEIGHT_ENDINGS) for word in words):
        return True
    has_weight_word = bool(words & _WEIGHT_WORDS)
    if has_weight_word and words & _SURVEY_WORDS:
        return True

    tolerance = _MEAN_TOLERANCE_IF_NAMED if has_weight_word else _MEAN_TOLERANCE
    if abs(values.mean() - 1) >= tolerance:
        return False
    return bool(values.std() > _MIN_WEIGHT_SPREAD and (values % 1).any())


def _is_a_count(table: Table, name: str, values: Floats) -> bool:
    """Return whether a column holds whole numbers, and the table's other columns are laid out as a table of counts.

    Such a table has each combination of its other columns once at most, and has many of those that there could be.
    """
    if values.max() < 2 or len(values) < 4 or not holds_whole_numbers(table.frame[name]):
        return False
    other_names = [column.name for column in table.columns if column.used and column.name != name]
    if len(other_names) < 2:
        return False

    if _COUNT_WORDS.intersection(name_words(name)):
        max_combinations: float = len(values) * _MAX_COMBINATIONS_PER_ROW_IF_NAMED
        max_levels = len(values) // 2  # A column of measurements would make every row a new combination.
    elif values.std() >= _MIN_COUNT_SPREAD * values.mean():
        max_combinations = len(values) * _MAX_COMBINATIONS_PER_ROW
        max_levels = _MAX_LEVELS
    else:
        return False
    n_combinations = 1
    for other_name in other_names:
        # The first rows show enough values to rule out most tables.
        n_levels = table.frame[other_name].iloc[:_MAX_ROWS_COUNTED].nunique(dropna=False)
        n_combinations *= n_levels
        if n_combinations > max_combinations or n_levels > max_levels:
            return False
    return not table.frame.duplicated(other_names).any()
