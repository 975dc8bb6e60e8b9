"""Finds whether the target can be told from nothing but which cells are gaps.

This catches gaps that give the target away together, though those of no single column do. A naive Bayes classifier
predicts each sampled row's class from its gaps, and its balanced accuracy is compared with that of guessing.
"""

from dataclasses import dataclass

import numpy as np

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.notices import Notice
from ndt_core.preparation.audit.sampling import find_gaps, numeric_cells, sample_classes
from ndt_core.preparation.repair import OpenQuestion
from ndt_core.tables.table import Table, find_column
from ndt_core.tables.target.target import Target

# The score must be large: this share of the way from chance to a perfect score, which is 80% for two classes.
_MIN_SHARE_OF_THE_WAY = 0.6
# It must also be no accident of a small table. A normal variable lies this far above its mean once in 4,300 draws.
_MIN_STANDARD_ERRORS = 3.5
# The question names each column whose rate of gaps differs between classes by this share of the most that any does.
_MIN_SHARE_OF_THE_MOST_TELLING = 0.25


@dataclass(frozen=True)
class GapPattern:
    """How well the gaps of some columns predict the class."""

    score: float  # balanced accuracy
    chance: float  # the balanced accuracy of guessing
    columns: tuple[str, ...]  # the columns whose gaps tell, the most telling first


def gap_pattern_questions(table: Table, target: Target, names: list[str]) -> list[OpenQuestion]:
    """Return a question if the gaps in the columns named predict the class, or the half that a number lies in."""
    pattern = _find_gap_pattern(table, target, names)
    if pattern is None:
        return []
    template = (
        f"Which cells are gaps is enough to predict {target.class_words} ({pattern.score:.0%} balanced accuracy, "
        f"where chance gives {pattern.chance:.0%}), above all in $names."
    )
    return [OpenQuestion(pattern.columns, Notice("leak", template, names=pattern.columns))]


def _find_gap_pattern(table: Table, target: Target, names: list[str]) -> GapPattern | None:
    """Return the pattern of gaps over the columns named, if it predicts the class far better than chance does."""
    names = [name for name in names if 0 < find_column(table, name).missing < len(table.frame)]
    if not names:
        return None
    codes, n_table_classes = target.class_codes()
    sample = sample_classes(codes, n_table_classes, len(names))
    n_classes = len(sample.class_codes)
    if n_classes < 2:
        return None

    y = sample.y
    is_gap = np.column_stack([find_gaps(numeric_cells(table.frame[name], sample.rows)) for name in names])
    class_sizes = np.bincount(y)
    gap_counts = np.array([is_gap[y == code].sum(axis=0) for code in range(n_classes)])  # [class, column]

    is_right = _predict_leaving_one_out(is_gap, y, gap_counts, class_sizes) == y
    recalls = np.bincount(y, weights=is_right) / class_sizes
    score = float(np.mean(recalls))

    # Under guessing, the recall of a class of n rows has the variance chance * (1 - chance) / n.
    chance = 1 / n_classes
    standard_error = np.sqrt(chance * (1 - chance) * np.sum(1 / class_sizes)) / n_classes
    if score - chance < max(_MIN_SHARE_OF_THE_WAY * (1 - chance), _MIN_STANDARD_ERRORS * standard_error):
        return None

    # A column is the more telling, the more its rate of gaps differs between the classes.
    rate_ranges = np.ptp(gap_counts / class_sizes[:, None], axis=0)
    most_telling_first = np.argsort(-rate_ranges, kind="stable")
    is_telling = rate_ranges >= _MIN_SHARE_OF_THE_MOST_TELLING * rate_ranges.max()
    return GapPattern(score, chance, columns=tuple(names[index] for index in most_telling_first if is_telling[index]))


def _predict_leaving_one_out(is_gap: Mask, y: Ints, gap_counts: Ints, class_sizes: Ints) -> Ints:
    """Return each row's class as Bernoulli naive Bayes predicts it from `is_gap[row, column]`, with equal priors.

    With `p[k, c]` the rate of gaps in column c within class k, a row's log likelihood under class k is the sum over the
    columns of `log(p[k, c])` where it has a gap, and of `log(1 - p[k, c])` where it has none.
    """
    overall_rates = (is_gap.sum(axis=0) + 0.5) / (len(is_gap) + 1)

    def estimate_rates(n_gaps: Ints, n_rows: Ints) -> Floats:
        # One further row at the overall rate keeps every rate away from 0 and 1.
        return (n_gaps + overall_rates) / (n_rows[:, None] + 1)

    rates = estimate_rates(gap_counts, class_sizes)  # [class, column]
    log_likelihoods = is_gap @ np.log(rates).T + ~is_gap @ np.log1p(-rates).T  # [row, class]

    # For a row's own class, the rates are estimated again without that row.
    left_out_rates = estimate_rates(gap_counts[y] - is_gap, class_sizes[y] - 1)  # [row, column]
    probabilities = np.where(is_gap, left_out_rates, 1 - left_out_rates)
    log_likelihoods[np.arange(len(y)), y] = np.log(probabilities).sum(axis=1)
    return log_likelihoods.argmax(axis=1)
