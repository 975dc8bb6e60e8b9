"""Guesses which column the analyst wants to predict."""

import numpy as np
import pandas as pd

from ndt_core.limits import limit
from ndt_core.preparation.audit.weights import says_how_much_rows_count
from ndt_core.tables.kinds import name_words
from ndt_core.tables.table import Column, Table, find_column
from ndt_core.tables.target.classes import is_numeric_target

# Names that say outright that a column is the target, and further words that end the names of common outcomes.
_TARGET_NAMES = {"target", "label", "class", "classification", "y", "outcome"}
_OUTCOME_WORDS = _TARGET_NAMES | {
    *("churn", "churned", "attrition", "survived", "diagnosis", "species", "fraud", "spam", "exited"),
    *("default", "status", "result", "response", "approved", "passed", "converted", "disease"),
    *("canceled", "cancelled", "defaulted", "bad", "left", "died", "readmitted", "subscribed", "purchased"),
}
_FLAG_WORDS = {"is", "has", "was", "flag", "ind"}  # "is_fraud" and "churn_flag" say as much as "fraud" and "churn"
_TARGET_NAME_SCORE = 10  # more than place and values together can add to a column's score
_MAX_NUMBERED_CLASSES = 12
_ROWS_TO_COMPARE = 5_000
_ERRORS_LEFT_BY_A_TWIN = 0.1  # as a share of the errors of guessing the commonest class


def guess_target(table: Table) -> str | None:
    """Return the name of the column that is likeliest to be the target, by its name, its place and its values.

    Targets mostly stand last or first. So a measurement is chosen if it has a name such as "target", or if it stands
    last and the likeliest classes have neither a telling name nor the first place.
    """
    class_column = _guess_class_column(table)
    if class_column is None:
        return _guess_measurement(table, needs_target_name=False)
    if _score_name(class_column) > 0:
        return class_column

    named_measurement = _guess_measurement(table, needs_target_name=True)
    if named_measurement:
        return named_measurement

    first_name = next(column.name for column in table.columns if column.used)
    if class_column == first_name and _score_name(class_column) == 0:
        return class_column
    last_column = table.columns[-1]
    if last_column.kind == "numeric" and _is_plausible_measurement(table, last_column.name):
        return last_column.name
    return class_column


def _guess_class_column(table: Table) -> str | None:
    """Return the name of the likeliest target among the columns that could be classes as they stand."""
    scores = {}
    n_classes_by_name = {}
    for position, column in enumerate(table.columns):
        n_classes = _count_plausible_classes(column, table.frame[column.name])
        if not n_classes or says_how_much_rows_count(table, column):
            continue
        n_classes_by_name[column.name] = n_classes
        name_score = _score_name(column.name)
        position_score = _score_position(position, len(table.columns))
        shape_score = _score_shape(column, n_classes)
        share_missing = column.missing / len(table.frame)
        scores[column.name] = name_score + position_score + 0.9 * shape_score - 4 * share_missing
    if not scores:
        return None
    likeliest = max(scores, key=scores.__getitem__)

    # A column that was filled in after the outcome tends to stand last, as a target does, and restates the target.
    # Of such twins, the target is the one with the more telling name, or else the plain yes or no.
    def merit(name: str) -> tuple[int, bool]:
        return _score_name(name), n_classes_by_name[name] == 2

    rows = table.frame.iloc[:: max(len(table.frame) // _ROWS_TO_COMPARE, 1)]
    rivals = [name for name in scores if _score_name(name) > 0 and merit(name) > merit(likeliest)]
    twins = [name for name in rivals if _restates(rows[likeliest], rows[name])]
    return max(twins, key=merit, default=likeliest)


def _restates(telling: pd.Series, told: pd.Series) -> bool:
    """Return whether the classes of one column all but settle those of another."""
    counts = pd.crosstab(telling.factorize()[0], told.factorize()[0]).to_numpy()
    errors_without = counts.sum() - counts.sum(axis=0).max()
    errors_with = counts.sum() - counts.max(axis=1).sum()
    return bool(errors_with <= _ERRORS_LEFT_BY_A_TWIN * errors_without)


def _is_plausible_measurement(table: Table, name: str) -> bool:
    return is_numeric_target(table, name) and not says_how_much_rows_count(table, find_column(table, name))


def _guess_measurement(table: Table, needs_target_name: bool) -> str | None:
    """Return the measurement with the likeliest name, or else the last, if there is a column to predict it from."""
    n_used = sum(column.used for column in table.columns)
    if n_used < 2:
        return None

    names = [column.name for column in reversed(table.columns) if column.kind == "numeric"]
    if needs_target_name:
        # Beside an "x", "y" is a coordinate.
        names = [name for name in names if _score_name(name) == _TARGET_NAME_SCORE and name.lower() != "y"]
    # The sort is stable, so the later of two columns wins a tie.
    for name in sorted(names, key=_score_name, reverse=True):
        if _is_plausible_measurement(table, name):
            return name
    return None


def _count_plausible_classes(column: Column, values: pd.Series) -> int:
    """Return how many classes the column has, or 0 if it would be no target as it stands."""
    max_classes_of_kind = {"categorical": limit("MAX_CLASSES"), "numeric": _MAX_NUMBERED_CLASSES}
    max_classes = min(max_classes_of_kind.get(column.kind, 0), len(values) // 2)
    # The first rows are enough to rule out most measurements.
    if not max_classes or values.iloc[:200].nunique() > max_classes:
        return 0

    distinct = values.dropna().unique()
    if column.kind == "numeric" and (np.isinf(distinct).any() or (distinct % 1).any()):
        return 0
    if 2 <= len(distinct) <= max_classes:
        return len(distinct)
    return 0


def _score_name(name: str) -> int:
    """Return how strongly a column's name suggests a target. It is 0 for a name that says nothing."""
    words = [word for word in name_words(name) if word not in _FLAG_WORDS]
    if " ".join(words) in _TARGET_NAMES:
        return _TARGET_NAME_SCORE
    if words and words[-1] in _OUTCOME_WORDS:
        return 5 if len(words) == 1 else 2
    if words in (["sex"], ["gender"]):
        return -1
    return 0


def _score_position(position: int, n_columns: int) -> float:
    """Return how strongly a column's place suggests a target: the last most, then the first, then the later ones."""
    last_position = n_columns - 1
    if position == last_position:
        return 3
    if position == 0:
        return 1.5
    return 0.5 * position / last_position


def _score_shape(column: Column, n_classes: int) -> int:
    """Return how strongly a column's values suggest a target: labels more than numbers, and two classes most."""
    score = 0
    if column.kind == "categorical":
        score += 1
    if n_classes == 2:
        score += 1
    if n_classes > 5:
        score -= 1
    return score
