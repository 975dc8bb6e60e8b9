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

# The time of the sweep.
_KERNEL_FLOPS = 30e9  # on one core
_FLOPS_PER_WEIGHT = 6  # for one row: a multiplication and an addition forwards, and twice as many backwards
_TORCH_SLOWDOWN = 5
_STANDARD_SWEEP_SHARE = 0.22  # of the work that is left by its early stops
_ROWS_PER_LEAF = 10  # a small table cannot fill a deep tree

# The other contenders' seconds, fitted to 41 public and generated tables. All but the first grow with the classes.
_ROW_SECONDS = 6e-5  # for each training row
_SEARCH_SECONDS = 0.25  # in any case
_CELL_SECONDS = 1e-6  # for each cell that is searched
_NUMBER_SECONDS = 9e-4  # for each column of numbers that is searched

# The rest of the time.
_FIXED_SECONDS = 0.02  # of a sweep on the smallest table
_ENCODING_SECONDS = 9e-7  # for each training cell
_FURTHER_REPETITIONS = 4  # the plan and the final models take about as long as these

# The memory.
_BYTES_PER_VALUE = 8  # a float64
_MATRIX_COPIES = 6  # of the matrix that a repetition holds at once
_BYTES_PER_ROW_AND_LEAF = 16  # of a network's hidden values, while it scores
_TABLE_COPIES = 2  # the table as it was read, and the rows and columns that are studied

_SECONDS_PER_MINUTE = 60
_SECONDS_PER_HOUR = 3600


@dataclass(frozen=True)
class Forecast:
    """What a run is likely to take on this machine. The memory is on top of the program's own."""

    seconds: float
    megabytes: float
    may_end_sooner: bool  # whether the run stops once its answer is settled

    def __str__(self) -> str:
        duration = _duration_text(self.seconds)
        if self.may_end_sooner:
            duration += " at most,"
        return f"{duration} and {_round_roughly(self.megabytes):,} MB of memory"


def _round_roughly(value: float) -> int:
    """Return a whole number of two significant digits, and at least 1."""
    rounded = float(f"{value:.2g}")
    return max(round(rounded), 1)


def _duration_text(seconds: float) -> str:
    if seconds < 1.5 * _SECONDS_PER_MINUTE:
        unit = "second"
        count = _round_roughly(seconds)
    elif seconds < 3 * _SECONDS_PER_HOUR:
        unit = "minute"
        count = _round_roughly(seconds / _SECONDS_PER_MINUTE)
    else:
        unit = "hour"
        count = _round_roughly(seconds / _SECONDS_PER_HOUR)
    if count == 1:
        return f"1 {unit}"
    return f"{count:,} {unit}s"


def forecast(problem: Problem, depth: int) -> Forecast:
    """Return the time and memory of a whole run whose seed tree has this depth.

    The time grows up to fourfold with each level, so a guess at an automatic depth can be far too low.
    """
    repeats = problem.settings.most_repeats
    n_at_once = min(worker_count(), repeats)
    n_in_a_row = repeats / n_at_once + _FURTHER_REPETITIONS
    seconds = _repetition_seconds(problem, depth) * n_in_a_row

    matrix_bytes = problem.sample_rows * _count_features(problem) * _BYTES_PER_VALUE
    hidden_bytes = problem.sample_rows * _count_leaves(problem, depth) * _BYTES_PER_ROW_AND_LEAF
    repetition_bytes = matrix_bytes * _MATRIX_COPIES + hidden_bytes
    table_bytes = len(problem.rows) * len(problem.cells) * _BYTES_PER_VALUE
    total_bytes = repetition_bytes * n_at_once + table_bytes * _TABLE_COPIES
    return Forecast(seconds, megabytes=total_bytes / 1e6, may_end_sooner=problem.settings.stops_when_settled)


def _count_features(problem: Problem) -> int:
    """Return about how many columns the encoded matrix has."""
    level_counts = [len(cells.categories) for cells in problem.cells.values() if isinstance(cells, pd.Categorical)]
    max_one_hot_levels = one_hot_limit(level_counts)
    n_scores = problem.task.outputs if problem.task.outputs > 2 else 1

    # A categorical column becomes a flag for each level or, with too many levels, scores. Any other stays one column.
    n_features = len(problem.cells) - len(level_counts)
    for n_levels in level_counts:
        if n_levels <= max_one_hot_levels:
            n_features += n_levels
        else:
            n_features += n_scores
    return n_features


def _count_leaves(problem: Problem, depth: int) -> float:
    """Return about how many leaves the seed tree has."""
    n_training_rows = problem.sample_rows / 2
    return min(2**depth, n_training_rows / _ROWS_PER_LEAF)


def _repetition_seconds(problem: Problem, depth: int) -> float:
    n_training_rows = problem.sample_rows / 2
    seconds = _FIXED_SECONDS + _ENCODING_SECONDS * n_training_rows * len(problem.cells)
    seconds += _sweep_seconds(problem, depth)
    if not problem.settings.sweep_only:
        seconds += _other_contenders_seconds(problem)
    return seconds


def _sweep_seconds(problem: Problem, depth: int) -> float:
    """Return the time that one repetition takes to train a network for each gamma."""
    recipe = problem.protocol.recipe
    n_leaves = _count_leaves(problem, depth)

    # A leaf's unit sees every split, but in a large network only those on its own path.
    n_splits_seen = n_leaves
    dense_up_to = recipe.schedule.dense_up_to
    if dense_up_to and n_leaves > dense_up_to:
        n_splits_seen = depth
    # There are about as many splits as leaves, so each of the three layers has so many weights for each leaf.
    n_weights = n_leaves * (_count_features(problem) + n_splits_seen + problem.task.outputs)

    n_training_rows = problem.sample_rows / 2
    n_epochs = recipe.schedule.max_epochs / 2
    seconds = _FLOPS_PER_WEIGHT * n_weights * n_training_rows * n_epochs * len(recipe.gammas) / _KERNEL_FLOPS
    if not recipe.as_published:
        seconds *= _STANDARD_SWEEP_SHARE
    if problem.settings.engine == "torch":
        seconds *= _TORCH_SLOWDOWN
    return seconds


def _other_contenders_seconds(problem: Problem) -> float:
    """Return the time that one repetition takes to fit the contenders that are not in the sweep."""
    n_training_rows = problem.sample_rows // 2
    n_columns = len(problem.cells)
    n_numeric = sum(not isinstance(cells, pd.Categorical) for cells in problem.cells.values())

    column_seconds = _CELL_SECONDS * n_training_rows + _NUMBER_SECONDS * n_numeric / n_columns
    search_seconds = _SEARCH_SECONDS + column_seconds * fewest_searched(n_columns, n_training_rows)
    class_factor = max(problem.task.outputs / 2, 1)
    return _ROW_SECONDS * n_training_rows + search_seconds * class_factor


def check_size(problem: Problem) -> None:
    """Refuse a run that is too big for the server."""
    depth = problem.settings.depth
    if depth is None:
        # An automatic depth is worked out only if the answer depends on it.
        if _refusal_at(problem, limit("MAX_DEPTH")) is None:
            return
        depth = 1
        if _refusal_at(problem, depth) is None:
            depth = suggest_depth(problem)
    refusal = _refusal_at(problem, depth)
    if refusal is not None:
        raise InputError(refusal)


def _refusal_at(problem: Problem, depth: int) -> str | None:
    """Return why a run of this depth is over the server's limits, or None if it is not."""
    expected = forecast(problem, depth)
    minutes = expected.seconds / _SECONDS_PER_MINUTE
    over_memory = _refusal_if_over(expected.megabytes, "MAX_RUN_MB", "MB of memory")
    return over_memory or _refusal_if_over(minutes, "MAX_RUN_MINUTES", "minutes")


def _refusal_if_over(needed: float, limit_name: str, unit: str) -> str | None:
    allowed = limit(limit_name)  # 0 stands for no limit
    if 0 < allowed < needed:
        return (
            f"This run is too big for this server: it would take about {needed:,.0f} {unit}, and the limit is "
            f"{allowed:,}. Use fewer rows, columns or repetitions, or a shallower tree, or run it from the "
            "command line."
        )
    return None
