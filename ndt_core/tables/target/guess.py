"""Guesses which column the analyst wants to predict."""

import pandas as pd

from ndt_core.limits import limit
from ndt_core.tables.kinds import name_words
from ndt_core.tables.table import Column, Table
from ndt_core.tables.target.classes import is_numeric_target

_TARGET_NAMES = {"target", "label", "class", "classification", "y", "outcome"}
_OUTCOME_WORDS = _TARGET_NAMES | {
    *("churn", "churned", "attrition", "survived", "diagnosis", "species", "fraud", "spam", "exited"),
    *("default", "status", "result", "response", "approved", "passed", "converted", "disease"),
}


def guess_target(table: Table) -> str | None:
    """The column that is likeliest to be the target, by its name, its place and its values.

    Targets mostly stand last or first. So a measurement is chosen if it has a name such as "target", or if it stands
    last and the likeliest classes have neither a telling name nor the first place.
    """
    scores = {}
    last = len(table.columns) - 1
    for position, column in enumerate(table.columns):
        classes = _plausible_classes(column, table.frame[column.name])
        if classes:
            placed = 3 if position == last else 1.5 if position == 0 else 0.5 * position / last
            shaped = (column.kind == "categorical") + (classes == 2) - (classes > 5)
            gaps = column.missing / len(table.frame)
            scores[column.name] = _name_score(column.name) + placed + 0.9 * shaped - 4 * gaps
    best = max(scores, key=scores.__getitem__, default=None)
    if best is not None and _name_score(best) > 0:
        return best
    if named := _guess_measurement(table, named_only=best is not None):
        return named
    first, final = next((column for column in table.columns if column.used), None), table.columns[last]
    leads = first is not None and first.name == best and _name_score(first.name) == 0
    if best is not None and not leads and final.kind == "numeric" and is_numeric_target(table, final.name):
        return final.name
    return best


def _guess_measurement(table: Table, named_only: bool) -> str | None:
    """The numeric column with the likeliest name, or else the last, if there is another to predict it from."""
    if sum(column.used for column in table.columns) < 2:
        return None
    names = [column.name for column in reversed(table.columns) if column.kind == "numeric"]
    if named_only:  # beside an "x", "y" is a coordinate
        names = [name for name in names if _name_score(name) == 10 and name.lower() != "y"]
    names.sort(key=lambda name: -_name_score(name))
    return next((name for name in names if is_numeric_target(table, name)), None)


def _plausible_classes(column: Column, values: pd.Series) -> int:
    """How many classes the column has, or 0 where it would be no target as it stands."""
    most = min({"categorical": limit("MAX_CLASSES"), "numeric": 12}.get(column.kind, 0), len(values) // 2)
    if not most or values.iloc[:200].nunique() > most:
        return 0
    distinct = values.dropna().unique()
    whole = column.kind == "categorical" or not (distinct % 1).any()
    return len(distinct) if whole and 2 <= len(distinct) <= most else 0


def _name_score(name: str) -> int:
    words = name_words(name)
    if " ".join(words) in _TARGET_NAMES:
        return 10
    if words and words[-1] in _OUTCOME_WORDS:
        return 5 if len(words) == 1 else 2
    return -1 if words in (["sex"], ["gender"]) else 0
