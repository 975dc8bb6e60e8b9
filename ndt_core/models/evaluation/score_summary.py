"""How a model's scores were spread on rows like those of its training."""

from dataclasses import dataclass, replace

import numpy as np

from ndt_core.arrays import Floats, Ints, Targets, Weights
from ndt_core.models.evaluation.chance import effective_rows
from ndt_core.models.evaluation.column_summary import choose_edges, count_bins, round_counts
from ndt_core.tasks.class_metrics import highest_score
from ndt_core.tasks.decision_rule import DecisionRule

_MIN_ROWS = 30
_MANTISSA_DECIMALS = 8
_ERROR_DIGITS = 3


@dataclass(frozen=True)
class ScoreSummary:
    """How many rows fell into each bin of the score, and how many rows of equal weight they are worth.

    A predicted number, or for two classes the second's score less the first's, is binned by `edges`. More classes have
    a bin each, for the rows in which they score highest. So neither an event nor a cut-off changes the summary.
    `bias` is, for each output, what the model expected on average less what happened. `error` is the root of a
    predicted number's mean squared error.
    """

    counts: tuple[int, ...]
    effective_rows: float
    edges: tuple[float, ...] = ()
    bias: tuple[float, ...] = ()
    error: float | None = None

    def count_rows(self, scores: Floats, sample_weight: Weights) -> Floats:
        """Return how many of the rows with `scores[row, output]` fall into each bin."""
        return count_bins(_find_bins(scores, self.edges), len(self.counts), sample_weight)


def summarise_scores(rule: DecisionRule, scores: Floats, y: Targets, sample_weight: Weights) -> ScoreSummary | None:
    """Return the summary of `scores[row, output]` for rows with the targets `y`, or None if the rows are too few."""
    n_rows, n_outputs = scores.shape
    if n_rows < _MIN_ROWS or not np.isfinite(scores).all():
        return None

    edges: tuple[float, ...] = ()
    n_bins = n_outputs
    if n_outputs <= 2:
        edges = choose_edges(np.sort(_single_score(scores)))
        n_bins = len(edges) + 1
    counts = count_bins(_find_bins(scores, edges), n_bins, sample_weight)
    summary = ScoreSummary(round_counts(counts), round(effective_rows(n_rows, sample_weight), 1), edges)

    truth = y[:, None]
    if rule.classes:
        truth = truth == np.arange(n_outputs)
    with np.errstate(over="ignore", invalid="ignore"):
        errors = rule.expected_targets(scores) - truth
        bias = np.average(errors, axis=0, weights=sample_weight)
        error = np.sqrt(np.average(errors[:, 0] ** 2, weights=sample_weight))
    if not np.isfinite(error):
        return summary
    summary = replace(summary, bias=tuple(_round_error(value) for value in bias))
    if rule.classes:
        return summary
    return replace(summary, error=_round_error(error))


def _round_error(value: float) -> float:
    return float(f"{value:.{_ERROR_DIGITS}g}")


def _find_bins(scores: Floats, edges: tuple[float, ...]) -> Ints:
    if scores.shape[1] > 2:
        return highest_score(scores)
    return np.searchsorted(edges, _single_score(scores))


def _single_score(scores: Floats) -> Floats:
    """Return one number for each row. It is rounded, so that no edge parts sums that differ by a float's noise."""
    single = scores[:, 0]
    if scores.shape[1] == 2:
        single = scores[:, 1] - scores[:, 0]
    mantissa, exponent = np.frexp(single)
    return np.ldexp(mantissa.round(_MANTISSA_DECIMALS), exponent)
