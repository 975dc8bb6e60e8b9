"""Finds a column that looks like a survey weight or a count, and would mislead if it were taken for a feature."""

from collections.abc import Sequence

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.notices import Notice
from ndt_core.preparation.proposals import Proposal
from ndt_core.preparation.steps import CountRows, WeighRows
from ndt_core.tables.kinds import name_words
from ndt_core.tables.table import Table

# The endings of words that only a survey weight has in its name.
_SURVEY_WEIGHT_ENDINGS = ("wgt", "wght", "pweight", "pwt", "perwt", "hhwt", "ponderation", "gewichtung")
# A parcel has a weight too, so these words need a survey word beside them, or values that look like weights.
_WEIGHT_WORDS = {"weight", "weights", "wt", "gewicht", "poids", "peso", "pond"}
_SURVEY_WORDS = {"sample", "sampling", "survey", "design", "final", "case", "post", "pop", "population", "respondent"}
_COUNT_WORDS = {"freq", "frequency", "count", "counts", "n", "cases", "anzahl", "häufigkeit", "effectif"}

# Weights are often scaled to a mean of 1. With no word for a weight in the name, the mean is all the evidence, so it
# must be far closer to 1.
_MEAN_TOLERANCE_IF_NAMED = 0.1
_MEAN_TOLERANCE = 2e-4
_MIN_WEIGHT_SPREAD = 0.1  # as a standard deviation

# A table of counts lists many of the combinations that its other columns allow: 80% of them, or 2% under a name
# such as "freq".
_MAX_COMBINATIONS_PER_ROW = 1.25
_MAX_COMBINATIONS_PER_ROW_IF_NAMED = 50

_LARGEST_WEIGHT = 1e15

_WEIGHT_TEMPLATE = (
    "$column looks like a weight, which says how much each row matters. As a feature it would become a rule that no "
    "new row can use. Set it as the weight."
)
_COUNT_TEMPLATE = (
    "$column looks like a count, by which each row stands for several like ones. As a feature it would mislead, and "
    "rare rows would count as much as common ones. Set it as the count."
)


def weight_notices(table: Table, names: Sequence[str]) -> list[Notice]:
    """Return a warning for the first of the columns named that looks like a count or a weight."""
    for name in names:
        if table.frame[name].dtype != "float64":
            continue
        values = table.frame[name].to_numpy()
        # A gap fails the first test too.
        if not np.all(values >= 0) or values.max() >= _LARGEST_WEIGHT:
            continue
        if _is_a_count(table, name, values):
            return [Proposal("row weights", _COUNT_TEMPLATE, name, remedy=CountRows(name))]
        if _is_a_weight(name, values):
            return [Proposal("row weights", _WEIGHT_TEMPLATE, name, remedy=WeighRows(name))]
    return []


def _is_a_weight(name: str, values: Floats) -> bool:
    """Return whether a column is a weight by its name, or by holding varied fractions with a mean of 1."""
    words = set(name_words(name))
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
    if (values % 1).any() or values.max() < 2 or len(values) < 4:
        return False
    other_names = [column.name for column in table.columns if column.used and column.name != name]
    if len(other_names) < 2:
        return False

    if _COUNT_WORDS.intersection(name_words(name)):
        max_combinations: float = len(values) * _MAX_COMBINATIONS_PER_ROW_IF_NAMED
    else:
        max_combinations = len(values) * _MAX_COMBINATIONS_PER_ROW
    n_combinations = 1
    for other_name in other_names:
        n_combinations *= table.frame[other_name].nunique(dropna=False)
        if n_combinations > max_combinations:
            return False
    return not table.frame.duplicated(other_names).any()
