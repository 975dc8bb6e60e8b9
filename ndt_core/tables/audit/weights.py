"""Finds a column that looks like a survey weight or a count, and would mislead if it were taken for a feature."""

from collections.abc import Sequence

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.notices import Notice
from ndt_core.tables.kinds import name_words
from ndt_core.tables.table import Table

_WEIGHTS = {"weight", "weights", "wt", "gewicht", "poids", "peso", "pond"}  # of a parcel too, so these need more
_SURE_ENDINGS = ("wgt", "wght", "pweight", "pwt", "perwt", "hhwt", "ponderation", "gewichtung")
_OF_A_SURVEY = {"sample", "sampling", "survey", "design", "final", "case", "post", "pop", "population", "respondent"}
_COUNTS = {"freq", "frequency", "count", "counts", "n", "cases", "anzahl", "häufigkeit", "effectif"}
_WEIGHT = (
    "$column looks like a weight, which says how much each row matters. As a feature it would become a rule that no "
    "new row can use. Set it as the weight."
)
_COUNT = (
    "$column looks like a count, by which each row stands for several like ones. As a feature it would mislead, and "
    "rare rows would count as much as common ones. Set it as the count."
)


def _is_a_weight(name: str, values: Floats) -> bool:
    """By its name, or by its values where they have been scaled to a mean of 1."""
    words, mean = set(name_words(name)), values.mean()
    if any(each.endswith(_SURE_ENDINGS) for each in words) or (words & _WEIGHTS and words & _OF_A_SURVEY):
        return True
    is_scaled = abs(mean - 1) < (0.1 if words & _WEIGHTS else 2e-4) and values.std() > 0.1
    return bool(is_scaled and (values % 1).any())


def _is_a_count(table: Table, name: str, values: Floats) -> bool:
    """A table of counts has each mix of its other columns once at most, and has many of the mixes that there are."""
    if (values % 1).any() or values.max() < 2 or len(values) < 4:
        return False
    others = [each.name for each in table.columns if each.used and each.name != name]
    mixes, most = 1, len(values) * (50 if set(name_words(name)) & _COUNTS else 1.25)
    for column in others:
        if (mixes := mixes * table.frame[column].nunique(dropna=False)) > most:
            return False
    return len(others) > 1 and not table.frame.duplicated(others).any()


def weight_findings(table: Table, names: Sequence[str]) -> list[Notice]:
    """For the first of these columns that looks like either."""
    for name in names:
        if table.frame[name].dtype != "float64" or not np.all((values := table.frame[name].to_numpy()) >= 0):
            continue
        if values.max() < 1e15 and _is_a_count(table, name, values):
            return [Notice("row weights", _COUNT, name, remedy="count")]
        if values.max() < 1e15 and _is_a_weight(name, values):
            return [Notice("row weights", _WEIGHT, name, remedy="weight")]
    return []
