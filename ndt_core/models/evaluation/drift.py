"""Whether a column's values are spread otherwise than in training. `then` is training, and `now` is the later file."""

from dataclasses import dataclass
from itertools import compress, pairwise

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ndt_core.arrays import Ints
from ndt_core.models.evaluation.column_summary import ColumnSummary
from ndt_core.models.words.values import either, value_text
from ndt_core.numerals import percent
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tables.encoding.features import Feature

FALSE_ALARM_RATE = 0.02  # the chance that some column is flagged though nothing has changed
_NOTABLE_PSI = 0.1
_MAX_LEVELS_NAMED = 3  # in the name of a bin
_EDGE_DIGITS = 6


@dataclass(frozen=True)
class Drift:
    """One column's population stability index, and the shares of its bins in training and now."""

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


def find_drift(summaries: tuple[ColumnSummary, ...], encoder: Encoder, columns: Columns) -> list[Drift]:
    """Return the drift of each summarised column: the flagged ones first, and within that the largest first.

    A flag takes a change that is both large enough to matter and beyond chance. The index alone would flag small files
    by chance, and the test alone large ones for trifles.
    """
    drifts = []
    for summary in summaries:
        counts_then = np.array(summary.counts)
        counts_now = summary.count_rows(columns)
        psi = population_stability_index(counts_then, counts_now)
        # The columns share the rate of false alarms, after Bonferroni.
        significance_level = FALSE_ALARM_RATE / len(summaries)
        flagged = psi >= _NOTABLE_PSI and g_test_p_value(counts_then, counts_now) < significance_level

        is_used = counts_then + counts_now > 0
        shares_then = counts_then / counts_then.sum()
        shares_now = counts_now / counts_now.sum()
        drifts.append(
            Drift(
                column=summary.name,
                psi=psi,
                flagged=flagged,
                bins=tuple(compress(_name_bins(summary, encoder), is_used)),
                then=tuple(shares_then[is_used].tolist()),
                now=tuple(shares_now[is_used].tolist()),
            )
        )
    return sorted(drifts, key=lambda drift: (not drift.flagged, -drift.psi))


def population_stability_index(counts_then: Ints, counts_now: Ints) -> float:
    """Return the sum over the bins of `(shares_now - shares_then) * log(shares_now / shares_then)`.

    An empty bin counts as the share that half a row has among all the rows, so that the index is finite.
    """
    smallest_share = 0.5 / (counts_then.sum() + counts_now.sum())
    shares_then = np.maximum(counts_then / counts_then.sum(), smallest_share)
    shares_now = np.maximum(counts_now / counts_now.sum(), smallest_share)
    return float((shares_now - shares_then) @ np.log(shares_now / shares_then))


def g_test_p_value(counts_then: ArrayLike, counts_now: ArrayLike) -> float:
    """Return the p-value of the G-test that two sets of counts have the same shares.

    `G = 2 * sum(observed * log(observed / expected))` follows the chi-squared distribution, with one degree of freedom
    fewer than there are bins with rows.
    """
    observed = np.array([counts_then, counts_now], float)
    observed = observed[:, observed.any(axis=0)]
    n_bins = observed.shape[1]
    if n_bins < 2:
        return 1.0
    expected = np.outer(observed.sum(axis=1), observed.sum(axis=0)) / observed.sum()
    g_statistic = 2 * special.xlogy(observed, observed / expected).sum()
    # Rounding can take the statistic just below 0.
    return float(special.chdtrc(n_bins - 1, max(g_statistic, 0)))


def _name_bins(summary: ColumnSummary, encoder: Encoder) -> list[str]:
    """Return a few words for each of a column's bins."""
    last_two = ["new or very rare levels", "gaps"]
    if summary.role == "set":
        return _name_level_bins(summary, encoder) + last_two
    return _name_value_bins(summary, encoder) + last_two


def _name_level_bins(summary: ColumnSummary, encoder: Encoder) -> list[str]:
    """Return names such as "red or blue" and "red, blue or 5 more"."""
    levels_by_bin: list[list[str]] = [[] for _ in summary.counts[:-2]]
    for level, place in zip(encoder.by_name[summary.name].levels, summary.level_bins, strict=True):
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
    if not summary.edges:
        return ["any value"]

    feature = Feature(summary.name, summary.role)
    is_time = summary.role != "value"
    edge_texts = []
    for edge in summary.edges:
        # An edge between two days or months is named by the earlier one.
        value = np.floor(edge) if is_time else edge
        edge_text = value_text(feature, value, encoder, _EDGE_DIGITS)
        edge_texts.append(edge_text)

    above = "after" if is_time else "above"
    inner_names = [f"{above} {low}, up to {high}" for low, high in pairwise(edge_texts)]
    return [f"up to {edge_texts[0]}", *inner_names, f"{above} {edge_texts[-1]}"]
