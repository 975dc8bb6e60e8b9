"""Whether a column's values, or a model's scores, are spread otherwise than in training.

`then` is training, and `now` is the later file.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np

from ndt_core.arrays import Floats, Weights
from ndt_core.models.evaluation.chance import (
    COLUMNS_FALSE_ALARM_RATE,
    SCORE_FALSE_ALARM_RATE,
    effective_rows,
    g_test_p_value,
)
from ndt_core.models.evaluation.column_summary import ColumnSummary
from ndt_core.models.evaluation.score_summary import ScoreSummary
from ndt_core.models.evaluation.training_summary import TrainingSummary
from ndt_core.models.words.labels import labels_of
from ndt_core.models.words.values import either, value_text
from ndt_core.models.words.vocabulary import Vocabulary
from ndt_core.numerals import number, percent
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tables.encoding.features import Feature

NOTABLE_PSI = 0.1
_MAX_LEVELS_NAMED = 3  # in the name of a bin
_EDGE_DIGITS = 6
_CHANCE_DIGITS = 3


@dataclass(frozen=True)
class Drift:
    """The population stability index of one column or of the score, and the shares of its bins in training and now."""

    column: str
    psi: float
    flagged: bool
    bins: tuple[str, ...]
    then: tuple[float, ...]
    now: tuple[float, ...]

    @property
    def largest_change(self) -> str:
        """The bin that gained most, in words."""
        place = int(np.subtract(self.now, self.then).argmax())
        return f"{self.bins[place]}: {percent(self.then[place])} in training, {percent(self.now[place])} now"


class Change(NamedTuple):
    """How far two sets of counts differ in their shares, and whether that is both large and beyond chance."""

    psi: float
    flagged: bool


def find_drift(
    training: TrainingSummary, encoder: Encoder, columns: Columns, sample_weight: Weights, broken: Collection[str]
) -> list[Drift]:
    """Return the drift of each summarised column: the flagged ones first, and within that the largest first.

    The `broken` columns are flagged whatever their bins show, as a bin may be too wide to show another unit.
    """
    if training.ignores_weights:
        sample_weight = None
    rows_worth_now = effective_rows(len(columns), sample_weight)

    drifts = []
    for summary in training.columns:
        counts_then = _scale_counts(np.array(summary.counts, float), training.rows_worth)
        counts_now = _scale_counts(summary.count_rows(columns, sample_weight), rows_worth_now)
        # The columns share the rate of false alarms, after Bonferroni.
        significance_level = COLUMNS_FALSE_ALARM_RATE / len(training.columns)
        drift = _measure_drift(summary.name, _name_bins(summary, encoder), counts_then, counts_now, significance_level)
        if summary.name in broken:
            drift = replace(drift, flagged=True)
        drifts.append(drift)
    return sorted(drifts, key=lambda drift: (not drift.flagged, -drift.psi))


def find_score_drift(summary: ScoreSummary, words: Vocabulary, scores: Floats, sample_weight: Weights) -> Drift:
    """Return the drift of the model's `scores[row, output]`. In place of a column, it is named by what they give."""
    counts_then = _scale_counts(np.array(summary.counts, float), summary.effective_rows)
    counts_now = _scale_counts(summary.count_rows(scores, sample_weight), effective_rows(len(scores), sample_weight))

    rule = words.worded_rule
    if not rule.classes:
        name = f"The predicted {rule.predicted(words.target_label)}"
        bin_names = _name_ranges([number(edge, _EDGE_DIGITS) for edge in summary.edges])
    elif len(rule.classes) > 2:
        name = "The class that scores highest"
        bin_names = list(rule.classes)
    else:
        event = rule.favoured(0)
        name = f"The chance of {rule.classes[event]}"
        edge_scores = np.column_stack([np.zeros(len(summary.edges)), summary.edges])
        chances = np.sort(rule.probabilities(edge_scores)[:, event])
        bin_names = _name_ranges([f"{number(100 * chance, _CHANCE_DIGITS)}%" for chance in chances])
        if event == 0:
            # The bins rise with the chance of the second class.
            counts_then = counts_then[::-1]
            counts_now = counts_now[::-1]
    return _measure_drift(name, bin_names, counts_then, counts_now, SCORE_FALSE_ALARM_RATE)


def compare_counts(counts_then: Floats, counts_now: Floats, significance_level: float) -> Change:
    """Return the change between two sets of counts, which is flagged if it is large enough to matter and beyond chance.

    The index alone would flag small files by chance, and the test alone large ones for trifles.
    """
    psi = population_stability_index(counts_then, counts_now)
    return Change(psi, psi >= NOTABLE_PSI and g_test_p_value(counts_then, counts_now) < significance_level)


def _scale_counts(counts: Floats, rows_worth: float) -> Floats:
    """Return the counts with the same shares, of as many rows as they are worth."""
    return counts * (rows_worth / counts.sum())


def _measure_drift(
    name: str, bin_names: Sequence[str], counts_then: Floats, counts_now: Floats, significance_level: float
) -> Drift:
    change = compare_counts(counts_then, counts_now, significance_level)
    is_used = counts_then + counts_now > 0
    shares_then = counts_then / counts_then.sum()
    shares_now = counts_now / counts_now.sum()
    return Drift(
        column=name,
        psi=change.psi,
        flagged=change.flagged,
        bins=tuple(compress(bin_names, is_used)),
        then=tuple(shares_then[is_used].tolist()),
        now=tuple(shares_now[is_used].tolist()),
    )


def population_stability_index(counts_then: Floats, counts_now: Floats) -> float:
    """Return the sum over the bins of `(shares_now - shares_then) * log(shares_now / shares_then)`.

    An empty bin counts as the share that half a row has among all the rows, so that the index is finite.
    """
    smallest_share = 0.5 / (counts_then.sum() + counts_now.sum())
    shares_then = np.maximum(counts_then / counts_then.sum(), smallest_share)
    shares_now = np.maximum(counts_now / counts_now.sum(), smallest_share)
    return float((shares_now - shares_then) @ np.log(shares_now / shares_then))


def _name_bins(summary: ColumnSummary, encoder: Encoder) -> list[str]:
    """Return a few words for each of a column's bins."""
    last_two = ["new or very rare levels", "gaps"]
    if summary.role == "set":
        return _name_level_bins(summary, encoder) + last_two
    return _name_value_bins(summary, encoder) + last_two


def _name_level_bins(summary: ColumnSummary, encoder: Encoder) -> list[str]:
    """Return names such as "red or blue" and "red, blue or 5 more"."""
    levels_by_bin: list[list[str]] = [[] for _ in summary.counts[:-2]]
    source = encoder.by_name[summary.name]
    for level, place in zip(labels_of(source, source.levels), summary.level_bins, strict=True):
        levels_by_bin[place].append(level)

    names = []
    for levels in levels_by_bin:
        if not 0 < len(levels) <= _MAX_LEVELS_NAMED:
            named = levels[: _MAX_LEVELS_NAMED - 1]
            levels = [*named, f"{len(levels) - len(named)} more"]
        name = either(levels)
        names.append(name)
    return names


def _name_value_bins(summary: ColumnSummary, encoder: Encoder) -> list[str]:
    """Return names such as "above 3, up to 5", or for a date or a part of one "after March, up to May"."""
    feature = Feature(summary.name, summary.role)
    is_time = summary.role != "value"
    edge_texts = []
    for edge in summary.edges:
        # An edge between two days or months is named by the earlier one.
        value = np.floor(edge) if is_time else edge
        edge_text = value_text(feature, value, encoder, _EDGE_DIGITS)
        edge_texts.append(edge_text)

    return _name_ranges(edge_texts, above="after" if is_time else "above")


def _name_ranges(edge_texts: list[str], above: str = "above") -> list[str]:
    """Return the name of each range that the edges part."""
    if not edge_texts:
        return ["any value"]
    inner_names = [f"{above} {low}, up to {high}" for low, high in pairwise(edge_texts)]
    return [f"up to {edge_texts[0]}", *inner_names, f"{above} {edge_texts[-1]}"]
