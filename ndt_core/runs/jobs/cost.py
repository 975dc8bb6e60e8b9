"""A rough forecast of a run's time and memory: to tell the analyst, and to protect a shared server."""

from dataclasses import dataclass

import pandas as pd

from ndt_core.errors import InputError
from ndt_core.limits import limit
from ndt_core.models.families.shortlist import fewest_searched
from ndt_core.parallel.threads import worker_count
from ndt_core.study.plan import suggest_depth
from ndt_core.study.problem import Problem
from ndt_core.tables.encoding.dense import one_hot_limit

_KERNEL_FLOPS = 30e9  # on one core
_TORCH_SLOWDOWN = 5
# The other contenders' seconds, fitted to 41 public and generated tables. All but the first grow with the classes.
_ROW_SECONDS = 6e-5  # for each training row
_SEARCH_SECONDS, _CELL_SECONDS, _NUMBER_SECONDS = 0.25, 1e-6, 9e-4  # in any case; for each cell and number searched
_ENCODING_SECONDS = 9e-7  # for each training cell
_STANDARD_SWEEP_SHARE = 0.22  # of the work that is left by its early stops
_FURTHER_REPETITIONS = 4  # the plan and the final models take about as long as these
_FIXED_SECONDS = 0.02  # of a sweep on the smallest table
_ROWS_PER_LEAF = 10  # a small table cannot fill a deep tree
_MATRIX_COPIES = 6  # of the float64 matrix that a repetition holds at once
_BYTES_PER_ROW_AND_LEAF = 16  # of a network's hidden values, while it scores
_TABLE_COPIES = 2  # the table as it was read, and the rows and columns that are studied


@dataclass(frozen=True)
class Forecast:
    """What a run is likely to take on this machine. The memory is on top of the program's own."""

    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{_duration(self.seconds)} and {_rough(self.megabytes):,} MB of memory"


def _rough(value: float) -> int:
    """A whole number of two significant digits, and at least 1."""
    return max(round(float(f"{value:.2g}")), 1)


def _duration(seconds: float) -> str:
    unit, length = ("second", 1) if seconds < 90 else ("minute", 60) if seconds < 3 * 3600 else ("hour", 3600)
    count = _rough(seconds / length)
    return f"{count:,} {unit}{'' if count == 1 else 's'}"


def _feature_count(problem: Problem) -> int:
    """About how many columns the encoded matrix has."""
    counts = [len(cells.categories) for cells in problem.cells.values() if isinstance(cells, pd.Categorical)]
    most = one_hot_limit(counts)
    scores = problem.task.outputs if problem.task.outputs > 2 else 1
    return len(problem.cells) - len(counts) + sum(count if count <= most else scores for count in counts)


def _leaf_count(problem: Problem, depth: int) -> float:
    return min(2**depth, problem.sample_rows / 2 / _ROWS_PER_LEAF)


def _rival_seconds(problem: Problem) -> float:
    rows, columns = problem.sample_rows // 2, len(problem.cells)
    numbers = sum(not isinstance(each, pd.Categorical) for each in problem.cells.values())
    scans = (_CELL_SECONDS * rows + _NUMBER_SECONDS * numbers / columns) * fewest_searched(columns, rows)
    return _ROW_SECONDS * rows + (_SEARCH_SECONDS + scans) * max(problem.task.outputs / 2, 1)


def _repetition_seconds(problem: Problem, depth: int) -> float:
    settings, recipe, classes = problem.settings, problem.protocol.recipe, problem.task.outputs
    rows, features = problem.sample_rows / 2, _feature_count(problem)
    leaves, dense_up_to = _leaf_count(problem, depth), recipe.schedule.dense_up_to
    splits_seen = depth if dense_up_to and leaves > dense_up_to else leaves  # by one leaf's unit
    weights, epochs = leaves * (features + splits_seen + classes), recipe.schedule.max_epochs / 2
    sweep = 6 * weights * rows * epochs * len(recipe.gammas) / _KERNEL_FLOPS
    sweep *= 1 if recipe.as_published else _STANDARD_SWEEP_SHARE
    rivals = 0 if settings.sweep_only else _rival_seconds(problem)
    encoding = _FIXED_SECONDS + _ENCODING_SECONDS * rows * len(problem.cells)
    return encoding + sweep * (_TORCH_SLOWDOWN if settings.engine == "torch" else 1) + rivals


def forecast(problem: Problem, depth: int) -> Forecast:
    """The time and memory of a whole run whose seed tree has this depth.

    The time grows up to fourfold with each level, so a guess at an automatic depth can be far too low.
    """
    repeats = problem.settings.repeats
    at_once = min(worker_count(), repeats)
    in_a_row = repeats / at_once + _FURTHER_REPETITIONS
    matrix_bytes = problem.sample_rows * _feature_count(problem) * 8
    table_bytes = len(problem.rows) * len(problem.cells) * 8
    unit_bytes = problem.sample_rows * _leaf_count(problem, depth) * _BYTES_PER_ROW_AND_LEAF
    held_bytes = (matrix_bytes * _MATRIX_COPIES + unit_bytes) * at_once + table_bytes * _TABLE_COPIES
    return Forecast(_repetition_seconds(problem, depth) * in_a_row, held_bytes / 1e6)


def _refusal(expected: Forecast) -> str | None:
    """Why a run with this forecast is over the server's limits, or None if it is not."""
    for needed, name, unit in (
        (expected.megabytes, "MAX_RUN_MB", "MB of memory"),
        (expected.seconds / 60, "MAX_RUN_MINUTES", "minutes"),
    ):
        if 0 < limit(name) < needed:
            return (
                f"This run is too big for this server: it would take about {needed:,.0f} {unit}, and the limit is "
                f"{limit(name):,}. Use fewer rows, columns or repetitions, or a shallower tree, or run it from the "
                "command line."
            )
    return None


def check_size(problem: Problem) -> None:
    """Refuse a run that is too big for the server. An automatic depth is worked out only if that decides it."""
    depth = problem.settings.depth
    if depth is None:
        if not _refusal(forecast(problem, limit("MAX_DEPTH"))):
            return
        depth = 1 if _refusal(forecast(problem, 1)) else suggest_depth(problem)
    if refusal := _refusal(forecast(problem, depth)):
        raise InputError(refusal)
